//! What a write changed.

use super::quads::{Ids, Quads};

/// The quads that a write added and removed. None is in both lists.
pub struct Delta {
    /// The data after the write, which has a term for each id in the lists.
    pub quads: Quads,
    pub added: Vec<Ids>,
    pub removed: Vec<Ids>,
}

impl Delta {
    /// `after` must descend from `before`, so that their ids agree. The time follows the change.
    pub fn between(before: &Quads, after: Quads) -> Self {
        let (added, removed) = after.difference(before);
        Self { quads: after, added, removed }
    }
}
