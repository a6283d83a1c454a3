//! The first few values of a multiset in some order, kept up as values come and go.

use std::sync::Arc;

use oxrdf::{Term, TermRef};

use crate::rdf::with_value;
use crate::text::clip;

/// The distinct values that are kept. It is twice what a schema lists, so that deletions seldom
/// leave too few to tell whether there are more.
pub const MAX_KEPT: usize = 40;
/// Where the text of a kept literal is cut. No result shows as much.
const MAX_TEXT_BYTES: usize = 250;

#[derive(Clone)]
pub struct Least<K> {
    /// The number of all values, with repeats.
    total: u64,
    /// In the order of their keys.
    kept: Vec<Kept<K>>,
}

#[derive(Clone)]
struct Kept<K> {
    key: K,
    value: Arc<Term>,
    /// How often the value occurs, or less. So if the counts add up to the total, they are exact.
    count: u64,
}

impl<K> Default for Least<K> {
    fn default() -> Self {
        Self { total: 0, kept: Vec::new() }
    }
}

impl<K: Ord> Least<K> {
    pub fn total(&self) -> u64 {
        self.total
    }

    /// The kept values in order, each with its count.
    pub fn kept(&self) -> impl ExactSizeIterator<Item = (&Term, u64)> {
        self.kept.iter().map(|kept| (&*kept.value, kept.count))
    }

    pub fn first(&self) -> Option<&Term> {
        Some(&self.kept.first()?.value)
    }

    pub fn has_all(&self) -> bool {
        self.kept.iter().map(|kept| kept.count).sum::<u64>() == self.total
    }

    /// Whether it has values, and no longer knows which is the first.
    pub fn is_exhausted(&self) -> bool {
        self.total > 0 && self.kept.is_empty()
    }

    pub fn add(&mut self, key: K, value: TermRef<'_>, count: u64) {
        let is_beyond_last = self.kept.last().is_none_or(|last| key > last.key);
        // After the last one, a value that is not kept might come before this one.
        if !is_beyond_last || (self.kept.len() < MAX_KEPT && self.has_all()) {
            match self.kept.binary_search_by(|kept| kept.key.cmp(&key)) {
                Ok(place) => self.kept[place].count += count,
                Err(place) => {
                    self.kept.insert(place, Kept { key, value: Arc::new(shortened(value)), count });
                    self.kept.truncate(MAX_KEPT);
                }
            }
        }
        self.total = self.total.saturating_add(count);
    }

    /// Takes a value away once, and tells whether it is sure to occur still.
    pub fn remove(&mut self, key: &K) -> bool {
        let mut remains = false;
        match self.kept.binary_search_by(|kept| kept.key.cmp(key)) {
            Ok(place) => {
                self.kept[place].count -= 1;
                remains = self.kept[place].count > 0;
                self.kept.retain(|kept| kept.count > 0);
            }
            // A store has given this value in another spelling, and any kept one may be it.
            Err(_) if self.has_all() => self.kept.clear(),
            Err(_) => {}
        }
        self.total = self.total.saturating_sub(1);
        remains
    }

    /// Makes up the total with values that are not known, and are taken to come after the others.
    pub fn pad_to(&mut self, total: u64) {
        self.total = self.total.max(total);
    }
}

fn shortened(value: TermRef<'_>) -> Term {
    match value.into_owned() {
        Term::Literal(literal) if literal.value().len() > MAX_TEXT_BYTES => {
            with_value(&literal, clip(literal.value(), MAX_TEXT_BYTES).into_owned()).into()
        }
        other => other,
    }
}
