//! The settings of one dataset.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use oxrdf::NamedNode;
use serde::Deserialize;
use url::Url;

use super::data_file::Version;
use super::dataset_keys::DatasetKeys;
use super::{Backend, DataFile, EmbeddedConfig, Iri, RemoteConfig, Seconds, demo, paths};
use crate::namespaces::WELL_KNOWN;
use crate::text::bare_url;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "DatasetKeys")]
pub struct DatasetConfig {
    pub backend: Backend,
    pub description: String,
    pub default_graphs: Vec<Iri>,
    pub enabled: bool,
    pub writable: bool,
    pub admin_only: bool,
    pub timeout_s: Seconds,
    pub cache_ttl_s: Seconds,
    pub cache_mb: u32,
    pub health_interval_s: Seconds,
    pub prefixes: BTreeMap<String, String>,
    pub functions: Vec<String>,
    pub vendor_syntax: bool,
    pub ontology: Vec<DataFile>,
    pub rules: Vec<DataFile>,
    pub examples: Vec<DataFile>,
    pub shapes: Vec<DataFile>,
    pub validate_writes: bool,
    pub schema_graphs: Vec<Iri>,
    pub entity_iri: String,
    pub tag_predicates: Vec<Iri>,
    pub tag_name_predicates: Vec<Iri>,
    pub label_predicates: Vec<Iri>,
    pub union_default_graph: Option<bool>,
    /// It is an entry of `service.allow`, which is contacted only when a query names it.
    pub is_outside: bool,
}

impl DatasetConfig {
    pub fn embedded(&self) -> Option<&EmbeddedConfig> {
        match &self.backend {
            Backend::Embedded(embedded) => Some(embedded),
            Backend::Remote(_) => None,
        }
    }

    pub fn remote(&self) -> Option<&RemoteConfig> {
        match &self.backend {
            Backend::Remote(remote) => Some(remote),
            Backend::Embedded(_) => None,
        }
    }

    /// The file that its writes are saved in.
    pub fn persist(&self) -> Option<&Path> {
        self.embedded()?.persist.as_deref()
    }

    /// The files that its data is loaded from.
    pub fn files(&self) -> &[DataFile] {
        self.embedded().map_or(&[], |embedded| &embedded.files)
    }

    /// Whether the two give the same answers, so that caches hold for both.
    pub fn answers_like(&self, other: &Self) -> bool {
        *self
            == Self {
                description: self.description.clone(),
                admin_only: self.admin_only,
                ..other.clone()
            }
    }

    /// An entry of `service.allow` as a dataset, unless it is no address.
    pub fn outside(iri: &str) -> Option<(DatasetName, Self)> {
        let url = Url::parse(iri)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && url.fragment().is_none())?;
        let name = bare_url(&url);
        let remote = RemoteConfig { query_url: Some(url), ..RemoteConfig::default() };
        let settings = DatasetKeys::defaults_for(Backend::Remote(Box::new(remote)));
        Some((DatasetName(name.into()), Self { is_outside: true, ..settings }))
    }

    /// The files that are only read.
    pub(super) fn inputs(&self) -> impl Iterator<Item = &Path> {
        [self.files(), &self.ontology, &self.rules, &self.examples, &self.shapes]
            .into_iter()
            .flatten()
            .chain(self.remote().and_then(|remote| remote.ca_file.as_ref()))
            .filter_map(DataFile::path)
    }

    fn inputs_mut(&mut self) -> impl Iterator<Item = &mut DataFile> {
        let of_backend = match &mut self.backend {
            Backend::Embedded(embedded) => embedded.files.as_mut_slice(),
            Backend::Remote(remote) => remote.ca_file.as_mut_slice(),
        };
        [of_backend, &mut self.ontology, &mut self.rules, &mut self.examples, &mut self.shapes]
            .into_iter()
            .flatten()
    }

    pub(super) fn settle(&mut self, folder: &Path) -> Result<(), String> {
        self.rules = std::mem::take(&mut self.rules)
            .into_iter()
            .flat_map(demo::with_starter_rules)
            .collect();
        for file in self.inputs_mut() {
            file.anchor(folder);
        }
        if let Backend::Embedded(embedded) = &mut self.backend
            && let Some(path) = &mut embedded.persist
        {
            *path = paths::anchor_persisted(folder, path)?;
            if !self.writable {
                embedded.persist_version = Version::of(path);
            }
        }
        if !self.enabled {
            return Ok(());
        }
        self.rules = DataFile::expand_folders(&self.rules, &["rq", "sparql"])?;
        self.examples = DataFile::expand_folders(&self.examples, &["rq", "sparql", "ttl"])?;
        self.inputs_mut().for_each(DataFile::note_version);

        self.expand_prefixed_names();
        for (key, iris) in [
            ("tag_predicates", &self.tag_predicates),
            ("tag_name_predicates", &self.tag_name_predicates),
        ] {
            if iris.is_empty() {
                return Err(format!("`{key}` needs at least one IRI"));
            }
        }
        let is_replaced = |path: &Path| {
            self.persist().is_some_and(Path::exists)
                && self.files().iter().any(|file| file.path() == Some(path))
        };
        if let Some(path) = self.inputs().find(|path| !path.is_file() && !is_replaced(path)) {
            return Err(format!("`{}` is not a file", path.display()));
        }
        let example_queries = self.examples.iter_mut().filter(|file| file.is_query());
        self.rules.iter_mut().chain(example_queries).try_for_each(DataFile::hold)?;
        if !self.entity_iri.contains("{entityId}")
            || NamedNode::new(
                self.entity_iri.replace("{entityId}", "a").replace("{entityType}", "a"),
            )
            .is_err()
        {
            return Err("`entity_iri` must be an IRI with `{entityId}` in it, and perhaps \
                        `{entityType}`"
                .into());
        }
        for (key, span) in
            [("timeout_s", self.timeout_s), ("health_interval_s", self.health_interval_s)]
        {
            if span.0.is_zero() {
                return Err(format!("`{key}` must be above zero"));
            }
        }
        for (prefix, iri) in &self.prefixes {
            NamedNode::new(iri)
                .map_err(|cause| format!("`prefixes.{prefix}` is not an absolute IRI: {cause}"))?;
            let plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.');
            if !prefix.chars().all(plain)
                || prefix.starts_with(|c: char| !c.is_alphabetic())
                || prefix.ends_with('.')
            {
                return Err(format!(
                    "`prefixes` has the key `{prefix}`; write a prefix name without its colon"
                ));
            }
        }
        if let Some(function) = self.functions.iter().find(|function| !function.contains(':')) {
            return Err(format!(
                "`functions` takes IRIs and namespaces, and `{function}` is neither"
            ));
        }
        if let Backend::Remote(remote) = &mut self.backend {
            remote.ca_file.iter_mut().try_for_each(DataFile::hold)?;
            remote.settle(&mut self.default_graphs)?;
        }
        if !self.default_graphs.is_empty()
            && (self.union_default_graph == Some(true)
                || self.remote().is_some_and(|remote| remote.named_graphs == Some(false)))
        {
            return Err("`default_graphs` goes with neither `union_default_graph = true` nor \
                        `named_graphs = false`"
                .into());
        }
        Ok(())
    }

    /// A prefixed name is a valid IRI too, but one that matches nothing.
    fn expand_prefixed_names(&mut self) {
        let expand = |name: &str| {
            let (prefix, local) = name.split_once(':')?;
            let well_known =
                || WELL_KNOWN.iter().find(|known| known.0 == prefix).map(|known| known.1);
            NamedNode::new(
                self.prefixes.get(prefix).map(String::as_str).or_else(well_known)?.to_owned()
                    + local,
            )
            .ok()
        };
        for Iri(iri) in [
            &mut self.schema_graphs,
            &mut self.default_graphs,
            &mut self.tag_predicates,
            &mut self.tag_name_predicates,
            &mut self.label_predicates,
        ]
        .into_iter()
        .flatten()
        {
            *iri = expand(iri.as_str()).unwrap_or_else(|| iri.clone());
        }
        let Backend::Embedded(embedded) = &mut self.backend else { return };
        for graph in embedded.files.iter_mut().filter_map(|file| file.graph.as_mut()) {
            *graph = expand(graph.as_str()).unwrap_or_else(|| graph.clone());
        }
    }
}

/// A configured dataset's name, which matches `[a-z0-9_-]+`, or an outside service's URL.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct DatasetName(Arc<str>);

impl DatasetName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for DatasetName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if name.is_empty()
            || !name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'))
        {
            return Err(format!("the dataset name `{name}` may hold only a-z, 0-9, `_` and `-`"));
        }
        Ok(Self(name.into()))
    }
}

impl Borrow<str> for DatasetName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for DatasetName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
