//! The vectors of one corpus, and the work in the background that makes those which are missing.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::encoder::Encoder;
use super::holding::{Holding, Keys, Lineup};
use super::vector::{Key, Vector};
use crate::context::Context;
use crate::cpu;
use crate::error::{Error, Result};

/// The texts that are encoded and saved at a time.
const CHUNK: usize = 256;
/// Every caller waits for a job until it is this old, so that a small change shows at once.
const BRIEF: Duration = Duration::from_secs(1);
/// The share of a call's time that it waits at most. The rest is for an answer by words.
const SHARE_OF_DEADLINE: f32 = 0.9;
/// How long a failure stands, unless a caller is willing to wait for another try.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(30);
/// The pauses before further tries, while an API is busy.
const RETRY_PAUSES_S: [u64; 4] = [1, 4, 15, 60];

/// Texts at numbered places. Its methods block.
pub trait Corpus: Send + Sync {
    /// The key of the text at each place. `None` where there is no text.
    fn keys(&self) -> Vec<Option<Key>>;

    fn text(&self, place: usize) -> String;
}

impl Corpus for Vec<String> {
    fn keys(&self) -> Vec<Option<Key>> {
        self.iter().map(|text| Key::of_text(text)).collect()
    }

    fn text(&self, place: usize) -> String {
        self[place].clone()
    }
}

/// How long to wait for the vectors of a corpus.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    /// Only as long as a small change takes.
    Brief,
    /// For most of the call's time.
    Full,
}

/// Why a corpus cannot be compared with a question now.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Unready {
    #[error("the model is being loaded")]
    Loading,
    #[error("{done} of {total} texts have their vectors")]
    Encoding { done: usize, total: usize },
    #[error(transparent)]
    Failed(#[from] Error),
}

/// What a job is doing, or how it has ended.
type Status = Result<(), Unready>;

pub struct Collection {
    encoder: Arc<Encoder>,
    /// Where its vectors are saved, in a folder for each model.
    folder: PathBuf,
    pub holding: Arc<Holding>,
    latest_job: Mutex<Option<Job>>,
}

struct Job {
    started: Instant,
    status: watch::Receiver<Status>,
    _task: AbortOnDropHandle<()>,
}

/// What a job works with.
struct Filling {
    encoder: Arc<Encoder>,
    folder: PathBuf,
    holding: Arc<Holding>,
    keys: Keys,
    corpus: Arc<dyn Corpus>,
    status: watch::Sender<Status>,
}

impl Collection {
    pub fn new(encoder: Arc<Encoder>, folder: PathBuf) -> Self {
        Self { encoder, folder, holding: Arc::default(), latest_job: Mutex::default() }
    }

    /// The vectors of the corpus's keys, once all have been made.
    pub async fn complete(
        &self,
        keys: &Keys,
        corpus: &Arc<dyn Corpus>,
        patience: Patience,
        context: &Context,
    ) -> Result<Lineup, Unready> {
        let give_up_at = Instant::now() + context.deadline.time_left().mul_f32(SHARE_OF_DEADLINE);
        // A job that was under way may have been for an earlier state of the corpus.
        loop {
            if let Some(lineup) = self.lineup(keys).await? {
                return Ok(lineup);
            }
            let (started, mut status) = self.join_job(keys, corpus, patience);
            let until = if patience == Patience::Full {
                give_up_at
            } else {
                give_up_at.min(started + BRIEF)
            };
            loop {
                let unready = match status.borrow_and_update().clone() {
                    Ok(()) => break,
                    Err(failed @ Unready::Failed(_)) => return Err(failed),
                    Err(unready) => unready,
                };
                if patience == Patience::Full {
                    context.progress.report(format!("Preparing search by meaning: {unready}"));
                }
                if !matches!(timeout_at(until, status.changed()).await, Ok(Ok(()))) {
                    return Err(unready);
                }
            }
        }
    }

    async fn lineup(&self, keys: &Keys) -> Result<Option<Lineup>> {
        let holding = self.holding.clone();
        let keys = keys.clone();
        cpu::run(move || Ok(holding.lineup(&keys))).await
    }

    /// The start and the status of the job that is under way or has just failed, or of a new one.
    fn join_job(
        &self,
        keys: &Keys,
        corpus: &Arc<dyn Corpus>,
        patience: Patience,
    ) -> (Instant, watch::Receiver<Status>) {
        let mut latest = self.latest_job.lock();
        if let Some(job) = &*latest
            && job.is_worth_joining(patience)
        {
            return (job.started, job.status.clone());
        }
        let (sender, status) = watch::channel(Err(Unready::Loading));
        let filling = Arc::new(Filling {
            encoder: self.encoder.clone(),
            folder: self.folder.clone(),
            holding: self.holding.clone(),
            keys: keys.clone(),
            corpus: corpus.clone(),
            status: sender,
        });
        let task = AbortOnDropHandle::new(tokio::spawn(filling.run()));
        let started = Instant::now();
        *latest = Some(Job { started, status: status.clone(), _task: task });
        (started, status)
    }
}

impl Job {
    /// Whether it is under way, or has failed so lately that it is not to be tried again.
    fn is_worth_joining(&self, patience: Patience) -> bool {
        match *self.status.borrow() {
            Ok(()) => false,
            Err(Unready::Failed(_)) => {
                patience == Patience::Brief && self.started.elapsed() < REST_AFTER_FAILURE
            }
            // Only a panic ends a job without a last status.
            Err(_) => self.status.has_changed().is_ok(),
        }
    }
}

impl Filling {
    async fn run(self: Arc<Self>) {
        let outcome = self.fill().await;
        if let Err(error) = &outcome {
            tracing::warn!("search by meaning is off for now: {error}");
        }
        let _ = self.status.send_replace(outcome.map_err(Unready::Failed));
    }

    async fn fill(self: &Arc<Self>) -> Result<()> {
        let folder = self.folder.join(self.encoder.identity().await?.to_string());
        self.on_worker(|own| own.holding.load(folder, &own.keys)).await?;
        let missing = self.on_worker(|own| Ok(own.holding.missing(&own.keys))).await?;
        let total = self.keys.iter().flatten().count();
        let mut left = missing.len();
        for places in missing.chunks(CHUNK) {
            let _ = self.status.send_replace(Err(Unready::Encoding { done: total - left, total }));
            left -= places.len();
            let keys: Vec<_> = places.iter().filter_map(|place| self.keys[*place]).collect();
            let places = places.to_vec();
            let texts = |own: &Self| Ok(places.into_iter().map(|at| own.corpus.text(at)).collect());
            let vectors = self.encode(self.on_worker(texts).await?).await?;
            let entries = keys.into_iter().zip(vectors).collect();
            self.on_worker(move |own| own.holding.add(entries, left)).await?;
        }
        if missing.len() > CHUNK {
            tracing::info!("{} texts have been given vectors", missing.len());
        }
        self.on_worker(|own| own.holding.tidy(&own.keys)).await
    }

    async fn encode(&self, texts: Vec<String>) -> Result<Vec<Vector>> {
        for pause in RETRY_PAUSES_S {
            match self.encoder.encode(texts.clone()).await {
                Err(error) if error.retryable => {
                    tokio::time::sleep(Duration::from_secs(pause)).await
                }
                outcome => return outcome,
            }
        }
        self.encoder.encode(texts).await
    }

    async fn on_worker<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let own = self.clone();
        cpu::run(move || work(&own)).await
    }
}
