//! Sets of triples that are told by their predicate, and perhaps by their object.

use std::collections::BTreeSet;

use oxrdf::vocab::rdf;
use oxrdf::{NamedNode, NamedNodeRef, Quad, TermRef};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

/// As a relation's object, this stands for any blank node.
pub const UNNAMED: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:unnamed");

/// The triples that a pattern or a template is about. `None` stands for any.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Relation {
    pub predicate: Option<NamedNode>,
    pub object: Option<NamedNode>,
}

/// Relations, of which none covers another.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Relations(BTreeSet<Relation>);

impl Relation {
    pub const ANY: Self = Self { predicate: None, object: None };

    pub fn of_predicate(predicate: impl Into<NamedNode>) -> Self {
        Self { predicate: Some(predicate.into()), object: None }
    }

    pub fn of_class(class: impl Into<NamedNode>) -> Self {
        Self { predicate: Some(rdf::TYPE.into()), object: Some(class.into()) }
    }

    /// The relation of a pattern. Of `rdf:type`, each class is a relation of its own.
    pub fn of(triple: &TriplePattern) -> Self {
        let NamedNodePattern::NamedNode(predicate) = &triple.predicate else { return Self::ANY };
        match &triple.object {
            TermPattern::NamedNode(class) if *predicate == rdf::TYPE => {
                Self::of_class(class.clone())
            }
            _ => Self::of_predicate(predicate.clone()),
        }
    }

    /// The relation of the triples that have these terms. `None` if no triple can have such a
    /// predicate.
    pub fn of_terms(predicate: Option<TermRef<'_>>, object: Option<TermRef<'_>>) -> Option<Self> {
        let Some(predicate) = predicate else { return Some(Self::ANY) };
        let TermRef::NamedNode(predicate) = predicate else { return None };
        let object = match object {
            Some(TermRef::NamedNode(iri)) => Some(iri.into()),
            Some(TermRef::BlankNode(_)) => Some(UNNAMED.into()),
            _ => None,
        };
        Some(Self { predicate: Some(predicate.into()), object })
    }

    /// Whether a triple can belong to both.
    pub fn overlaps(&self, other: &Self) -> bool {
        can_agree(&self.predicate, &other.predicate) && can_agree(&self.object, &other.object)
    }

    fn covers(&self, other: &Self) -> bool {
        *self == Self::ANY
            || self == other
            || (self.predicate == other.predicate && self.object.is_none())
    }
}

fn can_agree(a: &Option<NamedNode>, b: &Option<NamedNode>) -> bool {
    a.is_none() || b.is_none() || a == b
}

impl Relations {
    pub fn everything() -> Self {
        Self([Relation::ANY].into())
    }

    pub fn is_everything(&self) -> bool {
        self.0.contains(&Relation::ANY)
    }

    pub fn insert(&mut self, relation: Relation) {
        if self.covers(&relation) {
            return;
        }
        if relation.object.is_none() {
            self.0.retain(|own| !relation.covers(own));
        }
        self.0.insert(relation);
    }

    /// Whether each triple of the relation belongs to one of these.
    pub fn covers(&self, relation: &Relation) -> bool {
        let with_any_object = Relation { predicate: relation.predicate.clone(), object: None };
        self.is_everything() || self.0.contains(relation) || self.0.contains(&with_any_object)
    }

    pub fn covers_all(&self, others: &Self) -> bool {
        others.iter().all(|other| self.covers(other))
    }

    pub fn overlaps(&self, relation: &Relation) -> bool {
        self.iter().any(|own| own.overlaps(relation))
    }

    pub fn may_have(&self, quad: &Quad) -> bool {
        let relation =
            Relation::of_terms(Some((&quad.predicate).into()), Some(quad.object.as_ref()));
        relation.is_some_and(|relation| self.overlaps(&relation))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Relation> {
        self.0.iter()
    }
}

impl Extend<Relation> for Relations {
    fn extend<I: IntoIterator<Item = Relation>>(&mut self, relations: I) {
        for relation in relations {
            self.insert(relation);
        }
    }
}

impl FromIterator<Relation> for Relations {
    fn from_iter<I: IntoIterator<Item = Relation>>(relations: I) -> Self {
        let mut all = Self::default();
        all.extend(relations);
        all
    }
}
