//! A principal with its rights and its calls in progress.

use std::num::NonZeroU32;
use std::sync::Arc;

use tokio::sync::{Semaphore, SemaphorePermit};

use super::rate::Rate;
use super::workers::{Worker, Workers};
use crate::config::{DatasetConfig, DatasetName, Principal};
use crate::error::{Code, Result};

/// One principal's calls in progress. It is below what may wait on a dataset, so there is room for
/// the others.
const MAX_CALLS: usize = 512;
/// One principal's large requests that are held in memory at a time.
const MAX_UPLOADS: usize = 4;

pub struct Caller {
    pub name: Arc<str>,
    pub rights: Principal,
    /// It is one of `[principals]`. Otherwise it is the only caller there is, and needs no share.
    pub is_configured: bool,
    usage: Arc<Usage>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Right {
    Read,
    Write,
}

/// What a principal has in use. It outlives a reload.
struct Usage {
    calls: Semaphore,
    uploads: Semaphore,
    workers: Workers,
    rate: Rate,
}

impl Default for Usage {
    fn default() -> Self {
        Self {
            calls: Semaphore::new(MAX_CALLS),
            uploads: Semaphore::new(MAX_UPLOADS),
            workers: Workers::default(),
            rate: Rate::default(),
        }
    }
}

impl Caller {
    /// The caller on stdio, on the command line, or on a loopback listener without principals.
    pub fn local() -> Self {
        Self {
            name: "local".into(),
            rights: Principal::administrator(),
            is_configured: false,
            usage: Arc::default(),
        }
    }

    /// A configured principal. It goes on with the usage of the one that it was before a reload.
    pub fn principal(name: &str, rights: Principal, predecessor: Option<&Self>) -> Self {
        let usage = predecessor.map(|old| old.usage.clone()).unwrap_or_default();
        Self { name: name.into(), rights, is_configured: true, usage }
    }

    pub fn may(&self, right: Right, name: &DatasetName, dataset: &DatasetConfig) -> bool {
        match right {
            Right::Read => self.rights.may_read(name, dataset),
            Right::Write => self.rights.may_write(name, dataset),
        }
    }

    /// Lets a call begin, or fails with `busy`. The permit is to be held until the call ends.
    pub fn admit(
        &self,
        calls_per_minute: Option<NonZeroU32>,
    ) -> Result<Option<SemaphorePermit<'_>>> {
        let mut permit = None;
        if self.is_configured {
            let too_many = |_| {
                Code::Busy
                    .error("you have too many calls in progress", "Wait for some of them to end.")
            };
            permit = Some(self.usage.calls.try_acquire().map_err(too_many)?);
        }
        if let Some(limit) = calls_per_minute {
            self.usage.rate.count_call(limit)?;
        }
        Ok(permit)
    }

    /// Waits for the right to hold a worker thread for work on these datasets.
    pub async fn worker(&self, datasets: Vec<DatasetName>) -> Result<Worker> {
        self.usage.workers.acquire(datasets).await
    }

    /// Waits for its turn to send a large request.
    pub async fn upload(&self) -> Option<SemaphorePermit<'_>> {
        self.usage.uploads.acquire().await.ok()
    }
}
