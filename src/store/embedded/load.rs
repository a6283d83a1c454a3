//! Reads the operator's files into memory.

use std::collections::HashMap;
use std::fs::File;

use oxrdf::{BlankNode, GraphName, Triple};
use url::Url;

use super::quads::Quads;
use crate::config::{Content, DataFile};
use crate::error::{Code, Result};
use crate::rdf::{Document, relabel};

/// Blocks. Blank nodes are numbered in order: two files never share one, and each start gives the same labels.
pub fn load(files: &[DataFile]) -> Result<Quads> {
    let mut quads = Quads::default();
    let mut numbered = 0_u64;
    for file in files {
        let mut labels = HashMap::new();
        let mut is_empty = true;
        let mut rename = |node: &BlankNode| {
            let fresh = || {
                numbered += 1;
                BlankNode::new_unchecked(format!("n{numbered}"))
            };
            labels.entry(node.clone()).or_insert_with(fresh).clone()
        };
        let take = |quad: oxrdf::Quad| {
            let graph = match &quad.graph_name {
                GraphName::DefaultGraph => file.graph.clone().map_or(GraphName::DefaultGraph, Into::into),
                GraphName::BlankNode(node) => rename(node).into(),
                named @ GraphName::NamedNode(_) => named.clone(),
            };
            let mut triple = Triple::from(quad);
            relabel(&mut triple, &mut rename);
            quads.insert(triple.in_graph(graph));
            is_empty = false;
            Ok(())
        };
        match &file.content {
            Content::BuiltIn { name, text } => {
                Document { name: (*name).into(), ..Document::default() }.read(text.as_bytes(), take)?
            }
            Content::Path(path) => {
                let name = path.display().to_string();
                let base =
                    std::path::absolute(path).ok().and_then(|path| Url::from_file_path(path).ok()).map(String::from);
                let input = File::open(path)
                    .map_err(|cause| Code::NotFound.error(cause.to_string(), "Check the path and its permissions."));
                let document = Document { format: None, name, base };
                input.and_then(|input| document.read(input, take)).map_err(|error| error.context(&document.name))?;
                if is_empty {
                    tracing::warn!("{} holds no triples", document.name);
                }
            }
        }
    }
    Ok(quads)
}
