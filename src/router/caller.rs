//! Who is calling, and how much of the server is theirs.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use tokio::time::Instant;

use super::{Access, Dataset};
use crate::config::Principal;
use crate::error::{Code, Error, Result};

/// One principal's calls in progress. It is below what may wait on a dataset, so there is room for
/// the others.
const MAX_CALLS: usize = 512;

/// Joins, validations and dry runs in progress, each of which holds a worker thread: in all, and of
/// one principal.
static WORKERS: Semaphore = Semaphore::const_new(64);
const OWN_WORKERS: usize = 8;

/// One principal's large requests that are held in memory at a time.
const OWN_UPLOADS: usize = 4;

const MINUTE: Duration = Duration::from_secs(60);

pub struct Caller {
    pub name: Arc<str>,
    pub rights: Principal,
    /// Otherwise it is the only caller there is, and needs no share.
    pub(super) is_configured: bool,
    /// It outlives a reload.
    pub(super) usage: Arc<Usage>,
}

pub(super) struct Usage {
    calls: Semaphore,
    workers: Arc<Semaphore>,
    uploads: Semaphore,
    /// When its calls of the last minute began.
    recent: Mutex<VecDeque<Instant>>,
}

/// The right to do long work on a worker thread.
pub struct Worker {
    _own: Option<OwnedSemaphorePermit>,
    _any: SemaphorePermit<'static>,
}

impl Default for Usage {
    fn default() -> Self {
        Self {
            calls: Semaphore::new(MAX_CALLS),
            workers: Arc::new(Semaphore::new(OWN_WORKERS)),
            uploads: Semaphore::new(OWN_UPLOADS),
            recent: Mutex::default(),
        }
    }
}

impl Caller {
    /// The caller on stdio, on the command line, or on a loopback listener without principals.
    pub(super) fn local() -> Self {
        Self {
            name: "local".into(),
            rights: Principal::administrator(),
            is_configured: false,
            usage: Arc::default(),
        }
    }

    pub fn may(&self, access: Access, dataset: &Dataset) -> bool {
        let has = if access == Access::Write { Principal::may_write } else { Principal::may_read };
        has(&self.rights, &dataset.name, &dataset.settings)
    }

    /// Lets a call begin. `per_minute` is 0 for no limit.
    pub(super) fn admit(&self, per_minute: usize) -> Result<Option<SemaphorePermit<'_>>> {
        let too_many = |_| {
            Code::Busy.error("you have too many calls in progress", "Wait for some of them to end.")
        };
        let permit = self
            .is_configured
            .then(|| self.usage.calls.try_acquire().map_err(too_many))
            .transpose()?;
        if per_minute > 0 {
            let mut recent = self.usage.recent.lock();
            while recent.pop_front_if(|began| began.elapsed() >= MINUTE).is_some() {}
            if let Some(oldest) = recent.len().checked_sub(per_minute).map(|place| recent[place]) {
                let wait = MINUTE.saturating_sub(oldest.elapsed()).as_secs() + 1;
                let hint = format!(
                    "Try again in {wait} s. The operator can raise `http.calls_per_minute`."
                );
                return Err(Code::Busy
                    .error(format!("you have made {per_minute} calls within a minute"), hint)
                    .with("retry_after_s", wait));
            }
            recent.push_back(Instant::now());
        }
        Ok(permit)
    }

    pub(super) async fn worker(&self) -> Result<Worker> {
        let own = if self.is_configured {
            self.usage.workers.clone().acquire_owned().await.ok()
        } else {
            None
        };
        Ok(Worker { _own: own, _any: WORKERS.acquire().await.map_err(Error::internal)? })
    }

    /// Waits for its turn to send a large request.
    pub async fn upload(&self) -> Option<SemaphorePermit<'_>> {
        self.usage.uploads.acquire().await.ok()
    }
}
