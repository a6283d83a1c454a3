//! A dataset's example queries, and the ones closest to a question.

mod read;

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use rust_stemmers::{Algorithm, Stemmer};

use super::extract::extract;
use super::meaning::{fuse, nearness};
use super::search::text_index::{Document, Filter, Indexes, TextIndex};
use super::words::{is_filler, words};
use crate::cpu;
use crate::dataset::{Derived, Index, Reader, index};
use crate::embeddings::{Corpus, Key};
use crate::error::{Code, Error, Result};
use crate::graph::Quads;
use crate::sparql::sparql;
use crate::store::Snapshot;
pub use read::Example;

/// Triples about examples that are read from a store.
const MAX_TRIPLES: usize = 50_000;
/// Words of a question that are searched for.
const MAX_WORDS: usize = 60;
/// How long the example files wait for a remote store's own examples.
const STORE_PATIENCE: Duration = Duration::from_secs(2);

struct Examples {
    all: Vec<Example>,
    index: TextIndex,
}

/// The examples in the dataset's files and in its store.
struct AllExamples(Arc<Examples>);

/// Those in its files alone.
struct FileExamples(Arc<Examples>);

/// The examples that are closest to the question, the closest first.
pub async fn examples(reader: &Reader, question: &str, limit: usize) -> Result<Vec<Example>> {
    let examples = available(reader).await?;
    if examples.all.is_empty() {
        let name = &reader.dataset.name;
        reader.context.warn(format!(
            "There are no examples. The operator can set `datasets.{name}.examples`."
        ));
        return Ok(Vec::new());
    }
    let mut wanted = terms(question);
    wanted.truncate(MAX_WORDS);
    let nearness = nearness(reader, "examples", question, examples.clone()).await;
    let context = reader.context.clone();
    cpu::run(move || {
        let mut found = examples.closest(&wanted, nearness.as_deref())?;
        if found.is_empty() {
            context.warn("No example has a word of the question, so these are just the first.");
            found = examples.all.iter().collect();
        }
        Ok(found.into_iter().take(limit).cloned().collect())
    })
    .await
}

/// Every example. If the store's cannot be read, this gives those of the files, and the error.
pub async fn all_examples(reader: &Reader) -> (Vec<Example>, Option<Error>) {
    let deadline = &reader.context.deadline;
    let error = match deadline.limit(index::current::<AllExamples>(reader)).await {
        Ok(Ok(examples)) => return (examples.0.all.clone(), None),
        Ok(Err(error)) => error,
        Err(elapsed) => reader.dataset.timed_out(elapsed),
    };
    let in_files = index::current::<FileExamples>(reader).await;
    (in_files.map(|examples| examples.0.all.clone()).unwrap_or_default(), Some(error))
}

/// The examples to search. Where there are example files, a store that is slow or down does not
/// keep them from the caller.
async fn available(reader: &Reader) -> Result<Arc<Examples>> {
    let all = async { index::current(reader).await.map(|all: Derived<AllExamples>| all.0.clone()) };
    if reader.settings().examples.is_empty() {
        return all.await;
    }
    let outcome = if reader.dialect().is_in_process {
        Ok(all.await)
    } else {
        tokio::time::timeout(STORE_PATIENCE.min(reader.context.deadline.time_left() / 2), all).await
    };
    let cause = match outcome {
        Ok(Ok(all)) => return Ok(all),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "it has not answered yet".into(),
    };
    reader
        .context
        .warn(format!("Only the example files were searched, and not the store: {cause}."));
    Ok(index::current::<FileExamples>(reader).await?.0.clone())
}

impl Index for AllExamples {
    const NAME: &'static str = "examples";

    async fn build(reader: &Reader) -> Result<Self> {
        let pattern = reader.dialect().in_any_graph(&sparql!(include_str!("stored.rq")), "graph");
        let stored = extract(reader, &pattern, MAX_TRIPLES).await.map_err(|error| {
            if error.code != Code::TooLarge {
                return error;
            }
            error.with_hint(format!(
                "Ask the operator to set `datasets.{}.examples`.",
                reader.dataset.name
            ))
        })?;
        Examples::build(reader, stored).await.map(Self)
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

impl Index for FileExamples {
    const NAME: &'static str = "example files";

    async fn build(reader: &Reader) -> Result<Self> {
        Examples::build(reader, Quads::default()).await.map(Self)
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

impl Examples {
    async fn build(reader: &Reader, stored: Quads) -> Result<Arc<Self>> {
        let dataset = reader.dataset.clone();
        cpu::run(move || {
            let query_files = dataset.settings.examples.iter().filter(|file| file.is_query());
            let mut all: Vec<_> = query_files.map(read::from_file).collect();
            for quads in [dataset.inputs.examples.quads.clone(), stored] {
                all.extend(read::from_graph(&Snapshot::new(quads, true)));
            }
            let mut distinct = IndexMap::new();
            for example in all {
                distinct.insert((example.question.clone(), example.query.clone()), example);
            }
            let all: Vec<_> = distinct.into_values().collect();
            Ok(Arc::new(Self {
                index: TextIndex::build(all.len(), |number| document(&all[number]))?,
                all,
            }))
        })
        .await
    }

    /// Those that have any of the words or are near in meaning, the closest first. Blocks.
    fn closest(&self, words: &[String], nearness: Option<&[f32]>) -> Result<Vec<&Example>> {
        let hits = Indexes(vec![&self.index]).search(words, &Filter::default(), self.all.len())?;
        // By BM25, a text of the usual length that has each word once gets the sum of the weights.
        let best_hit = hits.documents.first().map_or(0.0, |hit| hit.score);
        let full_score = best_hit.max(hits.weights.iter().sum());
        let mut scores = vec![0.0; self.all.len()];
        for hit in &hits.documents {
            scores[hit.number] = hit.score / full_score;
        }
        for (score, nearness) in scores.iter_mut().zip(nearness.unwrap_or_default()) {
            *score = fuse(*score, *nearness);
        }
        let mut scored: Vec<_> = scores.into_iter().zip(&self.all).collect();
        scored.retain(|(score, _)| *score > 0.0);
        scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        Ok(scored.into_iter().map(|(_, example)| example).collect())
    }

    fn bytes(&self) -> usize {
        let text = |example: &Example| {
            example.question.len() + example.query.len() + example.other_words.len()
        };
        self.index.bytes() + self.all.iter().map(text).sum::<usize>()
    }
}

impl Corpus for Examples {
    fn keys(&self) -> Vec<Option<Key>> {
        self.all.iter().map(|example| Key::of_text(&example.question)).collect()
    }

    fn text(&self, place: usize) -> String {
        self.all[place].question.clone()
    }
}

fn document(example: &Example) -> Document {
    let is_declaration = |line: &&str| line.trim_start().to_uppercase().starts_with("PREFIX");
    let body: Vec<_> = example.query.lines().filter(|line| !is_declaration(line)).collect();
    Document {
        primary: terms(&format!("{} {}", example.question, example.other_words)),
        secondary: terms(&body.join(" ")),
        ..Document::default()
    }
}

/// The stems of the words that say what a text is about.
fn terms(text: &str) -> Vec<String> {
    let stemmer = Stemmer::create(Algorithm::English);
    let mut words = words(text);
    words.retain(|word| !is_filler(word));
    words.iter().map(|word| stemmer.stem(word).into_owned()).collect()
}
