//! One dataset: its settings, its guard, its endpoint and what has been derived from it.

use crate::sparql::Policy;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use tokio::sync::Mutex;
use tokio::time::Instant;

use super::guard::{Guard, policy};
use super::index_cache::IndexCache;
use super::inputs::Inputs;
use super::members::{Members, Unite};
use super::summary::SummaryCache;
use crate::config::{Config, DataFile, DatasetConfig, DatasetName, StoreKind};
use crate::context::Elapsed;
use crate::cpu::Pool;
use crate::endpoint::{CacheStats, Cluster, Endpoint, Health, Load, Sharing};
use crate::error::{Code, Error, Result};
use crate::fetch::Contexts;
use crate::graph::Patch;
use crate::history::History;
use crate::rdf::Prefixes;
use crate::store::{Dialect, Embedded, Remote, Store, Urls};

pub(super) const UNSAVED_HINT: &str =
    "Export them to a file. Then restart, or reload once without the dataset.";

pub struct Dataset {
    pub name: DatasetName,
    pub settings: DatasetConfig,
    pub is_default: bool,
    pub inputs: Arc<Inputs>,
    pub guard: Guard,
    /// Two blank nodes with one label are the same node only if they have this in common too.
    pub label_scope: u64,
    /// `None` unless it is a union.
    pub(super) members: Option<Members>,
    pub(super) summaries: SummaryCache,
    pub(super) indexes: Arc<IndexCache>,
    /// `None` if its changes are not kept.
    history: Option<Arc<History>>,
    /// Writes that depend on what is read before them take turns.
    pub(super) write_turn: Arc<Mutex<()>>,
    /// It has the data of the dataset that it replaced in a reload.
    pub(super) has_kept_data: bool,
    /// It is shared with the datasets of other configurations that have the same endpoint.
    lease: Arc<Lease>,
    config: Arc<Config>,
}

/// Stops an endpoint's actor when no dataset uses the endpoint any more.
struct Lease(Arc<Endpoint>);

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.retire();
    }
}

/// What the datasets of one configuration are opened with.
pub(super) struct Environment {
    pub config: Arc<Config>,
    pub contexts: Contexts,
    pub cluster: Option<Arc<Cluster>>,
    pub unite: Unite,
}

impl Dataset {
    /// Keeps as much of its `predecessor` as the new settings allow: its caches, or else its data.
    pub(super) fn open(
        name: &DatasetName,
        settings: &DatasetConfig,
        inputs: Arc<Inputs>,
        members: Vec<Arc<Self>>,
        environment: &Environment,
        predecessor: Option<&Self>,
    ) -> Result<Self> {
        let config = &environment.config;
        let unchanged =
            predecessor.filter(|old| old.can_serve(settings, config) && old.has_members(&members));
        let kept_store = match unchanged {
            Some(old) => Some(old.endpoint().store().clone()),
            None => predecessor.map(|old| old.store_for(settings)).transpose()?.flatten(),
        };
        let has_kept_data = kept_store.is_some();
        let store = match kept_store {
            Some(store) => store,
            None => {
                let earlier = predecessor.and_then(Self::remote);
                Store::open(settings, environment.contexts.clone(), earlier)?
            }
        };
        let guard = Guard::new(
            policy(name, settings, &inputs, &store, &policies(&members), &config.service.allow),
            config,
        );
        let (lease, indexes) = match unchanged {
            Some(old) => (old.lease.clone(), old.indexes.clone()),
            None => {
                let endpoint = new_endpoint(name, settings, store, environment, predecessor);
                (
                    Arc::new(Lease(Arc::new(endpoint))),
                    Arc::new(IndexCache::new(Pool::shared().clone())),
                )
            }
        };
        let label_scope = match predecessor {
            Some(old) if has_kept_data => old.label_scope,
            _ => label_scope(name, settings, &members),
        };
        Ok(Self {
            name: name.clone(),
            settings: settings.clone(),
            is_default: config.default_dataset.as_ref() == Some(name),
            inputs,
            guard,
            label_scope,
            members: settings.union().map(|_| Members::new(members, settings, environment.unite)),
            summaries: SummaryCache::default(),
            indexes,
            history: open_history(settings, label_scope)?,
            write_turn: predecessor.map(|old| old.write_turn.clone()).unwrap_or_default(),
            has_kept_data,
            lease,
            config: config.clone(),
        })
    }

    /// Whether its endpoint, with all that is cached and derived, holds for a new configuration.
    fn can_serve(&self, settings: &DatasetConfig, config: &Config) -> bool {
        let old = &self.config.limits;
        let new = &config.limits;
        self.settings.answers_like(settings)
            && old.concurrent == new.concurrent
            && old.concurrent_per_principal == new.concurrent_per_principal
            && old.queue_wait_s == new.queue_wait_s
            && old.max_copy_triples == new.max_copy_triples
            && old.max_memory_bytes() == new.max_memory_bytes()
            && self.config.cluster.redis_url == config.cluster.redis_url
            && !self.has_failed_to_load()
    }

    /// Whether its members have the endpoints of these.
    fn has_members(&self, members: &[Arc<Self>]) -> bool {
        let endpoint = |member: &Arc<Self>| Arc::as_ptr(member.endpoint());
        self.members().iter().map(endpoint).eq(members.iter().map(endpoint))
    }

    /// Empty unless it is a union.
    pub fn members(&self) -> &[Arc<Self>] {
        self.members.as_ref().map_or(&[], |members| &members.datasets)
    }

    /// The datasets that have its data: its members, or else itself.
    pub fn stores(self: &Arc<Self>) -> &[Arc<Self>] {
        if self.members.is_some() { self.members() } else { std::slice::from_ref(self) }
    }

    /// Its embedded data under new settings. `None` if those mean other data, and an error if that
    /// would lose writes.
    fn store_for(&self, settings: &DatasetConfig) -> Result<Option<Store>> {
        if let Some(store) = self.embedded().and_then(|store| store.reconfigured(settings)) {
            return Ok(Some(Store::Embedded(Arc::new(store))));
        }
        if self.has_unsaved_writes() {
            let message = "it holds writes that exist only in memory, and a new `kind`, `files` \
                           or `persist` would discard them";
            return Err(Code::InvalidArgument.error(message, UNSAVED_HINT));
        }
        Ok(None)
    }

    /// Waits until it can take the place of a dataset that works, and fails if its files do not
    /// load.
    pub(super) async fn wait_to_replace(&self, old: &Self) -> Result<()> {
        if let Some(store) = self.embedded()
            && !old.is_loading()
            && !old.has_failed_to_load()
        {
            store.snapshot().await?;
        }
        Ok(())
    }

    /// Waits for what its dialect and its prefixes depend on. Every use of the dataset starts with
    /// this.
    pub async fn prepare(&self) {
        match &self.members {
            Some(_) if self.guard.is_final() => {}
            Some(members) if Box::pin(members.prepare(&self.settings)).await => {
                self.settle_policy()
            }
            Some(_) => {}
            None => self.prepare_store().await,
        }
    }

    pub(super) async fn prepare_store(&self) {
        if self.guard.is_final() {
            return;
        }
        Box::pin(self.endpoint().learn_about_store()).await;
        if self.endpoint().store().is_known() {
            self.settle_policy();
        }
    }

    fn settle_policy(&self) {
        let store = self.endpoint().store();
        let services = &self.config.service.allow;
        self.guard.make_final(|| {
            policy(
                &self.name,
                &self.settings,
                &self.inputs,
                store,
                &policies(self.members()),
                services,
            )
        });
    }

    /// `None` while its data may be changing. A union's advances with each member's.
    pub(super) async fn generation(&self) -> Option<u64> {
        let mut sum = self.endpoint().generation().current().await?;
        for member in self.members() {
            sum += member.endpoint().generation().current().await?;
        }
        Some(sum)
    }

    /// The same, as far as this replica knows.
    pub fn settled_generation(&self) -> Option<u64> {
        let all = self.members().iter().map(Arc::as_ref).chain([self]);
        all.map(|dataset| dataset.endpoint().generation().settled()).sum()
    }

    /// The changes that lead from one generation to a later one. `None` unless all are known.
    pub(super) fn patches_between(&self, earlier: u64, later: u64) -> Option<Vec<Arc<Patch>>> {
        // What is new to one member of a union may not be new to the union.
        if self.members.is_some() {
            return None;
        }
        self.endpoint().generation().patches_between(earlier, later)
    }

    /// Fails if its changes are not kept.
    pub fn history(&self) -> Result<&Arc<History>> {
        self.history.as_ref().ok_or_else(|| {
            let hint = match self.members {
                Some(_) => "Set `dataset` to one of its members.".to_owned(),
                None => format!("The operator can set `datasets.{}.history`.", self.name),
            };
            Code::Unsupported.error("its changes are not kept", hint)
        })
    }

    /// The error of a call on it that ran out of time. The store is probed, since it may be down.
    pub fn timed_out(&self, Elapsed(timeout): Elapsed) -> Error {
        let message = format!("no answer within {timeout:?}");
        if self.is_loading() {
            return Code::Timeout
                .error(format!("{message}: its files are still loading"), "Try again shortly.");
        }
        self.endpoint().probe_soon();
        let hint = format!(
            "Make the request more selective, or ask the operator to raise \
             `datasets.{}.timeout_s`.",
            self.name
        );
        Code::Timeout.error(message, hint)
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
        self.members.as_ref().map_or_else(|| self.endpoint().store().dialect(), Members::dialect)
    }

    pub fn kind(&self) -> StoreKind {
        if self.members.is_some() { StoreKind::Union } else { self.endpoint().store().kind() }
    }

    /// Whether it is known, without asking, to hold no triple.
    pub fn is_empty(&self) -> bool {
        self.embedded().and_then(Embedded::size) == Some(0)
    }

    pub fn is_loading(&self) -> bool {
        self.embedded().is_some_and(Embedded::is_loading)
    }

    /// What is flawed or missing in its files.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.is_empty() {
            warnings.push("the dataset is empty".to_owned());
        }
        if let Some(notes) = self.embedded().and_then(Embedded::notes) {
            warnings.extend_from_slice(&notes.warnings);
        }
        warnings.extend(self.inputs.warnings());
        warnings
    }

    pub fn urls(&self) -> Urls {
        self.remote().map(Remote::urls).unwrap_or_default()
    }

    /// After a 404: an address near the configured one that answers queries, with the kind of
    /// store there.
    pub async fn find_address(&self) -> Option<(String, StoreKind)> {
        let deadline = Instant::now() + self.settings.timeout_s.0;
        tokio::time::timeout_at(deadline, self.remote()?.find_address(deadline)).await.ok()?
    }

    /// Asks the store whether it is there. It waits for an embedded dataset's files, however long
    /// they take.
    pub async fn ping(&self) -> Result<u16> {
        match &self.members {
            Some(members) => members.ping().await,
            None => self.endpoint().ping().await,
        }
    }

    pub fn load(&self) -> Load {
        self.endpoint().load()
    }

    pub fn health(&self) -> Health {
        self.members.as_ref().map_or_else(|| self.endpoint().health(), Members::health)
    }

    pub async fn cache_stats(&self) -> CacheStats {
        self.endpoint().cache_stats().await
    }

    pub(super) fn has_unsaved_writes(&self) -> bool {
        self.embedded().is_some_and(Embedded::has_unsaved_writes)
    }

    fn has_failed_to_load(&self) -> bool {
        self.embedded().is_some_and(Embedded::has_failed)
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

fn policies(datasets: &[Arc<Dataset>]) -> Vec<&Policy> {
    datasets.iter().map(|dataset| &**dataset.guard.policy()).collect()
}

fn new_endpoint(
    name: &DatasetName,
    settings: &DatasetConfig,
    store: Store,
    environment: &Environment,
    predecessor: Option<&Dataset>,
) -> Endpoint {
    // Data in this process is each replica's own.
    let is_shared = !store.dialect().is_in_process && !settings.is_outside;
    let sharing = match &environment.cluster {
        Some(cluster) if is_shared => {
            Some(Sharing { cluster: cluster.clone(), dataset: name.clone() })
        }
        _ => None,
    };
    let generation = predecessor.map(|old| old.endpoint().generation().clone()).unwrap_or_default();
    Endpoint::new(
        name.clone(),
        store,
        settings,
        &environment.config.limits,
        generation.with_sharing(sharing),
    )
}

fn open_history(settings: &DatasetConfig, label_scope: u64) -> Result<Option<Arc<History>>> {
    let Some(config) = &settings.history else { return Ok(None) };
    let is_labelled_anew = settings.remote().is_none() && settings.persist().is_none();
    Ok(Some(Arc::new(History::open(config, is_labelled_anew.then_some(label_scope))?)))
}

/// Embedded data is labelled as it loads, so the labels hold only for these versions of these
/// files.
fn label_scope(name: &DatasetName, settings: &DatasetConfig, members: &[Arc<Dataset>]) -> u64 {
    let url = settings.remote().and_then(|remote| remote.url.as_ref());
    let query_url = settings.remote().and_then(|remote| remote.query_url.as_ref());
    let saved = settings.persist().and_then(|path| Some((path, modified(path)?)));
    let mut hasher = DefaultHasher::new();
    (name, url, query_url, saved).hash(&mut hasher);
    for path in settings.files().iter().filter_map(DataFile::path) {
        (path, modified(path)).hash(&mut hasher);
    }
    for member in members {
        member.label_scope.hash(&mut hasher);
    }
    hasher.finish()
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}
