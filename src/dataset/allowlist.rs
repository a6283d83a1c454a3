//! What one call may reach.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use itertools::Itertools;

use super::handle::Dataset;
use super::paging::{Cursor, Recall};
use super::set::Datasets;
use crate::access::{Caller, Right};
use crate::config::Limits;
use crate::embeddings::Embedder;
use crate::error::{Code, Result};
use crate::fetch::Fetcher;
use crate::graph::Quads;
use crate::sparql::{CheckedQuery, DATASET_SCHEME};

/// The datasets that a caller may read, the outside services that SERVICE may name, and the URLs
/// that may be fetched. It gives no way to write.
#[derive(Clone)]
pub struct Allowlist {
    datasets: Arc<Datasets>,
    caller: Arc<Caller>,
}

impl Allowlist {
    pub fn new(datasets: Arc<Datasets>, caller: Arc<Caller>) -> Self {
        Self { datasets, caller }
    }

    /// What another caller may reach of the same datasets.
    pub fn for_caller(&self, caller: Arc<Caller>) -> Self {
        Self::new(self.datasets.clone(), caller)
    }

    /// The dataset with this name, or without one the caller's default.
    pub fn dataset(&self, name: Option<&str>) -> Result<Arc<Dataset>> {
        self.datasets.resolve(name, Right::Read, &self.caller)
    }

    /// The datasets, by name.
    pub fn datasets(&self) -> impl Iterator<Item = &Arc<Dataset>> {
        self.datasets.permitted(&self.caller, Right::Read)
    }

    /// Whether any dataset is enabled, for this caller or another.
    pub fn is_any_enabled(&self) -> bool {
        !self.datasets.enabled.is_empty()
    }

    /// The model for search by meaning. `None` if search is by words alone.
    pub fn embedder(&self) -> Option<&Embedder> {
        self.datasets.embedder.as_deref()
    }

    /// Whether a write by this caller would be let through.
    pub fn may_write(&self, dataset: &Dataset) -> bool {
        dataset.settings.writable && self.caller.may(Right::Write, &dataset.name, &dataset.settings)
    }

    /// The dataset or outside service that a SERVICE names. `None` if only a store can call it.
    pub fn service(&self, iri: &str) -> Result<Option<Arc<Dataset>>> {
        let Some(name) = iri.strip_prefix(DATASET_SCHEME) else {
            return Ok(self.datasets.outside.get(iri).cloned());
        };
        match self.dataset(Some(name)) {
            Err(error) if error.code == Code::UnknownDataset => {
                let names: Vec<_> = self.datasets().map(|dataset| dataset.name.as_str()).collect();
                Err(error.with_hint(format!(
                    "After `SERVICE <dataset:`, name one of: {}.",
                    names.join(", ")
                )))
            }
            outcome => outcome.map(Some),
        }
    }

    /// The stores of the `members` that a query runs on, and then those of its SERVICE blocks.
    pub fn sources(&self, members: &[Arc<Dataset>], query: &CheckedQuery) -> Vec<Arc<Dataset>> {
        let services = query.services().iter().filter_map(|iri| self.service(iri).ok()?);
        let named = members.iter().cloned().chain(services);
        named.flat_map(|dataset| dataset.stores().to_vec()).unique_by(Arc::as_ptr).collect()
    }

    /// The place of the page at `offset` in the answer to a query on `members`.
    pub async fn cursor(
        &self,
        members: &[Arc<Dataset>],
        query: &CheckedQuery,
        offset: u64,
        recall: Recall,
    ) -> Cursor {
        let mut hasher = DefaultHasher::new();
        (&self.caller.id, query.text()).hash(&mut hasher);
        let mut stable_labels = true;
        for dataset in self.sources(members, query) {
            dataset.name.hash(&mut hasher);
            stable_labels &= dataset.dialect().stable_labels;
        }
        let key = if query.is_volatile() { None } else { Some(hasher.finish()) };
        self.datasets.bookmarks.cursor(key, offset, recall, stable_labels).await
    }

    /// While no dataset is enabled: the `ontology` of each that the caller could read.
    pub fn offline_ontologies(&self) -> Result<Vec<Quads>> {
        let mut ontologies = Vec::new();
        for (name, quads) in &self.datasets.offline_ontologies {
            if self.caller.may(Right::Read, name, &self.datasets.config.datasets[name]) {
                ontologies.push(quads.clone()?);
            }
        }
        Ok(ontologies)
    }

    pub fn fetcher(&self) -> &Arc<Fetcher> {
        &self.datasets.fetcher
    }

    pub fn limits(&self) -> &Limits {
        &self.datasets.config.limits
    }
}
