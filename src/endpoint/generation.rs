//! Counts writes, so that nothing read before one is served after it.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::cluster::{Cluster, Stamp};

/// How long nothing is cached after a write that got no answer, and that the store may yet apply.
const LATE_WRITE: Duration = Duration::from_secs(60);

/// The pause between tries to tell the other replicas of a write.
const RETRY: Duration = Duration::from_millis(200);

/// A dataset's generation. It outlives a reload, since a write may be under way.
#[derive(Clone, Default)]
pub struct Generation {
    state: Arc<Mutex<State>>,
    /// Where replicas share it, and the dataset's name there.
    shared: Option<(Arc<Cluster>, Arc<str>)>,
}

#[derive(Default)]
struct State {
    number: u64,
    writing: usize,
    /// A write that got no answer may still land until then.
    unsettled_until: Option<Instant>,
    stamp: Option<Stamp>,
    /// The other replicas have yet to be told of a write.
    owes_notice: bool,
}

/// A write attempt. The generation advances when it begins, and again when it ends, however it
/// ends.
pub struct Writing(Generation);

impl Generation {
    pub fn shared_through(self, shared: Option<(Arc<Cluster>, Arc<str>)>) -> Self {
        Self { shared, ..self }
    }

    /// Nothing while the data may be changing, or while other replicas' writes cannot be known.
    /// What is read then is neither shared nor kept.
    pub async fn current(&self) -> Option<u64> {
        if let Some((cluster, dataset)) = &self.shared {
            let stamp = Box::pin(cluster.stamp(dataset)).await;
            let mut state = self.state.lock();
            state.number += u64::from(state.stamp != stamp);
            state.stamp = stamp;
            state.stamp.as_ref()?;
        }
        self.settled()
    }

    /// As far as this replica knows.
    pub fn settled(&self) -> Option<u64> {
        let state = self.state.lock();
        (state.writing == 0 && state.unsettled_until.is_none_or(|until| until <= Instant::now()))
            .then_some(state.number)
    }

    pub fn begin_write(&self) -> Writing {
        let mut state = self.state.lock();
        state.number += 1;
        state.writing += 1;
        Writing(self.clone())
    }

    /// Tells whether the other replicas know of a write now. If not, they are told as soon as they
    /// can be.
    async fn announce(self) -> bool {
        let Some((cluster, dataset)) = self.shared else { return true };
        if cluster.advance(&dataset).await {
            return true;
        }
        if !std::mem::replace(&mut self.state.lock().owes_notice, true) {
            tokio::spawn(async move {
                // The debt is cleared before each try, so that a write during one is not taken as
                // told.
                loop {
                    tokio::time::sleep(RETRY).await;
                    self.state.lock().owes_notice = false;
                    if cluster.advance(&dataset).await
                        || std::mem::replace(&mut self.state.lock().owes_notice, true)
                    {
                        return;
                    }
                }
            });
        }
        false
    }
}

impl Writing {
    /// Ends the attempt, and tells whether the other replicas know of it.
    pub async fn end(self, may_land_later: bool) -> bool {
        if may_land_later {
            self.0.state.lock().unsettled_until = Some(Instant::now() + LATE_WRITE);
            let generation = self.0.clone();
            tokio::spawn(async move {
                tokio::time::sleep(LATE_WRITE).await;
                generation.announce().await
            });
        }
        self.0.clone().announce().await
    }
}

impl Drop for Writing {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.number += 1;
        state.writing -= 1;
    }
}
