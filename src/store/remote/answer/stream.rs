//! Carries a reply's body from the async threads to its parser.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use reqwest::Response;
use tokio::sync::mpsc;
use tokio::time::sleep;
use tracing::debug;

use super::parser::Parser;
use crate::cpu;
use crate::error::Result;
use crate::fetch::root_cause;
use crate::store::Read;
use crate::store::remote::transport::Client;

/// What is gathered for the parser at first. Each further batch may be twice as large as the last.
const FIRST_BATCH_BYTES: usize = 8 << 10;
const MAX_BATCH_BYTES: usize = 64 << 10;

/// How long a batch waits for its next piece.
const MAX_BATCH_WAIT: Duration = Duration::from_millis(5);

const MAX_QUEUED_BATCHES: usize = 4;

/// Feeds a reply to the read's sink, and gives the number of rows or triples in it. That is `None`
/// for an ASK, and if the sink stopped the reading. Fails if the reply is broken.
pub async fn stream(response: Response, read: &Read, client: &Arc<Client>) -> Result<Option<u64>> {
    let status = response.status().as_u16();
    let parser = Parser::new(&response, read, client);
    let outcome =
        parse(Batches { response, batch_bytes: FIRST_BATCH_BYTES, end: None }, parser).await;
    outcome.map_err(|error| {
        debug!(status, code = %error.code, "the store's answer could not be used");
        error.with_http_status(status)
    })
}

/// A reply that is whole in its first batch may be parsed in place. Any other gets a thread.
async fn parse(mut batches: Batches, parser: Parser) -> Result<Option<u64>> {
    let first = batches.next().await;
    if matches!(batches.end, Some(Ok(()))) && parser.is_quick() {
        return parser.parse(first, None);
    }
    let (sender, receiver) = mpsc::channel(MAX_QUEUED_BATCHES);
    // Only the parser says when the work is over.
    let forward = async {
        batches.forward(sender).await;
        std::future::pending().await
    };
    tokio::select! {
        outcome = cpu::run(move || parser.parse(first, Some(receiver))) => outcome,
        never = forward => never,
    }
}

/// Waits for [`MAX_BATCH_WAIT`]. Setting so short a timer wakes another thread, so this first
/// yields to the connection, which often holds the rest of the reply already.
async fn batch_wait() {
    tokio::task::yield_now().await;
    sleep(MAX_BATCH_WAIT).await;
}

/// A reply in pieces that are worth waking a thread for. Stores send far smaller ones.
struct Batches {
    response: Response,
    batch_bytes: usize,
    /// How the reply ended. `None` while more may come.
    end: Option<io::Result<()>>,
}

impl Batches {
    /// Sends on what remains, and the failure that ends it if there is one, while the parser reads.
    async fn forward(&mut self, sender: mpsc::Sender<io::Result<Bytes>>) {
        while self.end.is_none() {
            self.batch_bytes = (2 * self.batch_bytes).min(MAX_BATCH_BYTES);
            if sender.send(Ok(self.next().await)).await.is_err() {
                return;
            }
        }
        if let Some(Err(cause)) = self.end.take() {
            // A parser that has stopped has no use for it.
            sender.send(Err(cause)).await.ok();
        }
    }

    /// The next batch, which is empty only at the end. One that reaches the end holds at most
    /// `batch_bytes`.
    async fn next(&mut self) -> Bytes {
        let Some(first) = self.chunk().await else { return Bytes::new() };
        if first.len() > self.batch_bytes {
            return first;
        }
        let mut batch = Vec::from(first);
        while batch.len() <= self.batch_bytes {
            let chunk = tokio::select! {
                biased;
                chunk = self.chunk() => chunk,
                () = batch_wait() => None,
            };
            let Some(chunk) = chunk else { break };
            batch.extend_from_slice(&chunk);
        }
        batch.into()
    }

    /// The next piece as the store sent it. `None` once `end` is set.
    async fn chunk(&mut self) -> Option<Bytes> {
        match self.response.chunk().await {
            Ok(Some(chunk)) => return Some(chunk),
            Ok(None) => self.end = Some(Ok(())),
            Err(cause) => self.end = Some(Err(io::Error::other(root_cause(&cause.without_url())))),
        }
        None
    }
}
