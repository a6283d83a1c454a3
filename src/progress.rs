//! What a long call is doing, for a client that asked to be told.

use tokio::sync::watch;

/// The stage that a call has reached. Its clones share it.
#[derive(Debug, Clone, Default)]
pub struct Progress(watch::Sender<String>);

impl Progress {
    pub fn report(&self, stage: impl Into<String>) {
        self.0.send_replace(stage.into());
    }

    /// The latest stage. Waits until one has been reported.
    pub async fn stage(&self) -> String {
        let mut stages = self.0.subscribe();
        let stage = stages.wait_for(|stage| !stage.is_empty()).await;
        stage.map(|stage| stage.clone()).unwrap_or_default()
    }
}
