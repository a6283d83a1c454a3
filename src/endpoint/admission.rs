//! A dataset's request slots, and each principal's share of them.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use dashmap::DashMap;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::config::Limits;
use crate::error::{Code, Error, Result};

/// Whose request it is.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Ticket {
    /// The only caller that there is, who may take every slot.
    Sole,
    Principal(Arc<str>),
    /// The build of the derived index with this name. Each has one slot of its own, so that it
    /// makes no caller and no other build wait.
    Build(&'static str),
}

pub struct Admission {
    slots: Arc<Semaphore>,
    /// What each principal and each build may hold at a time. The idle ones are dropped when
    /// another is made, since groups let in any number of callers.
    shares: DashMap<Ticket, Arc<Semaphore>>,
    express_slot: Arc<Semaphore>,
    slot_count: usize,
    slots_per_principal: usize,
    queue_wait: Duration,
    queued: AtomicUsize,
}

/// The right to have one request at the store.
pub struct Slot {
    _share: Option<OwnedSemaphorePermit>,
    _slot: OwnedSemaphorePermit,
}

/// Callers' requests that hold a slot, and those that wait for one.
pub struct Load {
    pub in_flight: usize,
    pub queued: usize,
}

impl Admission {
    pub fn new(limits: &Limits) -> Self {
        Self {
            slots: Arc::new(Semaphore::new(limits.concurrent)),
            shares: DashMap::new(),
            express_slot: Arc::new(Semaphore::new(1)),
            slot_count: limits.concurrent,
            slots_per_principal: limits.concurrent_per_principal,
            queue_wait: limits.queue_wait_s.0,
            queued: AtomicUsize::new(0),
        }
    }

    /// Waits for a slot. A caller's request is `busy` after `limits.queue_wait_s`.
    ///
    /// A principal's further requests wait for its own share, and so never stand in front of
    /// anyone else's.
    pub async fn admit(&self, ticket: &Ticket) -> Result<Slot> {
        if let Ticket::Build(_) = ticket {
            return Ok(Slot { _share: None, _slot: acquire(self.share(ticket, 1)).await? });
        }
        let _queued = Queued::join(&self.queued);
        let slot = async {
            let mut share = None;
            if let Ticket::Principal(_) = ticket {
                share = Some(acquire(self.share(ticket, self.slots_per_principal)).await?);
            }
            Ok(Slot { _share: share, _slot: acquire(self.slots.clone()).await? })
        };
        tokio::time::timeout(self.queue_wait, slot)
            .await
            .map_err(|_| busy("no request slot came free"))?
    }

    /// Waits for the one slot beside the others, whose holder must give it up within moments.
    pub async fn admit_express(&self) -> Result<Slot> {
        Ok(Slot { _share: None, _slot: acquire(self.express_slot.clone()).await? })
    }

    pub fn load(&self) -> Load {
        Load {
            in_flight: self.slot_count - self.slots.available_permits(),
            queued: self.queued.load(Relaxed),
        }
    }

    fn share(&self, ticket: &Ticket, size: usize) -> Arc<Semaphore> {
        if let Some(share) = self.shares.get(ticket) {
            return share.clone();
        }
        self.shares.retain(|_, share| Arc::strong_count(share) > 1);
        self.shares.entry(ticket.clone()).or_insert_with(|| Arc::new(Semaphore::new(size))).clone()
    }
}

async fn acquire(semaphore: Arc<Semaphore>) -> Result<OwnedSemaphorePermit> {
    semaphore.acquire_owned().await.map_err(Error::internal)
}

/// Counts a request as queued until it is dropped.
struct Queued<'a>(&'a AtomicUsize);

impl<'a> Queued<'a> {
    fn join(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Relaxed);
        Self(count)
    }
}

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

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use tokio::time::{Instant, timeout};

    use super::*;

    fn principal(name: &str) -> Ticket {
        Ticket::Principal(name.into())
    }

    fn hold(admission: &Admission, ticket: &Ticket, count: usize) -> Vec<Slot> {
        (0..count).map(|_| admission.admit(ticket).now_or_never().unwrap().unwrap()).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_is_busy_after_the_queue_wait() {
        let limits = Limits::default();
        let admission = Admission::new(&limits);
        let _held = hold(&admission, &Ticket::Sole, limits.concurrent);
        let started = Instant::now();
        let error = admission.admit(&Ticket::Sole).await.err().unwrap();
        assert_eq!(error.code, Code::Busy);
        assert_eq!(started.elapsed(), limits.queue_wait_s.0);
        assert_eq!(admission.load().queued, 0);
    }

    #[tokio::test(start_paused = true)]
    async fn a_principal_past_its_share_waits_behind_itself_only() {
        let limits = Limits::default();
        let admission = Admission::new(&limits);
        let greedy = principal("greedy");
        let held = hold(&admission, &greedy, limits.concurrent_per_principal);
        let mut waiting = std::pin::pin!(admission.admit(&greedy));
        assert!(waiting.as_mut().now_or_never().is_none());
        assert_eq!(admission.load().queued, 1);
        assert!(admission.admit(&principal("other")).now_or_never().is_some());
        drop(held);
        assert!(waiting.await.is_ok());
    }

    #[tokio::test(start_paused = true)]
    async fn a_build_waits_only_for_its_own_earlier_request() {
        let limits = Limits::default();
        let admission = Admission::new(&limits);
        let _callers = hold(&admission, &Ticket::Sole, limits.concurrent);
        let _slow = hold(&admission, &Ticket::Build("schema"), 1);
        assert!(admission.admit(&Ticket::Build("examples")).now_or_never().is_some());
        let second = admission.admit(&Ticket::Build("schema"));
        assert!(timeout(limits.queue_wait_s.0 * 10, second).await.is_err());
    }
}
