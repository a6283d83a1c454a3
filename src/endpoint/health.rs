//! What is known about whether a store can be reached, and when to look again.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

use crate::error::{Code, Error, Result};

/// However many calls fail, probes are at least this far apart.
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Up,
    Down,
    Unknown,
}

pub struct Health {
    /// When the latest evidence was gathered, and why the store is down if it is.
    latest: Mutex<Option<(Instant, Option<Error>)>>,
    interval: Duration,
    suspicion: Notify,
}

impl Health {
    pub fn new(interval: Duration) -> Self {
        Self { latest: Mutex::new(None), interval, suspicion: Notify::new() }
    }

    pub fn state(&self) -> State {
        match &*self.latest.lock() {
            None => State::Unknown,
            Some((_, None)) => State::Up,
            Some((_, Some(_))) => State::Down,
        }
    }

    /// Fails at once if the store is down, and has it probed, since somebody wants it.
    pub fn check(&self) -> Result<()> {
        let Some((_, Some(cause))) = self.latest.lock().clone() else { return Ok(()) };
        self.suspect();
        if !cause.retryable {
            return Err(cause);
        }
        let hint = format!("{} sparqlmux keeps probing, and resumes by itself.", cause.hint);
        Err(Code::Unreachable.error(format!("the store is down: {cause}"), hint))
    }

    /// Records the outcome of a request sent at `sent`, unless there is newer evidence.
    pub fn record(&self, sent: Instant, failure: Option<&Error>) {
        let mut latest = self.latest.lock();
        if latest.as_ref().is_some_and(|(at, _)| *at > sent) {
            return;
        }
        let failure = failure.filter(|error| means_down(error));
        if let (Some(cause), None | Some((_, None))) = (failure, &*latest) {
            tracing::warn!("a dataset is down: {cause}");
        }
        *latest = Some((sent, failure.cloned()));
    }

    pub fn suspect(&self) {
        self.suspicion.notify_one();
    }

    /// Waits for the interval, which is shorter while the store is down, or for a reason to probe
    /// sooner.
    pub async fn next_probe(&self) {
        let interval = if self.state() == State::Down {
            self.interval.min(Duration::from_secs(2))
        } else {
            self.interval
        };
        let pause = SHORTEST_PAUSE.min(interval);
        sleep(pause).await;
        let _ = timeout(interval - pause, self.suspicion.notified()).await;
    }
}

/// A store that answers is up, however bad its answer.
pub fn means_down(error: &Error) -> bool {
    matches!(error.code, Code::Unreachable | Code::Timeout) && error.http_status.is_none()
}
