//! Settles the settings of one dataset.

use std::collections::BTreeMap;
use std::path::Path;

use oxrdf::NamedNode;

use super::backend::Backend;
use super::built_in::{expand_starter_rules, names_starter_rules};
use super::data_file::{Version, expand_folders};
use super::dataset::{Catalog, DatasetConfig};
use super::iri::Iri;
use super::paths;
use crate::namespaces::WELL_KNOWN;

const SAVED_QUERY_EXTENSIONS: [&str; 3] = ["rq", "sparql", "ru"];

impl DatasetConfig {
    /// Anchors relative paths at `folder`. If the dataset is enabled, it also reads the small files
    /// and checks what types alone cannot.
    pub(super) fn settle(&mut self, folder: &Path) -> Result<(), String> {
        if self.rules.iter().any(names_starter_rules) {
            self.catalog = Some(Catalog::OpenMetadata);
        }
        self.rules = expand_starter_rules(std::mem::take(&mut self.rules));
        self.anchor_paths(folder)?;
        let queries = expand_folders(&self.queries, &SAVED_QUERY_EXTENSIONS);
        if !self.enabled {
            // Lists of tools may still name them.
            self.queries = queries.unwrap_or_default();
            return Ok(());
        }
        self.queries = queries?;
        self.rules = expand_folders(&self.rules, &["rq", "sparql"])?;
        self.examples = expand_folders(&self.examples, &["rq", "sparql", "ttl"])?;
        self.note_file_versions();
        self.expand_prefixed_names();
        self.check_tag_predicates()?;
        self.check_inputs_exist()?;
        self.check_query_extensions()?;
        self.hold_small_files()?;
        self.check_entity_iri()?;
        self.check_durations()?;
        self.check_prefixes()?;
        self.check_functions()?;
        if let Backend::Remote(remote) = &mut self.backend {
            remote.settle()?;
        }
        self.adopt_default_graphs_of_url()?;
        self.check_default_graphs()
    }

    fn anchor_paths(&mut self, folder: &Path) -> Result<(), String> {
        for file in self.inputs_mut() {
            file.anchor(folder);
        }
        if let Backend::Embedded(embedded) = &mut self.backend
            && let Some(path) = &mut embedded.persist
        {
            *path = paths::anchor_persisted(folder, path)?;
        }
        if let Some(history) = &mut self.history {
            history.path = paths::anchor(folder, &history.path);
        }
        Ok(())
    }

    fn note_file_versions(&mut self) {
        for file in self.inputs_mut() {
            file.note_version();
        }
        if let Backend::Embedded(embedded) = &mut self.backend
            && let Some(path) = &embedded.persist
            && !self.writable
        {
            embedded.persist_versions = [Version::of(path), Version::of(&paths::log_of(path))];
        }
    }

    /// A prefixed name is a valid IRI too, but one that matches nothing.
    fn expand_prefixed_names(&mut self) {
        let lists = [
            &mut self.schema_graphs,
            &mut self.default_graphs,
            &mut self.tag_predicates,
            &mut self.tag_name_predicates,
            &mut self.label_predicates,
        ];
        let single_iris = self.type_predicate.iter_mut().chain(&mut self.subclass_predicate);
        for Iri(iri) in lists.into_iter().flatten().chain(single_iris) {
            expand_prefixed_name(iri, &self.prefixes);
        }
        if let Backend::Embedded(embedded) = &mut self.backend {
            for graph in embedded.files.iter_mut().filter_map(|file| file.graph.as_mut()) {
                expand_prefixed_name(graph, &self.prefixes);
            }
        }
    }

    fn check_tag_predicates(&self) -> Result<(), String> {
        if self.tag_predicates.is_empty() {
            return Err("`tag_predicates` needs at least one IRI".into());
        }
        if self.tag_name_predicates.is_empty() {
            return Err("`tag_name_predicates` needs at least one IRI".into());
        }
        Ok(())
    }

    fn check_inputs_exist(&self) -> Result<(), String> {
        for path in self.inputs() {
            if !path.is_file() && !self.is_replaced_by_persist(path) {
                return Err(format!("`{}` is not a file", path.display()));
            }
        }
        Ok(())
    }

    /// Whether `path` is among the `files`, which are not loaded once the `persist` file exists.
    fn is_replaced_by_persist(&self, path: &Path) -> bool {
        self.persist().is_some_and(Path::exists)
            && self.files().iter().any(|file| file.path() == Some(path))
    }

    fn check_query_extensions(&self) -> Result<(), String> {
        match self.queries.iter().find(|file| !file.is_query() && !file.is_update()) {
            Some(file) => Err(format!(
                "`queries` takes .rq files, .ru files and folders, and `{}` is none of them",
                file.name()
            )),
            None => Ok(()),
        }
    }

    /// Reads the rules, the queries of all kinds, the notes and the certificates.
    fn hold_small_files(&mut self) -> Result<(), String> {
        let example_queries = self.examples.iter_mut().filter(|file| file.is_query());
        let single_files = self.search_query.iter_mut().chain(&mut self.notes);
        let lists = self.rules.iter_mut().chain(&mut self.queries);
        for file in lists.chain(example_queries).chain(single_files) {
            file.hold_text()?;
        }
        if let Backend::Remote(remote) = &mut self.backend
            && let Some(file) = &mut remote.ca_file
        {
            file.hold_text()?;
        }
        Ok(())
    }

    fn check_entity_iri(&self) -> Result<(), String> {
        let example = self.entity_iri.replace("{entityId}", "a").replace("{entityType}", "a");
        if !self.entity_iri.contains("{entityId}") || NamedNode::new(example).is_err() {
            let message =
                "`entity_iri` must be an IRI with `{entityId}` in it, and perhaps `{entityType}`";
            return Err(message.into());
        }
        Ok(())
    }

    fn check_durations(&self) -> Result<(), String> {
        if self.timeout_s.0.is_zero() {
            return Err("`timeout_s` must be above zero".into());
        }
        if self.health_interval_s.is_some_and(|interval| interval.0.is_zero()) {
            return Err("`health_interval_s` must be above zero".into());
        }
        Ok(())
    }

    fn check_prefixes(&self) -> Result<(), String> {
        for (prefix, namespace) in &self.prefixes {
            if let Err(cause) = NamedNode::new(namespace) {
                return Err(format!("`prefixes.{prefix}` is not an absolute IRI: {cause}"));
            }
            if !is_prefix_name(prefix) {
                return Err(format!(
                    "`prefixes` has the key `{prefix}`; write a prefix name without its colon"
                ));
            }
        }
        Ok(())
    }

    fn check_functions(&self) -> Result<(), String> {
        if let Some(entry) = self.functions.iter().find(|entry| !entry.contains(':')) {
            return Err(format!("`functions` takes IRIs and namespaces, and `{entry}` is neither"));
        }
        Ok(())
    }

    /// A `default-graph-uri` in the query URL means what `default_graphs` does.
    fn adopt_default_graphs_of_url(&mut self) -> Result<(), String> {
        let Some(remote) = self.remote() else { return Ok(()) };
        let graphs = remote.default_graphs_in_url()?;
        if graphs.is_empty() {
            return Ok(());
        }
        if !self.default_graphs.is_empty() {
            let message = "both its URL and `default_graphs` name default graphs; keep one of them";
            return Err(message.into());
        }
        self.default_graphs = graphs;
        Ok(())
    }

    fn check_default_graphs(&self) -> Result<(), String> {
        let is_union = self.union_default_graph == Some(true);
        let lacks_graphs = self.remote().is_some_and(|remote| remote.named_graphs == Some(false));
        if !self.default_graphs.is_empty() && (is_union || lacks_graphs) {
            let message = "`default_graphs` goes with neither `union_default_graph = true` nor \
                           `named_graphs = false`";
            return Err(message.into());
        }
        Ok(())
    }
}

/// Expands `name` if its prefix is among the `configured` or is well known, and the result is an
/// IRI. Otherwise it stays as it is.
fn expand_prefixed_name(name: &mut NamedNode, configured: &BTreeMap<String, String>) {
    if let Some((prefix, local)) = name.as_str().split_once(':')
        && let Some(namespace) = namespace_of(prefix, configured)
        && let Ok(expanded) = NamedNode::new(format!("{namespace}{local}"))
    {
        *name = expanded;
    }
}

fn namespace_of<'a>(prefix: &str, configured: &'a BTreeMap<String, String>) -> Option<&'a str> {
    if let Some(namespace) = configured.get(prefix) {
        return Some(namespace);
    }
    WELL_KNOWN.iter().find(|(name, _)| *name == prefix).map(|(_, namespace)| *namespace)
}

/// Whether it may stand before the colon of a prefixed name. The empty prefix may.
fn is_prefix_name(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.'))
        && text.chars().next().is_none_or(char::is_alphabetic)
        && !text.ends_with('.')
}
