//! Turns texts into vectors by a sentence model, keeps those, and compares them with a question.

mod api;
mod collection;
mod encoder;
mod failure;
mod files;
mod holding;
mod hub;
mod model;
mod segments;
mod vector;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use moka::future::Cache;
use parking_lot::Mutex;

use crate::config::{Config, DatasetName, EmbeddingsConfig};
use crate::context::Context;
use crate::cpu;
use crate::error::{Error, Result};
use collection::Collection;
pub use collection::{Corpus, Patience, Unready};
use encoder::Encoder;
pub use vector::Key;
use vector::Vector;

/// The vectors of questions that are kept. One call may put its question to several collections.
const MAX_QUESTIONS: u64 = 1_000;
/// How long the model has for a question.
const QUESTION_TIMEOUT: Duration = Duration::from_secs(10);

/// The configured model, and the vectors that it has made. It does nothing until it is asked.
pub struct Embedder {
    settings: EmbeddingsConfig,
    /// Two configurations may use one name for different datasets.
    config_path: Option<PathBuf>,
    encoder: Arc<Encoder>,
    collections: Mutex<HashMap<Topic, Arc<Collection>>>,
    questions: Cache<Key, Vector>,
}

/// What a collection's texts are about.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Topic {
    pub dataset: DatasetName,
    pub part: &'static str,
}

impl Embedder {
    /// The embedder of a configuration, which is the `old` one if its settings have not changed.
    pub fn of(config: &Config, old: Option<&Arc<Self>>) -> Option<Arc<Self>> {
        let settings = config.embeddings.clone()?;
        if let Some(old) = old
            && old.settings == settings
        {
            return Some(old.clone());
        }
        Some(Arc::new(Self {
            encoder: Arc::new(Encoder::new(settings.clone())),
            settings,
            config_path: config.path.as_deref().and_then(|path| std::path::absolute(path).ok()),
            collections: Mutex::default(),
            questions: Cache::new(MAX_QUESTIONS),
        }))
    }

    /// The cosine between the question and the text at each place of the corpus. Vectors that are
    /// missing are made in the background, whether or not the caller waits for them.
    pub async fn compare(
        &self,
        question: &str,
        topic: Topic,
        corpus: Arc<dyn Corpus>,
        patience: Patience,
        context: &Context,
    ) -> Result<Vec<Option<f32>>, Unready> {
        let listed = corpus.clone();
        let keys = Arc::new(cpu::run(move || Ok(listed.keys())).await?);
        if keys.iter().all(Option::is_none) {
            return Ok(vec![None; keys.len()]);
        }
        let collection = self.collection(topic);
        let lineup = collection.complete(&keys, &corpus, patience, context).await?;
        let question = self.question(question, context).await?;
        let compare = move || {
            collection.holding.check_size(&question)?;
            Ok(lineup.iter().map(|own| Some(own.as_ref()?.cosine(&question))).collect())
        };
        Ok(cpu::run(compare).await?)
    }

    /// Loads the model or calls the API, and gives the number of dimensions.
    pub async fn check(&self) -> Result<usize> {
        Ok(self.encoder.encode_one("sparqlmux").await?.dimensions())
    }

    async fn question(&self, text: &str, context: &Context) -> Result<Vector> {
        let vector = self.questions.try_get_with(Key::of(text), self.encoder.encode_one(text));
        let patience = QUESTION_TIMEOUT.min(context.deadline.time_left() / 2);
        match tokio::time::timeout(patience, vector).await {
            Ok(outcome) => outcome.map_err(|error| Error::clone(&error)),
            Err(_) => Err(failure::failure("the model has not answered in time")),
        }
    }

    fn collection(&self, topic: Topic) -> Arc<Collection> {
        let mut collections = self.collections.lock();
        let collection = collections.entry(topic).or_insert_with_key(|Topic { dataset, part }| {
            let config = self.config_path.as_deref().map(|path| path.to_string_lossy());
            let config = Key::of(&config.unwrap_or_default());
            let folder = self.settings.cache_dir.join(format!("vectors/{config}/{dataset}/{part}"));
            Arc::new(Collection::new(self.encoder.clone(), folder))
        });
        collection.clone()
    }
}
