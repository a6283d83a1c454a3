//! The [RDF dataset](https://www.w3.org/TR/sparql11-query/#rdfDataset) that a query runs on.

use itertools::Either;
use oxrdf::NamedNode;
use spargebra::algebra::QueryDataset;

use super::terms::Terms;
use super::work::Work;
use crate::error::Result;
use crate::graph::{DEFAULT_GRAPH, Id, Ids, Matches, Quads};

/// The graphs whose merge is the default graph.
#[derive(Clone)]
pub enum Merge {
    AllBut(Vec<Id>),
    Only(Vec<Id>),
}

/// The graph in which a pattern is matched.
#[derive(Clone, Copy, PartialEq)]
pub enum Within {
    Default,
    Named(Id),
    AnyNamed,
}

pub struct Dataset<'a> {
    pub quads: &'a Quads,
    pub terms: Terms<'a>,
    default_graph: Merge,
    /// Sorted. `None` stands for all named graphs.
    named_graphs: Option<Vec<Id>>,
    /// Each quad is a triple of the default graph, and no two are the same one.
    is_one_graph: bool,
}

/// The quads that match a pattern. Of those that are one triple of the default graph it has one.
pub struct Lookup<'a> {
    dataset: &'a Dataset<'a>,
    /// `None` if nothing can match.
    quads: Option<Matches<'a>>,
    within: Within,
    previous: Option<[Id; 3]>,
}

impl<'a> Dataset<'a> {
    /// `from` is a query's FROM and FROM NAMED, which take the place of `default_graph`.
    pub fn new(
        quads: &'a Quads,
        mut default_graph: Merge,
        from: Option<&QueryDataset>,
    ) -> Result<Self> {
        let terms = Terms::new(quads);
        let ids = |graphs: &[NamedNode]| -> Result<Vec<Id>> {
            graphs.iter().map(|graph| terms.id(graph.clone())).collect()
        };
        let mut named_graphs = None;
        if let Some(from) = from {
            default_graph = Merge::Only(ids(&from.default)?);
            named_graphs = from.named.as_deref().map(ids).transpose()?;
        }
        let (Merge::AllBut(merged) | Merge::Only(merged)) = &mut default_graph;
        for graphs in named_graphs.iter_mut().chain([merged]) {
            graphs.sort_unstable();
            graphs.dedup();
        }
        let is_one_graph = quads.sole_graph().is_some_and(|graph| default_graph.contains(graph));
        Ok(Self { quads, terms, default_graph, named_graphs, is_one_graph })
    }

    /// Whether the indexes' counts are those of the default graph.
    pub fn is_one_graph(&self) -> bool {
        self.is_one_graph
    }

    pub fn named_graphs(&self) -> impl Iterator<Item = Id> {
        match &self.named_graphs {
            Some(graphs) => Either::Left(graphs.iter().copied()),
            None => Either::Right(self.quads.named_graphs()),
        }
    }

    pub fn has_named_graph(&self, graph: Id) -> bool {
        match &self.named_graphs {
            Some(graphs) => graphs.binary_search(&graph).is_ok(),
            None => self.quads.has_graph(graph),
        }
    }

    #[inline]
    pub fn lookup(&self, [s, p, o]: [Option<Id>; 3], within: Within) -> Lookup<'_> {
        let mut lookup = Lookup { dataset: self, quads: None, within, previous: None };
        let graph = match (within, &self.default_graph) {
            (Within::Default, _) if self.is_one_graph => None,
            (Within::Default, Merge::Only(graphs)) if graphs.is_empty() => return lookup,
            (Within::Default, Merge::Only(graphs)) if graphs.len() == 1 => Some(graphs[0]),
            (Within::Named(graph), _) if !self.may_be_named(graph) => return lookup,
            (Within::Named(graph), _) => Some(graph),
            (Within::AnyNamed, _) if self.quads.sole_graph() == Some(DEFAULT_GRAPH) => {
                return lookup;
            }
            _ => None,
        };
        lookup.quads = Some(self.quads.matching([s, p, o, graph]));
        lookup
    }

    /// Whether a term is the subject or the object of some triple.
    pub fn has_node(&self, node: Id, within: Within, work: &Work) -> Result<bool> {
        Ok(self.lookup([Some(node), None, None], within).next(work)?.is_some()
            || self.lookup([None, None, Some(node)], within).next(work)?.is_some())
    }

    /// For the graph of a quad, this is all that [`Self::has_named_graph`] needs to look at.
    #[inline]
    fn may_be_named(&self, graph: Id) -> bool {
        match &self.named_graphs {
            Some(graphs) => graphs.binary_search(&graph).is_ok(),
            None => graph != DEFAULT_GRAPH,
        }
    }
}

impl Merge {
    #[inline]
    fn contains(&self, graph: Id) -> bool {
        match self {
            Self::AllBut(graphs) => graphs.binary_search(&graph).is_err(),
            Self::Only(graphs) => graphs.binary_search(&graph).is_ok(),
        }
    }
}

impl Lookup<'_> {
    /// Fails if the query has been cancelled, since very many quads may be in other graphs.
    #[inline]
    pub fn next(&mut self, work: &Work) -> Result<Option<Ids>> {
        let Some(quads) = &mut self.quads else { return Ok(None) };
        loop {
            work.step()?;
            let Some(quad @ [s, p, o, graph]) = quads.next() else { return Ok(None) };
            let is_match = match self.within {
                Within::Default if self.dataset.is_one_graph => true,
                // The copies of a triple are adjacent.
                Within::Default => {
                    self.dataset.default_graph.contains(graph)
                        && self.previous.replace([s, p, o]) != Some([s, p, o])
                }
                Within::Named(_) => true,
                Within::AnyNamed => self.dataset.may_be_named(graph),
            };
            if is_match {
                return Ok(Some(quad));
            }
        }
    }
}
