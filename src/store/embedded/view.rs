//! Shows [`Quads`] to Oxigraph's evaluator.

use std::convert::Infallible;
use std::rc::Rc;

use oxrdf::Term;
use spareval::{ExpressionTerm, InternalQuad, QueryableDataset};

use super::originals::{self, LastLiteral};
use crate::cpu::checkpoint;
use crate::graph::{DEFAULT_GRAPH, Id, Ids, Quads};

pub struct View<'a> {
    pub quads: &'a Quads,
    /// The graphs whose merge is the default graph, sorted. Nothing stands for all of them.
    pub default_graphs: Option<Rc<[Id]>>,
    /// Graphs that "all of them" leaves out.
    pub hidden: &'a [Id],
    pub last_literal: Option<LastLiteral>,
}

/// A term during evaluation.
#[derive(PartialEq, Eq, Hash)]
pub enum Node {
    Stored(Id),
    /// A term that the dataset does not hold.
    Computed(Rc<Term>),
}

impl Clone for Node {
    /// Copying terms is the one thing that all the evaluator's loops do, so this is where they can
    /// be stopped.
    fn clone(&self) -> Self {
        checkpoint();
        match self {
            Self::Stored(id) => Self::Stored(*id),
            Self::Computed(term) => Self::Computed(term.clone()),
        }
    }
}

impl Node {
    fn id(&self) -> Option<Id> {
        match self {
            Self::Stored(id) => Some(*id),
            Self::Computed(_) => None,
        }
    }
}

impl<'a> View<'a> {
    /// Gives nothing if a term of the pattern is not in the dataset.
    fn matches(
        &self,
        triple: [Option<&Node>; 3],
        graph: Option<Option<&Node>>,
    ) -> Option<impl Iterator<Item = Ids> + use<'a>> {
        let mut pattern = [None; 4];
        for (slot, node) in pattern.iter_mut().zip(triple.into_iter().chain([graph.flatten()])) {
            if let Some(node) = node {
                *slot = Some(node.id()?);
            }
        }
        let in_default = matches!(graph, Some(None));
        let merged = self.default_graphs.clone().filter(|_| in_default);
        if let Some([only]) = merged.as_deref() {
            pattern[3] = Some(*only);
        }
        let (mut previous, hidden) = (None, self.hidden);
        Some(self.quads.matching(pattern).filter_map(move |[s, p, o, g]| {
            checkpoint();
            if !in_default {
                return (g != DEFAULT_GRAPH).then_some([s, p, o, g]);
            }
            let is_merged = merged
                .as_ref()
                .map_or_else(|| !hidden.contains(&g), |graphs| graphs.binary_search(&g).is_ok());
            (is_merged && previous.replace([s, p, o]) != Some([s, p, o])).then_some([
                s,
                p,
                o,
                DEFAULT_GRAPH,
            ])
        }))
    }
}

impl<'a> QueryableDataset<'a> for View<'a> {
    type InternalTerm = Node;
    type Error = Infallible;

    fn internal_quads_for_pattern(
        &self,
        subject: Option<&Node>,
        predicate: Option<&Node>,
        object: Option<&Node>,
        graph_name: Option<Option<&Node>>,
    ) -> impl Iterator<Item = Result<InternalQuad<Node>, Infallible>> + use<'a> {
        self.matches([subject, predicate, object], graph_name).into_iter().flatten().map(
            |[s, p, o, g]| {
                let graph_name = (g != DEFAULT_GRAPH).then_some(Node::Stored(g));
                Ok(InternalQuad {
                    subject: Node::Stored(s),
                    predicate: Node::Stored(p),
                    object: Node::Stored(o),
                    graph_name,
                })
            },
        )
    }

    fn internal_named_graphs(&self) -> impl Iterator<Item = Result<Node, Infallible>> + use<'a> {
        self.quads.named_graphs().map(|id| Ok(Node::Stored(id)))
    }

    fn contains_internal_graph_name(&self, graph_name: &Node) -> Result<bool, Infallible> {
        Ok(graph_name.id().is_some_and(|id| self.quads.has_graph(id)))
    }

    fn internalize_term(&self, term: Term) -> Result<Node, Infallible> {
        checkpoint();
        let term = originals::unwrap(term);
        Ok(self.quads.id(term.as_ref()).map_or_else(|| Node::Computed(Rc::new(term)), Node::Stored))
    }

    fn externalize_term(&self, node: Node) -> Result<Term, Infallible> {
        checkpoint();
        Ok(match node {
            Node::Stored(id) => self.quads.term(id).into_owned(),
            Node::Computed(term) => Rc::unwrap_or_clone(term),
        })
    }

    fn externalize_expression_term(&self, node: Node) -> Result<ExpressionTerm, Infallible> {
        let term = self.externalize_term(node)?;
        if let Some(last) = &self.last_literal {
            last.record(&term);
        }
        Ok(term.into())
    }
}
