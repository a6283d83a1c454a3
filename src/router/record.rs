//! Counts and logs a call, however it ends.

use std::sync::Arc;

use serde_json::{Map, Value};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;

use super::audit::{Asked, Ending};
use super::metrics::Metrics;
use super::{Caller, Registry, Reply, Transport};

/// It goes with the call's task, which outlives its caller if it has begun to write. Dropping it
/// does the recording.
pub(super) struct Record {
    pub registry: Arc<Registry>,
    pub caller: Arc<Caller>,
    pub tool: String,
    pub ending: Ending,
    /// A stop waits for this.
    pub permit: Option<OwnedSemaphorePermit>,
    metrics: Arc<Metrics>,
    asked: Option<Asked>,
    started: Instant,
}

impl Record {
    pub fn new(
        registry: Arc<Registry>,
        metrics: Arc<Metrics>,
        caller: Arc<Caller>,
        tool: &str,
        arguments: &Map<String, Value>,
    ) -> Self {
        Self {
            asked: registry.audit.as_ref().map(|_| Asked::new(tool, arguments)),
            ending: Ending { error: Some("cancelled".into()), ..Ending::default() },
            tool: tool.to_owned(),
            permit: None,
            started: Instant::now(),
            registry,
            caller,
            metrics,
        }
    }

    pub fn finish(mut self, reply: &Reply) {
        let field = |name| {
            if reply.is_error { reply.value[name].as_str().map(str::to_owned) } else { None }
        };
        self.ending.error = field("code");
        self.ending.write_outcome = field("outcome");
        if self.ending.caller_left && self.ending.write_outcome.as_deref() == Some("unchanged") {
            self.ending.error = Some("cancelled".into());
        }
        let sources = reply.value["sources"].as_array().into_iter().flatten();
        self.ending.sources = sources.map(|source| source["dataset"].clone()).collect();
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let duration = self.started.elapsed();
        // Only HTTP has a way to read them.
        if self.registry.transport != Transport::Local {
            let tool = if self.registry.knows(&self.tool) { &self.tool } else { "unknown" };
            self.metrics.record(
                tool,
                self.ending.dataset.as_deref(),
                self.ending.error.as_deref(),
                duration,
            );
        }
        if let (Some(audit), Some(asked)) = (&self.registry.audit, self.asked.take()) {
            audit.record(&self.caller.name, asked, &self.ending, duration);
        }
    }
}
