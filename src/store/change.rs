//! What a write asks for, and what comes of it.

use std::sync::Arc;

use oxrdf::{NamedNode, Quad, Triple};
use oxrdfio::RdfFormat;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use crate::error::{Code, Error, Remedy, Result, WriteOutcome};
use crate::fetch::{AllowedUrl, Fetcher};
use crate::graph::{Delta, Patch};
use crate::progress::Progress;
use crate::sparql::CheckedUpdate;

/// The most statements with blank nodes that a remote store is asked to match at once.
pub const MAX_MATCHED_STATEMENTS: usize = 200;

/// A change to a store's data.
#[derive(Clone)]
pub enum Change {
    Update(Arc<CheckedUpdate>),
    /// Adds triples to a graph or, with `replace`, makes them all that it holds.
    Fill {
        graph: NamedNode,
        content: Content,
        replace: bool,
    },
    /// Removes a graph.
    Delete(NamedNode),
    /// Removes and adds exactly these statements. In this process, a blank node is known by its
    /// label. In a remote store it is known by its statements, and is new if it has none there.
    Patch {
        patch: Arc<Patch>,
        /// For a remote store: all that stays of the molecules that the patch touches.
        context: Arc<[Quad]>,
    },
}

impl Change {
    /// Whether it takes triples from a URL.
    pub fn loads(&self) -> bool {
        match self {
            Self::Update(update) => update.loads().next().is_some(),
            Self::Fill { content, .. } => matches!(content, Content::Url(..)),
            Self::Delete(_) | Self::Patch { .. } => false,
        }
    }
}

/// What a graph is filled with.
#[derive(Clone)]
pub enum Content {
    Triples(Arc<[Triple]>),
    /// A document, and its format if the caller named one.
    Url(AllowedUrl, Option<RdfFormat>),
}

impl Content {
    /// Content of these triples. Fails if there are none.
    pub fn triples(triples: Vec<Triple>) -> Result<Self> {
        at_least_one(triples).map(Self::Triples)
    }

    /// The triples, which sparqlmux fetches itself if they are behind a URL. Fails if the document
    /// cannot be read or holds none.
    pub async fn fetch(&self, fetcher: &Fetcher, progress: &Progress) -> Result<Arc<[Triple]>> {
        match self {
            Self::Triples(triples) => Ok(triples.clone()),
            Self::Url(url, format) => at_least_one(fetcher.triples(url, *format, progress).await?),
        }
    }
}

/// Zero triples are far more often a mistake than a wish to empty a graph.
fn at_least_one(triples: Vec<Triple>) -> Result<Arc<[Triple]>> {
    if triples.is_empty() { Err(no_triples()) } else { Ok(triples.into()) }
}

/// A change, with what a store needs to make it.
///
/// A write is never dropped half-way. It watches its own deadline and cancellation, at the points
/// where it can stop.
pub struct Write {
    pub change: Change,
    pub fetcher: Arc<Fetcher>,
    pub progress: Progress,
    pub deadline: Instant,
    pub cancelled: CancellationToken,
    /// Only an embedded store calls it, since no other knows what it is about to change.
    pub review: Review,
}

/// Is shown exactly what a write will change, and may refuse it. Blocks.
pub type Review = Arc<dyn Fn(&Delta) -> Result<()> + Send + Sync>;

impl Write {
    /// Runs a step that leaves the dataset as it was. Fails, and drops the step, if time runs out
    /// or the caller leaves.
    pub(super) async fn prepare<T>(&self, step: impl Future<Output = Result<T>>) -> Result<T> {
        // A timeout alone would let a step that never waits run after the deadline.
        if Instant::now() >= self.deadline {
            self.cancelled.cancel();
        }
        match timeout_at(self.deadline, self.cancelled.run_until_cancelled(step)).await {
            Ok(Some(outcome)) => outcome,
            Ok(None) | Err(_) => Err(late()),
        }
    }

    /// Fails if time has run out or the caller has left.
    pub(super) async fn check_still_wanted(&self) -> Result<()> {
        self.prepare(async { Ok(()) }).await
    }
}

/// What a store says of a write that it has made.
pub struct Written {
    pub http_status: u16,
    /// Whether the write is on disk. `None` unless the dataset is embedded.
    pub durable: Option<bool>,
    /// `None` where they are not known.
    pub counts: Option<Counts>,
}

/// How many statements a write added and removed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub added: usize,
    pub removed: usize,
}

/// Marks a write's error that may have left the dataset changed.
pub(super) fn mark_outcome_unknown(error: Error) -> Error {
    let hint = format!("Read the data before you send the write again. {}", error.hint);
    let caveat = "The write may have been applied, in whole or in part";
    error
        .map_message(|message| format!("{message}. {caveat}"))
        .with_outcome(WriteOutcome::Unknown)
        .with_hint(hint)
        .with_retryable(false)
}

pub(super) fn has_unknown_outcome(error: &Error) -> bool {
    error.outcome == Some(WriteOutcome::Unknown)
}

/// Whether the store may still be at work on a write that has failed: it gave no answer, or only a
/// gateway or a queue did.
pub fn may_land_later(error: &Error) -> bool {
    let is_store_verdict =
        error.code == Code::StoreError && !matches!(error.http_status, Some(202 | 502 | 503));
    has_unknown_outcome(error) && !is_store_verdict
}

/// Says of a write's error that nothing changed, unless it already has an outcome.
pub fn mark_unchanged_by_default(error: Error) -> Error {
    if error.outcome.is_some() {
        return error;
    }
    error
        .map_message(|message| format!("{}. Nothing was changed", message.trim_end_matches('.')))
        .with_outcome(WriteOutcome::Unchanged)
}

/// The error for content that is empty.
pub(super) fn no_triples() -> Error {
    Code::InvalidArgument
        .error("the content holds no triples", "Check the content.")
        .with_remedy(Remedy::DeleteGraph)
}

/// The error for a graph that is missing.
pub fn no_graph(graph: &NamedNode) -> Error {
    Code::NotFound
        .error(format!("there is no graph {graph}"), "Check its IRI.")
        .with_remedy(Remedy::ListGraphs)
}

/// The error for a write that ran out of time, or whose caller left.
pub(super) fn late() -> Error {
    let hint = "Write less at a time, or ask the operator to raise the dataset's `timeout_s`.";
    Code::Timeout.error("the write did not finish in time", hint)
}
