//! Bounds one caller's calls and workers, apart for each set of datasets that they use.
//!
//! So work that waits for a slow store stands only in front of work that needs that store too.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::error::{Code, Error, Result};

/// The joins, validations and dry runs of one lane that hold a thread.
const MAX_WORKERS: usize = 8;

pub struct Lanes {
    /// The calls in progress that each lane takes.
    max_calls: usize,
    /// By their sorted names. The idle ones are dropped when another is made.
    lanes: Mutex<HashMap<Vec<Box<str>>, Arc<Lane>>>,
}

struct Lane {
    load: Mutex<Load>,
    workers: Arc<Semaphore>,
    /// Places for work that holds a worker or waits for one.
    worker_queue: Arc<Semaphore>,
}

#[derive(Default)]
struct Load {
    calls: usize,
    argument_bytes: usize,
}

/// A call's place in its lane.
pub struct Place {
    lane: Arc<Lane>,
    argument_bytes: usize,
}

/// The right to do long work on a thread.
pub struct Worker {
    _lane: Arc<Lane>,
    _queued: OwnedSemaphorePermit,
    _working: OwnedSemaphorePermit,
}

impl Lanes {
    pub fn new(max_calls: usize) -> Self {
        Self { max_calls, lanes: Mutex::default() }
    }

    /// Fails with `busy` if the lane has too many calls, or if their arguments would pass
    /// `max_bytes`.
    pub fn enter<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
        argument_bytes: usize,
        max_bytes: usize,
    ) -> Result<Place> {
        let lane = self.lane(names);
        let mut load = lane.load.lock();
        let is_too_heavy = load.calls > 0 && load.argument_bytes + argument_bytes > max_bytes;
        if load.calls >= self.max_calls || is_too_heavy {
            return Err(too_many_calls());
        }
        load.calls += 1;
        load.argument_bytes += argument_bytes;
        drop(load);
        Ok(Place { lane, argument_bytes })
    }

    /// Waits for a worker. Fails with `busy` if too much waits already.
    pub fn worker<'a, I: IntoIterator<Item = &'a str>>(
        &self,
        names: I,
    ) -> impl Future<Output = Result<Worker>> + Send + use<I> {
        let lane = self.lane(names);
        async move {
            let queued =
                lane.worker_queue.clone().try_acquire_owned().map_err(|_| too_many_calls())?;
            let working = lane.workers.clone().acquire_owned().await.map_err(Error::internal)?;
            Ok(Worker { _lane: lane, _queued: queued, _working: working })
        }
    }

    fn lane<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Arc<Lane> {
        let mut names: Vec<_> = names.into_iter().map(Box::from).collect();
        names.sort();
        names.dedup();
        let mut lanes = self.lanes.lock();
        if let Some(lane) = lanes.get(&names) {
            return lane.clone();
        }
        lanes.retain(|_, lane| Arc::strong_count(lane) > 1);
        let lane = Arc::new(Lane {
            load: Mutex::default(),
            workers: Arc::new(Semaphore::new(MAX_WORKERS)),
            // A query with SERVICE waits here but has its place in its own dataset's lane, which
            // it must not fill.
            worker_queue: Arc::new(Semaphore::new(self.max_calls / 2)),
        });
        lanes.insert(names, lane.clone());
        lane
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut load = self.lane.load.lock();
        load.calls -= 1;
        load.argument_bytes -= self.argument_bytes;
    }
}

pub fn too_many_calls() -> Error {
    Code::Busy.error("you have too many calls in progress", "Wait for some of them to end.")
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn worker_now(lanes: &Lanes, names: &[&str]) -> Option<Worker> {
        lanes.worker(names.iter().copied()).now_or_never().map(Result::unwrap)
    }

    #[test]
    fn work_waits_only_for_work_on_the_same_datasets() {
        let lanes = Lanes::new(100);
        let mut held: Vec<_> =
            (0..MAX_WORKERS).map(|_| worker_now(&lanes, &["a", "slow"]).unwrap()).collect();
        assert!(worker_now(&lanes, &["slow", "a"]).is_none());
        assert!(worker_now(&lanes, &["a"]).is_some());
        assert!(worker_now(&lanes, &["a", "b"]).is_some());
        held.pop();
        assert!(worker_now(&lanes, &["slow", "a"]).is_some());
    }

    #[test]
    fn a_full_lane_refuses_only_its_own_calls() {
        let lanes = Lanes::new(2);
        let mut held = vec![lanes.enter(["slow"], 0, 100), lanes.enter(["slow"], 0, 100)];
        assert!(lanes.enter(["slow"], 0, 100).is_err());
        assert!(lanes.enter(["other"], 0, 100).is_ok());
        held.pop();
        assert!(lanes.enter(["slow"], 0, 100).is_ok());
    }

    #[test]
    fn large_arguments_fill_a_lane_but_one_call_always_fits() {
        let lanes = Lanes::new(100);
        let first = lanes.enter(["slow"], 150, 100).unwrap();
        assert!(lanes.enter(["slow"], 60, 100).is_err());
        drop(first);
        assert!(lanes.enter(["slow"], 60, 100).is_ok());
    }
}
