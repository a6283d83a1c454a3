//! What a store answers to the requests of one round, with each blank node under one label.

use indexmap::IndexSet;
use oxrdf::{BlankNode, GraphName, NamedNode, Quad, Term, Triple};
use rustc_hash::{FxHashMap, FxHashSet};

use super::fetch::BatchFetcher;
use super::request::{Batch, Request};
use crate::dataset::copy::lookup::Lookup;
use crate::error::Result;
use crate::graph::Quads;
use crate::rdf::{blank_nodes, relabel};

pub struct Reply {
    pub requests: IndexSet<Request>,
    pub quads: Vec<Quad>,
    /// If the blank nodes have new labels: all the requests, earlier ones too, that give any.
    pub with_blank_nodes: Option<IndexSet<Request>>,
}

/// Where a label holds for one reply only, all the requests that give blank nodes are asked again
/// in one query, together with the `earlier` ones.
pub async fn ask(
    fetcher: &BatchFetcher<'_>,
    mut requests: IndexSet<Request>,
    earlier: &IndexSet<Request>,
) -> Result<Reply> {
    let dialect = fetcher.graphs.dialect;
    let batches = Batch::divide(requests.iter().cloned(), dialect);
    let mut quads = fetcher.fetch_all(&batches).await?;
    if dialect.stable_labels || !quads.iter().any(has_blank_node) {
        return Ok(Reply { requests, quads, with_blank_nodes: None });
    }
    let neighbours = Neighbours::of(&quads);
    let mut with_blank_nodes = earlier.clone();
    with_blank_nodes.extend(requests.iter().filter(|own| neighbours.may_answer(own)).cloned());
    if batches.len() > 1 || !earlier.is_empty() {
        let mut batches = Batch::divide(with_blank_nodes.iter().cloned(), dialect);
        if batches.len() > 1 {
            with_blank_nodes = IndexSet::from([Request::Direct(Lookup::EVERYTHING)]);
            requests.extend(with_blank_nodes.clone());
            batches = Batch::divide(with_blank_nodes.iter().cloned(), dialect);
        }
        quads.retain(|quad| !has_blank_node(quad));
        quads.extend(fetcher.fetch_all(&batches).await?);
    }
    Ok(Reply { requests, quads: with_new_labels(quads), with_blank_nodes: Some(with_blank_nodes) })
}

impl Reply {
    /// Adds its quads, in place of those whose blank nodes have had other labels. Blocks.
    pub fn insert_into(&self, quads: &mut Quads) {
        if self.with_blank_nodes.is_some() {
            let before = quads.clone();
            for ids in before.matching([None; 4]) {
                if before.quad(ids).is_some_and(|quad| has_blank_node(&quad)) {
                    quads.remove_ids(ids);
                }
            }
        }
        for quad in &self.quads {
            quads.insert(quad.clone());
        }
    }
}

/// The terms of the quads that have blank nodes.
#[derive(Default)]
struct Neighbours {
    nodes: FxHashSet<Term>,
    predicates: FxHashSet<NamedNode>,
}

impl Neighbours {
    fn of(quads: &[Quad]) -> Self {
        let mut neighbours = Self::default();
        for quad in quads.iter().filter(|quad| has_blank_node(quad)) {
            neighbours.nodes.extend([quad.subject.clone().into(), quad.object.clone()]);
            neighbours.predicates.insert(quad.predicate.clone());
        }
        neighbours
    }

    /// Whether one of those quads may have come in answer to the request.
    fn may_answer(&self, request: &Request) -> bool {
        let Request::Direct(lookup) = request else { return true };
        if lookup.predicate().is_some_and(|predicate| !self.predicates.contains(predicate)) {
            return false;
        }
        match lookup {
            Lookup::From(node @ Term::NamedNode(_), _) => self.nodes.contains(node),
            Lookup::Triple([subject, ..]) => self.nodes.contains(&subject.clone().into()),
            _ => true,
        }
    }
}

fn has_blank_node(quad: &Quad) -> bool {
    quad.graph_name.is_blank_node() || !blank_nodes(quad.as_ref().into()).is_empty()
}

/// The store uses the same labels for other nodes, in its next reply.
fn with_new_labels(quads: Vec<Quad>) -> Vec<Quad> {
    let mut labels = FxHashMap::<BlankNode, BlankNode>::default();
    let mut rename = |node: &BlankNode| labels.entry(node.clone()).or_default().clone();
    let mut renamed = Vec::with_capacity(quads.len());
    for Quad { subject, predicate, object, mut graph_name } in quads {
        let mut triple = Triple { subject, predicate, object };
        relabel(&mut triple, &mut rename);
        if let GraphName::BlankNode(node) = &mut graph_name {
            *node = rename(node);
        }
        renamed.push(triple.in_graph(graph_name));
    }
    renamed
}
