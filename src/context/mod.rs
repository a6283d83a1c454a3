//! What all the parts of one call share: who made it, when it ends, and what it has to report.

mod deadline;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::access::Caller;
use crate::config::DatasetName;
use crate::progress::Progress;
pub use deadline::{Deadline, Elapsed};

/// The context of a request. Its clones share its deadline and its notes.
#[derive(Clone)]
pub struct Context {
    pub caller: Arc<Caller>,
    pub deadline: Deadline,
    pub progress: Progress,
    /// Cancelled when the caller leaves.
    pub cancelled: CancellationToken,
    notes: Arc<Mutex<Notes>>,
}

/// What a call noted while it ran, for its reply and for the audit log.
#[derive(Debug, Default)]
pub struct Notes {
    pub warnings: Vec<String>,
    /// Whether all its reads came from a cache. `None` if it read nothing.
    pub cached: Option<bool>,
    /// The age of the oldest derived index that it used.
    pub index_age: Duration,
    /// The datasets that a join asked.
    pub sources: Vec<DatasetName>,
    /// The steps of the write that it asked for.
    pub operations: Vec<Operation>,
    pub change: ChangeNote,
}

/// What is known of a write that was sent.
#[derive(Debug, Default, Serialize)]
pub struct ChangeNote {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removed: Option<usize>,
}

/// One step of a write.
#[derive(Debug, Serialize)]
pub struct Operation {
    pub operation: String,
    /// The graphs that it may change.
    pub graphs: Vec<String>,
    /// The graph that ADD, COPY or MOVE reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

impl Context {
    pub fn new(caller: Arc<Caller>, timeout: Duration, progress: Progress) -> Self {
        Self {
            caller,
            deadline: Deadline::after(timeout),
            progress,
            cancelled: CancellationToken::new(),
            notes: Arc::default(),
        }
    }

    /// The same context with notes of its own, for work that the reply does not speak of.
    pub fn quiet(&self) -> Self {
        Self { notes: Arc::default(), ..self.clone() }
    }

    /// The same context with a deadline of its own, counted from now.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { deadline: Deadline::after(timeout), ..self.clone() }
    }

    /// Adds a sentence to the reply's `warning`, unless it is there already.
    pub fn warn(&self, warning: impl Into<String>) {
        let warning = warning.into();
        let mut notes = self.notes.lock();
        if !notes.warnings.contains(&warning) {
            notes.warnings.push(warning);
        }
    }

    pub fn warn_all(&self, warnings: &[String]) {
        for warning in warnings {
            self.warn(warning);
        }
    }

    /// Warns of the prefix declarations that the guard has added to a caller's text.
    pub fn warn_of_added_prefixes(&self, declarations: &[String]) {
        if !declarations.is_empty() {
            self.warn(format!("Added what was not declared: {}.", declarations.join(", ")));
        }
    }

    /// The warnings so far, as the reply's `warning` would have them.
    pub fn warning(&self) -> String {
        self.notes.lock().warnings.join(" ")
    }

    pub fn note_read(&self, cached: bool) {
        *self.notes.lock().cached.get_or_insert(true) &= cached;
    }

    pub fn note_index_age(&self, age: Duration) {
        let mut notes = self.notes.lock();
        notes.index_age = notes.index_age.max(age);
    }

    pub fn note_sources(&self, sources: Vec<DatasetName>) {
        self.notes.lock().sources = sources;
    }

    pub fn note_operations(&self, operations: Vec<Operation>) {
        self.notes.lock().operations = operations;
    }

    pub fn note_change(&self, change: ChangeNote) {
        self.notes.lock().change = change;
    }

    /// Takes the notes, once the work has ended.
    pub fn take_notes(&self) -> Notes {
        std::mem::take(&mut self.notes.lock())
    }
}
