//! Where a dataset's data is: in a store that is reached over HTTP, or in this process.

use std::collections::BTreeMap;
use std::path::PathBuf;

use url::Url;

use super::auth::{Auth, Secret};
use super::data_file::{DataFile, Version};
use super::kind::Kind;

#[derive(Debug, Clone, PartialEq)]
pub enum Backend {
    Remote(Box<RemoteConfig>),
    Embedded(EmbeddedConfig),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct RemoteConfig {
    /// `None` leaves it to the store's own replies.
    pub kind: Option<Kind>,
    pub url: Option<Url>,
    pub query_url: Option<Url>,
    pub update_url: Option<Url>,
    pub graph_store_url: Option<Url>,
    pub auth: Option<Auth>,
    pub headers: BTreeMap<String, Secret>,
    pub ca_file: Option<DataFile>,
    pub named_graphs: Option<bool>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct EmbeddedConfig {
    pub files: Vec<DataFile>,
    pub persist: Option<PathBuf>,
    /// The version of a `persist` file that only another process writes.
    pub(super) persist_version: Option<Version>,
}

impl EmbeddedConfig {
    /// Whether both have the same `files`, whatever those hold.
    pub fn names_same_files(&self, other: &Self) -> bool {
        self.files.len() == other.files.len()
            && self.files.iter().zip(&other.files).all(|(own, other)| own.is_named_like(other))
    }
}
