//! A dataset as the router knows it: its settings, its guard and its endpoint.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use tokio::sync::{Mutex, Semaphore};
use tokio::time::Instant;

use super::derived::Derived;
use super::inputs::Inputs;
use crate::fetch::Contexts;

use crate::config::{Config, DatasetConfig, DatasetName, Kind};
use crate::cpu;
use crate::endpoint::{CacheStats, Cluster, Endpoint, Load, State};
use crate::error::{Code, Error, Result};
use crate::rdf::Prefixes;
use crate::sparql::{Checked, Policy};
use crate::store::{Dialect, Excluded, Store, Urls};

/// Query text whose checks are remembered. A syntax tree takes some twenty times its text.
const REMEMBERED_BYTES: u64 = 512 << 10;

pub(super) const UNSAVED_HINT: &str =
    "Export them with graph_get. Then restart, or reload once without the dataset.";

pub struct Dataset {
    pub name: DatasetName,
    pub settings: DatasetConfig,
    pub is_default: bool,
    /// It has the data of the dataset that it replaced in a reload.
    pub(super) has_kept_data: bool,
    pub(super) endpoint: Arc<Endpoint>,
    /// Shared with the datasets of other configurations that have the same endpoint.
    lease: Arc<Lease>,
    pub(super) derived: Arc<Derived>,
    /// Validated writes take turns.
    pub(super) turns: Arc<Mutex<()>>,
    pub inputs: Arc<Inputs>,
    /// Two blank nodes with one label are the same node only if they have this in common too.
    pub label_scope: u64,
    allowed_services: Vec<String>,
    /// The guard's policy until the store's kind and its files' prefixes are known, and from then
    /// on.
    first_policy: Arc<Policy>,
    final_policy: OnceLock<Arc<Policy>>,
    /// What joins have learnt about it, by generation and question.
    pub(super) numbers: moka::future::Cache<(u64, String), (u64, Instant)>,
    checked: moka::future::Cache<String, Arc<Checked>>,
    /// Bounds the threads that parse for this dataset.
    parsers: Arc<Semaphore>,
}

/// Stops an endpoint's actor when nothing uses the endpoint any more.
struct Lease(Arc<Endpoint>);

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.retire();
    }
}

impl Dataset {
    /// Keeps as much of what it was `before` a reload as the new settings allow: its caches, or
    /// else its data.
    pub(super) fn open(
        name: &DatasetName,
        settings: &DatasetConfig,
        config: &Config,
        inputs: Arc<Inputs>,
        contexts: Contexts,
        cluster: Option<&Arc<Cluster>>,
        before: Option<(&Self, &Config)>,
    ) -> Result<Self> {
        let what_matters = |config: &Config| {
            let limits = config.limits;
            (
                limits.concurrent,
                limits.concurrent_per_principal,
                limits.queue_wait_s,
                limits.max_copy_triples,
                config.cluster.redis_url.clone(),
            )
        };
        let unchanged = before.filter(|(old, was)| {
            old.settings.answers_like(settings)
                && what_matters(was) == what_matters(config)
                && !old.endpoint.store.as_embedded().is_some_and(|store| store.has_failed())
        });
        let (before, unchanged) = (before.map(|(old, _)| old), unchanged.map(|(old, _)| old));
        let kept = unchanged.map(|old| old.endpoint.store.clone()).or_else(|| {
            Some(Store::Embedded(Arc::new(
                before?.endpoint.store.as_embedded()?.reconfigured(settings)?,
            )))
        });
        if kept.is_none() && before.is_some_and(Self::has_unsaved_writes) {
            return Err(Code::InvalidArgument.error(
                "it holds writes that exist only in memory, and a new `kind`, `files` or \
                 `persist` would discard them",
                UNSAVED_HINT,
            ));
        }
        let has_kept_data = kept.is_some();
        let store = kept.map_or_else(|| Store::open(settings, contexts), Ok)?;
        let first_policy = Arc::new(policy(name, settings, &inputs, &store, &config.service.allow));
        let length = |text: &String| u32::try_from(text.len()).unwrap_or(u32::MAX);
        let weigh = move |text: &String, _: &_| length(text);
        let lease = unchanged.map_or_else(
            || {
                // Each replica has an embedded dataset of its own.
                let shared = match cluster {
                    Some(cluster) if !settings.embedded().is_some() => {
                        Some((cluster.clone(), name.as_str().into()))
                    }
                    _ => None,
                };
                let generation = before
                    .map(|old| old.endpoint.generation.clone())
                    .unwrap_or_default()
                    .shared_through(shared);
                Arc::new(Lease(Arc::new(Endpoint::new(
                    store,
                    settings,
                    &config.limits,
                    generation,
                ))))
            },
            |old| old.lease.clone(),
        );
        Ok(Self {
            name: name.clone(),
            settings: settings.clone(),
            is_default: config.default_dataset.as_ref() == Some(name),
            has_kept_data,
            endpoint: lease.0.clone(),
            lease,
            derived: unchanged.map(|old| old.derived.clone()).unwrap_or_default(),
            turns: before.map(|old| old.turns.clone()).unwrap_or_default(),
            label_scope: match before {
                Some(old) if has_kept_data => old.label_scope,
                _ => label_scope(name, settings),
            },
            inputs,
            allowed_services: config.service.allow.clone(),
            first_policy,
            final_policy: OnceLock::new(),
            numbers: moka::future::Cache::builder()
                .max_capacity(REMEMBERED_BYTES * 4)
                .weigher(move |(_, text): &(u64, String), _| length(text))
                .build(),
            checked: moka::future::Cache::builder()
                .max_capacity(REMEMBERED_BYTES)
                .weigher(weigh)
                .build(),
            parsers: Arc::new(Semaphore::new(config.limits.concurrent)),
        })
    }

    /// Waits until it can take the place of a dataset that works, and fails if its files do not
    /// load.
    pub(super) async fn can_replace(&self, old: &Self) -> Result<()> {
        if old.is_loading()
            || old.endpoint.store.as_embedded().is_some_and(|store| store.has_failed())
        {
            return Ok(());
        }
        self.endpoint.snapshot().await.map(drop)
    }

    pub(super) fn has_unsaved_writes(&self) -> bool {
        self.endpoint.store.as_embedded().is_some_and(|store| store.has_unsaved_writes())
    }

    /// Waits for what its dialect and its prefixes depend on. Every use of the dataset starts with
    /// this.
    pub async fn prepare(&self) {
        if self.final_policy.get().is_some() {
            return;
        }
        Box::pin(self.endpoint.learn_about_store()).await;
        let store = &self.endpoint.store;
        if store.is_known() {
            self.final_policy.get_or_init(|| {
                Arc::new(policy(
                    &self.name,
                    &self.settings,
                    &self.inputs,
                    store,
                    &self.allowed_services,
                ))
            });
        }
    }

    pub(super) fn policy(&self) -> &Arc<Policy> {
        self.final_policy.get().unwrap_or(&self.first_policy)
    }

    /// Puts a query through the guard.
    pub(super) async fn check(&self, text: &str) -> Result<Arc<Checked>> {
        if let Some(query) = self.checked.get(text).await {
            return Ok(query);
        }
        let is_final = self.final_policy.get().is_some();
        let query = Arc::new(self.guard(text, Checked::new).await?);
        if is_final && (text.len() as u64) < REMEMBERED_BYTES / 16 {
            self.checked.insert(text.to_owned(), query.clone()).await;
        }
        Ok(query)
    }

    pub(super) async fn guard<T: Send + 'static>(
        &self,
        text: &str,
        check: fn(&str, &Policy) -> Result<T>,
    ) -> Result<T> {
        self.guard_by(self.policy().clone(), text, check).await
    }

    pub(super) async fn guard_by<T: Send + 'static>(
        &self,
        policy: Arc<Policy>,
        text: &str,
        check: fn(&str, &Policy) -> Result<T>,
    ) -> Result<T> {
        let permit = self.parsers.clone().acquire_owned().await.map_err(Error::internal)?;
        let text = text.to_owned();
        cpu::run(move || {
            let _permit = permit;
            check(&text, &policy)
        })
        .await
    }

    pub fn prefixes(&self) -> &Prefixes {
        &self.policy().prefixes
    }

    pub fn kind(&self) -> Kind {
        self.endpoint.store.kind()
    }

    /// Whether it is embedded and holds no triple.
    pub fn is_empty(&self) -> bool {
        self.endpoint.store.as_embedded().and_then(|store| store.size()) == Some(0)
    }

    /// What is flawed or missing in its files.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings =
            Vec::from_iter(self.is_empty().then(|| "the dataset is empty".to_owned()));
        warnings.extend(
            self.endpoint
                .store
                .as_embedded()
                .and_then(|store| store.notes())
                .iter()
                .flat_map(|notes| notes.warnings.iter().cloned()),
        );
        warnings.extend(self.inputs.warnings().cloned());
        warnings
    }

    /// After a 404: an address near the configured one that answers queries, with the kind of store
    /// there.
    pub async fn find_address(&self) -> Option<(String, Kind)> {
        let deadline = Instant::now() + self.settings.timeout_s.0;
        tokio::time::timeout_at(deadline, self.endpoint.store.as_remote()?.find_address(deadline))
            .await
            .ok()
            .flatten()
    }

    pub fn dialect(&self) -> &Dialect {
        self.endpoint.dialect()
    }

    /// A group that matches `pattern` in any graph but the schema graphs. A match may repeat, and
    /// may bind `?graph`.
    pub fn in_data(&self, pattern: &str, graph: &str) -> String {
        self.dialect().in_any_graph_but(&self.without_data(), pattern, graph)
    }

    /// The graphs that hold no data.
    pub fn without_data(&self) -> Excluded<'_> {
        Excluded {
            graphs: self.settings.schema_graphs.iter().map(|graph| graph.0.as_str()).collect(),
            under: None,
        }
    }

    pub fn urls(&self) -> Urls {
        self.endpoint.urls()
    }

    /// Waits for an embedded dataset's files, however long they take.
    pub async fn ping(&self) -> Result<u16> {
        self.endpoint.ping().await
    }

    pub fn is_loading(&self) -> bool {
        self.endpoint.is_loading()
    }

    pub fn load(&self) -> Load {
        self.endpoint.load()
    }

    pub fn health(&self) -> State {
        self.endpoint.health()
    }

    pub async fn cache_stats(&self) -> CacheStats {
        self.endpoint.cache_stats().await
    }
}

/// Of prefixes with one name, the configured one counts most. Then come those of the data's files,
/// those of the ontology and the shapes, the vendor's, and last the well-known ones.
fn policy(
    name: &DatasetName,
    settings: &DatasetConfig,
    inputs: &Inputs,
    store: &Store,
    services: &[String],
) -> Policy {
    let dialect = store.dialect();
    let prefixes = Prefixes::default()
        .with(dialect.prefixes.iter().copied())
        .with_agreed(inputs.ontology.notes.prefixes().chain(inputs.shapes.notes.prefixes()))
        .with_agreed(
            store.as_embedded().and_then(|store| store.notes()).unwrap_or_default().prefixes(),
        )
        .with(settings.prefixes.clone());
    let join = |own: &[&str], configured: &[String]| {
        own.iter().map(|iri| (*iri).to_owned()).chain(configured.iter().cloned()).collect()
    };
    Policy {
        dataset: name.to_string(),
        prefixes,
        services: join(dialect.local_services, services),
        // What an outside service is sent has passed the guard of the dataset that was asked.
        functions: if settings.is_outside {
            vec!["*".into()]
        } else {
            join(dialect.functions, &settings.functions)
        },
        vendor_syntax: settings.vendor_syntax,
        named_subqueries: dialect.has_named_subqueries,
        is_local: settings.embedded().is_some(),
        ..Policy::default()
    }
}

/// Embedded data is labelled as it loads, so the labels hold only for these versions of these
/// files.
fn label_scope(name: &DatasetName, settings: &DatasetConfig) -> u64 {
    let saved =
        settings.persist().and_then(|path| Some((path, path.metadata().ok()?.modified().ok()?)));
    let mut hasher = DefaultHasher::new();
    (
        name,
        settings.remote().and_then(|remote| remote.url.as_ref()),
        settings.remote().and_then(|remote| remote.query_url.as_ref()),
        saved,
    )
        .hash(&mut hasher);
    for path in settings.files().iter().filter_map(|file| file.path()) {
        (path, path.metadata().and_then(|file| file.modified()).ok()).hash(&mut hasher);
    }
    hasher.finish()
}
