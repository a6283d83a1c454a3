//! The work that a stop waits for.

use std::sync::LazyLock;

use tokio_util::task::TaskTracker;

/// Writes and what follows them, which go on when their callers have left.
pub static WRITES: LazyLock<TaskTracker> = LazyLock::new(TaskTracker::new);

/// Resolves once no write is in progress, to any dataset.
pub async fn writes_ended() {
    WRITES.close();
    WRITES.wait().await;
}
