//! Settles a dataset's dialect and policy, once its store or its members' stores are known.

use std::sync::Arc;

use futures_util::future::join_all;

use super::guard::policy;
use super::handle::Dataset;
use super::union_dialect::UnionDialect;
use crate::sparql::Policy;
use crate::store::Dialect;

impl Dataset {
    /// Waits for what its dialect and its prefixes depend on. Every use of the dataset starts with
    /// this.
    pub async fn prepare(&self) {
        match &self.union_dialect {
            Some(dialect) => self.prepare_union(dialect).await,
            None => self.prepare_store().await,
        }
    }

    async fn prepare_store(&self) {
        if self.guard.is_final() {
            return;
        }
        Box::pin(self.endpoint().learn_about_store()).await;
        if self.endpoint().store().is_known() {
            self.settle_policy();
        }
    }

    async fn prepare_union(&self, dialect: &UnionDialect) {
        if self.guard.is_final() {
            return;
        }
        join_all(self.members.iter().map(|member| member.prepare_store())).await;
        if self.members.iter().all(|member| member.guard.is_final()) {
            dialect.make_final(&dialects(&self.members), &self.settings);
            self.settle_policy();
        }
    }

    fn settle_policy(&self) {
        let store = self.endpoint().store();
        let members = policies(&self.members);
        let services = &self.config.service.allow;
        self.guard.make_final(|| {
            policy(&self.name, &self.settings, &self.inputs, store, &members, services)
        });
    }
}

pub(super) fn dialects(datasets: &[Arc<Dataset>]) -> Vec<&Dialect> {
    datasets.iter().map(|dataset| dataset.dialect()).collect()
}

pub(super) fn policies(datasets: &[Arc<Dataset>]) -> Vec<&Policy> {
    datasets.iter().map(|dataset| &**dataset.guard.policy()).collect()
}
