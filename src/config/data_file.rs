//! The files that the configuration names.

use std::fmt;
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use oxrdf::NamedNode;
use serde::de::{self, MapAccess, Visitor, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer};
use walkdir::{DirEntry, WalkDir};

use super::iri::Iri;
use super::paths;
use super::text_file::read_text;

/// A file that the operator supplies.
#[derive(Debug, Clone, PartialEq)]
pub struct DataFile {
    pub content: Content,
    /// The named graph that its triples go to, if it is RDF and the configuration names one.
    pub graph: Option<NamedNode>,
    version: Option<Version>,
    /// Its text when the configuration was read, if it is one of the small files that are held.
    held_text: Option<Arc<str>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    Path(PathBuf),
    BuiltIn { name: &'static str, text: &'static str },
}

/// A file's size and times when the configuration was read. A reload compares them to see whether
/// the file has changed.
#[derive(Debug, Clone, PartialEq)]
pub struct Version {
    bytes: u64,
    modified: SystemTime,
    /// The seconds and nanoseconds of its `ctime`. A copy or a build may set the time of
    /// modification, but not this one.
    #[cfg(unix)]
    status_changed: (i64, i64),
}

impl Version {
    /// `None` if the file cannot be examined.
    pub(super) fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self {
            bytes: metadata.len(),
            modified: metadata.modified().ok()?,
            #[cfg(unix)]
            status_changed: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

impl DataFile {
    fn new(content: Content, graph: Option<NamedNode>) -> Self {
        Self { content, graph, version: None, held_text: None }
    }

    pub(super) fn built_in(name: &'static str, text: &'static str) -> Self {
        Self::new(Content::BuiltIn { name, text }, None)
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        match &self.content {
            Content::Path(path) => path.display().to_string(),
            Content::BuiltIn { name, .. } => (*name).to_owned(),
        }
    }

    /// `None` for a file that is compiled in.
    pub fn path(&self) -> Option<&Path> {
        match &self.content {
            Content::Path(path) => Some(path),
            Content::BuiltIn { .. } => None,
        }
    }

    /// The text of a rule, a query, notes, a context or a certificate. It is empty for
    /// other files on disk, which are not held.
    pub fn text(&self) -> &str {
        match &self.content {
            Content::Path(_) => self.held_text.as_deref().unwrap_or_default(),
            Content::BuiltIn { text, .. } => text,
        }
    }

    /// Whether its name says that it holds a SPARQL query.
    pub fn is_query(&self) -> bool {
        let name = self.name().to_lowercase();
        name.ends_with(".rq") || name.ends_with(".sparql")
    }

    /// Whether its name says that it holds a SPARQL update.
    pub fn is_update(&self) -> bool {
        self.name().to_lowercase().ends_with(".ru")
    }

    /// Its name without folder and extension.
    pub fn stem(&self) -> String {
        Path::new(&self.name()).file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Whether both have the same path and graph, whatever they hold.
    pub fn is_named_like(&self, other: &Self) -> bool {
        self.content == other.content && self.graph == other.graph
    }

    /// Makes a relative path start at `folder`.
    pub(super) fn anchor(&mut self, folder: &Path) {
        if let Content::Path(path) = &mut self.content {
            *path = paths::anchor(folder, path);
        }
    }

    /// Reads the file now, so that a later edit cannot change a configuration that is in force.
    pub(super) fn hold_text(&mut self) -> Result<(), String> {
        if let Some(path) = self.path() {
            let text = read_text(path).map_err(|error| error.0)?;
            self.held_text = Some(text.into());
        }
        Ok(())
    }

    pub(super) fn note_version(&mut self) {
        self.version = self.path().and_then(Version::of);
    }
}

/// The `entries`, with each folder replaced by its files that have one of the `extensions`. Fails
/// if a folder has none.
pub(super) fn expand_folders(
    entries: &[DataFile],
    extensions: &[&str],
) -> Result<Vec<DataFile>, String> {
    let mut files = Vec::new();
    for entry in entries {
        match entry.path() {
            Some(folder) if folder.is_dir() => files.extend(files_in(folder, extensions)?),
            _ => files.push(entry.clone()),
        }
    }
    Ok(files)
}

/// The files at any depth that have one of the `extensions` and are not hidden, sorted by name.
fn files_in(folder: &Path, extensions: &[&str]) -> Result<Vec<DataFile>, String> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let path = entry.map_err(|cause| cause.to_string())?.into_path();
        if let Some(extension) = path.extension()
            && extensions.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted))
        {
            files.push(path.into());
        }
    }
    if files.is_empty() {
        let extensions = extensions.join(" or .");
        return Err(format!("`{}` holds no .{extensions} file", folder.display()));
    }
    Ok(files)
}

/// The folder that was named counts as visible, whatever its name.
fn is_visible(entry: &DirEntry) -> bool {
    entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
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
