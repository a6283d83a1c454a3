//! How a page is tied to the pages before it, so that no row is missed or repeated when the data
//! changes in between.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use oxrdf::Term;

use super::answer::Row;

/// How many of the rows before a page to read again, and how to tell rows apart.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Resume {
    pub overlap: u64,
    /// Whether a blank node has the same label in each reading.
    pub stable_labels: bool,
}

/// A number that is the same for a row in each reading.
pub fn fingerprint(row: &Row, stable_labels: bool) -> u64 {
    let mut hasher = DefaultHasher::new();
    for term in row {
        match term {
            Some(Term::BlankNode(_)) if !stable_labels => "_:".hash(&mut hasher),
            term => term.hash(&mut hasher),
        }
    }
    hasher.finish()
}

/// Takes the rows that earlier pages had out of an answer.
#[derive(Debug, Clone)]
pub enum Overlap {
    /// They are its first rows. `remaining` are still to come, and `digest` sums the fingerprints
    /// of the others.
    Leading { remaining: u64, digest: u64 },
    /// They may stand anywhere, so each is known by its fingerprint, with how often it came.
    Scattered(HashMap<u64, usize>),
}

impl Overlap {
    pub fn leading(rows: u64) -> Self {
        Self::Leading { remaining: rows, digest: 0 }
    }

    pub fn scattered(fingerprints: impl IntoIterator<Item = u64>) -> Self {
        let mut counts = HashMap::new();
        for fingerprint in fingerprints {
            *counts.entry(fingerprint).or_default() += 1;
        }
        Self::Scattered(counts)
    }

    /// Tells whether the row with this fingerprint belongs to an earlier page.
    pub fn takes(&mut self, fingerprint: u64) -> bool {
        match self {
            Self::Leading { remaining: 0, .. } => false,
            Self::Leading { remaining, digest } => {
                *remaining -= 1;
                *digest = digest.wrapping_add(fingerprint);
                true
            }
            Self::Scattered(counts) => match counts.get_mut(&fingerprint) {
                Some(count) if *count > 0 => {
                    *count -= 1;
                    true
                }
                _ => false,
            },
        }
    }

    /// Whether the rows that it took are those with these fingerprints, in any order.
    pub fn matches(&self, expected: impl IntoIterator<Item = u64>) -> bool {
        match self {
            Self::Leading { remaining, digest } => {
                let expected_digest = expected.into_iter().fold(0, u64::wrapping_add);
                *remaining == 0 && *digest == expected_digest
            }
            Self::Scattered(_) => true,
        }
    }
}

impl Default for Overlap {
    fn default() -> Self {
        Self::leading(0)
    }
}
