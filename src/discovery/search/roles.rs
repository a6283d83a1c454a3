//! Which predicates are searched, and as what.

use std::collections::HashMap;

use oxrdf::NamedNode;

use super::entity::{Role, label_predicates};
use crate::dataset::Reader;
use crate::discovery::vocabulary::Vocabulary;

/// Predicates that are taken for names or descriptions, beside the labels.
pub const MAX_PREDICATES: usize = 40;

#[derive(Clone)]
pub struct Roles {
    /// Each predicate's role by its name.
    pub by_name: HashMap<NamedNode, Role>,
    /// More predicates have a role than are searched.
    pub is_cut: bool,
    /// For each predicate of a code that has been counted.
    pub codes: HashMap<NamedNode, Sharing>,
}

/// How far the entities share the values of a predicate.
#[derive(Clone, Copy)]
pub struct Sharing {
    /// Twice the number of values, less the number of triples. A statement moves it by one.
    margin: i64,
    /// The statements that have changed since that was counted.
    drift: u64,
}

impl Roles {
    /// Chooses the predicates to read: all that hold labels, then names before the rest.
    pub fn choose(reader: &Reader, vocabulary: &Vocabulary) -> Self {
        let labels = label_predicates(&reader.settings().label_predicates);
        let with_role =
            |predicate: &NamedNode| Some((predicate.clone(), Role::of(predicate, &labels)?));
        let others = vocabulary.predicates.iter().filter(|predicate| !labels.contains(predicate));
        let mut others: Vec<_> = others.filter_map(with_role).collect();
        let is_cut = others.len() > MAX_PREDICATES;
        others.sort_by_key(|(_, role)| *role != Role::Name);
        others.truncate(MAX_PREDICATES);
        let by_name = labels.iter().filter_map(with_role).chain(others).collect();
        Self { by_name, is_cut, codes: HashMap::new() }
    }

    /// The predicates whose role by name is wanted, sorted.
    pub fn predicates(&self, is_wanted: impl Fn(Role) -> bool) -> Vec<NamedNode> {
        let wanted = self.by_name.iter().filter(|(_, role)| is_wanted(**role));
        let mut predicates: Vec<_> = wanted.map(|(predicate, _)| predicate.clone()).collect();
        predicates.sort();
        predicates
    }

    /// A code that many entities share only describes them.
    pub fn get(&self, predicate: &NamedNode) -> Option<Role> {
        if self.codes.get(predicate).is_some_and(|sharing| sharing.margin < 0) {
            return Some(Role::Description);
        }
        self.by_name.get(predicate).copied()
    }
}

impl Sharing {
    pub fn new(values: usize, triples: usize) -> Self {
        Self { margin: 2 * values as i64 - triples as i64, drift: 0 }
    }

    /// Notes some changed statements, and tells whether they may have tipped the balance.
    pub fn drift_by(&mut self, statements: usize) -> bool {
        self.drift += statements as u64;
        self.drift >= self.margin.unsigned_abs()
    }
}
