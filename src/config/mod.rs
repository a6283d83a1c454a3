//! Typed settings. `docs/configuration.md` describes every key.

mod auth;
mod backend;
mod data_file;
mod dataset;
mod dataset_keys;
mod demo;
mod kind;
mod load;
mod paths;
mod remote;
mod team;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

pub use auth::{Auth, AwsKeys, Credentials, Secret};
pub use backend::{Backend, EmbeddedConfig, RemoteConfig};
pub use data_file::{Content, DataFile, Iri};
pub use dataset::{DatasetConfig, DatasetName};
pub use demo::demo_ontology;
pub use kind::Kind;
pub use load::{Source, read_text};
pub use paths::expand_home;
pub use team::{Http, OAuth, Principal};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub default_dataset: Option<DatasetName>,
    pub limits: Limits,
    pub service: Allowlist,
    pub fetch: Fetch,
    pub files: Files,
    pub tools: Tools,
    pub datasets: BTreeMap<DatasetName, DatasetConfig>,
    pub http: Http,
    pub principals: BTreeMap<String, Principal>,
    pub cluster: team::Cluster,
    /// The file that these settings came from.
    #[serde(skip)]
    pub path: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub max_bytes: usize,
    pub max_rows: usize,
    pub max_query_bytes: usize,
    pub max_content_bytes: usize,
    pub max_copy_triples: usize,
    max_join_rows: Option<usize>,
    max_memory_mb: usize,
    pub concurrent: usize,
    pub concurrent_per_principal: usize,
    pub queue_wait_s: Seconds,
}

/// The smallest payload budget: below it, not even a format's header and one row fit.
pub const MIN_BYTES: usize = 1024;

impl Limits {
    /// The size of one MCP message: room for two documents, and for JSON's escapes.
    pub fn max_message_bytes(&self) -> usize {
        self.max_content_bytes.max(self.max_query_bytes).saturating_mul(3).saturating_add(64 << 10)
    }

    /// The working memory of all calls and derived indexes together.
    pub fn max_memory_bytes(&self) -> usize {
        self.max_memory_mb.saturating_mul(1 << 20)
    }

    /// The rows that one query over several datasets may fetch.
    pub fn max_join_rows(&self) -> usize {
        self.max_join_rows.unwrap_or(self.max_copy_triples)
    }

    /// The size of a document that sparqlmux fetches or reads for a caller, unpacked.
    pub fn max_document_bytes(&self) -> usize {
        self.max_content_bytes.saturating_mul(10)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_bytes: 80_000,
            max_rows: 5_000,
            max_query_bytes: 1_000_000,
            max_content_bytes: 10_000_000,
            max_copy_triples: 1_000_000,
            max_join_rows: None,
            max_memory_mb: 2048,
            concurrent: 8,
            concurrent_per_principal: 2,
            queue_wait_s: Seconds::new(10),
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Allowlist {
    pub allow: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fetch {
    pub allow: Vec<String>,
    /// Local copies of JSON-LD contexts, by URL.
    pub contexts: BTreeMap<String, DataFile>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Files {
    pub root: Option<PathBuf>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tools {
    pub disabled: Vec<String>,
}

/// A span of time, written as a number of seconds that may have a fraction.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
pub struct Seconds(pub Duration);

impl Seconds {
    const fn new(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }
}

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        // Ten years: as good as for ever, and no deadline computed from it overflows.
        const LONGEST: f64 = 315_360_000.0;
        Duration::try_from_secs_f64(seconds.min(LONGEST))
            .map(Self)
            .map_err(|_| "expected zero or more seconds")
    }
}

/// A configuration that cannot be used. The text names the key and the way out.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub String);

impl Config {
    /// Every file that the configuration names, itself included.
    pub fn named_files(&self) -> impl Iterator<Item = &Path> {
        self.datasets
            .values()
            .flat_map(|dataset| dataset.inputs().chain(dataset.persist()))
            .chain(self.path.as_deref())
            .chain(self.http.audit_log.as_deref())
    }

    /// Checks what types alone cannot, and anchors relative paths at `folder`.
    fn settle(&mut self, folder: &Path) -> Result<(), ConfigError> {
        let Limits { max_bytes, max_rows, max_query_bytes, concurrent, .. } = self.limits;
        for (key, value, least) in [
            ("max_bytes", max_bytes, MIN_BYTES),
            ("max_rows", max_rows, 1),
            ("max_query_bytes", max_query_bytes, 1),
            ("max_memory_mb", self.limits.max_memory_mb, 16),
            ("concurrent", concurrent, 1),
            ("concurrent_per_principal", self.limits.concurrent_per_principal, 1),
        ] {
            let most = u32::MAX as usize;
            if !(least..=most).contains(&value) {
                return Err(ConfigError(format!(
                    "`limits.{key}` must be between {least} and {most}"
                )));
            }
        }
        if let Some(iri) = self
            .service
            .allow
            .iter()
            .find(|iri| oxiri::Iri::parse(iri.as_str()).is_err() || iri.starts_with("dataset:"))
        {
            return Err(ConfigError(format!(
                "`service.allow` takes whole IRIs of outside services, and `{iri}` is not one"
            )));
        }
        let is_prefix = |entry: &str| {
            entry == "*"
                || (!entry.contains('*')
                    && url::Url::parse(entry)
                        .is_ok_and(|url| matches!(url.scheme(), "http" | "https")))
        };
        if let Some(entry) = self.fetch.allow.iter().find(|entry| !is_prefix(entry)) {
            return Err(ConfigError(format!(
                "`fetch.allow` takes the starts of http(s) URLs, or \"*\" alone, and `{entry}` is \
                 neither"
            )));
        }
        for path in [&mut self.files.root, &mut self.http.audit_log].into_iter().flatten() {
            *path = paths::anchor(folder, path);
        }
        for (url, file) in &mut self.fetch.contexts {
            file.anchor(folder);
            file.hold()
                .map_err(|cause| ConfigError(format!("`fetch.contexts`, for {url}: {cause}")))?;
        }
        self.settle_team().map_err(ConfigError)?;
        for (name, dataset) in &mut self.datasets {
            dataset
                .settle(folder)
                .map_err(|cause| ConfigError(format!("datasets.{name}: {cause}")))?;
        }
        for (name, dataset) in &self.datasets {
            let is_saved = |path: &&Path| {
                dataset.persist().is_some_and(|saved| {
                    saved == *path || same_file::is_same_file(saved, path).unwrap_or(false)
                })
            };
            let others =
                [&self.path, &self.http.audit_log].into_iter().filter_map(Option::as_deref);
            if let Some(path) =
                self.datasets.values().flat_map(DatasetConfig::inputs).chain(others).find(is_saved)
            {
                return Err(ConfigError(format!(
                    "datasets.{name}: `persist` would overwrite `{}`, which is an input or a log; \
                     give it a file of its own",
                    path.display()
                )));
            }
        }
        let enabled: Vec<_> =
            self.datasets.iter().filter(|(_, d)| d.enabled).map(|(name, _)| name).collect();
        match (&self.default_dataset, enabled.as_slice()) {
            (Some(name), _) if !self.datasets.contains_key(name) => {
                let names: Vec<_> = enabled.iter().map(|name| name.as_str()).collect();
                let names = names.join(", ");
                return Err(ConfigError(format!(
                    "`default_dataset` is `{name}`, but the datasets are: {names}"
                )));
            }
            (_, [only]) => self.default_dataset = Some((*only).clone()),
            (Some(name), _) if !enabled.contains(&name) => self.default_dataset = None,
            _ => {}
        }
        Ok(())
    }
}
