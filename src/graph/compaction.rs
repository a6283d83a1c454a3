//! Folds the layer into the base, and frees the terms that are no longer used.
//!
//! Both take a time that follows the whole data. They wait until the changes have reached a share
//! of it, so each change pays a constant part.

use std::sync::Arc;

use super::base::Base;
use super::changes::Changes;
use super::dictionary::Dictionary;
use super::ids::{DEFAULT_GRAPH, GRAPH, Id, Ids};
use super::quads::Quads;
use super::statistics::Drift;
use super::term_page::term_bytes;
use crate::cpu::checkpoint;

/// Folding is worth its cost once the changes exceed both this number and a share of the base.
const MIN_FOLDED_CHANGES: usize = if cfg!(test) { 4 } else { 64 };
const BASE_ITEMS_PER_CHANGE: usize = 16;

/// In the middle of a write, the layer may grow this many times as large. So a small change to
/// data that was [`Quads::compacted`] never folds, even if it is tried again and again on copies.
const HEADROOM: usize = 4;

/// Unused terms are looked for once their bytes may exceed both this and a share of the memory.
const MIN_SUSPECT_BYTES: usize = if cfg!(test) { 1 << 8 } else { 1 << 18 };
const BYTES_PER_SUSPECT_BYTE: usize = 4;

impl Quads {
    pub(super) fn is_worth_folding(&self, changes: usize) -> bool {
        let base_items = self.base.len().max(self.term_count());
        changes > MIN_FOLDED_CHANGES.max(base_items / BASE_ITEMS_PER_CHANGE)
    }

    pub(super) fn fold_if_due(&mut self) {
        if self.is_worth_folding(self.changes.len() / HEADROOM) {
            self.replace_base(self.rows());
        }
    }

    /// Folds the layer, and leaves out the quads of a graph.
    pub(super) fn fold_without(&mut self, graph: Id) {
        let mut rows = self.rows();
        rows.retain(|row| row[GRAPH] != graph);
        self.replace_base(rows);
        self.graph_lens.remove(&graph);
        self.suspect_bytes += self.bytes();
    }

    fn rows(&self) -> Vec<Ids> {
        let mut rows = Vec::with_capacity(self.len);
        rows.extend(self.matching([None; 4]));
        rows
    }

    fn replace_base(&mut self, rows: Vec<Ids>) {
        self.base = Arc::new(Base::new(rows));
        self.len = self.base.len();
        self.changes = Changes::default();
        self.drift = Drift::default();
    }

    /// The same data, ready to be kept: with a small layer, and with new ids if unused terms take
    /// much of its memory.
    pub fn compacted(mut self) -> Self {
        let max_suspect_bytes = MIN_SUSPECT_BYTES.max(self.bytes() / BYTES_PER_SUSPECT_BYTE);
        if self.suspect_bytes > max_suspect_bytes {
            let is_used = self.used_terms();
            let unused = (0..).zip(&is_used).filter(|(_, is_used)| !**is_used);
            self.suspect_bytes = unused.map(|(id, _)| term_bytes(self.term(id))).sum();
            // Either way, half of the allowance has to be used up before the next search.
            if self.suspect_bytes > max_suspect_bytes / 2 {
                return self.renumbered(&is_used);
            }
        }
        if self.is_worth_folding(self.changes.len()) {
            self.replace_base(self.rows());
        }
        self
    }

    /// For each id, whether a quad or a graph has it.
    fn used_terms(&self) -> Vec<bool> {
        let mut is_used = vec![false; self.term_count()];
        for id in self.matching([None; 4]).flatten().chain(self.named_graphs()) {
            if id != DEFAULT_GRAPH {
                is_used[id as usize] = true;
            }
        }
        is_used
    }

    /// The same data, with ids for the used terms only. Those keep their order, so the rows stay
    /// sorted.
    fn renumbered(&self, is_used: &[bool]) -> Self {
        let mut dictionary = Dictionary::default();
        let mut new_ids = vec![0; is_used.len()];
        for (id, _) in (0..).zip(is_used).filter(|(_, is_used)| **is_used) {
            checkpoint();
            new_ids[id as usize] = dictionary.intern(self.term(id));
        }
        let new_id = |id: Id| if id == DEFAULT_GRAPH { id } else { new_ids[id as usize] };
        let mut rows = self.rows();
        for row in &mut rows {
            *row = row.map(new_id);
        }
        Self {
            graphs: self.named_graphs().map(new_id).collect(),
            literals: self.literals,
            ..Self::new(dictionary, Base::new(rows))
        }
    }
}
