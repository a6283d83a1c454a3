//! Triple patterns, each with the graph that it is matched in.

use oxrdf::{NamedNode, Variable};
use spargebra::algebra::GraphPattern;
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

use super::algebra;
use super::sameness::PATH_PREFIX;
use crate::sparql::walk;
use crate::store::Dialect;

#[derive(Clone)]
pub struct Leaf {
    pub triple: TriplePattern,
    /// `None` for the default graph.
    pub graph: Option<NamedNodePattern>,
}

/// An end of a [`Leaf::step`].
#[derive(Clone, Copy)]
pub enum End {
    Subject,
    Object,
}

/// The leaves of a pattern, and its outermost SERVICE blocks.
#[derive(Default)]
pub struct Contents {
    pub leaves: Vec<Leaf>,
    pub services: Vec<GraphPattern>,
}

impl Leaf {
    /// One step of a path, along the predicate or along any. Each [`End`] is a variable.
    pub fn step(predicate: Option<&NamedNode>, graph: Option<NamedNodePattern>) -> Self {
        let predicate = match predicate {
            Some(iri) => iri.clone().into(),
            None => Self::any_predicate().into(),
        };
        let triple = TriplePattern {
            subject: End::Subject.variable().into(),
            predicate,
            object: End::Object.variable().into(),
        };
        Self { triple, graph }
    }

    /// The variable in the place of the predicate, in a step that may take any.
    pub fn any_predicate() -> Variable {
        Variable::new_unchecked("-p")
    }

    /// The leaf with new variables for its subject and its object. It has all this one's matches.
    pub fn generalised(&self) -> Self {
        let predicate = match &self.triple.predicate {
            NamedNodePattern::NamedNode(iri) => Some(iri),
            NamedNodePattern::Variable(_) => None,
        };
        Self::step(predicate, self.graph.clone())
    }

    /// Whether it can have no match in a store of this dialect, which may well refuse it.
    pub fn is_void_in(&self, dialect: &Dialect) -> bool {
        (self.graph.is_some() && dialect.lacks_named_graphs)
            || matches!(self.triple.subject, TermPattern::Literal(_))
    }

    pub fn pattern(&self) -> GraphPattern {
        let triples = GraphPattern::Bgp { patterns: vec![self.triple.clone()] };
        match &self.graph {
            Some(name) => GraphPattern::Graph { name: name.clone(), inner: Box::new(triples) },
            None => triples,
        }
    }
}

impl End {
    pub fn variable(self) -> Variable {
        let letter = match self {
            Self::Subject => "s",
            Self::Object => "o",
        };
        Variable::new_unchecked(format!("{PATH_PREFIX}-{letter}"))
    }
}

impl Contents {
    /// Finds every triple pattern that may be asked for, also those of paths and of EXISTS.
    pub fn of(pattern: &mut GraphPattern) -> Self {
        let mut contents = Self::default();
        contents.add(pattern, None);
        contents
    }

    fn add(&mut self, pattern: &mut GraphPattern, graph: Option<&NamedNodePattern>) {
        match pattern {
            GraphPattern::Bgp { patterns } => {
                for triple in patterns {
                    self.leaves.push(Leaf { triple: triple.clone(), graph: graph.cloned() });
                }
            }
            GraphPattern::Path { path, .. } => {
                for predicate in walk::predicates(path) {
                    self.leaves.push(Leaf::step(predicate, graph.cloned()));
                }
            }
            GraphPattern::Graph { name, inner } => self.add(inner, Some(name)),
            GraphPattern::Service { .. } => self.services.push(pattern.clone()),
            _ => {
                for inner in walk::children(pattern) {
                    self.add(inner, graph);
                }
                for inner in algebra::exists_patterns(pattern) {
                    self.add(inner, graph);
                }
            }
        }
    }
}
