//! A full-text index in memory, on tantivy. Everything here blocks.

use std::cmp::Ordering;

use tantivy::collector::TopDocs;
use tantivy::directory::RamDirectory;
use tantivy::query::{BooleanQuery, BoostQuery, ConstScoreQuery, FuzzyTermQuery, Query, TermQuery};
use tantivy::schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{
    Index, InvertedIndexReader, ReloadPolicy, Searcher, SingleSegmentIndexWriter, TantivyDocument,
    TantivyError, Term,
};

use super::words::{likeness, max_edits};
use crate::error::{Error, Result};

/// How much a word of the secondary text counts, beside one of the primary.
const SECONDARY_BOOST: f32 = 0.25;

/// How many of the index's words one fuzzy search looks at.
const MAX_SEEN: usize = 500;
/// How many of the index's words are searched for, in each field, for one word of the query.
const MAX_ALTERNATIVES: usize = 8;

/// The size of the writer's first tables, which is no limit. One segment takes everything, so
/// documents keep their numbers.
const WRITER_BYTES: usize = 15_000_000;

/// Whether swapping two neighbouring letters counts as one edit.
const TRANSPOSITION_COSTS_ONE: bool = true;

pub struct TextIndex {
    searcher: Searcher,
    fields: Fields,
}

/// tantivy's handles for the parts of a [`Document`].
struct Fields {
    primary: Field,
    secondary: Field,
    keys: Field,
}

/// Words as the caller splits them, and keys to filter by.
#[derive(Default)]
pub struct Document {
    pub primary: Vec<String>,
    /// Words that count for less.
    pub secondary: Vec<String>,
    pub keys: Vec<String>,
}

/// What a search found.
pub struct Hits {
    /// Documents by their place in the input, best first.
    pub documents: Vec<usize>,
    /// For each word of the query, how much it tells. A rare word tells more.
    pub weights: Vec<f32>,
}

/// A word of the index that may stand for a word of the query.
#[derive(PartialEq)]
struct Alternative {
    word: String,
    likeness: f32,
    document_count: u32,
}

impl TextIndex {
    pub fn build(documents: impl Iterator<Item = Document>) -> Result<Self> {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer("whitespace")
            .set_index_option(IndexRecordOption::WithFreqs);
        let options = TextOptions::default().set_indexing_options(indexing);
        let mut schema = Schema::builder();
        let fields = Fields {
            primary: schema.add_text_field("primary", options.clone()),
            secondary: schema.add_text_field("secondary", options.clone()),
            keys: schema.add_text_field("keys", options),
        };
        let mut writer: SingleSegmentIndexWriter = Index::builder()
            .schema(schema.build())
            .single_segment_index_writer(RamDirectory::create(), WRITER_BYTES)?;
        for Document { primary, secondary, keys } in documents {
            crate::cpu::checkpoint();
            let mut document = TantivyDocument::new();
            document.add_text(fields.primary, primary.join(" "));
            document.add_text(fields.secondary, secondary.join(" "));
            document.add_text(fields.keys, keys.join(" "));
            writer.add_document(document)?;
        }
        let index = writer.finalize()?;
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(Self { searcher: reader.searcher(), fields })
    }

    /// An estimate of the memory that the index holds: the size of its files, which are in memory.
    pub fn bytes(&self) -> usize {
        // It can fail only in reading a file.
        let Ok(usage) = self.searcher.space_usage() else { return 0 };
        usage.total().get_bytes() as usize
    }

    /// The best `limit` documents that have any of the words, or words like them, and one of the
    /// `keys` if any are given.
    pub fn search(&self, words: &[String], keys: &[String], limit: usize) -> Result<Hits> {
        let mut clauses = Vec::new();
        let mut weights = Vec::new();
        for word in words {
            let primary = self.add_clauses(self.fields.primary, 1.0, word, &mut clauses)?;
            let secondary =
                self.add_clauses(self.fields.secondary, SECONDARY_BOOST, word, &mut clauses)?;
            weights.push(primary.or(secondary).unwrap_or(1.0));
        }
        let mut query = BooleanQuery::union(clauses);
        if !keys.is_empty() {
            query = BooleanQuery::intersection(vec![Box::new(query), self.has_any_key(keys)]);
        }
        let best = self.searcher.search(&query, &TopDocs::with_limit(limit).order_by_score())?;
        let documents = best.into_iter().map(|(_, address)| address.doc_id as usize).collect();
        Ok(Hits { documents, weights })
    }

    /// Adds a clause for each of the field's words that may stand for `word`, and gives the rarity
    /// of the best of them. `None` if there is no such word.
    fn add_clauses(
        &self,
        field: Field,
        field_boost: f32,
        word: &str,
        clauses: &mut Vec<Box<dyn Query>>,
    ) -> Result<Option<f32>> {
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

    /// A filter, which adds nothing to a document's score.
    fn has_any_key(&self, keys: &[String]) -> Box<dyn Query> {
        let clauses = keys.iter().map(|key| term_query(self.fields.keys, key)).collect();
        Box::new(ConstScoreQuery::new(Box::new(BooleanQuery::union(clauses)), 0.0))
    }

    /// The field's words that are most like `word`, best first.
    fn alternatives(&self, field: Field, word: &str) -> Result<Vec<Alternative>> {
        let Some(segment) = self.searcher.segment_readers().first() else { return Ok(Vec::new()) };
        let index = segment.inverted_index(field)?;
        let term = Term::from_field_text(field, word);
        let mut found = Vec::new();
        let document_count = index.doc_freq(&term).map_err(Error::internal)?;
        if document_count > 0 {
            found.push(Alternative { word: word.to_owned(), likeness: 1.0, document_count });
        }
        if max_edits(word) >= 1 {
            let one_edit = FuzzyTermQuery::new(term.clone(), 1, TRANSPOSITION_COSTS_ONE);
            let prefix = FuzzyTermQuery::new_prefix(term.clone(), 0, TRANSPOSITION_COSTS_ONE);
            add_matches(&index, &one_edit, word, &mut found)?;
            add_matches(&index, &prefix, word, &mut found)?;
        }
        // The widest search costs the most, so it is made only when the others find nothing.
        if max_edits(word) >= 2 && found.is_empty() {
            let two_edits = FuzzyTermQuery::new(term, 2, TRANSPOSITION_COSTS_ONE);
            add_matches(&index, &two_edits, word, &mut found)?;
        }
        found.sort_by(Alternative::best_first);
        found.dedup();
        found.truncate(MAX_ALTERNATIVES);
        Ok(found)
    }

    /// BM25's inverse document frequency.
    fn rarity(&self, alternative: &Alternative) -> f32 {
        let all = self.searcher.num_docs() as f32;
        let with_word = alternative.document_count as f32;
        (1.0 + (all - with_word + 0.5) / (with_word + 0.5)).ln()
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

fn term_query(field: Field, word: &str) -> Box<dyn Query> {
    let term = Term::from_field_text(field, word);
    Box::new(TermQuery::new(term, IndexRecordOption::WithFreqs))
}

/// Adds the index's words that match a fuzzy query for `wanted` to `found`.
fn add_matches(
    index: &InvertedIndexReader,
    query: &FuzzyTermQuery,
    wanted: &str,
    found: &mut Vec<Alternative>,
) -> Result<()> {
    let search = index.terms().search(query.automaton()?);
    let mut matches = search.into_stream().map_err(Error::internal)?;
    for _ in 0..MAX_SEEN {
        let Some((bytes, info)) = matches.next() else { break };
        let word = String::from_utf8_lossy(bytes).into_owned();
        let likeness = likeness(wanted, &word);
        found.push(Alternative { word, likeness, document_count: info.doc_freq });
    }
    Ok(())
}

impl From<TantivyError> for Error {
    fn from(cause: TantivyError) -> Self {
        Self::internal(cause)
    }
}
