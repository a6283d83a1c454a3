//! When the log is folded into the file.
//!
//! A fold takes a time that follows the whole data. So it waits until the log has reached a share
//! of the file, or for a time that grows with the file.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::{Persisted, State};
use crate::cpu;

const MIN_LARGE_LOG_BYTES: u64 = 64 << 10;
const FILE_BYTES_PER_LOG_BYTE: u64 = 4;

const MIN_DELAY: Duration = Duration::from_secs(5);
const FILE_BYTES_PER_SECOND_OF_DELAY: u64 = 1 << 20;

/// What a fold would have to do.
#[derive(Clone, Copy)]
pub(super) struct Backlog {
    file_bytes: u64,
    log_bytes: u64,
}

impl Backlog {
    pub fn of(state: &State) -> Self {
        Self {
            file_bytes: state.file.map_or(0, |file| file.bytes),
            log_bytes: state.log.as_ref().map_or(0, |log| log.end()),
        }
    }

    fn is_large(&self) -> bool {
        self.log_bytes > MIN_LARGE_LOG_BYTES.max(self.file_bytes / FILE_BYTES_PER_LOG_BYTE)
    }

    fn delay(&self) -> Duration {
        MIN_DELAY + Duration::from_secs(self.file_bytes / FILE_BYTES_PER_SECOND_OF_DELAY)
    }
}

impl Persisted {
    /// Folds the log whenever that is due. It never ends.
    pub async fn keep_folding(self: Arc<Self>) {
        let mut backlogs = self.backlog.subscribe();
        loop {
            let _ = backlogs.wait_for(|backlog| backlog.log_bytes > 0).await;
            let delay = backlogs.borrow().delay();
            let _ = timeout(delay, backlogs.wait_for(Backlog::is_large)).await;
            if !self.clone().fold_now().await {
                sleep(delay).await;
            }
        }
    }

    /// Tells whether it succeeded. If not, the log still has every change.
    pub async fn fold_now(self: Arc<Self>) -> bool {
        let Err(error) = cpu::run(move || self.fold()).await else { return true };
        tracing::error!("the latest writes are only in the log beside the `persist` file: {error}");
        false
    }
}
