//! One pattern of a query.

use std::fmt;

use oxrdf::{NamedNode, Variable};
use spargebra::algebra::PropertyPathExpression as Path;
use spargebra::term::{NamedNodePattern, TermPattern};

use crate::store::Dialect;

/// A triple pattern or a path pattern, with the GRAPH that it stands in.
#[derive(Debug, Clone, PartialEq)]
pub struct Pattern {
    pub subject: TermPattern,
    pub verb: Verb,
    pub object: TermPattern,
    pub graph: Option<NamedNodePattern>,
}

/// What stands between a subject and an object. A single predicate is a path too.
#[derive(Debug, Clone, PartialEq)]
pub enum Verb {
    Path(Path),
    Variable(Variable),
}

pub fn as_variable(term: &TermPattern) -> Option<&Variable> {
    match term {
        TermPattern::Variable(variable) => Some(variable),
        _ => None,
    }
}

impl Pattern {
    /// The pattern with its subject and object exchanged.
    pub fn swapped(&self) -> Self {
        Self { subject: self.object.clone(), object: self.subject.clone(), ..self.clone() }
    }

    /// Whether its verb is just a predicate that gives things their classes.
    pub fn asks_for_type(&self, dialect: &Dialect) -> bool {
        let Verb::Path(Path::NamedNode(iri)) = &self.verb else { return false };
        dialect.type_predicates().contains(iri)
    }

    /// Whether its verb is a path other than a single predicate.
    pub fn is_path(&self) -> bool {
        matches!(&self.verb, Verb::Path(path) if !matches!(path, Path::NamedNode(_)))
    }

    /// Whether its verb is a path with a `|`.
    pub fn has_alternatives(&self) -> bool {
        matches!(&self.verb, Verb::Path(path) if has_alternatives(path))
    }

    /// Whether it names no particular thing, value or graph.
    pub fn is_general(&self, dialect: &Dialect) -> bool {
        as_variable(&self.subject).is_some()
            && (as_variable(&self.object).is_some() || self.asks_for_type(dialect))
            && !matches!(self.graph, Some(NamedNodePattern::NamedNode(_)))
    }

    /// Whether its object is a class, going by the last step of its verb.
    pub fn leads_to_class(&self, dialect: &Dialect) -> bool {
        matches!(&self.verb, Verb::Path(path) if ends_at_class(path, dialect))
    }

    /// The variables among its subject, object and verb, in that order.
    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        let verb = match &self.verb {
            Verb::Variable(variable) => Some(variable),
            Verb::Path(_) => None,
        };
        [as_variable(&self.subject), as_variable(&self.object), verb].into_iter().flatten()
    }

    /// The predicates that could have made it match, as they are written from left to right.
    pub fn predicates(&self) -> Vec<NamedNode> {
        self.clone().predicates_mut().into_iter().map(|iri| iri.clone()).collect()
    }

    pub fn predicates_mut(&mut self) -> Vec<&mut NamedNode> {
        let Verb::Path(path) = &mut self.verb else { return Vec::new() };
        let mut predicates = Vec::new();
        let mut pending = vec![path];
        while let Some(path) = pending.pop() {
            match path {
                Path::NamedNode(iri) => predicates.push(iri),
                Path::Reverse(inner)
                | Path::OneOrMore(inner)
                | Path::ZeroOrMore(inner)
                | Path::ZeroOrOne(inner) => pending.push(inner),
                Path::Sequence(left, right) | Path::Alternative(left, right) => {
                    pending.push(right);
                    pending.push(left);
                }
                Path::NegatedPropertySet(_) => {}
            }
        }
        predicates
    }

    /// Its predicates, and those of its ends that are IRIs.
    pub fn iris(&self) -> Vec<NamedNode> {
        let mut iris = self.predicates();
        for end in [&self.subject, &self.object] {
            if let TermPattern::NamedNode(iri) = end {
                iris.push(iri.clone());
            }
        }
        iris
    }

    pub fn ends_mut(&mut self) -> [&mut TermPattern; 2] {
        [&mut self.subject, &mut self.object]
    }
}

fn has_alternatives(path: &Path) -> bool {
    let mut pending = vec![path];
    while let Some(path) = pending.pop() {
        match path {
            Path::Alternative(..) => return true,
            Path::Reverse(inner)
            | Path::OneOrMore(inner)
            | Path::ZeroOrMore(inner)
            | Path::ZeroOrOne(inner) => pending.push(inner),
            Path::Sequence(left, right) => pending.extend([&**left, right]),
            Path::NamedNode(_) | Path::NegatedPropertySet(_) => {}
        }
    }
    false
}

fn ends_at_class(path: &Path, dialect: &Dialect) -> bool {
    match path {
        Path::NamedNode(iri) => {
            dialect.type_predicates().contains(iri) || dialect.subclass_predicates().contains(iri)
        }
        Path::Sequence(_, last)
        | Path::ZeroOrMore(last)
        | Path::OneOrMore(last)
        | Path::ZeroOrOne(last) => ends_at_class(last, dialect),
        _ => false,
    }
}

impl From<&NamedNodePattern> for Verb {
    fn from(predicate: &NamedNodePattern) -> Self {
        match predicate {
            NamedNodePattern::NamedNode(iri) => Self::Path(iri.clone().into()),
            NamedNodePattern::Variable(name) => Self::Variable(name.clone()),
        }
    }
}

impl fmt::Display for Verb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.fmt(f),
            Self::Variable(variable) => variable.fmt(f),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let triple = format_args!("{} {} {}", self.subject, self.verb, self.object);
        match &self.graph {
            Some(graph) => write!(f, "GRAPH {graph} {{ {triple} }}"),
            None => triple.fmt(f),
        }
    }
}
