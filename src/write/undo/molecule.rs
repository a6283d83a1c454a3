//! Finds statements with blank nodes in a remote store, which gives those nodes labels of its own.
//!
//! A molecule is a set of statements that blank nodes connect, and that shares none with any other.
//! It is known by its shape, and no update can name a part of it.

use std::collections::HashMap;

use indexmap::IndexSet;
use itertools::Itertools;
use oxrdf::vocab::rdf;

use super::shape::{blank_nodes, shape};
use crate::cpu;
use crate::dataset::copy::{Lookup, Needs, Step};
use crate::graph::{Delta, Id, Ids, Quads};
use crate::rdf::{molecules, reach};

pub struct Molecule {
    pub statements: Vec<Ids>,
    /// A hash that leaves out the labels.
    shape: u64,
}

/// The molecules that a change touches.
#[derive(Default)]
pub struct Molecules {
    pub before: Vec<Molecule>,
    pub after: Vec<Molecule>,
}

/// Molecules that the data has, by their shapes.
pub struct Twins(HashMap<u64, Vec<Vec<Ids>>>);

impl Molecule {
    /// Whether the data has any blank node where this molecule would be looked for.
    pub fn has_trace_in(&self, data: &Quads) -> bool {
        let (_, pattern) = anchor(&self.statements, data);
        data.matching(pattern).any(|ids| !blank_nodes(data, ids).is_empty())
    }
}

impl Molecules {
    pub fn iter(&self) -> impl Iterator<Item = &Molecule> {
        self.after.iter().chain(&self.before)
    }
}

/// The molecules among some statements.
pub fn split<'a>(statements: impl Iterator<Item = &'a Ids>, terms: &Quads) -> Vec<Molecule> {
    let nodes_of = |ids| blank_nodes(terms, ids);
    let with_nodes: Vec<_> = statements.copied().filter(|ids| !nodes_of(*ids).is_empty()).collect();
    let molecule = |statements: Vec<Ids>| Molecule { shape: shape(&statements, terms), statements };
    molecules(&with_nodes, nodes_of).into_iter().map(molecule).collect()
}

/// The statements that stay, of the molecules that a change touches.
pub fn context(delta: &Delta, needs: &Needs) -> Vec<Ids> {
    let nodes = delta.changed_ids().flat_map(|ids| blank_nodes(&delta.quads, ids));
    let mut context = around(nodes, &delta.quads, needs);
    let added = IndexSet::<&Ids>::from_iter(&delta.added);
    context.retain(|ids| !added.contains(ids));
    context
}

/// All the statements of the molecules that have these nodes.
fn around(nodes: impl Iterator<Item = Id>, data: &Quads, needs: &Needs) -> Vec<Ids> {
    let mut statements = IndexSet::new();
    reach(nodes, |node| {
        cpu::checkpoint();
        for step in [Step::ANY, Step::ANY.reversed()] {
            needs.require(Lookup::From(data.term(*node).into_owned(), step));
        }
        let outgoing = data.matching([Some(*node), None, None, None]);
        let own = Vec::from_iter(outgoing.chain(data.matching([None, None, Some(*node), None])));
        statements.extend(own.iter().copied());
        own.into_iter().flat_map(|ids| blank_nodes(data, ids))
    });
    statements.into_iter().collect()
}

impl Twins {
    /// Finds all the molecules of the data that have the shape of a wanted one, and perhaps others.
    pub fn find(wanted: &Molecules, data: &Quads, needs: &Needs) -> Self {
        let mut patterns = IndexSet::new();
        for molecule in wanted.iter() {
            let (lookup, pattern) = anchor(&molecule.statements, data);
            needs.require(lookup);
            patterns.insert(pattern);
        }
        let anchored = patterns.into_iter().flat_map(|pattern| data.matching(pattern));
        let statements = around(anchored.flat_map(|ids| blank_nodes(data, ids)), data, needs);
        let found = split(statements.iter(), data).into_iter();
        Self(found.map(|molecule| (molecule.shape, molecule.statements)).into_group_map())
    }

    pub fn of(&self, molecule: &Molecule) -> &[Vec<Ids>] {
        self.0.get(&molecule.shape).map_or(&[], Vec::as_slice)
    }

    /// Takes one that has the molecule's shape.
    pub fn take(&mut self, molecule: &Molecule) -> Option<Vec<Ids>> {
        self.0.get_mut(&molecule.shape)?.pop()
    }
}

/// A lookup and a pattern that each molecule of this shape has a statement in, and few others.
fn anchor(statements: &[Ids], terms: &Quads) -> (Lookup, [Option<Id>; 4]) {
    let term = |id: Id| terms.term(id).into_owned();
    let is_blank = |id: Id| terms.term(id).is_blank_node();
    // A subject has few values, and a class has more instances than a value has subjects.
    let rank = |[subject, predicate, object, _]: &&Ids| {
        (is_blank(*subject), is_blank(*object), terms.term(*predicate) == rdf::TYPE.into())
    };
    let &[subject, predicate, object, graph] =
        statements.iter().min_by_key(rank).expect("a molecule has a statement");
    let step = Step { predicate: term(predicate).try_into().ok(), is_inverse: is_blank(subject) };
    let mut pattern = [None, Some(predicate), None, Some(graph)];
    let mut origin = None;
    if !is_blank(subject) {
        origin = Some(term(subject));
        pattern[0] = Some(subject);
    } else if !is_blank(object) {
        origin = Some(term(object));
        // The store may spell a literal otherwise.
        if terms.term(object).is_named_node() {
            pattern[2] = Some(object);
        }
    }
    (Lookup::ToBlank(origin, step), pattern)
}
