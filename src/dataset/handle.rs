//! One dataset: its settings, its guard, its endpoint and what has been derived from it.
//!
//! `opening.rs` makes one, `preparation.rs` learns about its store, and `status.rs` reports on it.

use std::sync::Arc;

use tokio::sync::Mutex;

use super::guard::Guard;
use super::index_cache::IndexCache;
use super::inputs::Inputs;
use super::summary::SummaryCache;
use super::union_dialect::UnionDialect;
use crate::config::{Config, DatasetConfig, DatasetName, StoreKind};
use crate::endpoint::Endpoint;
use crate::error::{Code, Result};
use crate::graph::Patch;
use crate::history::History;
use crate::rdf::Prefixes;
use crate::store::{Dialect, Embedded, Remote};

pub struct Dataset {
    pub name: DatasetName,
    pub settings: DatasetConfig,
    pub is_default: bool,
    pub inputs: Arc<Inputs>,
    pub guard: Guard,
    /// Two blank nodes with one label are the same node only if they have this in common too.
    pub label_scope: u64,
    /// Empty unless it is a union.
    pub(super) members: Vec<Arc<Self>>,
    /// `None` unless it is a union.
    pub(super) union_dialect: Option<UnionDialect>,
    pub(super) summaries: SummaryCache,
    pub(super) indexes: Arc<IndexCache>,
    /// `None` if its changes are not kept.
    pub(super) history: Option<Arc<History>>,
    /// Writes that depend on what is read before them take turns.
    pub(super) write_turn: Arc<Mutex<()>>,
    /// It has the data of the dataset that it replaced in a reload.
    pub(super) has_kept_data: bool,
    /// It is shared with the datasets of other configurations that have the same endpoint.
    pub(super) lease: Arc<Lease>,
    pub(super) config: Arc<Config>,
}

/// Stops an endpoint's actor when no dataset uses the endpoint any more.
pub(super) struct Lease(pub Arc<Endpoint>);

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.retire();
    }
}

impl Dataset {
    pub(super) fn is_union(&self) -> bool {
        self.union_dialect.is_some()
    }

    /// Empty unless it is a union.
    pub fn members(&self) -> &[Arc<Self>] {
        &self.members
    }

    /// The datasets that have its data: its members, or else itself.
    pub fn stores(self: &Arc<Self>) -> &[Arc<Self>] {
        if self.is_union() { self.members() } else { std::slice::from_ref(self) }
    }

    /// The generation of its data, which for a union advances with each member's. `None` while the
    /// data may be changing.
    pub(super) async fn generation(&self) -> Option<u64> {
        let mut sum = self.endpoint().generation().current().await?;
        for member in self.members() {
            sum += member.endpoint().generation().current().await?;
        }
        Some(sum)
    }

    /// Like [`Self::generation`], but only as far as this replica knows.
    pub fn settled_generation(&self) -> Option<u64> {
        let all = self.members().iter().map(Arc::as_ref).chain([self]);
        all.map(|dataset| dataset.endpoint().generation().settled()).sum()
    }

    /// The changes that lead from one generation to a later one. `None` unless all are known.
    pub(super) fn patches_between(&self, earlier: u64, later: u64) -> Option<Vec<Arc<Patch>>> {
        // What is new to one member of a union may not be new to the union.
        if self.is_union() {
            return None;
        }
        self.endpoint().generation().patches_between(earlier, later)
    }

    /// The history of its changes. Fails if those are not kept.
    pub fn history(&self) -> Result<&Arc<History>> {
        self.history.as_ref().ok_or_else(|| {
            let hint = if self.is_union() {
                "Set `dataset` to one of its members.".to_owned()
            } else {
                format!("The operator can set `datasets.{}.history`.", self.name)
            };
            Code::Unsupported.error("its changes are not kept", hint)
        })
    }

    /// The prefixes of its configuration, its files and its kind. Output uses these.
    pub fn prefixes(&self) -> &Prefixes {
        &self.guard.policy().prefixes
    }

    /// The prefixes that a caller may use: those, and all that it has learnt.
    pub fn known_prefixes(&self) -> Prefixes {
        self.guard.known_policy().prefixes.clone()
    }

    /// Lets callers use these prefixes too, unless their names mean something already.
    pub fn learn_prefixes(
        &self,
        prefixes: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) {
        self.guard.learn(prefixes);
    }

    pub fn dialect(&self) -> &Dialect {
        match &self.union_dialect {
            Some(dialect) => dialect.current(),
            None => self.endpoint().store().dialect(),
        }
    }

    pub fn kind(&self) -> StoreKind {
        if self.is_union() { StoreKind::Union } else { self.endpoint().store().kind() }
    }

    // These three can write, and so stay inside this folder.

    pub(super) fn endpoint(&self) -> &Arc<Endpoint> {
        &self.lease.0
    }

    pub(super) fn embedded(&self) -> Option<&Embedded> {
        self.settings.embedded().and(self.endpoint().store().as_embedded())
    }

    pub(super) fn remote(&self) -> Option<&Remote> {
        self.endpoint().store().as_remote()
    }
}
