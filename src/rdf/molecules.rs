//! Statements that belong together because they share blank nodes.

use std::hash::Hash;

use oxrdf::{BlankNodeRef, NamedOrBlankNodeRef, TermRef, TripleRef};
use rustc_hash::FxHashMap;

use super::reach::reach;

/// The statements in groups that share no blank node. One that has none is a group by itself. Each
/// statement of a group but the first shares a node with an earlier one.
pub fn molecules<T: Copy, N: Hash + Eq>(
    statements: &[T],
    blank_nodes_of: impl Fn(T) -> Vec<N>,
) -> Vec<Vec<T>> {
    let mut users = FxHashMap::<N, Vec<usize>>::default();
    for (place, statement) in statements.iter().enumerate() {
        for node in blank_nodes_of(*statement) {
            users.entry(node).or_default().push(place);
        }
    }
    let mut is_taken = vec![false; statements.len()];
    let mut molecules = Vec::new();
    for first in 0..statements.len() {
        if is_taken[first] {
            continue;
        }
        let places = reach([first], |place| {
            let nodes = blank_nodes_of(statements[*place]);
            Vec::from_iter(nodes.iter().filter_map(|node| users.remove(node)).flatten())
        });
        for place in &places {
            is_taken[*place] = true;
        }
        molecules.push(places.into_iter().map(|place| statements[place]).collect());
    }
    molecules
}

/// The blank nodes of a triple, those inside triple terms too.
pub fn blank_nodes(triple: TripleRef<'_>) -> Vec<BlankNodeRef<'_>> {
    let mut nodes = match triple.object {
        TermRef::BlankNode(node) => vec![node],
        TermRef::Triple(inner) => blank_nodes(inner.as_ref()),
        _ => Vec::new(),
    };
    if let NamedOrBlankNodeRef::BlankNode(node) = triple.subject {
        nodes.push(node);
    }
    nodes
}
