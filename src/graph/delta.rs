//! What a write changed.

use std::io::{self, Write};
use std::sync::Arc;

use oxrdf::Quad;

use super::ids::{GRAPH, Ids};
use super::patch::{ADDED, Patch, REMOVED};
use super::quads::Quads;
use super::term_page::term_bytes;

/// The quads that a write added and removed, sorted. None is in both lists.
pub struct Delta {
    /// The data after the write, which has a term for each id in the lists.
    pub quads: Quads,
    pub added: Vec<Ids>,
    pub removed: Vec<Ids>,
}

impl Delta {
    /// `after` must descend from `before`, so that their ids agree. The time follows the change.
    pub fn between(before: &Quads, after: Quads) -> Self {
        if !Arc::ptr_eq(&before.base, &after.base) {
            // Only a change of a good share of the data leads to a new base.
            let added = missing_from(before, &after);
            let removed = missing_from(&after, before);
            return Self { quads: after, added, removed };
        }
        let (added, removed) = after
            .changes
            .symmetric_difference(&before.changes)
            .partition(|ids| after.base.contains(*ids) != after.changes.contains(*ids));
        Self { quads: after, added, removed }
    }

    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }

    /// The added quads, and then the removed ones.
    pub fn changed_ids(&self) -> impl Iterator<Item = Ids> {
        self.added.iter().chain(&self.removed).copied()
    }

    /// The same, as terms.
    pub fn changed(&self) -> impl Iterator<Item = Quad> {
        self.changed_ids().filter_map(|ids| self.quads.quad(ids))
    }

    pub fn to_patch(&self) -> Patch {
        let quads = |list: &[Ids]| list.iter().filter_map(|ids| self.quads.quad(*ids)).collect();
        Patch { removed: quads(&self.removed), added: quads(&self.added) }
    }

    /// An estimate of the memory that its patch takes.
    pub fn patch_bytes(&self) -> usize {
        let text_bytes = |ids: Ids| {
            ids[..GRAPH].iter().map(|id| term_bytes(self.quads.term(*id))).sum::<usize>()
        };
        self.changed_ids().map(|ids| size_of::<Quad>() + text_bytes(ids)).sum()
    }

    /// Writes each quad on a line, with a mark that says whether it was added or removed.
    pub fn write_lines(&self, out: &mut dyn Write) -> io::Result<()> {
        self.quads.write_marked(out, ADDED, self.added.iter().copied())?;
        self.quads.write_marked(out, REMOVED, self.removed.iter().copied())
    }
}

/// The quads of `source` that `quads` lacks.
fn missing_from(quads: &Quads, source: &Quads) -> Vec<Ids> {
    let mut present = quads.matching([None; 4]).peekable();
    let mut missing = Vec::new();
    for ids in source.matching([None; 4]) {
        while present.next_if(|other| *other < ids).is_some() {}
        if present.peek() != Some(&ids) {
            missing.push(ids);
        }
    }
    missing
}
