//! Follows a relation as far as it leads.

use std::hash::Hash;

use indexmap::IndexSet;

/// The nodes at the `start` and all that steps lead to from them, each once and the nearest first.
pub fn reach<T: Hash + Eq, I: IntoIterator<Item = T>>(
    start: impl IntoIterator<Item = T>,
    mut step: impl FnMut(&T) -> I,
) -> IndexSet<T> {
    let mut found = IndexSet::from_iter(start);
    let mut next = 0;
    while let Some(node) = found.get_index(next) {
        found.extend(step(node));
        next += 1;
    }
    found
}
