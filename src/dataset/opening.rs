//! Opens a dataset, with as much as it can take over from the one that it replaces in a reload.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::guard::{Guard, policy};
use super::handle::{Dataset, Lease};
use super::index_cache::IndexCache;
use super::inputs::Inputs;
use super::preparation::{dialects, policies};
use super::summary::SummaryCache;
use super::union_dialect::UnionDialect;
use crate::config::{Config, DataFile, DatasetConfig, DatasetName};
use crate::cpu::Pool;
use crate::endpoint::{Cluster, Endpoint, Sharing};
use crate::error::{Code, Result};
use crate::fetch::Contexts;
use crate::history::History;
use crate::store::Store;

pub(super) const UNSAVED_HINT: &str =
    "Export them to a file. Then restart, or reload once without the dataset.";

/// What the datasets of one configuration are opened with.
pub(super) struct Environment {
    pub config: Arc<Config>,
    pub contexts: Contexts,
    pub cluster: Option<Arc<Cluster>>,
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
        let kept_store = match (unchanged, predecessor) {
            (Some(old), _) => Some(old.endpoint().store().clone()),
            (None, Some(old)) => old.store_for(settings)?,
            (None, None) => None,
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
            union_dialect: settings
                .union()
                .map(|_| UnionDialect::new(&dialects(&members), settings)),
            members,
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
    let label_scope = if is_labelled_anew { Some(label_scope) } else { None };
    Ok(Some(Arc::new(History::open(config, label_scope)?)))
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
