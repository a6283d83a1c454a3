//! What a long call is doing, for a client that asked to be told.

use tokio::sync::watch;

#[derive(Debug, Clone, Default)]
pub struct Progress(watch::Sender<String>);

impl Progress {
    pub fn report(&self, stage: impl Into<String>) {
        self.0.send_replace(stage.into());
    }

    /// The latest stage, once there is one.
    pub async fn stage(&self) -> String {
        self.0
            .subscribe()
            .wait_for(|stage| !stage.is_empty())
            .await
            .map(|stage| stage.clone())
            .unwrap_or_default()
    }
}
