//! Searches several text indexes as if they were one.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use tantivy::Term;
use tantivy::query::{Bm25StatisticsProvider, BooleanQuery, BoostQuery, FuzzyTermQuery, Query};
use tantivy::schema::Field;

use super::document::{PRIMARY, SECONDARY, VALUES, term_query};
use super::filter::Filter;
use super::{MAX_SEEN, TextIndex};
use crate::discovery::words::{likeness, max_edits};
use crate::error::Result;

/// How much a word counts in each field of words, the most telling first.
pub(super) const BOOSTS: [(Field, f32); 3] = [(PRIMARY, 1.0), (VALUES, 0.6), (SECONDARY, 0.25)];

/// How many of the index's words are searched for, in each field, for one word of the query.
const MAX_ALTERNATIVES: usize = 8;

/// Whether swapping two neighbouring letters counts as one edit.
const TRANSPOSITION_COSTS_ONE: bool = true;

pub struct Indexes<'a>(pub Vec<&'a TextIndex>);

/// What a search found.
pub struct Hits {
    /// The best of each index, index by index.
    pub documents: Vec<Hit>,
    /// For each word of the query, how much it tells. A rare word tells more.
    pub weights: Vec<f32>,
}

pub struct Hit {
    /// The place of its index among those that were searched.
    pub index: usize,
    /// The document's place in the input of its index.
    pub number: usize,
    pub score: f32,
}

/// A word of the index that may stand for a word of the query.
#[derive(PartialEq)]
struct Alternative {
    word: String,
    likeness: f32,
    document_count: u64,
}

impl Indexes<'_> {
    /// The best `limit` documents of each index that have any of the words, or words like them,
    /// and pass the filter.
    pub fn search(&self, words: &[String], filter: &Filter, limit: usize) -> Result<Hits> {
        let mut clauses = Vec::new();
        let mut weights = Vec::new();
        for word in words {
            let mut weight = None;
            for (field, boost) in BOOSTS {
                weight = weight.or(self.add_clauses(field, boost, word, &mut clauses)?);
            }
            weights.push(weight.unwrap_or(1.0));
        }
        let query = filter.apply_to(Box::new(BooleanQuery::union(clauses)));
        Ok(Hits { documents: self.best(&*query, limit)?, weights })
    }

    /// The best `limit` documents of each index.
    pub(super) fn best(&self, query: &dyn Query, limit: usize) -> Result<Vec<Hit>> {
        let mut hits = Vec::new();
        for (index, own) in self.0.iter().enumerate() {
            let best = own.best(query, limit, self)?;
            hits.extend(best.into_iter().map(|(score, number)| Hit { index, number, score }));
        }
        Ok(hits)
    }

    /// Adds a clause for each of the field's words that may stand for `word`, and gives the rarity
    /// of the best of them. `None` if there is no such word.
    pub(super) fn add_clauses(
        &self,
        field: Field,
        field_boost: f32,
        word: &str,
        clauses: &mut Vec<Box<dyn Query>>,
    ) -> Result<Option<f32>> {
        if self.total_num_tokens(field)? == 0 {
            return Ok(None);
        }
        let alternatives = self.alternatives(field, word)?;
        let Some(best) = alternatives.first() else { return Ok(None) };
        let best_rarity = self.rarity(best);
        for alternative in &alternatives {
            // Each is scored as if it were as rare as the best, because a rare misspelling in the
            // data must not outweigh the word itself.
            let boost = field_boost * alternative.likeness * best_rarity / self.rarity(alternative);
            clauses.push(Box::new(BoostQuery::new(term_query(field, &alternative.word), boost)));
        }
        Ok(Some(best_rarity))
    }

    /// The field's words that are most like `word`, best first.
    fn alternatives(&self, field: Field, word: &str) -> Result<Vec<Alternative>> {
        let term = Term::from_field_text(field, word);
        let mut found = Vec::new();
        let document_count = self.doc_freq(&term)?;
        if document_count > 0 {
            found.push(Alternative { word: word.to_owned(), likeness: 1.0, document_count });
        }
        if max_edits(word) >= 1 {
            let one_edit = FuzzyTermQuery::new(term.clone(), 1, TRANSPOSITION_COSTS_ONE);
            let prefix = FuzzyTermQuery::new_prefix(term.clone(), 0, TRANSPOSITION_COSTS_ONE);
            found.extend(self.matches(field, &one_edit, word)?);
            found.extend(self.matches(field, &prefix, word)?);
        }
        // The widest search costs the most, so it is made only when the others find nothing.
        if max_edits(word) >= 2 && found.is_empty() {
            let two_edits = FuzzyTermQuery::new(term, 2, TRANSPOSITION_COSTS_ONE);
            found.extend(self.matches(field, &two_edits, word)?);
        }
        found.sort_by(Alternative::best_first);
        found.dedup();
        found.truncate(MAX_ALTERNATIVES);
        Ok(found)
    }

    /// The field's words that match a fuzzy query for `wanted`.
    fn matches(
        &self,
        field: Field,
        query: &FuzzyTermQuery,
        wanted: &str,
    ) -> Result<Vec<Alternative>> {
        let mut counts = BTreeMap::new();
        for index in &self.0 {
            index.count_matches(field, query, &mut counts)?;
        }
        let alternative = |(word, document_count): (String, u64)| Alternative {
            likeness: likeness(wanted, &word),
            word,
            document_count,
        };
        Ok(counts.into_iter().take(MAX_SEEN).map(alternative).collect())
    }

    fn len(&self) -> usize {
        self.0.iter().map(|index| index.len()).sum()
    }

    /// BM25's inverse document frequency.
    fn rarity(&self, alternative: &Alternative) -> f32 {
        let all = self.len() as f32;
        let with_word = alternative.document_count as f32;
        (1.0 + (all - with_word + 0.5) / (with_word + 0.5)).ln()
    }
}

impl Bm25StatisticsProvider for Indexes<'_> {
    fn total_num_tokens(&self, field: Field) -> tantivy::Result<u64> {
        let mut total = 0;
        for index in &self.0 {
            let withdrawn = index.withdrawn.tokens[field.field_id() as usize];
            total += index.searcher.total_num_tokens(field)?.saturating_sub(withdrawn);
        }
        Ok(total)
    }

    fn total_num_docs(&self) -> tantivy::Result<u64> {
        Ok(self.len() as u64)
    }

    fn doc_freq(&self, term: &Term) -> tantivy::Result<u64> {
        let mut total = 0;
        for index in &self.0 {
            total += index.searcher.doc_freq(term)?.saturating_sub(index.withdrawn_with(term));
        }
        Ok(total)
    }
}

impl Alternative {
    /// Orders by likeness, then by how common the word is, then by the word itself.
    fn best_first(a: &Self, b: &Self) -> Ordering {
        b.likeness
            .total_cmp(&a.likeness)
            .then(b.document_count.cmp(&a.document_count))
            .then_with(|| a.word.cmp(&b.word))
    }
}
