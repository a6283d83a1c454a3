//! What a long call is doing, for a client that asked to be told.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::SetOnce;

/// The stage that a call has reached. Its clones share it.
#[derive(Debug, Clone, Default)]
pub struct Progress(Arc<Stage>);

#[derive(Debug, Default)]
struct Stage {
    latest: Mutex<String>,
    has_begun: SetOnce<()>,
}

impl Progress {
    pub fn report(&self, stage: impl Into<String>) {
        *self.0.latest.lock() = stage.into();
        let _ = self.0.has_begun.set(());
    }

    /// Whether any stage has been reported.
    pub fn has_begun(&self) -> bool {
        self.0.has_begun.initialized()
    }

    /// The latest stage. Waits until one has been reported.
    pub async fn stage(&self) -> String {
        self.0.has_begun.wait().await;
        self.0.latest.lock().clone()
    }
}
