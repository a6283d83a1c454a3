//! Which documents a search may find, by their keys.

use std::collections::BTreeSet;

use tantivy::query::{BooleanQuery, ConstScoreQuery, Occur, Query};

use super::document::{KEYS, term_query};

#[derive(Clone, Default)]
pub struct Filter {
    /// A document needs a key from each of these sets.
    pub each_of: Vec<BTreeSet<String>>,
    pub none_of: BTreeSet<String>,
}

impl Filter {
    pub fn admits(&self, keys: &[&str]) -> bool {
        let has_any = |wanted: &BTreeSet<String>| keys.iter().any(|key| wanted.contains(*key));
        self.each_of.iter().all(has_any) && !has_any(&self.none_of)
    }

    /// The query for those of its documents that pass. Their scores stay as they are.
    pub(super) fn apply_to(&self, query: Box<dyn Query>) -> Box<dyn Query> {
        if self.each_of.is_empty() && self.none_of.is_empty() {
            return query;
        }
        let mut clauses = vec![(Occur::Must, query)];
        for keys in &self.each_of {
            clauses.push((Occur::Must, has_any_key(keys)));
        }
        if !self.none_of.is_empty() {
            clauses.push((Occur::MustNot, has_any_key(&self.none_of)));
        }
        Box::new(BooleanQuery::new(clauses))
    }
}

fn has_any_key(keys: &BTreeSet<String>) -> Box<dyn Query> {
    let clauses = keys.iter().map(|key| term_query(KEYS, key)).collect();
    Box::new(ConstScoreQuery::new(Box::new(BooleanQuery::union(clauses)), 0.0))
}
