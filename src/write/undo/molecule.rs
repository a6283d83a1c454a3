//! Finds statements with blank nodes in a remote store, which gives those nodes labels of its own.
//!
//! A molecule is a set of statements that blank nodes connect, and that shares none with any other.
//! It is known by its shape, and a revert replaces it whole.

use std::collections::HashMap;
use std::hash::BuildHasher;

use indexmap::IndexSet;
use itertools::Itertools;
use oxrdf::vocab::rdf;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::slot::value_hash;
use crate::cpu;
use crate::dataset::copy::{Lookup, Needs, Step};
use crate::graph::{DEFAULT_GRAPH, Id, Ids, Quads};
use crate::rdf::{molecules, reach};

/// How far from a node its shape is looked at. It reaches across any molecule that can be deleted.
const MAX_ROUNDS: usize = 100;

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

impl Molecules {
    pub fn iter(&self) -> impl Iterator<Item = &Molecule> {
        self.after.iter().chain(&self.before)
    }
}

/// The subject and the object, as far as they are blank nodes.
pub fn blank_nodes(terms: &Quads, [subject, _, object, _]: Ids) -> Vec<Id> {
    [subject, object].into_iter().filter(|id| terms.term(*id).is_blank_node()).collect()
}

/// The molecules among some statements.
pub fn split<'a>(statements: impl Iterator<Item = &'a Ids>, terms: &Quads) -> Vec<Molecule> {
    let nodes_of = |ids| blank_nodes(terms, ids);
    let with_nodes: Vec<_> = statements.copied().filter(|ids| !nodes_of(*ids).is_empty()).collect();
    let molecule = |statements: Vec<Ids>| Molecule { shape: shape(&statements, terms), statements };
    molecules(&with_nodes, nodes_of).into_iter().map(molecule).collect()
}

/// All the statements of the molecules that have these nodes.
pub fn around(nodes: impl Iterator<Item = Id>, data: &Quads, needs: &Needs) -> Vec<Ids> {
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

/// Colours each node by its statements and their other nodes' colours, until that tells no more
/// nodes apart.
fn shape(statements: &[Ids], terms: &Quads) -> u64 {
    let mut colours = FxHashMap::<Id, u64>::default();
    for &id in statements.iter().flatten() {
        let is_fixed = id != DEFAULT_GRAPH && !terms.term(id).is_blank_node();
        colours.insert(id, if is_fixed { value_hash(id, terms) } else { 0 });
    }
    let colour_of = |ids: &Ids, colours: &FxHashMap<Id, u64>| ids.map(|id| colours[&id]);
    let mut distinct = 0;
    for _ in 0..MAX_ROUNDS {
        cpu::checkpoint();
        let mut next = FxHashMap::<Id, Vec<_>>::default();
        for ids in statements {
            for node in blank_nodes(terms, *ids) {
                next.entry(node)
                    .or_default()
                    .push((colour_of(ids, &colours), ids.map(|id| id == node)));
            }
        }
        let mut seen = FxHashSet::default();
        for (node, mut incident) in next {
            incident.sort_unstable();
            let colour = FxBuildHasher.hash_one(incident);
            colours.insert(node, colour);
            seen.insert(colour);
        }
        if std::mem::replace(&mut distinct, seen.len()) == seen.len() {
            break;
        }
    }
    FxBuildHasher
        .hash_one(statements.iter().map(|ids| colour_of(ids, &colours)).sorted().collect_vec())
}
