//! What one caller has in use. It outlives a reload.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::lanes::Lanes;
use super::rate::Rate;

/// One principal's calls in progress, on all datasets.
const MAX_CALLS: usize = 2048;
/// Those on the same datasets. It is below what may wait on one, so there is room for the others.
const MAX_CALLS_IN_LANE: usize = 512;
/// The same for the only caller that there is.
const MAX_LOCAL_CALLS_IN_LANE: usize = 2048;
/// One principal's large requests that are read at a time.
const MAX_UPLOADS: usize = 4;

pub struct Usage {
    pub calls: Semaphore,
    pub uploads: Semaphore,
    pub lanes: Lanes,
    pub rate: Rate,
}

impl Usage {
    pub fn of_sole_caller() -> Arc<Self> {
        Self::new(MAX_LOCAL_CALLS_IN_LANE)
    }

    pub fn of_one_among_several() -> Arc<Self> {
        Self::new(MAX_CALLS_IN_LANE)
    }

    fn new(max_calls_in_lane: usize) -> Arc<Self> {
        Arc::new(Self {
            calls: Semaphore::new(MAX_CALLS),
            uploads: Semaphore::new(MAX_UPLOADS),
            lanes: Lanes::new(max_calls_in_lane),
            rate: Rate::default(),
        })
    }
}
