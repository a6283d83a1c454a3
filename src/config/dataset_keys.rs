//! The table `[datasets.NAME]` as it is written, with its defaults.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

use serde::Deserialize;
use url::Url;

use super::auth::{Auth, Secret};
use super::backend::{Backend, EmbeddedConfig, UnionConfig};
use super::data_file::DataFile;
use super::dataset::{Catalog, DatasetConfig};
use super::dataset_name::DatasetName;
use super::history::{Days, HistoryConfig};
use super::iri::Iri;
use super::kind::StoreKind;
use super::languages::Languages;
use super::remote::RemoteConfig;
use super::seconds::Seconds;
use crate::namespaces::OPEN_METADATA;

/// The keys of all backends, side by side. [`DatasetConfig`] and [`Backend`] say what each means.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct DatasetKeys {
    description: String,
    kind: Option<StoreKind>,
    url: Option<Url>,
    query_url: Option<Url>,
    update_url: Option<Url>,
    graph_store_url: Option<Url>,
    auth: Option<Auth>,
    headers: BTreeMap<String, Secret>,
    ca_file: Option<DataFile>,
    named_graphs: Option<bool>,
    requests_per_minute: Option<NonZeroU32>,
    text_index: Option<bool>,
    reasoning: Option<bool>,
    default_graphs: Vec<Iri>,
    enabled: bool,
    writable: bool,
    admin_only: bool,
    disjoint: bool,
    members: Vec<String>,
    timeout_s: Seconds,
    cache_ttl_s: Seconds,
    cache_mb: u32,
    health_interval_s: Option<Seconds>,
    prefixes: BTreeMap<String, String>,
    functions: Vec<String>,
    vendor_syntax: bool,
    ontology: Vec<DataFile>,
    rules: Vec<DataFile>,
    examples: Vec<DataFile>,
    queries: Vec<DataFile>,
    shapes: Vec<DataFile>,
    void: Vec<DataFile>,
    search_query: Option<DataFile>,
    notes: Option<DataFile>,
    languages: Languages,
    validate_writes: bool,
    history: Option<PathBuf>,
    history_days: Days,
    max_removed: Option<usize>,
    schema_graphs: Vec<Iri>,
    catalog: Option<Catalog>,
    entity_iri: String,
    tag_predicates: Vec<Iri>,
    tag_name_predicates: Vec<Iri>,
    label_predicates: Vec<Iri>,
    type_predicate: Option<Iri>,
    subclass_predicate: Option<Iri>,
    scan: Option<bool>,
    files: Vec<DataFile>,
    persist: Option<PathBuf>,
    union_default_graph: Option<bool>,
}

impl Default for DatasetKeys {
    fn default() -> Self {
        Self {
            description: String::new(),
            kind: None,
            url: None,
            query_url: None,
            update_url: None,
            graph_store_url: None,
            auth: None,
            headers: BTreeMap::new(),
            ca_file: None,
            named_graphs: None,
            requests_per_minute: None,
            text_index: None,
            reasoning: None,
            default_graphs: Vec::new(),
            enabled: true,
            writable: false,
            admin_only: false,
            disjoint: false,
            members: Vec::new(),
            timeout_s: Seconds::new(30),
            cache_ttl_s: Seconds::new(60),
            cache_mb: 64,
            health_interval_s: None,
            prefixes: BTreeMap::new(),
            functions: Vec::new(),
            vendor_syntax: false,
            ontology: Vec::new(),
            rules: Vec::new(),
            examples: Vec::new(),
            queries: Vec::new(),
            shapes: Vec::new(),
            void: Vec::new(),
            search_query: None,
            notes: None,
            languages: Languages::default(),
            validate_writes: false,
            history: None,
            history_days: Days::default(),
            max_removed: None,
            schema_graphs: Iri::each_in(
                "https://open-metadata.org/graph/",
                &["ontology", "shapes"],
            ),
            catalog: None,
            entity_iri: "https://open-metadata.org/entity/{entityType}/{entityId}".into(),
            tag_predicates: Iri::each_in(OPEN_METADATA, &["hasTag", "hasGlossaryTerm", "hasTier"]),
            tag_name_predicates: Iri::each_in(OPEN_METADATA, &["tagFQN", "fullyQualifiedName"]),
            label_predicates: vec![Iri(oxrdf::vocab::rdfs::LABEL.into())],
            type_predicate: None,
            subclass_predicate: None,
            scan: None,
            files: Vec::new(),
            persist: None,
            union_default_graph: None,
        }
    }
}

impl DatasetKeys {
    /// Takes the keys that belong to the backend that `kind` chooses. Fails if the dataset is
    /// enabled and has keys of another.
    fn take_backend(&mut self) -> Result<Backend, &'static str> {
        let remote = RemoteConfig {
            kind: self.kind.take(),
            url: self.url.take(),
            query_url: self.query_url.take(),
            update_url: self.update_url.take(),
            graph_store_url: self.graph_store_url.take(),
            auth: self.auth.take(),
            headers: std::mem::take(&mut self.headers),
            ca_file: self.ca_file.take(),
            named_graphs: self.named_graphs.take(),
            requests_per_minute: self.requests_per_minute.take(),
            text_index: self.text_index.take(),
            reasoning: self.reasoning.take(),
        };
        let embedded = EmbeddedConfig {
            files: std::mem::take(&mut self.files),
            persist: self.persist.take(),
            persist_versions: [None, None],
        };
        let patterns = std::mem::take(&mut self.members);
        if remote.kind == Some(StoreKind::Union) {
            if self.enabled {
                self.refuse_keys_of_stores(remote, &embedded)?;
            }
            return Ok(Backend::Union(UnionConfig { patterns, members: Vec::new() }));
        }
        if self.enabled && !patterns.is_empty() {
            return Err("`members` needs `kind = \"union\"`");
        }
        if remote.kind != Some(StoreKind::Embedded) {
            if self.enabled && embedded != EmbeddedConfig::default() {
                return Err("`files` and `persist` need `kind = \"embedded\"`");
            }
            return Ok(Backend::Remote(Box::new(remote)));
        }
        if self.enabled {
            refuse_remote_keys(remote)?;
        }
        Ok(Backend::Embedded(embedded))
    }

    /// Fails if a union has keys that only its members can honour.
    fn refuse_keys_of_stores(
        &self,
        remote: RemoteConfig,
        embedded: &EmbeddedConfig,
    ) -> Result<(), &'static str> {
        if (RemoteConfig { kind: None, ..remote }) != RemoteConfig::default()
            || *embedded != EmbeddedConfig::default()
        {
            return Err(
                "a union takes `members`, and no `files`, `persist`, URL or other key of a store",
            );
        }
        if self.writable || self.validate_writes {
            return Err("a union is read-only; make its members `writable`");
        }
        if self.history.is_some() || self.max_removed.is_some() {
            return Err("`history` and `max_removed` go on its members");
        }
        if self.disjoint || !self.default_graphs.is_empty() || self.union_default_graph.is_some() {
            return Err("`disjoint`, `default_graphs` and `union_default_graph` go on its members");
        }
        if self.scan.is_some() {
            return Err("`scan` goes on its members");
        }
        Ok(())
    }

    fn with_backend(self, backend: Backend) -> DatasetConfig {
        DatasetConfig {
            backend,
            is_outside: false,
            description: self.description,
            default_graphs: self.default_graphs,
            enabled: self.enabled,
            writable: self.writable,
            admin_only: self.admin_only,
            disjoint: self.disjoint,
            timeout_s: self.timeout_s,
            cache_ttl_s: self.cache_ttl_s,
            cache_mb: self.cache_mb,
            health_interval_s: self.health_interval_s,
            prefixes: self.prefixes,
            functions: self.functions,
            vendor_syntax: self.vendor_syntax,
            ontology: self.ontology,
            rules: self.rules,
            examples: self.examples,
            queries: self.queries,
            shapes: self.shapes,
            void: self.void,
            search_query: self.search_query,
            notes: self.notes,
            languages: self.languages,
            validate_writes: self.validate_writes,
            history: self.history.map(|path| HistoryConfig { path, lifetime: self.history_days.0 }),
            max_removed: self.max_removed,
            schema_graphs: self.schema_graphs,
            catalog: self.catalog,
            entity_iri: self.entity_iri,
            tag_predicates: self.tag_predicates,
            tag_name_predicates: self.tag_name_predicates,
            label_predicates: self.label_predicates,
            type_predicate: self.type_predicate,
            subclass_predicate: self.subclass_predicate,
            scan: self.scan,
            union_default_graph: self.union_default_graph,
        }
    }
}

/// Fails if an embedded dataset has `remote` keys that it cannot honour.
fn refuse_remote_keys(remote: RemoteConfig) -> Result<(), &'static str> {
    if remote.requests_per_minute.is_some() || remote.text_index.or(remote.reasoning).is_some() {
        return Err("`requests_per_minute`, `text_index` and `reasoning` are for remote stores");
    }
    let named_graphs = remote.named_graphs;
    let connection = RemoteConfig { kind: None, named_graphs: None, ..remote };
    if connection != RemoteConfig::default() {
        return Err(
            "an embedded dataset takes `files`, and no URL, `auth`, `headers` or `ca_file`",
        );
    }
    if named_graphs == Some(false) {
        return Err("`named_graphs = false` is for remote stores that refuse GRAPH");
    }
    Ok(())
}

impl TryFrom<DatasetKeys> for DatasetConfig {
    type Error = &'static str;

    fn try_from(mut keys: DatasetKeys) -> Result<Self, Self::Error> {
        let backend = keys.take_backend()?;
        Ok(keys.with_backend(backend))
    }
}

impl DatasetConfig {
    /// An entry of `service.allow` as a dataset, with the default for every other key. `None`
    /// unless it is an http(s) URL without a fragment.
    pub fn outside(iri: &str) -> Option<(DatasetName, Self)> {
        let url = Url::parse(iri).ok()?;
        if !matches!(url.scheme(), "http" | "https") || url.fragment().is_some() {
            return None;
        }
        let name = DatasetName::of_outside_service(&url);
        let remote = RemoteConfig { query_url: Some(url), ..RemoteConfig::default() };
        let mut dataset = DatasetKeys::default().with_backend(Backend::Remote(Box::new(remote)));
        dataset.is_outside = true;
        Some((name, dataset))
    }
}
