//! Counts what an evaluation does, and stops it once nobody waits for it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::cpu;
use crate::error::{Error, Result};

const STEPS_BETWEEN_CHECKS: u64 = 256;

/// The steps that have been taken. A step is about as much as reading one entry of an index.
///
/// Unlike the time, this is the same in each run, so a plan may adapt by it and still give its rows
/// in one order.
pub struct Work {
    steps: AtomicU64,
    /// The count at which the innermost attempt is given up.
    limit: AtomicU64,
}

impl Work {
    pub fn new() -> Self {
        Self { steps: AtomicU64::new(0), limit: AtomicU64::new(u64::MAX) }
    }

    /// Every loop of an operator calls this. Fails if the query has been cancelled.
    #[inline]
    pub fn step(&self) -> Result<()> {
        // One thread at a time evaluates a query, so this needs no atomic addition.
        let steps = self.steps() + 1;
        self.steps.store(steps, Relaxed);
        if steps.is_multiple_of(STEPS_BETWEEN_CHECKS) { self.check() } else { Ok(()) }
    }

    #[inline]
    pub fn steps(&self) -> u64 {
        self.steps.load(Relaxed)
    }

    /// Runs `task` for at most `budget` steps. `None` if it needs more.
    pub async fn attempt<T>(
        &self,
        budget: u64,
        task: impl Future<Output = Result<T>>,
    ) -> Result<Option<T>> {
        let own_limit = self.steps().saturating_add(budget);
        let outer_limit = self.limit.fetch_min(own_limit, Relaxed);
        let outcome = task.await;
        self.limit.store(outer_limit, Relaxed);
        match outcome {
            Err(_) if self.steps() >= own_limit => self.check().map(|()| None),
            outcome => outcome.map(Some),
        }
    }

    #[cold]
    fn check(&self) -> Result<()> {
        if self.steps() >= self.limit.load(Relaxed) {
            return Err(Error::internal("an attempt ran past its budget"));
        }
        cpu::check()
    }
}
