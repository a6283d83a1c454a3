//! What a write asks for, and what comes of it.

use std::sync::Arc;

use oxrdf::{NamedNode, Triple};
use oxrdfio::RdfFormat;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use crate::error::{Code, Error, Result};
use crate::error::{Remedy, WriteOutcome};
use crate::fetch::{Allowed, Fetcher};
use crate::graph::Delta;
use crate::progress::Progress;
use crate::sparql::CheckedUpdate;

#[derive(Clone)]
pub enum Change {
    Update(Arc<CheckedUpdate>),
    /// Adds triples to a graph or, with `replace`, makes them all that it holds.
    Fill {
        graph: NamedNode,
        content: Content,
        replace: bool,
    },
    Delete(NamedNode),
}

#[derive(Clone)]
pub enum Content {
    Triples(Arc<[Triple]>),
    Url(Allowed, Option<RdfFormat>),
}

impl Change {
    pub fn loads(&self) -> bool {
        match self {
            Self::Update(update) => update.loads().next().is_some(),
            Self::Fill { content, .. } => matches!(content, Content::Url(..)),
            Self::Delete(_) => false,
        }
    }
}

impl Content {
    pub fn triples(triples: Vec<Triple>) -> Result<Self> {
        at_least_one(triples).map(Self::Triples)
    }

    /// The triples, fetched by us if they are behind a URL.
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

/// A write is never dropped half-way. It watches its own deadline and cancellation, at the points
/// where it can stop.
pub struct Write {
    pub change: Change,
    pub fetcher: Arc<Fetcher>,
    pub progress: Progress,
    pub deadline: Instant,
    pub cancelled: CancellationToken,
}

impl Write {
    /// Runs a step that leaves the dataset as it was, unless time runs out or the caller leaves.
    pub(super) async fn prepare<T>(&self, step: impl Future<Output = Result<T>>) -> Result<T> {
        if Instant::now() >= self.deadline {
            self.cancelled.cancel();
        }
        let outcome = timeout_at(self.deadline, self.cancelled.run_until_cancelled(step))
            .await
            .ok()
            .flatten();
        outcome.unwrap_or_else(|| Err(late()))
    }
}

pub struct Written {
    pub http_status: u16,
    /// Embedded datasets only: whether the write is on disk.
    pub durable: Option<bool>,
    /// What changed, where that is known.
    pub delta: Option<Arc<Delta>>,
    /// The other replicas could not be told of it yet.
    pub is_unannounced: bool,
}

/// Marks a write's error that may have left the dataset changed.
pub(super) fn uncertain(error: Error) -> Error {
    let hint = format!("Read the data before you send the write again. {}", error.hint);
    let error = error.map_message(|message| {
        format!("{message}. The write may have been applied, in whole or in part")
    });
    error.with_outcome(WriteOutcome::Unknown).with_hint(hint).with_retryable(false)
}

pub(super) fn is_uncertain(error: &Error) -> bool {
    error.outcome == Some(WriteOutcome::Unknown)
}

/// Whether the store may still be at work on a write that has failed: it gave no answer, or only a
/// gateway or a queue did.
pub fn may_land_later(error: &Error) -> bool {
    is_uncertain(error)
        && (error.code != Code::StoreError || matches!(error.http_status, Some(202 | 502 | 503)))
}

/// Says of a write's error that nothing changed, unless it is marked [`uncertain`].
pub fn with_outcome(error: Error) -> Error {
    if error.outcome.is_some() {
        return error;
    }
    error
        .map_message(|message| format!("{}. Nothing was changed", message.trim_end_matches('.')))
        .with_outcome(WriteOutcome::Unchanged)
}

pub(super) fn no_triples() -> Error {
    Code::InvalidArgument
        .error("the content holds no triples", "Check the content.")
        .with_remedy(Remedy::DeleteGraph)
}

pub fn no_graph(graph: &NamedNode) -> Error {
    Code::NotFound
        .error(format!("there is no graph {graph}"), "Check its IRI.")
        .with_remedy(Remedy::ListGraphs)
}

pub(super) fn late() -> Error {
    Code::Timeout.error(
        "the write did not finish in time",
        "Write less at a time, or ask the operator to raise the dataset's `timeout_s`.",
    )
}
