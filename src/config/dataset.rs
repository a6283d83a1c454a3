//! The settings of one dataset.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::backend::{Backend, EmbeddedConfig, UnionConfig};
use super::data_file::DataFile;
use super::history::HistoryConfig;
use super::iri::Iri;
use super::languages::Languages;
use super::remote::RemoteConfig;
use super::seconds::Seconds;

#[derive(Debug, Clone, PartialEq)]
pub struct DatasetConfig {
    pub backend: Backend,
    /// What it holds. An agent chooses a dataset by this.
    pub description: String,
    /// The graphs that form its default graph. If it is empty, `union_default_graph` decides.
    pub default_graphs: Vec<Iri>,
    /// Whether it is served. The settings of one that is not are hardly checked.
    pub enabled: bool,
    pub writable: bool,
    /// Only administrators that are not bots may use it.
    pub admin_only: bool,
    /// The operator promises that no other dataset holds any of its triples.
    pub disjoint: bool,
    /// A read's deadline, which includes any wait for a slot or for files to load.
    pub timeout_s: Seconds,
    /// How long an answer is reused. Zero turns the cache off.
    pub cache_ttl_s: Seconds,
    /// The size of its cache of answers.
    pub cache_mb: u32,
    /// The time between two probes of its store. With `None`, the kind of store decides.
    pub health_interval_s: Option<Seconds>,
    /// Namespaces by prefix. Queries need not declare them, and output uses them.
    pub prefixes: BTreeMap<String, String>,
    /// The extension functions to allow: IRIs, or namespaces that end in `#`, `/`, `:` or `*`.
    pub functions: Vec<String>,
    /// Whether a query that does not parse may still be sent to the store.
    pub vendor_syntax: bool,
    /// The files that define its classes and properties.
    pub ontology: Vec<DataFile>,
    /// Custom inference rules. Folders and the starter rules' name are replaced by their files.
    pub rules: Vec<DataFile>,
    /// Example queries, as SPARQL or Turtle files. Folders are replaced by their files.
    pub examples: Vec<DataFile>,
    /// Saved queries and updates, each of which is a tool. Folders are replaced by their files.
    pub queries: Vec<DataFile>,
    /// Files of SHACL shapes, which take the place of those in the store.
    pub shapes: Vec<DataFile>,
    /// VoID files, which take the place of counting its schema.
    pub void: Vec<DataFile>,
    /// A query that searches it, in place of any index.
    pub search_query: Option<DataFile>,
    /// The operator's advice on it, in Markdown.
    pub notes: Option<DataFile>,
    /// Whether a write that adds violations of the shapes is refused.
    pub validate_writes: bool,
    /// `None` if its changes are not kept.
    pub history: Option<HistoryConfig>,
    /// The most statements that a write may remove, unless it says how many it expects to.
    pub max_removed: Option<usize>,
    /// The graphs that hold ontologies or shapes, and no data.
    pub schema_graphs: Vec<Iri>,
    /// The conventions that it follows as a data catalogue. `None` if it is none.
    pub catalog: Option<Catalog>,
    /// The template of an entity's IRI, with `{entityId}` and perhaps `{entityType}` in it.
    pub entity_iri: String,
    /// The predicates that lead from an entity to its tags.
    pub tag_predicates: Vec<Iri>,
    /// The predicates that lead from a tag to its name.
    pub tag_name_predicates: Vec<Iri>,
    /// The predicates that give labels, best first.
    pub label_predicates: Vec<Iri>,
    pub languages: Languages,
    /// The predicate that gives a node its class. With `None`, the kind of store decides.
    pub type_predicate: Option<Iri>,
    /// The predicate that gives a class its superclass. With `None`, the kind of store decides.
    pub subclass_predicate: Option<Iri>,
    /// Whether sparqlmux may send queries of its own whose cost grows with the store. With `None`,
    /// the kind of store decides.
    pub scan: Option<bool>,
    /// Whether the default graph shows every graph. With `None`, an embedded dataset's does, and a
    /// remote one's is as its store has it.
    pub union_default_graph: Option<bool>,
    /// It is an entry of `service.allow`, which is contacted only when a query names it.
    pub is_outside: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Catalog {
    OpenMetadata,
}

impl DatasetConfig {
    pub fn embedded(&self) -> Option<&EmbeddedConfig> {
        match &self.backend {
            Backend::Embedded(embedded) => Some(embedded),
            _ => None,
        }
    }

    pub fn remote(&self) -> Option<&RemoteConfig> {
        match &self.backend {
            Backend::Remote(remote) => Some(remote),
            _ => None,
        }
    }

    pub fn union(&self) -> Option<&UnionConfig> {
        match &self.backend {
            Backend::Union(union) => Some(union),
            _ => None,
        }
    }

    /// The file that its writes are saved in. `None` if it is remote, or lives only in memory.
    pub fn persist(&self) -> Option<&Path> {
        self.embedded()?.persist.as_deref()
    }

    /// The files that its data is loaded from. A remote dataset has none.
    pub fn files(&self) -> &[DataFile] {
        self.embedded().map_or(&[], |embedded| &embedded.files)
    }

    /// Whether the two give the same answers, so that caches hold for both.
    pub fn answers_like(&self, other: &Self) -> bool {
        // These settings change no answer.
        let mut other = other.clone();
        other.description = self.description.clone();
        other.admin_only = self.admin_only;
        other.history = self.history.clone();
        other.max_removed = self.max_removed;
        other.queries = self.queries.clone();
        *self == other
    }

    /// The paths of the files that it writes.
    pub(super) fn outputs(&self) -> impl Iterator<Item = &Path> {
        let history = self.history.as_ref().map(|history| history.path.as_path());
        self.persist().into_iter().chain(history)
    }

    /// The paths of the files that are only read.
    pub(super) fn inputs(&self) -> impl Iterator<Item = &Path> {
        let ca_file = self.remote().and_then(|remote| remote.ca_file.as_ref());
        let lists = [
            self.files(),
            &self.ontology,
            &self.rules,
            &self.examples,
            &self.queries,
            &self.shapes,
            &self.void,
        ];
        let single_files = ca_file.into_iter().chain(&self.search_query).chain(&self.notes);
        lists.into_iter().flatten().chain(single_files).filter_map(DataFile::path)
    }

    /// The files that are only read.
    pub(super) fn inputs_mut(&mut self) -> impl Iterator<Item = &mut DataFile> {
        let of_backend = match &mut self.backend {
            Backend::Embedded(embedded) => embedded.files.as_mut_slice(),
            Backend::Remote(remote) => remote.ca_file.as_mut_slice(),
            Backend::Union(_) => &mut [],
        };
        let lists = [
            of_backend,
            &mut self.ontology,
            &mut self.rules,
            &mut self.examples,
            &mut self.queries,
            &mut self.shapes,
            &mut self.void,
            self.search_query.as_mut_slice(),
            self.notes.as_mut_slice(),
        ];
        lists.into_iter().flatten()
    }
}
