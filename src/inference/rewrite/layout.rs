//! How a query reaches all of the triples, as the default graph does with inference.

use oxrdf::{NamedNode, Quad, Variable};
use spargebra::algebra::{Expression, GraphPattern, QueryDataset};
use spargebra::term::NamedNodePattern;

use super::build::{filtered, is_among, union};
use crate::dataset::Reader;
use crate::error::Result;
use crate::graph::Patch;
use crate::sparql::sparql;
use crate::store::DefaultGraph;

/// The most graphs to name in FROM.
const MAX_GRAPHS: usize = 20;

#[derive(Debug, Clone, PartialEq)]
pub enum Layout {
    /// The store's default graph shows them all, and with `repeats` once for each graph.
    DefaultGraph { repeats: bool },
    /// They are in these graphs, which FROM merges.
    Merged(Vec<NamedNode>),
    /// They are in these graphs, and the query cannot have a FROM.
    Among(Vec<NamedNode>),
    /// They are in any graph but the vendor's own, and the default graph shows all of those.
    BesideSystemGraphs(Vec<NamedNode>),
    /// They are in the default graph and in named graphs, and no one graph shows them all.
    Scattered,
}

impl Layout {
    /// Whether it is still the dataset's layout after a change.
    pub async fn holds_after(&self, patch: &Patch, reader: &Reader) -> Result<bool> {
        let is_in_default_graph = |quad: &Quad| quad.graph_name.is_default_graph();
        if matches!(self, Self::DefaultGraph { .. }) && patch.changed().all(is_in_default_graph) {
            return Ok(true);
        }
        Ok(Self::of(reader).await? == *self)
    }

    pub async fn of(reader: &Reader) -> Result<Self> {
        let dialect = reader.dialect();
        if !dialect.default_graphs.is_empty() {
            let graphs = [dialect.default_graphs.clone(), reader.schema_graphs().graphs].concat();
            return Ok(Self::Merged(graphs));
        }
        if dialect.default_graph == DefaultGraph::Absent {
            let system_graphs = dialect.system_graphs.iter().map(NamedNode::new_unchecked);
            return Ok(Self::BesideSystemGraphs(system_graphs.collect()));
        }
        if !dialect.may_hide_named_graphs() {
            return Ok(Self::DefaultGraph { repeats: dialect.repeats_triples() });
        }
        if !reader.has_rows(&sparql!("SELECT ?g { GRAPH ?g { ?s ?p ?o } }")).await? {
            return Ok(Self::DefaultGraph { repeats: false });
        }
        let can_list_graphs = dialect.keeps_empty_graphs || dialect.is_in_process;
        if !can_list_graphs || reader.has_rows(&sparql!("SELECT ?s { ?s ?p ?o }")).await? {
            return Ok(Self::Scattered);
        }
        let query = sparql!("SELECT ?g { GRAPH ?g { } }");
        let graphs = reader.rows::<Option<NamedNode>>(&query, MAX_GRAPHS).await?;
        Ok(match graphs.items.into_iter().collect::<Option<Vec<_>>>() {
            Some(mut names) if !graphs.has_more => {
                names.sort();
                Self::Merged(names)
            }
            _ => Self::Scattered,
        })
    }

    /// The layout for a part of a join, which can have no FROM.
    pub fn without_from(&self) -> Self {
        match self {
            Self::Merged(graphs) => Self::Among(graphs.clone()),
            other => other.clone(),
        }
    }

    /// The clauses that a query needs.
    pub fn dataset(&self) -> Option<QueryDataset> {
        let Self::Merged(graphs) = self else { return None };
        Some(QueryDataset { default: graphs.clone(), named: Some(graphs.clone()) })
    }

    /// Whether a triple may match once for each graph that has it.
    pub fn repeats(&self) -> bool {
        match self {
            Self::DefaultGraph { repeats } => *repeats,
            Self::Merged(graphs) | Self::Among(graphs) => graphs.len() > 1,
            Self::BesideSystemGraphs(_) | Self::Scattered => true,
        }
    }

    /// Whether [`Self::along`] misses the ways that go from one graph into another.
    pub fn breaks_paths(&self) -> bool {
        matches!(self, Self::Among(_) | Self::Scattered) && self.repeats()
    }

    /// Matches a path of any length. That may bind `graph`.
    pub fn along(&self, path: GraphPattern, graph: Variable) -> GraphPattern {
        match self {
            Self::Among(_) | Self::Scattered => self.in_any_graph(path, graph),
            _ => path,
        }
    }

    /// Matches one triple in whichever graph has it. That may bind `graph`.
    pub fn in_any_graph(&self, triple: GraphPattern, graph: Variable) -> GraphPattern {
        match self {
            Self::DefaultGraph { .. } | Self::Merged(_) => triple,
            Self::Among(_) | Self::BesideSystemGraphs(_) => self.in_graph(triple, graph.into()),
            Self::Scattered => union([triple.clone(), self.in_graph(triple, graph.into())]),
        }
    }

    /// Matches a pattern in a named graph, provided that this is one of the dataset's.
    pub fn in_graph(&self, pattern: GraphPattern, name: NamedNodePattern) -> GraphPattern {
        let graph = match &name {
            NamedNodePattern::Variable(variable) => Expression::from(variable.clone()),
            NamedNodePattern::NamedNode(iri) => iri.clone().into(),
        };
        let condition = match (self, &name) {
            (Self::Among(graphs), _) => Some(is_among(graph, graphs)),
            (Self::BesideSystemGraphs(graphs), NamedNodePattern::Variable(_)) => {
                Some(Expression::Not(Box::new(is_among(graph, graphs))))
            }
            _ => None,
        };
        filtered(GraphPattern::Graph { name, inner: Box::new(pattern) }, condition)
    }
}
