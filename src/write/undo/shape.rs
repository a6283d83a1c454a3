//! Compares molecules without their labels.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::slot::value_hash;
use crate::cpu;
use crate::graph::{DEFAULT_GRAPH, Id, Ids, Quads};

/// How far from a node its shape is looked at. It reaches across any molecule that can be deleted.
const MAX_ROUNDS: usize = 100;

/// A hash for each term of a molecule. A blank node's follows from the statements around it.
struct Colouring<'a> {
    statements: &'a [Ids],
    terms: &'a Quads,
    nodes: Vec<Id>,
    colours: FxHashMap<Id, u64>,
}

/// The subject and the object, as far as they are blank nodes.
pub fn blank_nodes(terms: &Quads, [subject, _, object, _]: Ids) -> Vec<Id> {
    [subject, object].into_iter().filter(|id| terms.term(*id).is_blank_node()).collect()
}

/// A hash that leaves out the labels.
pub fn shape(statements: &[Ids], terms: &Quads) -> u64 {
    Colouring::new(statements, terms).shape()
}

/// For each node of a molecule, the one that has its place in a twin. `None` if none were found.
pub fn pair_nodes(molecule: &[Ids], twin: &[Ids], terms: &Quads) -> Option<Vec<(Id, Id)>> {
    let mut own = Colouring::new(molecule, terms);
    let mut other = Colouring::new(twin, terms);
    while let Some(colour) = own.shared_colour() {
        own.single_out(colour)?;
        other.single_out(colour)?;
    }
    if own.shape() != other.shape() {
        return None;
    }
    Some(own.nodes_by_colour().zip(other.nodes_by_colour()).collect())
}

impl<'a> Colouring<'a> {
    fn new(statements: &'a [Ids], terms: &'a Quads) -> Self {
        let mut colours = FxHashMap::default();
        for &id in statements.iter().flatten() {
            let is_fixed = id != DEFAULT_GRAPH && !terms.term(id).is_blank_node();
            colours.insert(id, if is_fixed { value_hash(id, terms) } else { 0 });
        }
        let nodes = statements.iter().flat_map(|ids| blank_nodes(terms, *ids)).unique().collect();
        let mut colouring = Self { statements, terms, nodes, colours };
        colouring.refine();
        colouring
    }

    /// Colours each node by its statements and their other nodes' colours, until that tells no more
    /// nodes apart.
    fn refine(&mut self) {
        let mut distinct = 0;
        for _ in 0..MAX_ROUNDS {
            cpu::checkpoint();
            let mut next = FxHashMap::<Id, Vec<_>>::default();
            for ids in self.statements {
                for node in blank_nodes(self.terms, *ids) {
                    let incident = (self.colours_of(ids), ids.map(|id| id == node));
                    next.entry(node).or_default().push(incident);
                }
            }
            let mut seen = FxHashSet::default();
            for (node, mut incident) in next {
                incident.sort_unstable();
                let colour = FxBuildHasher.hash_one(incident);
                self.colours.insert(node, colour);
                seen.insert(colour);
            }
            if std::mem::replace(&mut distinct, seen.len()) == seen.len() {
                break;
            }
        }
    }

    fn colours_of(&self, ids: &Ids) -> [u64; 4] {
        ids.map(|id| self.colours[&id])
    }

    fn shape(&self) -> u64 {
        let statements = self.statements.iter().map(|ids| self.colours_of(ids));
        FxBuildHasher.hash_one(statements.sorted().collect_vec())
    }

    fn shared_colour(&self) -> Option<u64> {
        self.nodes.iter().map(|node| self.colours[node]).duplicates().next()
    }

    /// Tells one of the nodes of this colour from the others. `None` if no node has it.
    fn single_out(&mut self, colour: u64) -> Option<()> {
        let node = *self.nodes.iter().find(|node| self.colours[node] == colour)?;
        self.colours.insert(node, !colour);
        self.refine();
        Some(())
    }

    fn nodes_by_colour(&self) -> impl Iterator<Item = Id> {
        self.nodes.iter().copied().sorted_by_key(|node| self.colours[node])
    }
}
