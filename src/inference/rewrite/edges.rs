//! A predicate as a property path over asserted triples.

use std::collections::BTreeSet;

use oxrdf::{NamedNode, TermRef};
use spargebra::algebra::PropertyPathExpression as Path;

use super::build::any_of;
use super::schema::Schema;
use super::scope::{Notes, Omission};
use super::unfold::unfold;
use crate::inference::rule::Slot;
use crate::rdf::is_nameable;

/// The asserted triples that each entail a triple of some predicate between the same two nodes.
pub struct Edges {
    /// Their predicates, and for each whether its triples are read backwards.
    steps: BTreeSet<(NamedNode, bool)>,
    /// The same, of transitive properties.
    chains: BTreeSet<(NamedNode, bool)>,
}

impl Edges {
    /// Notes an omission if the predicate's triples also follow in other ways.
    pub fn of(predicate: &NamedNode, schema: &Schema, notes: &mut Notes) -> Option<Self> {
        let mut terms = schema.closure.quads.clone();
        let id = terms.intern(predicate.clone().into());
        let goal = [Slot::Variable(0), Slot::Constant(id), Slot::Variable(2)];
        let unfolding = unfold(schema, &terms, goal)?;
        if !unfolding.is_complete {
            notes.omit(Omission::SeveralTriples);
        }
        if schema.facts([None, Some(id), None], false).next().is_some() {
            notes.omit(Omission::Paths);
        }
        let mut edges = Self { steps: [(predicate.clone(), false)].into(), chains: [].into() };
        for derivation in unfolding.derivations {
            let [subject, step, object] = derivation.source;
            let ends = [derivation.goal[0], derivation.goal[2]];
            let is_backward = ends == [object, subject];
            let is_edge = [subject, object] == [goal[0], goal[2]]
                && (ends == [subject, object] || is_backward);
            match step.constant().map(|id| terms.term(id)) {
                // No asserted triple has such a predicate.
                Some(TermRef::BlankNode(_)) => {}
                Some(TermRef::NamedNode(iri)) if is_edge && is_nameable(&iri.into()) => {
                    let set =
                        if derivation.is_chain { &mut edges.chains } else { &mut edges.steps };
                    set.insert((iri.into(), is_backward));
                }
                _ => notes.omit(Omission::Paths),
            }
        }
        Some(edges)
    }

    /// Any one of them.
    pub fn step(&self) -> Option<Path> {
        any_of(self.steps.iter().map(|(iri, is_backward)| turned(iri.clone().into(), *is_backward)))
    }

    /// One or more of them in a row.
    pub fn repeated(&self) -> Option<Path> {
        Some(Path::OneOrMore(Box::new(self.step()?)))
    }

    /// The path that matches what one triple of the predicate does.
    pub fn single(&self, schema: &Schema, notes: &mut Notes) -> Option<Path> {
        let mut paths = vec![self.step()?];
        for (iri, is_backward) in &self.chains {
            paths.push(turned(Self::of(iri, schema, notes)?.repeated()?, *is_backward));
        }
        any_of(paths)
    }
}

fn turned(path: Path, is_backward: bool) -> Path {
    if is_backward { Path::Reverse(Box::new(path)) } else { path }
}
