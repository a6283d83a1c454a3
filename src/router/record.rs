//! Counts and logs a call, however it ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Map, Value};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;
use tracing::Span;

use super::activity::{Activity, RecentCall};
use super::audit::{Asked, CallOutcome, Ending};
use super::metrics::Metrics;
use super::registry::{Registry, Transport};
use crate::access::Caller;
use crate::error::{Error, WriteOutcome};
use crate::sparql::Scope;
use crate::text::clip;
use crate::tools::kit::{Effect, Family};

/// What is to be counted and logged of one call, which dropping it does. It goes with the call's
/// task, which outlives its caller if it has begun to write.
pub struct Record {
    pub caller: Arc<Caller>,
    pub tool: String,
    pub span: Span,
    pub ending: Ending,
    /// Its place among the router's calls in progress, which a shutdown waits for.
    pub permit: Option<OwnedSemaphorePermit>,
    registry: Arc<Registry>,
    metrics: Arc<Metrics>,
    activity: Arc<Activity>,
    /// `None` if there is neither an audit log nor a console.
    asked: Option<Asked>,
    is_browsing: bool,
    started: Instant,
}

impl Record {
    pub fn new(
        registry: Arc<Registry>,
        metrics: Arc<Metrics>,
        activity: Arc<Activity>,
        caller: Arc<Caller>,
        tool: &str,
        arguments: &Map<String, Value>,
        claims_browsing: bool,
    ) -> Self {
        static CALLS: AtomicU64 = AtomicU64::new(1);
        let span = tracing::debug_span!(
            parent: None,
            "call",
            id = CALLS.fetch_add(1, Ordering::Relaxed),
            tool = &*clip(tool, 60),
            principal = &*caller.name,
            dataset = tracing::field::Empty,
        );
        tracing::debug!(parent: &span, "began");
        let about = registry.tools.get(tool).map(|entry| &entry.about);
        let is_saved = about.is_some_and(|about| about.family == Family::Saved);
        let mut asked = None;
        if registry.audit.is_some() || registry.transport != Transport::Local {
            let note = if is_saved { Asked::of_saved } else { Asked::new };
            asked = Some(note(tool, arguments));
        }
        // Any client can claim to be browsing, so that must hide no query and no write.
        let is_browsing = claims_browsing
            && !arguments.contains_key("query")
            && !is_saved
            && about.is_some_and(|about| about.effect == Effect::None);
        Self {
            asked,
            is_browsing,
            tool: tool.to_owned(),
            span,
            ending: Ending::default(),
            permit: None,
            started: Instant::now(),
            registry,
            caller,
            metrics,
            activity,
        }
    }

    /// Logs the graphs that the protocol's parameters have named among the arguments.
    pub fn note_scope(&mut self, scope: &Scope) {
        if let Some(asked) = &mut self.asked {
            asked.add_graphs("default_graphs", &scope.default_graphs);
            asked.add_graphs("named_graphs", &scope.named_graphs);
        }
    }

    /// Records the call as ended, with or without an error. Otherwise it counts as cancelled.
    pub fn finish(mut self, error: Option<&Error>) {
        let ending = &mut self.ending;
        ending.write_outcome = error.and_then(|error| error.outcome);
        let was_called_off =
            ending.caller_left && ending.write_outcome == Some(WriteOutcome::Unchanged);
        ending.outcome = match error {
            None => CallOutcome::Ok,
            Some(_) if was_called_off => CallOutcome::Cancelled,
            Some(error) => CallOutcome::Failed(error.code),
        };
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let elapsed = self.started.elapsed();
        let Ending { dataset, outcome, .. } = &self.ending;
        tracing::debug!(parent: &self.span, %outcome, ?elapsed, "ended");
        // Only HTTP has a way to read the metrics.
        if self.registry.transport != Transport::Local {
            let tool = if self.registry.knows(&self.tool) { &self.tool } else { "unknown" };
            self.metrics.record(tool, dataset.as_ref(), *outcome, elapsed);
        }
        let Some(asked) = self.asked.take() else { return };
        if let Some(audit) = &self.registry.audit {
            audit.record_call(&self.caller.name, &asked, &self.ending, elapsed);
        }
        if self.registry.transport != Transport::Local {
            let ending = std::mem::take(&mut self.ending);
            let call = RecentCall::new(&self.caller, asked, ending, elapsed, self.is_browsing);
            self.activity.add(call);
        }
    }
}
