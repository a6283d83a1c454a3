//! The latest changes to a dataset, from which derived indexes catch up.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::graph::Patch;
use crate::store::{KeptPatch, MAX_PATCH_BYTES};

#[derive(Default)]
pub struct Patches {
    /// The earliest generation since which it has every change.
    pub known_since: u64,
    /// Each with the generation that it led to, the oldest first.
    kept: VecDeque<(u64, KeptPatch)>,
    bytes: usize,
}

impl Patches {
    /// Notes the change that led to `generation`, or with `None` that it is not known.
    pub fn push(&mut self, generation: u64, patch: Option<KeptPatch>) {
        let Some(patch) = patch else { return self.forget_until(generation) };
        self.bytes += patch.bytes;
        self.kept.push_back((generation, patch));
        while self.bytes > MAX_PATCH_BYTES
            && let Some((oldest, _)) = self.kept.front()
        {
            self.forget_until(*oldest);
        }
    }

    pub fn forget_until(&mut self, generation: u64) {
        self.known_since = self.known_since.max(generation);
        while let Some((_, patch)) = self.kept.pop_front_if(|(own, _)| *own <= generation) {
            self.bytes -= patch.bytes;
        }
    }

    /// The changes that lead from one generation to a later one. `None` unless all are known.
    pub fn between(&self, earlier: u64, later: u64) -> Option<Vec<Arc<Patch>>> {
        if earlier < self.known_since {
            return None;
        }
        let end_of = |generation| self.kept.partition_point(|(own, _)| *own <= generation);
        let kept = self.kept.range(end_of(earlier)..end_of(later));
        Some(kept.map(|(_, kept)| kept.patch.clone()).collect())
    }
}
