//! The part of [`Call`] that changes data.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;

use super::Call;
use super::audit::Operation;
use crate::error::{Code, Result};
use crate::sparql::CheckedUpdate;
use crate::store::{Change, Write, Written};

/// Deadlines, unless the dataset's `timeout_s` is longer.
const UPDATE_TIMEOUT: Duration = Duration::from_secs(60);
const GRAPH_TIMEOUT: Duration = Duration::from_secs(120);
const LOAD_TIMEOUT: Duration = Duration::from_secs(300);

/// The right to make the next write to a dataset.
pub struct Turn(Option<OwnedMutexGuard<()>>);

impl Call {
    /// Refuses inline RDF or an update that is too long.
    pub fn check_content_size(&self, text: &str) -> Result<()> {
        let most = self.limits().max_content_bytes;
        if text.len() > most {
            let message = format!("the text has {} bytes, and the limit is {most}", text.len());
            return Err(Code::TooLarge.error(
                message,
                "Send it in parts, or ask the operator to raise `limits.max_content_bytes`.",
            ));
        }
        Ok(())
    }

    /// Puts a caller's update through the guard.
    pub async fn check_update(&self, text: &str) -> Result<Arc<CheckedUpdate>> {
        self.check_content_size(text)?;
        let update = self.dataset()?.guard(text, CheckedUpdate::new).await?;
        update.loads().try_for_each(|iri| self.fetcher().allow(iri.as_str()).map(drop))?;
        self.warn_of_added(&update.added_prefixes);
        Ok(Arc::new(update))
    }

    /// Puts an update through the guard that sparqlmux has made of a caller's.
    pub async fn check_edited_update(&self, text: &str) -> Result<Arc<CheckedUpdate>> {
        self.dataset()?.guard(text, CheckedUpdate::new).await.map(Arc::new)
    }

    /// Notes what the caller asks for, for the audit log.
    pub fn note_change(&self, change: &Change) {
        if self.registry.audit.is_some() {
            self.notes.lock().operations = Operation::all_of(change);
        }
    }

    /// Gives the call the time that this kind of change may take.
    pub fn allow_time_for(&self, change: &Change) {
        self.extend(match change {
            _ if change.loads() => LOAD_TIMEOUT,
            Change::Update(_) => UPDATE_TIMEOUT,
            Change::Fill { .. } | Change::Delete(_) => GRAPH_TIMEOUT,
        });
    }

    /// Where writes are validated, waits until no other is between its validation and its end.
    pub async fn turn(&self) -> Result<Turn> {
        let dataset = self.dataset()?;
        Ok(Turn(if dataset.settings.validate_writes {
            Some(dataset.turns.clone().lock_owned().await)
        } else {
            None
        }))
    }

    pub async fn write(&self, change: Change, turn: Turn) -> Result<Written> {
        let endpoint = &self.dataset()?.endpoint;
        let slot = endpoint.admit_write(&self.ticket()).await?;

        let write = Write {
            change,
            fetcher: self.fetcher().clone(),
            progress: self.progress().clone(),
            deadline: self.deadline(),
            cancelled: self.cancelled.child_token(),
        };
        // From here on only the write itself can tell what became of it.
        self.lift_deadline();
        let written = endpoint.write(write, (slot, turn.0)).await?;
        if written.is_unannounced {
            self.warn(
                "Redis did not answer. A replica that can still reach it may give older data \
                 until it has been told.",
            );
        }
        Ok(written)
    }
}
