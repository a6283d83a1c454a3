//! Bounds one principal's joins, validations and dry runs, each of which holds a thread.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::config::DatasetName;
use crate::error::{Error, Result};

/// Workers for each set of datasets.
const MAX_WORKERS: usize = 8;

/// There is one queue for each set of datasets that is in use. So work that waits for a slow store
/// stands only in front of work that needs that store too.
#[derive(Default)]
pub struct Workers(Mutex<HashMap<Vec<DatasetName>, Weak<Semaphore>>>);

/// The right to do long work on a thread.
pub struct Worker {
    _permit: OwnedSemaphorePermit,
}

impl Workers {
    pub async fn acquire(&self, datasets: Vec<DatasetName>) -> Result<Worker> {
        let permit = self.queue(datasets).acquire_owned().await.map_err(Error::internal)?;
        Ok(Worker { _permit: permit })
    }

    fn queue(&self, mut datasets: Vec<DatasetName>) -> Arc<Semaphore> {
        datasets.sort();
        datasets.dedup();
        let mut queues = self.0.lock();
        if let Some(queue) = queues.get(&datasets).and_then(Weak::upgrade) {
            return queue;
        }
        queues.retain(|_, queue| queue.strong_count() > 0);
        let queue = Arc::new(Semaphore::new(MAX_WORKERS));
        queues.insert(datasets, Arc::downgrade(&queue));
        queue
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn acquire_now(workers: &Workers, names: &[&str]) -> Option<Worker> {
        let names = names.iter().map(|name| name.to_string().try_into().unwrap()).collect();
        workers.acquire(names).now_or_never().map(Result::unwrap)
    }

    #[test]
    fn work_waits_only_for_work_on_the_same_datasets() {
        let workers = Workers::default();
        let mut held: Vec<_> =
            (0..MAX_WORKERS).map(|_| acquire_now(&workers, &["a", "slow"]).unwrap()).collect();
        assert!(acquire_now(&workers, &["slow", "a"]).is_none());
        assert!(acquire_now(&workers, &["a"]).is_some());
        assert!(acquire_now(&workers, &["a", "b"]).is_some());
        held.pop();
        assert!(acquire_now(&workers, &["slow", "a"]).is_some());
    }
}
