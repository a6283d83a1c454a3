//! RDF files and IRIs in the configuration.

use std::fmt;
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use oxrdf::NamedNode;
use serde::de::{self, MapAccess, Visitor, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer};

/// An absolute IRI.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Iri(pub NamedNode);

impl Iri {
    pub(super) fn all(namespace: &str, names: &[&str]) -> Vec<Self> {
        names
            .iter()
            .map(|name| Self(NamedNode::new_unchecked(format!("{namespace}{name}"))))
            .collect()
    }
}

impl TryFrom<String> for Iri {
    type Error = String;

    fn try_from(iri: String) -> Result<Self, String> {
        NamedNode::new(&iri)
            .map(Self)
            .map_err(|cause| format!("`{iri}` is not an absolute IRI: {cause}"))
    }
}

/// A file that the operator supplies and, if it is RDF, the graph that its triples go to.
#[derive(Debug, Clone, PartialEq)]
pub struct DataFile {
    pub content: Content,
    pub graph: Option<NamedNode>,
    pub(super) version: Option<Version>,
    /// Its text when the configuration was read, if it is one of the small files that are held.
    held: Option<Arc<str>>,
}

/// A file's size and times when the configuration was read, by which a reload sees that it has
/// changed.
#[derive(Debug, Clone, PartialEq)]
pub struct Version(u64, SystemTime, (i64, i64));

impl Version {
    pub(super) fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok()?;
        // A copy or a build may set the time of modification, but not this one.
        #[cfg(unix)]
        let changed = (file.ctime(), file.ctime_nsec());
        #[cfg(not(unix))]
        let changed = (0, 0);
        Some(Self(file.len(), file.modified().ok()?, changed))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    Path(PathBuf),
    BuiltIn { name: &'static str, text: &'static str },
}

impl DataFile {
    pub(super) fn new(content: Content, graph: Option<NamedNode>) -> Self {
        Self { content, graph, version: None, held: None }
    }

    pub(super) fn anchor(&mut self, folder: &Path) {
        if let Content::Path(path) = &mut self.content {
            *path = super::paths::anchor(folder, path);
        }
    }

    /// Reads the file now, so that a later edit cannot change a configuration that is in force.
    pub(super) fn hold(&mut self) -> Result<(), String> {
        if let Some(path) = self.path() {
            self.held = Some(super::read_text(path).map_err(|cause| cause.0)?.into());
        }
        Ok(())
    }

    /// Whether its name says that it holds a SPARQL query.
    pub fn is_query(&self) -> bool {
        let name = self.name().to_lowercase();
        name.ends_with(".rq") || name.ends_with(".sparql")
    }

    pub(super) fn note_version(&mut self) {
        self.version = self.path().and_then(Version::of);
    }

    /// Whether the configuration says the same of both, whatever they hold.
    pub fn is_named_like(&self, other: &Self) -> bool {
        self.content == other.content && self.graph == other.graph
    }

    /// The files, with each folder replaced by its files that have one of the `extensions`, at any
    /// depth and in order.
    pub(super) fn expand_folders(files: &[Self], extensions: &[&str]) -> Result<Vec<Self>, String> {
        let mut expanded = Vec::new();
        for file in files {
            let Some(folder) = file.path().filter(|path| path.is_dir()) else {
                expanded.push(file.clone());
                continue;
            };
            let before = expanded.len();
            let is_visible = |entry: &walkdir::DirEntry| {
                entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
            };
            for entry in walkdir::WalkDir::new(folder)
                .sort_by_file_name()
                .into_iter()
                .filter_entry(is_visible)
            {
                let path = entry.map_err(|cause| cause.to_string())?.into_path();
                if path.extension().is_some_and(|end| {
                    extensions.iter().any(|known| end.eq_ignore_ascii_case(known))
                }) {
                    expanded.push(path.into());
                }
            }
            if expanded.len() == before {
                return Err(format!(
                    "`{}` holds no .{} file",
                    folder.display(),
                    extensions.join(" or .")
                ));
            }
        }
        Ok(expanded)
    }

    pub fn name(&self) -> String {
        match &self.content {
            Content::Path(path) => path.display().to_string(),
            Content::BuiltIn { name, .. } => (*name).to_owned(),
        }
    }

    /// The text of a rule, an example query, a context or a certificate. Other files are not held,
    /// and have none.
    pub fn text(&self) -> &str {
        match &self.content {
            Content::Path(_) => self.held.as_deref().unwrap_or_default(),
            Content::BuiltIn { text, .. } => text,
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.content {
            Content::Path(path) => Some(path),
            Content::BuiltIn { .. } => None,
        }
    }
}

impl From<PathBuf> for DataFile {
    fn from(path: PathBuf) -> Self {
        Self::new(Content::Path(path), None)
    }
}

// By hand, because an untagged enum would hide which key of the table is wrong.
impl<'de> Deserialize<'de> for DataFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Table {
            path: PathBuf,
            graph: Option<Iri>,
        }

        struct PathOrTable;

        impl<'de> Visitor<'de> for PathOrTable {
            type Value = DataFile;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a path, or a table with `path` and `graph`")
            }

            fn visit_str<E: de::Error>(self, path: &str) -> Result<DataFile, E> {
                Ok(PathBuf::from(path).into())
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<DataFile, A::Error> {
                let Table { path, graph } = Table::deserialize(MapAccessDeserializer::new(map))?;
                Ok(DataFile::new(Content::Path(path), graph.map(|Iri(graph)| graph)))
            }
        }

        deserializer.deserialize_any(PathOrTable)
    }
}
