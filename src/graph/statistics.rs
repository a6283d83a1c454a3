//! The numbers that a planner chooses by: counted in the base, and estimated in the layer.

use imbl::OrdMap;
use rustc_hash::FxHashMap;

use super::ids::{Id, Ids, OBJECT, PREDICATE, SUBJECT};
use super::index::Index;

/// How many quads there are, and how many distinct terms they have in each position.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Statistics {
    pub quads: usize,
    pub subjects: usize,
    pub predicates: usize,
    pub objects: usize,
}

/// The exact statistics of a base.
#[derive(Default)]
pub struct Census {
    whole: Statistics,
    by_predicate: FxHashMap<Id, Statistics>,
}

impl Census {
    pub fn new(spo: &Index, pos: &Index, osp: &Index) -> Self {
        let mut by_predicate = FxHashMap::default();
        for rows in pos.groups() {
            let objects = rows.chunk_by(|a, b| a[OBJECT] == b[OBJECT]).count();
            let statistics = Statistics { quads: rows.len(), subjects: 0, predicates: 1, objects };
            by_predicate.insert(rows[0][PREDICATE], statistics);
        }
        for rows in spo.rows().chunk_by(|a, b| a[..OBJECT] == b[..OBJECT]) {
            by_predicate.entry(rows[0][PREDICATE]).or_default().subjects += 1;
        }
        let whole = Statistics {
            quads: spo.rows().len(),
            subjects: spo.groups().count(),
            predicates: by_predicate.len(),
            objects: osp.groups().count(),
        };
        Self { whole, by_predicate }
    }

    pub fn bytes(&self) -> usize {
        self.by_predicate.capacity() * size_of::<(Id, Statistics)>()
    }
}

/// What has changed since a [`Census`].
#[derive(Clone, Default)]
pub struct Drift {
    whole: Tally,
    by_predicate: OrdMap<Id, Tally>,
}

impl Drift {
    pub fn note_insertion(&mut self, ids: Ids) {
        for tally in [&mut self.whole, self.by_predicate.entry(ids[PREDICATE]).or_default()] {
            tally.gained_quads += 1;
            for (sketch, id) in tally.inserted.iter_mut().zip(ids) {
                sketch.insert(id);
            }
        }
    }

    pub fn note_removal(&mut self, ids: Ids) {
        self.whole.gained_quads -= 1;
        self.by_predicate.entry(ids[PREDICATE]).or_default().gained_quads -= 1;
    }

    /// Today's statistics, of one predicate or of the whole.
    pub fn applied_to(&self, census: &Census, predicate: Option<Id>) -> Statistics {
        let Some(predicate) = predicate else { return self.whole.applied_to(census.whole) };
        let counted = census.by_predicate.get(&predicate).copied().unwrap_or_default();
        self.by_predicate.get(&predicate).map_or(counted, |tally| tally.applied_to(counted))
    }

    pub fn bytes(&self) -> usize {
        2 * self.by_predicate.len() * size_of::<Tally>()
    }
}

#[derive(Clone, Default)]
struct Tally {
    gained_quads: isize,
    /// The subjects, predicates and objects of the insertions.
    inserted: [Sketch; 3],
}

impl Tally {
    fn applied_to(&self, counted: Statistics) -> Statistics {
        let quads = counted.quads.saturating_add_signed(self.gained_quads);
        // Inserted terms may be among the counted ones, so the two numbers are not added.
        let distinct = |counted: usize, position: usize| {
            counted.max(self.inserted[position].estimate()).min(quads)
        };
        Statistics {
            quads,
            subjects: distinct(counted.subjects, SUBJECT),
            predicates: distinct(counted.predicates, PREDICATE),
            objects: distinct(counted.objects, OBJECT),
        }
    }
}

const REGISTERS: usize = 64;

/// A [HyperLogLog](https://en.wikipedia.org/wiki/HyperLogLog), which counts distinct ids with a
/// typical error of 13%.
#[derive(Clone)]
struct Sketch([u8; REGISTERS]);

impl Default for Sketch {
    fn default() -> Self {
        Self([0; REGISTERS])
    }
}

impl Sketch {
    /// The method's correction for 64 registers.
    const BIAS: f64 = 0.709;

    fn insert(&mut self, id: Id) {
        let hash = scramble(id);
        let register = &mut self.0[hash as usize % REGISTERS];
        *register = (*register).max((hash | 1).leading_zeros() as u8 + 1);
    }

    fn estimate(&self) -> usize {
        let registers = REGISTERS as f64;
        let empty = self.0.iter().filter(|rank| **rank == 0).count();
        if empty == REGISTERS {
            return 0;
        }
        let sum: f64 = self.0.iter().map(|rank| 0.5_f64.powi((*rank).into())).sum();
        let mut estimate = Self::BIAS * registers * registers / sum;
        // A small number is told better by the registers that are still empty.
        if empty > 0 && estimate < 2.5 * registers {
            estimate = registers * (registers / empty as f64).ln();
        }
        estimate.round() as usize
    }
}

/// Spreads consecutive ids evenly, and in the same way on each run, so that plans are repeatable.
fn scramble(id: Id) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    let mut hash = u64::from(id) + 1;
    for _ in 0..2 {
        hash = hash.wrapping_mul(GOLDEN_RATIO);
        hash ^= hash >> 32;
    }
    hash
}
