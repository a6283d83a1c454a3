//! Counts writes, so that nothing read before one is served after it.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::cluster::{Cluster, Stamp};
use crate::config::DatasetName;

/// How long nothing is cached after a write that got no answer, and that the store may yet apply.
const LATE_WRITE: Duration = Duration::from_secs(60);
/// The pause between tries to tell the other replicas of a write.
const RETRY: Duration = Duration::from_millis(200);

/// A dataset's generation. It outlives a reload, since a write may be under way.
#[derive(Clone, Default)]
pub struct Generation {
    state: Arc<Mutex<State>>,
    sharing: Option<Sharing>,
}

/// Where replicas share a generation.
#[derive(Clone)]
pub struct Sharing {
    pub cluster: Arc<Cluster>,
    pub dataset: DatasetName,
}

#[derive(Default)]
struct State {
    number: u64,
    writes_in_progress: usize,
    /// A write that got no answer may still land until then.
    unsettled_until: Option<Instant>,
    stamp: Option<Stamp>,
    /// The other replicas have yet to be told of a write.
    owes_notice: bool,
}

/// A write attempt. The generation advances when it begins, and again when it ends, however it
/// ends.
pub struct Attempt {
    generation: Generation,
    /// The generation that it started from, if that was settled.
    before: Option<u64>,
}

/// Two settled generations, between which there was one write and nothing else.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Step {
    pub before: u64,
    pub after: u64,
}

impl Generation {
    pub fn with_sharing(self, sharing: Option<Sharing>) -> Self {
        Self { sharing, ..self }
    }

    /// The generation's number. `None` while the data may be changing, or while other replicas'
    /// writes cannot be known. What is read then is neither shared nor kept.
    pub async fn current(&self) -> Option<u64> {
        if let Some(Sharing { cluster, dataset }) = &self.sharing {
            let stamp = Box::pin(cluster.stamp(dataset.as_str())).await;
            let mut state = self.state.lock();
            if state.stamp != stamp {
                state.number += 1;
                state.stamp = stamp;
            }
            state.stamp.as_ref()?;
        }
        self.settled()
    }

    /// Like [`Self::current`], as far as this replica knows.
    pub fn settled(&self) -> Option<u64> {
        self.state.lock().settled()
    }

    pub fn begin_write(&self) -> Attempt {
        let mut state = self.state.lock();
        let before = state.settled();
        state.number += 1;
        state.writes_in_progress += 1;
        Attempt { generation: self.clone(), before }
    }

    /// Tells whether the other replicas know of a write now. If not, they are told as soon as they
    /// can be.
    async fn announce(&self) -> bool {
        let Some(sharing) = &self.sharing else { return true };
        if sharing.cluster.advance(sharing.dataset.as_str()).await {
            return true;
        }
        if !self.set_owes_notice(true) {
            tokio::spawn(self.clone().announce_later(sharing.clone()));
        }
        false
    }

    async fn announce_later(self, Sharing { cluster, dataset }: Sharing) {
        loop {
            tokio::time::sleep(RETRY).await;
            // The debt is cleared before each try, so that a write during one is not taken as told.
            self.set_owes_notice(false);
            if cluster.advance(dataset.as_str()).await {
                return;
            }
            let has_successor = self.set_owes_notice(true);
            if has_successor {
                return;
            }
        }
    }

    /// Gives the value before.
    fn set_owes_notice(&self, owes: bool) -> bool {
        std::mem::replace(&mut self.state.lock().owes_notice, owes)
    }
}

impl State {
    fn settled(&self) -> Option<u64> {
        let may_yet_change = self.unsettled_until.is_some_and(|until| until > Instant::now());
        if self.writes_in_progress > 0 || may_yet_change { None } else { Some(self.number) }
    }
}

impl Attempt {
    /// Notes that the store gave no answer, and may apply the write at any time.
    pub fn may_land_later(&self) {
        self.generation.state.lock().unsettled_until = Some(Instant::now() + LATE_WRITE);
        let generation = self.generation.clone();
        tokio::spawn(async move {
            tokio::time::sleep(LATE_WRITE).await;
            generation.announce().await
        });
    }

    /// Tells whether the other replicas know of the write now.
    pub async fn announce(&self) -> bool {
        self.generation.announce().await
    }

    /// Ends the attempt. `None` if anything else has moved the generation since it began.
    pub fn end(self) -> Option<Step> {
        let generation = self.generation.clone();
        let before = self.before?;
        drop(self);
        let after = generation.settled().filter(|after| *after == before + 2)?;
        Some(Step { before, after })
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        let mut state = self.generation.state.lock();
        state.number += 1;
        state.writes_in_progress -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_write_that_was_alone_makes_a_step() {
        let generation = Generation::default();
        assert_eq!(generation.begin_write().end(), Some(Step { before: 0, after: 2 }));
        let outer = generation.begin_write();
        assert_eq!(generation.begin_write().end(), None);
        assert_eq!(outer.end(), None);
    }

    #[tokio::test(start_paused = true)]
    async fn a_write_without_an_answer_unsettles_the_data_for_a_minute() {
        let generation = Generation::default();
        generation.begin_write().may_land_later();
        tokio::time::advance(LATE_WRITE / 2).await;
        assert_eq!(generation.current().await, None);
        tokio::time::advance(LATE_WRITE / 2).await;
        assert_eq!(generation.current().await, Some(2));
    }
}
