//! Typed settings. `docs/configuration.md` describes every key.
//!
//! `load` reads the keys, and the settings are then *settled*: what types alone cannot check is
//! checked, relative paths are anchored, and small files are read.

mod auth;
mod backend;
mod built_in;
mod data_file;
mod dataset;
mod dataset_keys;
mod dataset_name;
mod demo;
mod embeddings;
mod environment;
mod error;
mod history;
mod http;
mod iri;
mod kind;
mod languages;
mod limits;
mod load;
mod paths;
mod principal;
mod remote;
mod seconds;
mod settle;
mod settle_dataset;
mod settle_union;
#[cfg(test)]
mod tests;
mod text_file;
mod tls;
mod tools;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

pub use auth::{Auth, AwsKeys, Credentials, Secret};
pub use backend::{Backend, EmbeddedConfig};
pub use data_file::{Content, DataFile};
pub use dataset::DatasetConfig;
use dataset_keys::DatasetKeys;
pub use dataset_name::DatasetName;
pub use demo::demo_ontology;
use embeddings::EmbeddingsKeys;
pub use embeddings::{ApiConfig, EmbeddingsConfig, MODEL_FILES, ModelSource};
pub use error::ConfigError;
pub use history::HistoryConfig;
pub use http::{Http, OAuth};
pub use iri::Iri;
pub use kind::StoreKind;
pub use languages::Languages;
pub use limits::{Limits, MIN_PAYLOAD_BYTES};
pub use load::Source;
pub use paths::{expand_home, log_of};
pub use principal::{Principal, SUBJECT_PREFIX};
pub use remote::RemoteConfig;
pub use text_file::read_text;
pub use tools::{ToolChoice, ToolSet, Tools};

/// The whole configuration, which [`Config::load`] makes.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The dataset for calls that name none. If only one is enabled, it is that one.
    pub default_dataset: Option<DatasetName>,
    pub limits: Limits,
    pub service: Service,
    pub fetch: Fetch,
    pub files: Files,
    pub tools: Tools,
    /// The datasets as they are written. Loading empties this into [`Self::datasets`].
    #[serde(rename = "datasets")]
    dataset_keys: BTreeMap<DatasetName, DatasetKeys>,
    /// Every dataset, whether or not it is enabled.
    #[serde(skip)]
    pub datasets: BTreeMap<DatasetName, DatasetConfig>,
    pub http: Http,
    pub principals: BTreeMap<String, Principal>,
    pub cluster: Cluster,
    /// The table as it is written. Loading empties this into [`Self::embeddings`].
    #[serde(rename = "embeddings")]
    embeddings_keys: Option<EmbeddingsKeys>,
    /// `None` if search is by words alone.
    #[serde(skip)]
    pub embeddings: Option<EmbeddingsConfig>,
    /// The file that these settings came from.
    #[serde(skip)]
    pub path: Option<PathBuf>,
}

impl Config {
    /// Every file that the configuration names, itself included.
    pub fn named_files(&self) -> impl Iterator<Item = &Path> {
        self.datasets
            .values()
            .flat_map(|dataset| dataset.inputs().chain(dataset.outputs()))
            .chain(self.own_files())
    }

    /// Those of them that belong to no dataset.
    fn own_files(&self) -> impl Iterator<Item = &Path> {
        let certificate = self.http.tls.as_ref().map(|tls| tls.certificate_path.as_path());
        let files = [self.path.as_deref(), self.http.audit_log.as_deref(), certificate];
        let contexts = self.fetch.contexts.values().filter_map(DataFile::path);
        files.into_iter().flatten().chain(contexts).chain(self.secret_files())
    }

    /// Those that hold a private key or a token.
    pub fn secret_files(&self) -> impl Iterator<Item = &Path> {
        let key = self.http.tls.as_ref().map(|tls| tls.key_path.as_path());
        self.principals.values().filter_map(|principal| principal.token_file.as_deref()).chain(key)
    }

    /// Whether a caller over HTTP has to say who it is.
    pub fn requires_token(&self) -> bool {
        !self.principals.is_empty() || self.http.oauth.is_some()
    }
}

/// The table `[service]`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Service {
    /// The IRIs that SERVICE may call, matched exactly.
    pub allow: Vec<String>,
}

/// The table `[fetch]`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fetch {
    /// The starts of the URLs that may be fetched for a caller. `*` is any http(s) URL.
    pub allow: Vec<String>,
    /// Local copies of JSON-LD contexts, by URL.
    pub contexts: BTreeMap<String, DataFile>,
}

/// The table `[files]`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Files {
    /// The folder in which callers may name files.
    pub root: Option<PathBuf>,
}

/// The table `[cluster]`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cluster {
    /// The Redis or Valkey that replicas share.
    pub redis_url: Option<Secret>,
}
