//! The recent calls, kept in memory for the console, and who may see which.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use oxsdatatypes::DateTime;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::audit::{self, Asked, CallOutcome, Ending};
use super::registry::Registry;
use crate::access::Caller;
use crate::config::DatasetName;

const MAX_BYTES: usize = 8 << 20;
const MAX_CALLS: usize = 4096;
/// A smaller call counts as this much, so that the bound on bytes is one on calls too.
const MIN_CALL_BYTES: usize = MAX_BYTES / MAX_CALLS;

/// The recent calls of all callers. They outlive a reload.
#[derive(Default)]
pub struct Activity {
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    by_owner: HashMap<Arc<str>, OwnCalls>,
    bytes: usize,
}

#[derive(Default)]
struct OwnCalls {
    oldest_first: VecDeque<Arc<RecentCall>>,
    bytes: usize,
}

pub struct RecentCall {
    /// The caller's id.
    owner: Arc<str>,
    /// The caller's name.
    principal: Arc<str>,
    asked: Asked,
    ending: Ending,
    time: DateTime,
    ended: Instant,
    duration: Duration,
    is_browsing: bool,
}

/// Which calls to list. A call must meet every condition that is set.
#[derive(Default)]
pub struct CallFilter {
    pub dataset: Option<String>,
    pub tool: Option<String>,
    pub principal: Option<String>,
    /// `ok`, `cancelled`, an error's code, or `error` for any code.
    pub outcome: Option<String>,
    /// A part of the query or of an argument, in any case.
    pub text: Option<String>,
    pub includes_browsing: bool,
}

impl Activity {
    /// Room is taken from whoever holds the most, so a busy caller pushes out only its own calls
    /// once it has more than the others.
    pub(super) fn add(&self, call: RecentCall) {
        let mut kept = self.kept.lock();
        kept.bytes += call.bytes();
        let own = kept.by_owner.entry(call.owner.clone()).or_default();
        own.bytes += call.bytes();
        own.oldest_first.push_back(Arc::new(call));
        while kept.bytes > MAX_BYTES {
            kept.drop_oldest_of_largest_owner();
        }
    }

    /// The calls that `viewer` may see and that pass the filter, newest first.
    pub fn list(
        &self,
        viewer: &Arc<Caller>,
        registry: &Registry,
        filter: &CallFilter,
    ) -> Vec<Arc<RecentCall>> {
        let mut calls = Vec::new();
        for (owner, own) in &self.kept.lock().by_owner {
            if viewer.rights.is_admin() || *owner == viewer.id {
                calls.extend(own.oldest_first.iter().cloned());
            }
        }
        if !viewer.rights.may_read_all() {
            calls.retain(|call| {
                call.owner == viewer.id || call.is_within_rights_of(viewer, registry)
            });
        }
        calls.retain(|call| filter.admits(call));
        calls.sort_by_key(|call| Reverse(call.ended));
        calls
    }
}

impl Kept {
    fn drop_oldest_of_largest_owner(&mut self) {
        let Some(own) = self.by_owner.values_mut().max_by_key(|own| own.bytes) else { return };
        let Some(call) = own.oldest_first.pop_front() else { return };
        own.bytes -= call.bytes();
        self.bytes -= call.bytes();
        if own.oldest_first.is_empty() {
            self.by_owner.remove(&call.owner);
        }
    }
}

impl RecentCall {
    pub(super) fn new(
        caller: &Caller,
        asked: Asked,
        ending: Ending,
        duration: Duration,
        is_browsing: bool,
    ) -> Self {
        Self {
            owner: caller.id.clone(),
            principal: caller.name.clone(),
            asked,
            ending,
            time: DateTime::now(),
            ended: Instant::now(),
            duration,
            is_browsing,
        }
    }

    pub fn to_json(&self) -> Value {
        json!({
            "time": self.time.to_string(),
            "principal": &*self.principal,
            "tool": self.asked.tool,
            "datasets": self.target_datasets(),
            "sources": Vec::from_iter(self.sources()),
            "query": self.asked.query,
            "arguments": self.asked.arguments,
            "outcome": self.ending.outcome.to_string(),
            "duration_ms": audit::milliseconds(self.duration),
            "change_id": self.ending.change.change_id,
            "browsing": self.is_browsing,
        })
    }

    fn bytes(&self) -> usize {
        let text_bytes: usize = self.texts().map(str::len).sum();
        (size_of::<Self>() + text_bytes).max(MIN_CALL_BYTES)
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        let arguments = self.asked.arguments.values().filter_map(Value::as_str);
        self.asked.query.as_deref().into_iter().chain(arguments)
    }

    /// The names in its `dataset` or `datasets`, or else the dataset that it went to by default.
    fn target_datasets(&self) -> Vec<&str> {
        let mut names = Vec::from_iter(self.asked.dataset_names());
        if names.is_empty() {
            names.extend(self.ending.dataset.iter().map(DatasetName::as_str));
        }
        names
    }

    fn sources(&self) -> impl Iterator<Item = &str> {
        self.ending.sources.iter().map(DatasetName::as_str)
    }

    /// Every dataset that it named, went to or joined.
    fn datasets(&self) -> Vec<&str> {
        let mut names = self.target_datasets();
        names.extend(self.ending.dataset.iter().map(DatasetName::as_str));
        names.extend(self.sources());
        names
    }

    /// Whether it is known to be only about datasets that `viewer` may read.
    fn is_within_rights_of(&self, viewer: &Arc<Caller>, registry: &Registry) -> bool {
        // A join notes its sources only once it has run, and a query that was cut may be one.
        let may_join = |query: &str| query.ends_with('…') || contains_in_any_case(query, "service");
        if self.ending.sources.is_empty() && self.asked.query.as_deref().is_some_and(may_join) {
            return false;
        }
        let allowlist = registry.allowlist(viewer);
        let tool = registry.tools.get(&self.asked.tool);
        if tool.is_none_or(|tool| registry.tools.hides(tool, viewer, &allowlist)) {
            return false;
        }
        let is_readable = |name: &&str| allowlist.datasets().any(|one| one.name.as_str() == *name);
        let datasets = self.datasets();
        !datasets.is_empty() && datasets.iter().all(is_readable)
    }
}

impl CallFilter {
    fn admits(&self, call: &RecentCall) -> bool {
        let has_outcome = |wanted: &str| match call.ending.outcome {
            CallOutcome::Failed(_) if wanted == "error" => true,
            outcome => outcome.to_string() == wanted,
        };
        let has_text = |part: &str| call.texts().any(|text| contains_in_any_case(text, part));
        (self.includes_browsing || !call.is_browsing)
            && self.dataset.as_deref().is_none_or(|name| call.datasets().contains(&name))
            && self.tool.as_deref().is_none_or(|name| name == call.asked.tool)
            && self.principal.as_deref().is_none_or(|name| name == &*call.principal)
            && self.outcome.as_deref().is_none_or(has_outcome)
            && self.text.as_deref().is_none_or(has_text)
    }
}

fn contains_in_any_case(text: &str, part: &str) -> bool {
    text.to_lowercase().contains(&part.to_lowercase())
}

#[cfg(test)]
mod tests {
    use serde_json::Map;

    use super::*;

    fn add_calls(activity: &Activity, name: &str, count: usize, query: &str) {
        let mut caller = Caller::local();
        caller.id = name.into();
        let arguments = Map::from_iter([("query".to_owned(), query.into())]);
        for _ in 0..count {
            let asked = Asked::new("ask", &arguments);
            activity.add(RecentCall::new(&caller, asked, Ending::default(), Duration::ZERO, false));
        }
    }

    fn count_of(activity: &Activity, name: &str) -> usize {
        activity.kept.lock().by_owner[name].oldest_first.len()
    }

    #[test]
    fn a_busy_caller_pushes_out_only_its_own_calls() {
        let activity = Activity::default();
        add_calls(&activity, "quiet", 10, "ASK {}");
        add_calls(&activity, "busy", 2 * MAX_CALLS, "ASK {}");
        assert_eq!(count_of(&activity, "quiet"), 10);
        assert_eq!(count_of(&activity, "busy"), MAX_CALLS - 10);
    }

    #[test]
    fn a_call_is_about_every_dataset_that_either_argument_names() {
        for arguments in [
            json!({ "datasets": ["open", "secret"] }),
            json!({ "datasets": "open, secret" }),
            json!({ "dataset": "", "datasets": ["open", "secret"] }),
            json!({ "dataset": "open", "datasets": ["secret"] }),
        ] {
            let asked = Asked::new("ask", arguments.as_object().unwrap());
            let call =
                RecentCall::new(&Caller::local(), asked, Ending::default(), Duration::ZERO, false);
            assert_eq!(call.datasets(), ["open", "secret"], "{arguments}");
        }
    }

    #[test]
    fn long_queries_are_bounded_by_their_bytes() {
        let activity = Activity::default();
        let query = "#".repeat(16 << 10);
        add_calls(&activity, "wordy", 1000, &query);
        assert!(count_of(&activity, "wordy") * query.len() <= MAX_BYTES);
    }
}
