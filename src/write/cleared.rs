//! The graphs that a change empties.

use indexmap::IndexSet;
use oxrdf::{GraphName, NamedNode};
use spargebra::GraphUpdateOperation as Operation;
use spargebra::algebra::GraphTarget;

use crate::dataset::copy::{Lookup, MAX_VALUES, Part};
use crate::error::Result;
use crate::graph::{DEFAULT_GRAPH, Quads};
use crate::sparql::{Sparql, sparql};
use crate::store::Change;

#[derive(Default)]
pub struct Cleared {
    named: IndexSet<NamedNode>,
    all_named: bool,
    default: bool,
}

impl Cleared {
    pub fn by(change: &Change) -> Self {
        let mut cleared = Self::default();
        match change {
            Change::Update(update) => {
                for operation in update.operations() {
                    if let Operation::Clear { graph, .. } | Operation::Drop { graph, .. } =
                        operation
                    {
                        cleared.add(graph);
                    }
                }
            }
            Change::Fill { graph, replace: true, .. } | Change::Delete(graph) => {
                cleared.named.insert(graph.clone());
            }
            Change::Fill { replace: false, .. } | Change::Patch { .. } => {}
        }
        cleared
    }

    fn add(&mut self, target: &GraphTarget) {
        if let GraphTarget::NamedNode(graph) = target {
            self.named.insert(graph.clone());
        }
        self.all_named |= matches!(target, GraphTarget::NamedGraphs | GraphTarget::AllGraphs);
        self.default |= matches!(target, GraphTarget::DefaultGraph | GraphTarget::AllGraphs);
    }

    pub fn includes(&self, graph: &NamedNode) -> bool {
        self.all_named || self.named.contains(graph)
    }

    /// The lookups that have all their triples.
    pub fn lookups(self) -> Vec<Lookup> {
        if self.all_named {
            return vec![Lookup::EVERYTHING];
        }
        let mut lookups: Vec<_> = self.named.into_iter().map(Lookup::graph).collect();
        if self.default {
            lookups.push(Lookup::graph(GraphName::DefaultGraph));
        }
        lookups
    }

    /// How many of the quads are in them.
    pub fn count_in(&self, quads: &Quads) -> usize {
        let in_default = quads.graph_len(DEFAULT_GRAPH);
        let in_named = if self.all_named {
            quads.len() - in_default
        } else {
            let ids = self.named.iter().filter_map(|graph| quads.id(graph.into()));
            ids.map(|graph| quads.graph_len(graph)).sum()
        };
        if self.default { in_named + in_default } else { in_named }
    }

    /// Queries for `?s ?p ?o ?g` that between them give each of their quads in the store once.
    pub async fn queries(&self, part: &mut Part) -> Result<Vec<Sparql>> {
        let mut patterns = Vec::new();
        if self.default && part.has_default_graph() {
            patterns.push(if part.has_opaque_default_graph().await? {
                sparql!("?s ?p ?o FILTER NOT EXISTS { GRAPH ?other { ?s ?p ?o } }")
            } else {
                sparql!("?s ?p ?o")
            });
        }
        let dialect = part.reader().dialect();
        if !dialect.lacks_named_graphs {
            if self.all_named {
                patterns.push(dialect.in_named_graph(&sparql!("?s ?p ?o"), "g"));
            } else {
                for graphs in Vec::from_iter(&self.named).chunks(MAX_VALUES) {
                    let graphs = graphs.to_vec();
                    patterns.push(sparql!("VALUES ?g { $graphs } GRAPH ?g { ?s ?p ?o }", graphs));
                }
            }
        }
        let select = |pattern| sparql!("SELECT ?s ?p ?o ?g { $pattern }", pattern);
        Ok(patterns.into_iter().map(select).collect())
    }
}
