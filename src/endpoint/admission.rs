//! A dataset's request slots, and each principal's share of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use dashmap::DashMap;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::config::Limits;
use crate::error::{Code, Error, Result};

/// Whose request it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ticket {
    /// The only caller that there is, who may take every slot.
    Sole,
    Principal(Arc<str>),
    /// Builds have a slot of their own, so that they make no caller wait.
    Background,
}

pub struct Admission {
    slots: Arc<Semaphore>,
    background: Arc<Semaphore>,
    shares: DashMap<Arc<str>, Arc<Semaphore>>,
    limits: (usize, usize),
    queue_wait: Duration,
    queued: AtomicUsize,
}

pub struct Slot {
    _share: Option<OwnedSemaphorePermit>,
    _slot: OwnedSemaphorePermit,
}

pub struct Load {
    pub in_flight: usize,
    pub queued: usize,
}

impl Admission {
    pub fn new(limits: &Limits) -> Self {
        Self {
            slots: Arc::new(Semaphore::new(limits.concurrent)),
            background: Arc::new(Semaphore::new(1)),
            shares: DashMap::new(),
            limits: (limits.concurrent, limits.concurrent_per_principal),
            queue_wait: limits.queue_wait_s.0,
            queued: AtomicUsize::new(0),
        }
    }

    /// A principal's further requests wait for its own share, and so never stand in front of anyone
    /// else's.
    pub async fn admit(&self, ticket: &Ticket) -> Result<Slot> {
        let take = async |from: Arc<Semaphore>| from.acquire_owned().await.map_err(Error::internal);
        let share = match ticket {
            Ticket::Background => {
                return Ok(Slot { _share: None, _slot: take(self.background.clone()).await? });
            }
            Ticket::Principal(name) => Some(
                self.shares
                    .entry(name.clone())
                    .or_insert_with(|| Arc::new(Semaphore::new(self.limits.1)))
                    .clone(),
            ),
            Ticket::Sole => None,
        };
        self.queued.fetch_add(1, Relaxed);
        let _queued = Queued(&self.queued);
        let slot = async {
            let share = if let Some(share) = share { Some(take(share).await?) } else { None };
            Ok(Slot { _share: share, _slot: take(self.slots.clone()).await? })
        };
        tokio::time::timeout(self.queue_wait, slot)
            .await
            .map_err(|_| busy("no request slot came free"))?
    }

    pub fn load(&self) -> Load {
        Load {
            in_flight: self.limits.0 - self.slots.available_permits(),
            queued: self.queued.load(Relaxed),
        }
    }
}

struct Queued<'a>(&'a AtomicUsize);

impl Drop for Queued<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

pub fn busy(why: &str) -> Error {
    let hint = "Try again shortly, with fewer calls at once. The operator can raise \
                `limits.concurrent`, `limits.concurrent_per_principal` or `limits.queue_wait_s`.";
    Code::Busy.error(why, hint)
}
