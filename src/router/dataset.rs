//! A dataset as the router knows it: its settings, its guard and its endpoint.

use std::sync::Arc;

use tokio::sync::{Mutex, Semaphore};
use tokio::time::Instant;

use super::derived::Derived;

use crate::config::{Config, DatasetConfig, DatasetName};
use crate::cpu;
use crate::endpoint::{CacheStats, Endpoint, State};
use crate::error::{Error, Result};
use crate::rdf::Prefixes;
use crate::sparql::{Checked, Policy};
use crate::store::{self, Dialect, Urls};

/// Query text whose checks are remembered. A syntax tree takes some twenty times its text.
const REMEMBERED_BYTES: u64 = 512 << 10;

pub struct Dataset {
    pub name: DatasetName,
    pub settings: DatasetConfig,
    pub is_default: bool,
    pub(super) endpoint: Arc<Endpoint>,
    pub(super) derived: Derived,
    /// Validated writes take turns.
    pub(super) turns: Arc<Mutex<()>>,
    pub(super) policy: Arc<Policy>,
    /// What joins have learnt about it, by generation and question.
    pub(super) numbers: moka::future::Cache<(u64, String), (u64, Instant)>,
    checked: moka::future::Cache<String, Arc<Checked>>,
    /// Bounds the threads that parse for this dataset.
    parsers: Arc<Semaphore>,
}

impl Dataset {
    pub(super) fn open(name: &DatasetName, settings: &DatasetConfig, config: &Config) -> Result<Self> {
        let store = store::open(settings)?;
        let dialect = store.dialect();
        let prefixes = Prefixes::default().with(dialect.prefixes.iter().copied()).with(settings.prefixes.clone());
        let join = |own: &[&str], configured: &[String]| {
            own.iter().map(|iri| (*iri).to_owned()).chain(configured.iter().cloned()).collect()
        };
        let policy = Policy {
            dataset: name.to_string(),
            prefixes: prefixes.clone(),
            services: join(dialect.local_services, &config.service.allow),
            // What an outside service is sent has passed the guard of the dataset that was asked.
            functions: if settings.is_outside {
                vec!["*".into()]
            } else {
                join(dialect.functions, &settings.functions)
            },
            vendor_syntax: settings.vendor_syntax,
            joins: false,
        };
        let length = |text: &String| u32::try_from(text.len()).unwrap_or(u32::MAX);
        let weigh = move |text: &String, _: &_| length(text);
        Ok(Self {
            name: name.clone(),
            settings: settings.clone(),
            is_default: config.default_dataset.as_ref() == Some(name),
            endpoint: Arc::new(Endpoint::new(store, prefixes, settings, &config.limits)),
            derived: Derived::default(),
            turns: Arc::default(),
            policy: Arc::new(policy),
            numbers: moka::future::Cache::builder()
                .max_capacity(REMEMBERED_BYTES * 4)
                .weigher(move |(_, text): &(u64, String), _| length(text))
                .build(),
            checked: moka::future::Cache::builder().max_capacity(REMEMBERED_BYTES).weigher(weigh).build(),
            parsers: Arc::new(Semaphore::new(config.limits.concurrent)),
        })
    }

    /// Puts a query through the guard.
    pub(super) async fn check(&self, text: &str) -> Result<Arc<Checked>> {
        if let Some(query) = self.checked.get(text).await {
            return Ok(query);
        }
        let query = Arc::new(self.guard(text, Checked::new).await?);
        if (text.len() as u64) < REMEMBERED_BYTES / 16 {
            self.checked.insert(text.to_owned(), query.clone()).await;
        }
        Ok(query)
    }

    pub(super) async fn guard<T: Send + 'static>(
        &self,
        text: &str,
        check: fn(&str, &Policy) -> Result<T>,
    ) -> Result<T> {
        self.guard_by(self.policy.clone(), text, check).await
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
        &self.policy.prefixes
    }

    pub fn dialect(&self) -> &Dialect {
        self.endpoint.dialect()
    }

    /// A group that matches `pattern` in any graph but the schema graphs. A match may repeat, and may bind `?graph`.
    pub fn in_data(&self, pattern: &str, graph: &str) -> String {
        let schema: Vec<_> = self.settings.schema_graphs.iter().map(|graph| graph.0.as_str()).collect();
        self.dialect().in_any_graph_but(&schema, pattern, graph)
    }

    pub fn urls(&self) -> Urls {
        self.endpoint.urls()
    }

    /// Waits for an embedded dataset's files, however long they take.
    pub async fn ping(&self) -> Result<u16> {
        self.endpoint.ping().await
    }

    pub fn health(&self) -> State {
        self.endpoint.health()
    }

    pub async fn cache_stats(&self) -> CacheStats {
        self.endpoint.cache_stats().await
    }
}
