//! Where an IRI stands in a query.

use oxrdf::{NamedNode, Variable};
use spargebra::term::TermPattern;

use super::cause::CauseKind;
use super::pattern::{Pattern, Verb};
use crate::store::Dialect;

pub enum Place {
    Predicate,
    Class,
    /// Its pattern, with [`Place::variable`] in its place.
    Node(Box<Pattern>),
}

impl Place {
    pub fn variable() -> Variable {
        Variable::new_unchecked("_term")
    }

    /// The place of an IRI outside the patterns.
    pub fn any_subject() -> Self {
        Self::Node(Box::new(Pattern {
            subject: Self::variable().into(),
            verb: Verb::Variable(Variable::new_unchecked("p")),
            object: Variable::new_unchecked("o").into(),
            graph: None,
        }))
    }

    /// The cause that an unknown IRI in this place is.
    pub fn kind_of_cause(&self) -> CauseKind {
        match self {
            Self::Predicate => CauseKind::UnknownPredicate,
            Self::Class => CauseKind::UnknownClass,
            Self::Node(_) => CauseKind::UnknownIri,
        }
    }
}

/// The IRIs that the data must have for the pattern to match as it was meant.
pub fn places(pattern: &Pattern, dialect: &Dialect) -> Vec<(NamedNode, Place)> {
    let mut places = Vec::new();
    for predicate in pattern.predicates() {
        // `a/rdfs:subClassOf*` is right on data without subclasses too.
        if !pattern.is_path() || !dialect.subclass_predicates().contains(&predicate) {
            places.push((predicate, Place::Predicate));
        }
    }
    if let TermPattern::NamedNode(iri) = &pattern.subject {
        let open = Pattern { subject: Place::variable().into(), ..pattern.clone() };
        places.push((iri.clone(), Place::Node(open.into())));
    }
    if let TermPattern::NamedNode(iri) = &pattern.object {
        let place = if pattern.leads_to_class(dialect) {
            Place::Class
        } else {
            Place::Node(Pattern { object: Place::variable().into(), ..pattern.clone() }.into())
        };
        places.push((iri.clone(), place));
    }
    places
}
