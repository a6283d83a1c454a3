//! Takes a call from its arguments to its reply.
//!
//! The actor resolves the tool, the dataset and the rights, and sets the budget. A task does the
//! rest, and holds the reply to that budget.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::{Map, Value};
use tokio::sync::oneshot;
use tracing::Instrument;

use super::record::Record;
use super::registry::Registry;
use super::reply::Reply;
use crate::access::Place;
use crate::config::MIN_PAYLOAD_BYTES;
use crate::context::{Context, Elapsed};
use crate::cpu;
use crate::dataset::Dataset;
use crate::error::{Code, Error, Result};
use crate::progress::Progress;
use crate::rdf::Budget;
use crate::tools::kit::{CallParts, Direct, Family, Fields, Request, Work};
use crate::write::Gate;

/// The deadline of a call that is about no one dataset.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// With `maxBytes`, a whole reply may take twice that, for JSON's escapes, and this much for the
/// fields around the payload.
const ENVELOPE_BYTES: usize = 4 << 10;

/// The arguments of one caller's calls on the same datasets may fill this many of the largest
/// messages.
const MESSAGES_IN_LANE: usize = 2;

/// A call that has been admitted, and has not begun.
pub struct PendingCall {
    pub record: Record,
    pub arguments: Map<String, Value>,
    pub progress: Progress,
    pub direct: Direct,
    pub reply: oneshot::Sender<Reply>,
}

/// What the actor has settled about a call, as far as it got.
struct Dispatched {
    registry: Arc<Registry>,
    context: Context,
    dataset: Option<Arc<Dataset>>,
    max_reply_bytes: usize,
    /// It is held until the call ends.
    place: Option<Place>,
}

/// Starts the call's task. It does not wait.
pub fn dispatch(
    registry: &Arc<Registry>,
    PendingCall { record, arguments, progress, direct, reply }: PendingCall,
) {
    let span = record.span.clone();
    let caller = registry.tools.caller_of(&record.tool, &record.caller);
    let mut call = Dispatched {
        registry: registry.clone(),
        context: Context::new(caller, DEFAULT_TIMEOUT, progress),
        dataset: None,
        max_reply_bytes: registry.max_reply_bytes(),
        place: None,
    };
    // A tool's mistake must not stop the actor.
    let work = catch_unwind(AssertUnwindSafe(|| call.resolve(&record.tool, arguments, direct)));
    let work = work.unwrap_or_else(|_| Err(panicked()));
    if let Some(dataset) = &call.dataset {
        span.record("dataset", dataset.name.as_str());
    }
    // Spawning copies a future several times.
    let task = Box::pin(call.run(work, record, reply));
    tokio::spawn(cpu::on_own_account(task).instrument(span));
}

impl Dispatched {
    fn resolve(&mut self, tool: &str, given: Map<String, Value>, direct: Direct) -> Result<Work> {
        let registry = &self.registry;
        let caller = &self.context.caller;
        let allowlist = registry.allowlist(caller);
        let tool = registry.tools.for_call(tool, caller, &allowlist)?;
        let mut arguments = tool.tidy(given)?;

        let mut payload_bytes = registry.config.limits.max_bytes;
        let asked_bytes = arguments.remove("maxBytes").and_then(|bytes| bytes.as_i64());
        if let Some(bytes) = asked_bytes {
            payload_bytes =
                usize::try_from(bytes).unwrap_or(0).clamp(MIN_PAYLOAD_BYTES, payload_bytes);
            self.max_reply_bytes = self.max_reply_bytes.min(2 * payload_bytes + ENVELOPE_BYTES);
        }
        let request = Request {
            tool: tool.about.name.clone(),
            context: self.context.clone(),
            allowlist: allowlist.clone(),
            budget: Budget::new(payload_bytes, self.max_reply_bytes),
            has_own_budget: asked_bytes.is_some(),
            file_root: registry.file_root.clone(),
            shares_files: registry.requires_token,
            callers_tools: registry.callers_tools(caller),
            is_saved_query: tool.about.family == Family::Saved,
            direct,
        };
        let argument_bytes = arguments.values().filter_map(Value::as_str).map(str::len).sum();
        let gate = Gate::new(registry.datasets.clone());
        let mut parts = CallParts {
            arguments,
            context: self.context.clone(),
            allowlist,
            gate,
            dataset: None,
            datasets: Vec::new(),
        };
        let work = tool.bind(&mut parts, request);
        self.dataset = parts.dataset;
        let work = work?;
        let names = parts.datasets.iter().map(|dataset| dataset.name.as_str());
        let max_bytes = registry.config.limits.max_message_bytes().saturating_mul(MESSAGES_IN_LANE);
        self.place = Some(caller.lanes().enter(names, argument_bytes, max_bytes)?);
        Ok(work)
    }

    async fn run(self, work: Result<Work>, mut record: Record, mut reply: oneshot::Sender<Reply>) {
        let outcome = match work {
            Ok(work) => self.until_caller_leaves(work, &mut reply).await,
            Err(error) => Some(Err(error)),
        };
        let mut notes = self.context.take_notes();
        let dataset = self.dataset.as_ref().map(|dataset| &dataset.name);
        record.ending.dataset = dataset.cloned();
        record.ending.sources = std::mem::take(&mut notes.sources);
        record.ending.operations = std::mem::take(&mut notes.operations);
        record.ending.change = std::mem::take(&mut notes.change);
        record.ending.caller_left = self.context.cancelled.is_cancelled();
        let Some(outcome) = outcome else { return };

        let has_written = self.context.deadline.is_lifted();
        let outcome = outcome.and_then(|output| {
            let success = Reply::success(&output, dataset, notes, self.max_reply_bytes);
            success.held_to(self.max_reply_bytes, has_written)
        });
        let finished = match outcome {
            Ok(success) => {
                record.finish(None);
                success
            }
            Err(mut error) => {
                let caller = &self.context.caller;
                if let Some(tool) = self.registry.tools.get(&record.tool)
                    && !self.registry.tools.hides(tool, caller, &self.registry.allowlist(caller))
                {
                    error = tool.failed(error);
                }
                record.finish(Some(&error));
                let tools = self.registry.callers_tools(caller);
                Reply::failure(&error, dataset, &tools, self.max_reply_bytes)
            }
        };
        let _ = reply.send(finished);
    }

    /// A panic or a missed deadline is an error like any other. When the caller leaves, the work is
    /// dropped and this gives `None`, unless a write has been sent.
    async fn until_caller_leaves(
        &self,
        work: Work,
        reply: &mut oneshot::Sender<Reply>,
    ) -> Option<Result<Fields>> {
        let deadline = &self.context.deadline;
        let mut work = std::pin::pin!(deadline.limit(AssertUnwindSafe(work).catch_unwind()));
        let ended = tokio::select! {
            biased;
            ended = &mut work => ended,
            () = reply.closed() => {
                self.context.cancelled.cancel();
                if !deadline.is_lifted() {
                    return None;
                }
                work.await
            }
        };
        Some(match ended {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(_)) => Err(panicked()),
            Err(elapsed) => Err(self.timed_out(elapsed)),
        })
    }

    fn timed_out(&self, elapsed: Elapsed) -> Error {
        match &self.dataset {
            Some(dataset) => dataset.timed_out(elapsed),
            None => Code::Timeout
                .error(format!("no answer within {:?}", elapsed.0), "Send less at a time."),
        }
    }
}

fn panicked() -> Error {
    Error::internal("the call panicked")
}
