//! Reads the operator's files into memory. Everything here blocks.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use oxrdf::{BlankNode, GraphName, NamedNode, Triple};
use oxrdfio::RdfFormat;
use url::Url;

use super::quads::Quads;
use crate::config::{Content, DataFile};
use crate::error::{Code, Result};
use crate::rdf::{Document, relabel};

pub fn load(files: &[DataFile]) -> Result<Quads> {
    let mut loader = Loader::default();
    for file in files {
        let before = loader.statements;
        match &file.content {
            Content::BuiltIn { name, text } => loader.read(
                &Document { name: (*name).into(), ..Document::default() },
                text.as_bytes(),
                file.graph.as_ref(),
            )?,
            Content::Path(path) => loader.read_file(path, None, file.graph.as_ref())?,
        }
        if let Some(path) = file.path().filter(|_| loader.statements == before) {
            tracing::warn!("{} holds no triples", path.display());
        }
    }
    Ok(loader.quads)
}

/// Reads a `persist` file, which is N-Quads whatever its name.
pub fn load_saved(path: &Path) -> Result<Quads> {
    let mut loader = Loader::default();
    loader.read_file(path, Some(RdfFormat::NQuads), None)?;
    Ok(loader.quads)
}

/// Blank nodes are numbered in order: two files never share one, and each start gives the same labels.
#[derive(Default)]
struct Loader {
    quads: Quads,
    blank_nodes: u64,
    statements: u64,
}

impl Loader {
    fn read_file(&mut self, path: &Path, format: Option<RdfFormat>, graph: Option<&NamedNode>) -> Result<()> {
        let base = std::path::absolute(path).ok().and_then(|path| Url::from_file_path(path).ok()).map(String::from);
        let document = Document { format, name: path.display().to_string(), base };
        let input = File::open(path)
            .map_err(|cause| Code::NotFound.error(cause.to_string(), "Check the path and its permissions."));
        input.and_then(|input| self.read(&document, input, graph)).map_err(|error| error.context(&document.name))
    }

    fn read(&mut self, document: &Document, input: impl Read, default: Option<&NamedNode>) -> Result<()> {
        let mut labels = HashMap::new();
        let mut rename = |node: &BlankNode| {
            let fresh = || {
                self.blank_nodes += 1;
                BlankNode::new_unchecked(format!("n{}", self.blank_nodes))
            };
            labels.entry(node.clone()).or_insert_with(fresh).clone()
        };
        document.read(input, |quad| {
            let graph = match &quad.graph_name {
                GraphName::DefaultGraph => default.cloned().map_or(GraphName::DefaultGraph, Into::into),
                GraphName::BlankNode(node) => rename(node).into(),
                named @ GraphName::NamedNode(_) => named.clone(),
            };
            let mut triple = Triple::from(quad);
            relabel(&mut triple, &mut rename);
            self.quads.insert(triple.in_graph(graph));
            self.statements += 1;
            Ok(())
        })
    }
}
