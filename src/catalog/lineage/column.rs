//! The part of some lineage that one column flows along.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::edge::{Direction, Edge, Mapping, is_inside};
use crate::catalog::reference::Reference;

pub struct Narrowed {
    /// Each has only the mappings that carry the column.
    pub edges: Vec<Edge>,
    /// Edges without mappings that leave an entity which the column reaches. It may flow there too.
    pub unmapped: Vec<Edge>,
    /// The column was still flowing when the depth was reached.
    pub reached_depth: bool,
}

/// `edges` are of one direction, and have their mappings.
pub fn narrow(edges: &[Edge], root: &Reference, column: &str, max_depth: usize) -> Narrowed {
    let mut kept = BTreeMap::<usize, Edge>::new();
    let mut seen = BTreeSet::from([column.to_owned()]);
    let mut frontier = seen.clone();
    for depth in 1..=max_depth {
        let mut next = BTreeSet::new();
        for (place, edge) in edges.iter().enumerate() {
            for mapping in &edge.details.mappings {
                let (near, far) = ends(mapping, edge.direction);
                if !near.iter().any(|own| overlaps(own, &frontier)) {
                    continue;
                }
                let edge = kept.entry(place).or_insert_with(|| without_mappings(edge, depth));
                if !edge.details.mappings.contains(mapping) {
                    edge.details.mappings.push(mapping.clone());
                }
                next.extend(far.iter().filter(|own| seen.insert((*own).clone())).cloned());
            }
        }
        frontier = next;
    }
    let left = kept.values().filter(|edge| edge.depth < max_depth).map(|edge| &edge.far().iri);
    let left: HashSet<_> = left.chain([&root.iri]).collect();
    let is_unmapped =
        |edge: &&Edge| edge.details.mappings.is_empty() && left.contains(&edge.near().iri);
    Narrowed {
        unmapped: edges.iter().filter(is_unmapped).cloned().collect(),
        edges: kept.into_values().collect(),
        reached_depth: !frontier.is_empty(),
    }
}

/// A mapping's columns on the root's side, and those on the other.
fn ends(mapping: &Mapping, direction: Direction) -> (&[String], &[String]) {
    let to = std::slice::from_ref(&mapping.to);
    match direction {
        Direction::Upstream => (to, &mapping.from),
        Direction::Downstream => (&mapping.from, to),
    }
}

/// Whether a column is one of the others, lies inside one, or holds one.
fn overlaps(column: &str, others: &BTreeSet<String>) -> bool {
    let mut outer = column.match_indices('.').map(|(end, _)| &column[..end]).chain([column]);
    outer.any(|own| others.contains(own))
        || others.range(format!("{column}.")..).next().is_some_and(|own| is_inside(own, column))
}

fn without_mappings(edge: &Edge, depth: usize) -> Edge {
    let mut edge = Edge { depth, ..edge.clone() };
    edge.details.mappings.clear();
    edge
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_overlaps_with_itself_and_with_what_is_around_or_inside_it() {
        let others = BTreeSet::from(["t.address.street".to_owned()]);
        let overlapping = ["t.address", "t.address.street", "t.address.street.number"];
        assert!(overlapping.iter().all(|column| overlaps(column, &others)));
        let apart = ["t.address.city", "t.address.street2", "t.addr", "u.address.street"];
        assert!(!apart.iter().any(|column| overlaps(column, &others)));
    }
}
