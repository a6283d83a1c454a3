//! Enters one write in its dataset's history.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

use super::forecast::Expectation;
use super::undo::{Imprint, Undo};
use crate::cpu;
use crate::dataset::Reader;
use crate::dataset::copy::{Needs, Part};
use crate::error::{Error, Result, WriteOutcome};
use crate::history::{Ending, Entry, History};
use crate::store::{Snapshot, Written};

/// How long reading a write back may take, unless the dataset's `timeout_s` is longer.
const READ_BACK_TIMEOUT: Duration = Duration::from_secs(120);

const UNFORESEEN: &str = "the store then held other statements than were foreseen, as when a value \
                          comes from UUID(), the store changes a value, or another write comes \
                          between";

pub struct Recording {
    history: Arc<History>,
    entry: Mutex<Entry>,
    has_begun: AtomicBool,
}

impl Recording {
    pub fn new(history: Arc<History>, entry: Entry) -> Self {
        Self { history, entry: Mutex::new(entry), has_begun: AtomicBool::new(false) }
    }

    /// Puts the change on disk before it is made. Blocks.
    pub fn begin(&self, imprint: Option<&Imprint>, obstacle: Option<String>) -> Result<()> {
        let mut entry = self.entry.lock();
        entry.expected = imprint.map(Imprint::counts);
        entry.obstacle = obstacle;
        if imprint.is_some_and(Imprint::has_blank_nodes) {
            entry.label_scope = self.history.label_scope;
        }
        let begun = self.history.begin(entry.clone(), |out| match imprint {
            Some(imprint) => imprint.write(out),
            None => Ok(()),
        });
        // Whatever became of the history, the data has not been touched.
        begun.map_err(|error| {
            let unchanged = |message: &str| format!("{message}. Nothing was changed");
            error
                .context("its history")
                .map_message(unchanged)
                .with_outcome(WriteOutcome::Unchanged)
        })?;
        self.has_begun.store(true, Ordering::SeqCst);
        Ok(())
    }

    /// Notes the outcome, and gives the change as it is listed. `None` if it is not listed.
    pub async fn end(&self, ending: Ending) -> Option<Entry> {
        if !self.has_begun.load(Ordering::SeqCst) {
            return None;
        }
        let mut entry = self.entry.lock().clone();
        let history = self.history.clone();
        let id = entry.id.clone();
        entry.ending = Some(ending.clone());
        if let Err(error) = cpu::run(move || history.end(&id, ending)).await {
            tracing::error!("the outcome of a write is not in the history: {error}");
            entry.obstacle = Some(format!("its outcome is not in the history: {error}"));
        }
        if entry.ending == Some(Ending::Refused) { None } else { Some(entry) }
    }
}

/// What became of a write that was sent. With an `expectation`, the store is read to find out.
pub async fn ending_of(
    reader: &Reader,
    sent: &Result<Written>,
    expectation: Option<Arc<Expectation>>,
) -> Ending {
    match (sent, expectation) {
        (Ok(_), Some(expectation)) => read_back(reader, expectation).await,
        (Ok(_), None) => Ending::Made,
        (Err(error), _) => ending_of_failure(error),
    }
}

fn ending_of_failure(error: &Error) -> Ending {
    match error.outcome {
        Some(WriteOutcome::Unknown) => {
            Ending::InDoubt("it failed, and may have been applied in whole or in part".into())
        }
        Some(WriteOutcome::Unchanged) | None => Ending::Refused,
    }
}

/// Checks that a remote store, which has made a write, holds what was expected.
async fn read_back(reader: &Reader, expectation: Arc<Expectation>) -> Ending {
    if !expectation.is_checkable {
        return Ending::Made;
    }
    let timeout = READ_BACK_TIMEOUT.max(reader.settings().timeout_s.0);
    let reader = reader.with_context(reader.context.quiet().with_timeout(timeout));
    let doubt = expectation.obstacle.clone().unwrap_or_else(|| UNFORESEEN.into());
    let check = async {
        let undo = cpu::run(move || Ok(expectation.imprint.as_ref().map(Imprint::to_undo))).await?;
        let holds = move |data: Snapshot, needs: &Needs| {
            Ok(undo.as_ref().is_some_and(|undo: &Undo| undo.holds_in(data.quads, needs)))
        };
        Part::open(&reader).await?.compute(holds).await
    };
    let checked = reader.context.deadline.limit(check).await;
    match checked.unwrap_or_else(|elapsed| Err(reader.dataset.timed_out(elapsed))) {
        Ok(true) => Ending::Made,
        Ok(false) => Ending::InDoubt(doubt),
        Err(error) => Ending::InDoubt(format!("it could not be read back: {error}")),
    }
}
