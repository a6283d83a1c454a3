//! Reads the operator's files into memory. Everything here blocks.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use oxrdf::{BlankNode, GraphName, NamedNode, Quad, Triple};
use oxrdfio::RdfFormat;
use url::Url;

use crate::config::{Content, DataFile};
use crate::error::{Code, Result};
use crate::fetch::Contexts;
use crate::graph::{Builder, Quads};
use crate::rdf::{Document, Prefixes, relabel};

/// The content of some files.
#[derive(Default, Clone)]
pub struct Files {
    pub quads: Quads,
    pub notes: FileNotes,
}

/// What files say beside their statements.
#[derive(Debug, Default, Clone)]
pub struct FileNotes {
    /// The prefixes that they declare. Two files may give one name different meanings.
    pub prefixes: Vec<(String, String)>,
    /// What is flawed or missing in them, and where.
    pub warnings: Vec<String>,
}

impl FileNotes {
    pub fn prefixes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.prefixes.iter().map(|(name, namespace)| (name.as_str(), namespace.as_str()))
    }

    fn declare(&mut self, prefixes: Vec<(String, String)>) {
        self.prefixes.extend(
            prefixes
                .into_iter()
                .filter(|(name, namespace)| Prefixes::is_declarable(name, namespace)),
        );
    }
}

pub fn load(files: &[DataFile], contexts: &Contexts) -> Result<Files> {
    let mut loader = Loader::default();
    for file in files {
        let before = loader.statements;
        let graph = file.graph.as_ref();
        match &file.content {
            Content::BuiltIn { name, text } => {
                loader.read(
                    &Document { name: (*name).into(), ..Document::default() },
                    || Ok(text.as_bytes()),
                    graph,
                )?;
            }
            Content::Path(path) => loader.read(&document(path, contexts), || open(path), graph)?,
        }
        if loader.statements == before {
            loader.notes.warnings.push(format!("{}: it holds no triples", file.name()));
        }
    }
    Ok(loader.finish())
}

/// Reads a `persist` file, which is N-Quads whatever its name. That has no prefixes, so those of
/// the `files` that it stands in for go on to hold, as far as they can still be read.
pub fn load_saved<R: Read>(
    path: &Path,
    open_saved: impl Fn() -> Result<R>,
    files: &[DataFile],
    contexts: &Contexts,
) -> Result<Files> {
    let mut loader = Loader { keeps_labels: true, ..Loader::default() };
    let saved = Document { format: Some(RdfFormat::NQuads), ..document(path, contexts) };
    loader.read(&saved, open_saved, None)?;
    for path in files.iter().filter_map(DataFile::path) {
        let prefixes = open(path).and_then(|file| document(path, contexts).opening_prefixes(file));
        loader.notes.declare(prefixes.unwrap_or_default());
    }
    Ok(loader.finish())
}

fn document(path: &Path, contexts: &Contexts) -> Document {
    Document {
        format: None,
        name: path.display().to_string(),
        base: std::path::absolute(path)
            .ok()
            .and_then(|path| Url::from_file_path(path).ok())
            .map(String::from),
        contexts: Some(contexts.beside(path).into_loader()),
    }
}

fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|cause| {
        Code::NotFound.error(cause.to_string(), "Check the path and its permissions.")
    })
}

/// Blank nodes are numbered in order: two files never share one, and each start gives the same
/// labels.
#[derive(Default, Clone)]
struct Loader {
    quads: Builder,
    notes: FileNotes,
    /// The labels of the file that is being read.
    labels: HashMap<BlankNode, BlankNode>,
    /// Blank nodes are not numbered, since a log and a history know them by their labels.
    keeps_labels: bool,
    blank_nodes: u64,
    statements: u64,
}

impl Loader {
    fn finish(self) -> Files {
        Files { quads: self.quads.finish(), notes: self.notes }
    }

    fn read<R: Read>(
        &mut self,
        document: &Document,
        open: impl Fn() -> Result<R>,
        graph: Option<&NamedNode>,
    ) -> Result<()> {
        self.labels = HashMap::new();
        let remarks = document.read(open, self, |loader, quad| loader.add(quad, graph));
        let remarks = remarks.map_err(|error| error.context(&document.name))?;
        self.notes.declare(remarks.prefixes);
        self.notes.warnings.extend(remarks.flaws.describe(&document.name));
        Ok(())
    }

    fn add(&mut self, quad: Quad, default: Option<&NamedNode>) {
        let Quad { subject, predicate, object, mut graph_name } = quad;
        if let GraphName::BlankNode(node) = &mut graph_name {
            *node = self.rename(node);
        }
        let graph = match default {
            Some(default) if graph_name.is_default_graph() => default.into(),
            _ => graph_name.as_ref(),
        };
        let mut triple = Triple { subject, predicate, object };
        relabel(&mut triple, &mut |node| self.rename(node));
        self.quads.insert(triple.as_ref().in_graph(graph));
        self.statements += 1;
    }

    fn rename(&mut self, node: &BlankNode) -> BlankNode {
        if self.keeps_labels {
            return node.clone();
        }
        let fresh = || {
            self.blank_nodes += 1;
            BlankNode::new_unchecked(format!("n{}", self.blank_nodes))
        };
        self.labels.entry(node.clone()).or_insert_with(fresh).clone()
    }
}
