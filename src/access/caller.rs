//! A principal with its rights and its calls in progress.

use std::num::NonZeroU32;
use std::sync::Arc;

use tokio::sync::{Semaphore, SemaphorePermit};

use super::lanes::{Lanes, too_many_calls};
use super::rate::Rate;
use crate::config::{DatasetConfig, DatasetName, Principal};
use crate::error::Result;

/// One principal's calls in progress, on all datasets.
const MAX_CALLS: usize = 2048;
/// Those on the same datasets. It is below what may wait on one, so there is room for the others.
const MAX_CALLS_IN_LANE: usize = 512;
/// The same for the only caller that there is.
const MAX_LOCAL_CALLS_IN_LANE: usize = 2048;
/// One principal's large requests that are read at a time.
const MAX_UPLOADS: usize = 4;

pub struct Caller {
    pub name: Arc<str>,
    pub rights: Principal,
    /// It is one of `[principals]`. Otherwise it is the only caller there is, and needs no share.
    pub is_configured: bool,
    /// No list of tools holds it back.
    pub has_every_tool: bool,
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
    lanes: Lanes,
    rate: Rate,
}

impl Usage {
    fn new(max_calls_in_lane: usize) -> Arc<Self> {
        Arc::new(Self {
            calls: Semaphore::new(MAX_CALLS),
            uploads: Semaphore::new(MAX_UPLOADS),
            lanes: Lanes::new(max_calls_in_lane),
            rate: Rate::default(),
        })
    }
}

impl Caller {
    /// The caller on stdio, on the command line, or on a loopback listener without principals.
    pub fn local() -> Self {
        Self {
            name: "local".into(),
            rights: Principal::administrator(),
            is_configured: false,
            has_every_tool: false,
            usage: Usage::new(MAX_LOCAL_CALLS_IN_LANE),
        }
    }

    /// The caller that tries out a configuration's queries for its operator.
    pub fn checker() -> Self {
        Self { has_every_tool: true, ..Self::local() }
    }

    /// A configured principal. It goes on with the usage of the one that it was before a reload.
    pub fn principal(name: &str, rights: Principal, predecessor: Option<&Self>) -> Self {
        let usage = match predecessor {
            Some(old) => old.usage.clone(),
            None => Usage::new(MAX_CALLS_IN_LANE),
        };
        Self { name: name.into(), rights, is_configured: true, has_every_tool: false, usage }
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
            permit = Some(self.usage.calls.try_acquire().map_err(|_| too_many_calls())?);
        }
        if let Some(limit) = calls_per_minute {
            self.usage.rate.count_call(limit)?;
        }
        Ok(permit)
    }

    /// Its calls and workers, by the datasets that they use.
    pub fn lanes(&self) -> &Lanes {
        &self.usage.lanes
    }

    /// Waits for its turn to send a large request.
    pub async fn upload(&self) -> Option<SemaphorePermit<'_>> {
        self.usage.uploads.acquire().await.ok()
    }
}
