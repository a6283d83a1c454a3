//! Where a dataset's data is: in a store that is reached over HTTP, in this process, or in other
//! datasets.

use std::path::PathBuf;

use super::data_file::{DataFile, Version};
use super::dataset_name::DatasetName;
use super::remote::RemoteConfig;

#[derive(Debug, Clone, PartialEq)]
pub enum Backend {
    Remote(Box<RemoteConfig>),
    Embedded(EmbeddedConfig),
    Union(UnionConfig),
}

/// The settings of a store in this process.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct EmbeddedConfig {
    /// The files that its data is loaded from, unless the `persist` file exists.
    pub files: Vec<DataFile>,
    /// The N-Quads file that keeps its writes.
    pub persist: Option<PathBuf>,
    /// The versions of the `persist` file and of its log, if only another process writes them.
    pub(super) persist_versions: [Option<Version>; 2],
}

impl EmbeddedConfig {
    /// Whether both have the same `files`, whatever those hold.
    pub fn names_same_files(&self, other: &Self) -> bool {
        self.files.len() == other.files.len()
            && self.files.iter().zip(&other.files).all(|(own, other)| own.is_named_like(other))
    }
}

/// The settings of a dataset that is the union of others.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct UnionConfig {
    /// The entries of `members`: names, in which `*` stands for any text.
    pub(super) patterns: Vec<String>,
    /// The enabled datasets that they name, each once.
    pub members: Vec<DatasetName>,
}
