//! When a call ends.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, timeout_at};

/// A deadline that can move while the work runs. Its clones move with it.
#[derive(Clone)]
pub struct Deadline {
    started: Instant,
    /// The call's timeout. Writes extend it. `None` once a write has been sent.
    timeout: Arc<Mutex<Option<Duration>>>,
}

/// The work did not end within this timeout.
#[derive(Debug, PartialEq, Eq)]
pub struct Elapsed(pub Duration);

impl Deadline {
    pub fn after(timeout: Duration) -> Self {
        Self { started: Instant::now(), timeout: Arc::new(Mutex::new(Some(timeout))) }
    }

    /// When the call ends. Once the deadline is lifted, this is in the past.
    pub fn instant(&self) -> Instant {
        self.started + self.timeout.lock().unwrap_or_default()
    }

    pub fn time_left(&self) -> Duration {
        self.instant().saturating_duration_since(Instant::now())
    }

    /// Replaces the timeout, before the work begins.
    pub fn set_timeout(&self, timeout: Duration) {
        *self.timeout.lock() = Some(timeout);
    }

    /// Makes the timeout at least this long.
    pub fn extend(&self, timeout: Duration) {
        if let Some(current) = &mut *self.timeout.lock() {
            *current = timeout.max(*current);
        }
    }

    /// Lets the work run to its end, whatever the time and whether or not its caller stays.
    pub fn lift(&self) {
        *self.timeout.lock() = None;
    }

    pub fn is_lifted(&self) -> bool {
        self.timeout.lock().is_none()
    }

    /// Drops `work` at the deadline.
    pub async fn limit<T>(&self, work: impl Future<Output = T>) -> Result<T, Elapsed> {
        let mut work = std::pin::pin!(work);
        loop {
            let Some(timeout) = *self.timeout.lock() else { break };
            if let Ok(outcome) = timeout_at(self.started + timeout, &mut work).await {
                return Ok(outcome);
            }
            // The work may have moved the deadline meanwhile.
            if *self.timeout.lock() == Some(timeout) {
                return Err(Elapsed(timeout));
            }
        }
        Ok(work.await)
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[tokio::test(start_paused = true)]
    async fn work_that_extends_its_deadline_ends_at_the_new_one() {
        let deadline = Deadline::after(SECOND);
        let work = async {
            deadline.extend(5 * SECOND);
            sleep(6 * SECOND).await;
        };
        assert_eq!(deadline.limit(work).await, Err(Elapsed(5 * SECOND)));
    }

    #[tokio::test(start_paused = true)]
    async fn a_lifted_deadline_never_comes() {
        let deadline = Deadline::after(SECOND);
        let work = async {
            deadline.lift();
            deadline.extend(2 * SECOND);
            sleep(3600 * SECOND).await;
        };
        assert_eq!(deadline.limit(work).await, Ok(()));
    }
}
