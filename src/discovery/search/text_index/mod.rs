//! A full-text index in memory, on tantivy. Everything here blocks.

mod document;
mod filter;
mod keywords;
mod search;
mod write;

use std::collections::BTreeMap;

use itertools::Itertools;
use tantivy::collector::TopDocs;
use tantivy::query::{Bm25StatisticsProvider, EnableScoring, FuzzyTermQuery, Query};
use tantivy::schema::Field;
use tantivy::{ReloadPolicy, Searcher, TantivyError, Term};

use crate::error::{Error, Result};
pub use document::Document;
use document::{FIELD_NAMES, KEYS};
pub use filter::Filter;
pub use keywords::Keywords;
pub use search::{Hit, Indexes};

/// How many of the index's words one fuzzy search looks at.
const MAX_SEEN: usize = 500;

/// Roughly what a word of a withdrawn document takes in memory.
const WITHDRAWN_TERM_BYTES: usize = 100;

/// A clone costs nothing.
#[derive(Clone)]
pub struct TextIndex {
    searcher: Searcher,
    withdrawn: Withdrawn,
}

/// Documents that no longer count, and what they add to the index's statistics.
#[derive(Clone, Default)]
struct Withdrawn {
    documents: imbl::OrdSet<usize>,
    /// The number of them that have each word.
    by_term: imbl::OrdMap<Term, u64>,
    /// The number of their words, by field.
    tokens: [u64; FIELD_NAMES.len()],
}

impl TextIndex {
    /// Indexes the document of each number below `len`.
    pub fn build(len: usize, document: impl Fn(usize) -> Document + Sync) -> Result<Self> {
        let index = write::index(len, &document)?;
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(Self { searcher: reader.searcher(), withdrawn: Withdrawn::default() })
    }

    /// An estimate of the memory that the index holds: the size of its files, which are in memory.
    pub fn bytes(&self) -> usize {
        // It can fail only in reading a file.
        let Ok(usage) = self.searcher.space_usage() else { return 0 };
        usage.total().get_bytes() as usize + self.withdrawn.by_term.len() * WITHDRAWN_TERM_BYTES
    }

    /// The number of its documents that still count.
    pub fn len(&self) -> usize {
        self.searcher.num_docs() as usize - self.withdrawn.documents.len()
    }

    pub fn is_withdrawn(&self, number: usize) -> bool {
        self.withdrawn.documents.contains(&number)
    }

    /// The numbers of the documents that no longer count.
    pub fn withdrawn(&self) -> impl Iterator<Item = usize> {
        self.withdrawn.documents.iter().copied()
    }

    /// Whether a document that still counts has this key.
    pub fn has_key(&self, key: &str) -> bool {
        let term = Term::from_field_text(KEYS, key);
        self.searcher.doc_freq(&term).is_ok_and(|count| count > self.withdrawn_with(&term))
    }

    /// The keys of the documents that still count.
    pub fn keys(&self) -> Result<Vec<String>> {
        let mut keys = Vec::new();
        for segment in self.searcher.segment_readers() {
            let index = segment.inverted_index(KEYS)?;
            let mut all = index.terms().stream().map_err(Error::internal)?;
            while let Some((bytes, info)) = all.next() {
                let key = String::from_utf8_lossy(bytes);
                let withdrawn = self.withdrawn_with(&Term::from_field_text(KEYS, &key));
                if u64::from(info.doc_freq) > withdrawn {
                    keys.push(key.into_owned());
                }
            }
        }
        Ok(keys)
    }

    /// Makes it as if the `document` with this number had never been added.
    pub fn withdraw(&mut self, number: usize, document: &Document) {
        self.withdrawn.documents.insert(number);
        for (field, words) in document.fields() {
            self.withdrawn.tokens[field.field_id() as usize] += words.len() as u64;
            for word in words.iter().unique() {
                *self.withdrawn.by_term.entry(Term::from_field_text(field, word)).or_default() += 1;
            }
        }
    }

    fn withdrawn_with(&self, term: &Term) -> u64 {
        self.withdrawn.by_term.get(term).copied().unwrap_or(0)
    }

    /// The scores and the numbers of the best `limit` documents, the best first.
    fn best(
        &self,
        query: &dyn Query,
        limit: usize,
        all: &dyn Bm25StatisticsProvider,
    ) -> Result<Vec<(f32, usize)>> {
        let mut wanted = limit + self.withdrawn.documents.len().min(limit);
        loop {
            let top = TopDocs::with_limit(wanted).order_by_score();
            let found = self.searcher.search_with_statistics_provider(query, &top, all)?;
            let numbered = found.iter().map(|(score, address)| (*score, address.doc_id as usize));
            let best: Vec<_> =
                numbered.filter(|(_, number)| !self.is_withdrawn(*number)).take(limit).collect();
            if best.len() == limit || found.len() < wanted {
                return Ok(best);
            }
            wanted *= 4;
        }
    }

    /// The numbers of all the documents that match.
    fn matching(&self, query: &dyn Query) -> Result<Vec<usize>> {
        let weight = query.weight(EnableScoring::disabled_from_searcher(&self.searcher))?;
        let mut numbers = Vec::new();
        for segment in self.searcher.segment_readers() {
            weight.for_each_no_score(segment, &mut |documents| {
                let found = documents.iter().map(|number| *number as usize);
                numbers.extend(found.filter(|number| !self.is_withdrawn(*number)));
            })?;
        }
        Ok(numbers)
    }

    /// Adds the first words that match a fuzzy query, each with the number of its documents.
    fn count_matches(
        &self,
        field: Field,
        query: &FuzzyTermQuery,
        counts: &mut BTreeMap<String, u64>,
    ) -> Result<()> {
        let Some(segment) = self.searcher.segment_readers().first() else { return Ok(()) };
        let index = segment.inverted_index(field)?;
        let search = index.terms().search(query.automaton()?);
        let mut matches = search.into_stream().map_err(Error::internal)?;
        let mut seen = 0;
        while seen < MAX_SEEN
            && let Some((bytes, info)) = matches.next()
        {
            let word = String::from_utf8_lossy(bytes);
            let withdrawn = self.withdrawn_with(&Term::from_field_text(field, &word));
            let count = u64::from(info.doc_freq).saturating_sub(withdrawn);
            if count > 0 {
                *counts.entry(word.into_owned()).or_default() += count;
                seen += 1;
            }
        }
        Ok(())
    }
}

impl From<TantivyError> for Error {
    fn from(cause: TantivyError) -> Self {
        Self::internal(cause)
    }
}
