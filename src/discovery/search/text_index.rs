//! A full-text index in memory, on tantivy. Everything here blocks.

use tantivy::collector::TopDocs;
use tantivy::directory::RamDirectory;
use tantivy::query::{
    BooleanQuery, BoostQuery, ConstScoreQuery, FuzzyTermQuery, Occur, Query, TermQuery,
};
use tantivy::schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{
    Index, ReloadPolicy, Searcher, SingleSegmentIndexWriter, TantivyDocument, TantivyError, Term,
};

use super::words::{forgiven, likeness};
use crate::error::{Error, Result};

/// How much a word of the secondary text counts, beside one of the primary.
const SECONDARY: f32 = 0.25;

/// Of the index's words that are like one of the query, how many are looked at, and how many are
/// searched for.
const MAX_SEEN: usize = 500;
const MAX_ALTERNATIVES: usize = 8;

/// It only sizes the writer's first tables. One segment takes everything, so documents keep their
/// numbers.
const WRITER_BYTES: usize = 15_000_000;

const FIELDS: [&str; 3] = ["primary", "secondary", "keys"];

pub struct TextIndex(Searcher);

/// Words as the caller splits them, and keys to filter by.
#[derive(Default)]
pub struct Document {
    pub primary: Vec<String>,
    pub secondary: Vec<String>,
    pub keys: Vec<String>,
}

pub struct Hits {
    /// Documents by their place in the input, best first.
    pub documents: Vec<usize>,
    /// For each word of the query, how much it tells.
    pub weights: Vec<f32>,
}

impl TextIndex {
    pub fn build(documents: impl Iterator<Item = Document>) -> Result<Self> {
        let mut schema = Schema::builder();
        let indexing = TextFieldIndexing::default()
            .set_tokenizer("whitespace")
            .set_index_option(IndexRecordOption::WithFreqs);
        let fields = FIELDS.map(|name| {
            schema
                .add_text_field(name, TextOptions::default().set_indexing_options(indexing.clone()))
        });
        let mut writer: SingleSegmentIndexWriter = Index::builder()
            .schema(schema.build())
            .single_segment_index_writer(RamDirectory::create(), WRITER_BYTES)?;
        for Document { primary, secondary, keys } in documents {
            crate::cpu::checkpoint();
            let mut document = TantivyDocument::new();
            fields
                .iter()
                .zip([primary, secondary, keys])
                .for_each(|(field, words)| document.add_text(*field, words.join(" ")));
            writer.add_document(document)?;
        }
        Ok(Self(
            writer
                .finalize()?
                .reader_builder()
                .reload_policy(ReloadPolicy::Manual)
                .try_into()?
                .searcher(),
        ))
    }

    /// The documents that have any of the words, or words like them, and one of the `keys` if any
    /// are given.
    pub fn search(&self, words: &[String], keys: &[String], limit: usize) -> Result<Hits> {
        let [primary, secondary, key] = [0, 1, 2].map(Field::from_field_id);
        let term = |field, text: &str| {
            TermQuery::new(Term::from_field_text(field, text), IndexRecordOption::WithFreqs)
        };
        let (mut any, mut weights) = (Vec::<Box<dyn Query>>::new(), Vec::new());
        for word in words {
            let mut weight = None;
            for (field, boost) in [(primary, 1.0), (secondary, SECONDARY)] {
                let alike = self.alike(field, word)?;
                let Some(best) = alike.first().map(|(.., documents)| self.rarity(*documents))
                else {
                    continue;
                };
                weight.get_or_insert(best);
                // A rare misspelling in the data must not outweigh the word itself.
                for (text, likeness, documents) in alike {
                    any.push(Box::new(BoostQuery::new(
                        Box::new(term(field, &text)),
                        boost * likeness * best / self.rarity(documents),
                    )));
                }
            }
            weights.push(weight.unwrap_or(1.0));
        }
        let mut query = BooleanQuery::union(any);
        if !keys.is_empty() {
            let keys = BooleanQuery::union(
                keys.iter().map(|text| Box::new(term(key, text)) as _).collect(),
            );
            query = BooleanQuery::new(vec![
                (Occur::Must, Box::new(query)),
                (Occur::Must, Box::new(ConstScoreQuery::new(Box::new(keys), 0.0))),
            ]);
        }
        let found = self.0.search(&query, &TopDocs::with_limit(limit).order_by_score())?;
        Ok(Hits {
            documents: found.into_iter().map(|(_, address)| address.doc_id as usize).collect(),
            weights,
        })
    }

    /// The field's words that are most like `word`, with their likeness and their number of
    /// documents.
    fn alike(&self, field: Field, word: &str) -> Result<Vec<(String, f32, u32)>> {
        let Some(segment) = self.0.segment_readers().first() else { return Ok(Vec::new()) };
        let (index, term) = (segment.inverted_index(field)?, Term::from_field_text(field, word));
        let exact = index.doc_freq(&term).map_err(Error::internal)?;
        let mut found = Vec::from_iter((exact > 0).then(|| (word.to_owned(), 1.0, exact)));
        // Wider searches cost more, so they are made only when the narrower ones find nothing.
        let searches = [(1, false), (0, true), (2, false)]
            .into_iter()
            .filter(|(edits, _)| forgiven(word) >= 1.max(*edits));
        for (edits, is_prefix) in searches {
            if edits == 2 && !found.is_empty() {
                break;
            }
            let query = if is_prefix { FuzzyTermQuery::new_prefix } else { FuzzyTermQuery::new }(
                term.clone(),
                edits,
                true,
            );
            let mut stream =
                index.terms().search(query.automaton()?).into_stream().map_err(Error::internal)?;
            for _ in 0..MAX_SEEN {
                let Some((text, info)) = stream.next() else { break };
                let text = String::from_utf8_lossy(text).into_owned();
                found.push((text.clone(), likeness(word, &text), info.doc_freq));
            }
        }
        found.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.2.cmp(&a.2)).then_with(|| a.0.cmp(&b.0)));
        found.dedup();
        found.truncate(MAX_ALTERNATIVES);
        Ok(found)
    }

    /// BM25's inverse document frequency.
    fn rarity(&self, documents: u32) -> f32 {
        (1.0 + (self.0.num_docs() as f32 - documents as f32 + 0.5) / (documents as f32 + 0.5)).ln()
    }
}

impl From<TantivyError> for Error {
    fn from(cause: TantivyError) -> Self {
        Self::internal(cause)
    }
}
