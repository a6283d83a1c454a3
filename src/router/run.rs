//! Takes a call from its arguments to its reply.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::call::DEFAULT_TIMEOUT;
use super::record::Record;
use super::{Access, Call, Reply, arguments};
use crate::config::MIN_BYTES;
use crate::error::{Code, Error, Result};
use crate::progress::Progress;
use crate::rdf::Budget;
use crate::store::with_outcome;

/// A call that has not begun.
pub struct Order {
    pub(super) record: Record,
    pub(super) arguments: Map<String, Value>,
    pub(super) progress: Progress,
}

/// Runs a call to its end. A panic or a missed deadline is an error like any other.
///
/// When `caller_left` resolves the call is dropped, and gives `None`, unless it has begun to write.
pub(super) async fn run(order: Order, caller_left: impl Future<Output = ()>) -> Option<Reply> {
    let Order { mut record, arguments: given, progress } = order;
    let registry = record.registry.clone();
    let tool = record.tool.as_str();
    let whole_bytes = registry.whole_bytes();
    let mut call = Call {
        caller: record.caller.clone(),
        cancelled: CancellationToken::new(),
        dataset: None,
        union: Arc::default(),
        started: Instant::now(),
        timeout: Arc::new(Mutex::new(Some(DEFAULT_TIMEOUT))),
        background: false,
        progress,
        budget: Budget::new(registry.config.limits.max_bytes, whole_bytes),
        fresh: false,
        sees_stored_default: false,
        has_own_budget: false,
        copy: None,
        notes: Arc::default(),
        registry,
    };
    let timeout = call.timeout.clone();
    let cancelled = call.cancelled.clone();
    let outcome = {
        let mut perform =
            std::pin::pin!(AssertUnwindSafe(call.perform(tool, given)).catch_unwind());
        tokio::select! {
            biased;
            outcome = &mut perform => Some(outcome),
            () = caller_left => {
                cancelled.cancel();
                let is_writing = timeout.lock().is_none();
                if is_writing { Some(perform.await) } else { None }
            }
        }
    };
    let dataset = call.dataset.as_ref().map(|dataset| &dataset.name);
    let mut notes = std::mem::take(&mut *call.notes.lock());
    record.ending.dataset = dataset.map(ToString::to_string);
    record.ending.operations = std::mem::take(&mut notes.operations);
    record.ending.caller_left = cancelled.is_cancelled();
    let reply = match outcome?.unwrap_or_else(|_| Err(Error::internal("the call panicked"))) {
        Ok(output) => Reply::success(output, dataset, notes, whole_bytes),
        Err(error) => {
            let entry = call.registry.tools.iter().find(|entry| entry.name == tool);
            let error = if entry.is_some_and(|entry| entry.access == Access::Write) {
                with_outcome(error)
            } else {
                error
            };
            Reply::failure(
                &entry.iter().fold(error, |error, entry| (entry.failed)(error)),
                dataset,
                whole_bytes,
            )
        }
    };
    record.finish(&reply);
    Some(reply)
}

impl Call {
    async fn perform(&mut self, tool: &str, given: Map<String, Value>) -> Result<Value> {
        let registry = self.registry.clone();
        let tool = registry.tool(tool, &self.caller)?;
        let mut given = arguments::tidy(tool, given)?;
        let takes_all = tool.access == Access::ReadAnyOrAll
            && !self.datasets().is_empty()
            && given.get("dataset").and_then(Value::as_str).is_some_and(|name| name.trim() == "*");
        if let Some(Value::Array(names)) =
            given.remove("datasets").filter(|names| names != &Value::Array(Vec::new()))
        {
            if given.contains_key("dataset") {
                return Err(Code::InvalidArgument
                    .error("both `dataset` and `datasets` are given", "Give only one of them."));
            }
            let names: indexmap::IndexSet<_> =
                names.iter().filter_map(Value::as_str).map(str::trim).collect();
            self.union = names
                .into_iter()
                .map(|name| registry.dataset(Some(name), tool.access, &self.caller))
                .collect::<Result<_>>()?;
            *self.timeout.lock() =
                self.union.iter().map(|dataset| dataset.settings.timeout_s.0).max();
        }
        let does_without = takes_all
            || self.is_union()
            || (tool.access == Access::ReadIfAny && registry.datasets.is_empty());
        if tool.access != Access::None && !does_without {
            let dataset = registry.dataset(
                given
                    .remove("dataset")
                    .filter(|name| tool.access != Access::ReadAnyOrAll || name != "*")
                    .as_ref()
                    .and_then(Value::as_str)
                    .map(str::trim),
                tool.access,
                &self.caller,
            )?;
            *self.timeout.lock() = Some(dataset.settings.timeout_s.0);
            let dataset = self.dataset.insert(dataset);
            if tool.access == Access::Write && !dataset.settings.writable {
                return Err(Code::ReadOnly.error(
                    "it is read-only",
                    format!("The operator can set `datasets.{}.writable = true`.", dataset.name),
                ));
            }
        }
        self.fresh = given.remove("fresh").is_some_and(|fresh| fresh == true);
        if let Some(bytes) = given.remove("maxBytes").and_then(|bytes| bytes.as_i64()) {
            let bytes =
                usize::try_from(bytes).unwrap_or(0).clamp(MIN_BYTES, self.limits().max_bytes);
            (self.budget, self.has_own_budget) = (Budget::new(bytes, registry.whole_bytes()), true);
        }
        let call = &*self;
        call.in_time(async {
            if tool.needs_dialect {
                for dataset in call.dataset.iter().chain(call.union.iter()) {
                    dataset.prepare().await;
                }
            }
            (tool.run)(call, given).await
        })
        .await
    }
}
