//! For any statements, the last generation in which one of them may have changed.
//!
//! A selector of a write meets one of a read unless they name different terms in some place. So
//! each write marks a few keys and each read looks up a few, however many there are of the other.

use itertools::iproduct;
use rustc_hash::FxHashMap;

use crate::sparql::{Reach, Selector};

/// With more keys than this, all are forgotten, and everything counts as changed.
const MAX_KEYS: usize = 50_000;

#[derive(Default)]
pub struct Marks {
    latest: u64,
    /// The last generation in which anything at all may have changed.
    everything: u64,
    by_key: FxHashMap<Key, u64>,
}

/// A predicate, and a subject, an object and a graph.
type Key = (u64, Place, Place, Place);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    /// The read takes any term here.
    Open,
    /// The read names a term, and the write may have any.
    Unknown,
    /// Both name this term.
    Term(u64),
}

impl Marks {
    pub fn mark(&mut self, written: &Reach, generation: u64) {
        self.latest = generation;
        match written {
            Reach::Only(selectors) if self.by_key.len() < MAX_KEYS => {
                let places =
                    |term: Option<u64>| [Place::Open, term.map_or(Place::Unknown, Place::Term)];
                for selector in selectors {
                    self.by_key.extend(keys(selector, places).map(|key| (key, generation)));
                }
            }
            _ => {
                self.everything = generation;
                self.by_key = FxHashMap::default();
            }
        }
    }

    /// The last generation in which what `read` covers may have changed, or 0 if there is none.
    pub fn last_change(&self, read: &Reach) -> u64 {
        let Reach::Only(selectors) = read else { return self.latest };
        if self.by_key.is_empty() {
            return self.everything;
        }
        let places = |term| match term {
            Some(term) => [Place::Unknown, Place::Term(term)],
            None => [Place::Open; 2],
        };
        let keys = selectors.iter().flat_map(|selector| keys(selector, places));
        keys.filter_map(|key| self.by_key.get(&key).copied()).fold(self.everything, u64::max)
    }
}

/// Each combination of the two `places` of a selector's subject, object and graph.
fn keys(selector: &Selector, places: fn(Option<u64>) -> [Place; 2]) -> impl Iterator<Item = Key> {
    let [subjects, objects, graphs] = selector.others.map(places);
    iproduct!([selector.predicate], subjects, objects, graphs)
}
