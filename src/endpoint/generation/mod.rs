//! Counts writes, and remembers what each reached, so that nothing that one has outdated is served
//! after it.

mod marks;
mod patches;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::cluster::{Cluster, Stamp};
use crate::config::DatasetName;
use crate::graph::Patch;
use crate::sparql::Reach;
use crate::store::{Impact, KeptPatch};
use marks::Marks;
use patches::Patches;

/// How long nothing is cached after a write that got no answer, and that the store may yet apply.
const LATE_WRITE: Duration = Duration::from_secs(60);
/// The pause between tries to tell the other replicas of a write.
const ANNOUNCE_RETRY_PAUSE: Duration = Duration::from_millis(200);

/// A dataset's generation. It outlives a reload, since a write may be under way.
#[derive(Clone, Default)]
pub struct Generation {
    state: Arc<Mutex<State>>,
    attempt_ended: Arc<Notify>,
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
    marks: Marks,
    patches: Patches,
    /// What each attempt in progress may change, with the generation that it began.
    attempts: Vec<(u64, Marks)>,
    /// A write that got no answer may still land until then.
    unsettled_until: Option<Instant>,
    stamp: Option<Stamp>,
    /// The other replicas have yet to be told of a write.
    owes_notice: bool,
}

/// An attempt to write to a remote store. The generation advances when it begins, and again when it
/// ends, however it ends.
pub struct Attempt {
    generation: Generation,
    /// The generation that it began.
    number: u64,
    /// No other write was under way then.
    began_alone: bool,
    impact: Impact,
}

/// What a write will change, if the data is still that of `generation`.
pub struct Foreseen {
    pub generation: u64,
    pub patch: KeptPatch,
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

    /// `None` unless replicas share it.
    pub fn sharing(&self) -> Option<&Sharing> {
        self.sharing.as_ref()
    }

    /// Learns of other replicas' writes, and tells whether that was possible.
    pub async fn catch_up(&self) -> bool {
        let Some(Sharing { cluster, dataset }) = &self.sharing else { return true };
        let stamp = Box::pin(cluster.stamp(dataset.as_str())).await;
        let mut state = self.state.lock();
        if state.stamp != stamp {
            state.advance(Impact::default());
            state.stamp = stamp;
        }
        state.stamp.is_some()
    }

    /// The generation's number. `None` while the data may be changing, or while other replicas'
    /// writes cannot be known. What is read then is neither shared nor kept.
    pub async fn current(&self) -> Option<u64> {
        if self.catch_up().await { self.settled() } else { None }
    }

    /// Like [`Self::current`], as far as this replica knows.
    pub fn settled(&self) -> Option<u64> {
        self.state.lock().settled()
    }

    /// The last generation in which some statements may have changed, as far as this replica knows.
    /// `None` while they may be changing.
    pub fn of_last_change(&self, read: &Reach) -> Option<u64> {
        let state = self.state.lock();
        let is_reached = |(_, marks): &(u64, Marks)| marks.last_change(read) > 0;
        if state.may_yet_change() || state.attempts.iter().any(is_reached) {
            return None;
        }
        Some(state.marks.last_change(read))
    }

    /// Resolves once no attempt is in progress.
    pub async fn attempts_ended(&self) {
        loop {
            let ended = self.attempt_ended.notified();
            if self.state.lock().attempts.is_empty() {
                return;
            }
            ended.await;
        }
    }

    /// The changes that lead from one generation to a later one. `None` unless all are known.
    pub fn patches_between(&self, earlier: u64, later: u64) -> Option<Vec<Arc<Patch>>> {
        self.state.lock().patches.between(earlier, later)
    }

    /// The earliest generation since which all changes are known.
    pub fn known_since(&self) -> u64 {
        self.state.lock().patches.known_since
    }

    /// Frees the changes up to a generation.
    pub fn forget_patches_until(&self, generation: u64) {
        self.state.lock().patches.forget_until(generation);
    }

    /// Advances for a change that `make` makes at once.
    pub fn advance<T>(&self, impact: Impact, make: impl FnOnce() -> T) -> (T, Step) {
        let mut state = self.state.lock();
        let before = state.number;
        state.advance(impact);
        (make(), Step { before, after: state.number })
    }

    pub fn begin_write(&self, reach: Reach) -> Attempt {
        let mut state = self.state.lock();
        let began_alone = state.settled().is_some();
        state.number += 1;
        let number = state.number;
        let mut marks = Marks::default();
        marks.mark(&reach, number);
        state.attempts.push((number, marks));
        let impact = Impact { reach, patch: None };
        Attempt { generation: self.clone(), number, began_alone, impact }
    }

    /// Tells the other replicas of a write, and gives whether that worked. If not, they are told as
    /// soon as they can be.
    async fn announce(&self) -> bool {
        let Some(sharing) = &self.sharing else { return true };
        if let Some(restamp) = sharing.cluster.advance(sharing.dataset.as_str()).await {
            let mut state = self.state.lock();
            // Otherwise another replica has written too, and the next read finds the stamp changed.
            if state.stamp == Some(restamp.before) {
                state.stamp = Some(restamp.after);
            }
            return true;
        }
        if !self.set_owes_notice(true) {
            tokio::spawn(self.clone().announce_later(sharing.clone()));
        }
        false
    }

    async fn announce_later(self, Sharing { cluster, dataset }: Sharing) {
        loop {
            tokio::time::sleep(ANNOUNCE_RETRY_PAUSE).await;
            // The debt is cleared before each try, so that a write during one is not taken as told.
            self.set_owes_notice(false);
            if cluster.advance(dataset.as_str()).await.is_some() {
                return;
            }
            let has_successor = self.set_owes_notice(true);
            if has_successor {
                return;
            }
        }
    }

    /// Sets `owes_notice`, and gives what it was.
    fn set_owes_notice(&self, owes: bool) -> bool {
        std::mem::replace(&mut self.state.lock().owes_notice, owes)
    }
}

impl State {
    fn may_yet_change(&self) -> bool {
        self.unsettled_until.is_some_and(|until| until > Instant::now())
    }

    fn settled(&self) -> Option<u64> {
        if self.attempts.is_empty() && !self.may_yet_change() { Some(self.number) } else { None }
    }

    fn advance(&mut self, impact: Impact) {
        self.number += 1;
        self.marks.mark(&impact.reach, self.number);
        self.patches.push(self.number, impact.patch);
    }
}

impl Attempt {
    /// Notes that the store has made the write. What was foreseen holds if nothing came between.
    pub fn succeeded(&mut self, foreseen: Option<Foreseen>) {
        if let Some(Foreseen { generation, patch }) = foreseen
            && generation + 1 == self.number
        {
            self.impact.patch = Some(patch);
        }
    }

    /// Notes that the store gave no answer, and may apply the write at any time.
    pub fn may_land_later(&self) {
        self.generation.state.lock().unsettled_until = Some(Instant::now() + LATE_WRITE);
        let generation = self.generation.clone();
        tokio::spawn(async move {
            tokio::time::sleep(LATE_WRITE).await;
            generation.announce().await
        });
    }

    /// Tells the other replicas of the write, and gives whether that worked.
    pub async fn announce(&self) -> bool {
        self.generation.announce().await
    }

    /// Ends the attempt. `None` if anything else has moved the generation since it began.
    pub fn end(self) -> Option<Step> {
        let generation = self.generation.clone();
        let step = Step { before: self.number - 1, after: self.number + 1 };
        let began_alone = self.began_alone;
        drop(self);
        if began_alone && generation.settled() == Some(step.after) { Some(step) } else { None }
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        let mut state = self.generation.state.lock();
        let mut impact = std::mem::take(&mut self.impact);
        if state.number != self.number {
            impact.patch = None;
        }
        state.advance(impact);
        state.attempts.retain(|(number, _)| *number != self.number);
        self.generation.attempt_ended.notify_waiters();
    }
}
