//! One dataset at run time: its actor, cache, health and admission.

mod actor;
mod admission;
mod cache;
mod cluster;
mod generation;
mod health;
mod page;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures_util::FutureExt;
use ractor::{Actor, ActorCell, ActorRef};
use tokio::sync::{Semaphore, oneshot, watch};
use tokio::time::{Instant, timeout_at};
use tokio_util::task::TaskTracker;

use crate::config::{DatasetConfig, Limits};
use crate::error::{Code, Error, Result};
use crate::rdf::{Page, Prefixes, View};
use crate::sparql::Checked;
use crate::store::{Dialect, Ending, Read, Snapshot, Store, Urls, Write, Written, may_land_later};
use actor::{EndpointActor, Message, Outcome};
use admission::Admission;
pub use admission::{Load, Slot, Ticket};
use cache::Cache;
pub use cache::CacheStats;
pub use cluster::Cluster;
pub use generation::Generation;
use health::Health;
pub use health::State;

/// Calls that may wait on one dataset. It bounds the actor's mailbox, which has no bound of its
/// own.
const MAX_WAITING: usize = 1024;

/// Writes in progress, which go on when their callers have left.
static WRITES: LazyLock<TaskTracker> = LazyLock::new(TaskTracker::new);

pub async fn writes_ended() {
    WRITES.close();
    WRITES.wait().await;
}

/// The part of a dataset that outlives its actor.
pub struct Endpoint {
    pub store: Store,
    cache: Cache,
    health: Health,
    /// The running actor, which its supervisor replaces.
    actor: watch::Sender<Option<ActorRef<Message>>>,
    waiting: Semaphore,
    admission: Admission,
    pub generation: Generation,
    /// No configuration in force or in use has it any more.
    is_retired: AtomicBool,
    timeout: Duration,
    is_probed: bool,
}

#[derive(Clone)]
pub struct Request {
    pub query: Arc<Checked>,
    pub view: View,
    /// Those that the page may use.
    pub prefixes: Prefixes,
    /// Ask the store, whatever is cached or on its way.
    pub fresh: bool,
    pub ticket: Ticket,
    /// What answers in place of the store.
    pub copy: Option<LocalCopy>,
    pub deadline: Instant,
}

/// Data that was derived from the store's. Its answers are cached like the store's, under its own
/// number.
#[derive(Clone)]
pub struct LocalCopy {
    number: u64,
    snapshot: Arc<Snapshot>,
}

impl LocalCopy {
    pub fn new(snapshot: Arc<Snapshot>) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        Self { number: MADE.fetch_add(1, Ordering::Relaxed), snapshot }
    }
}

pub struct Answer {
    pub page: Arc<Page>,
    pub cached: bool,
}

impl Endpoint {
    pub fn new(
        store: Store,
        config: &DatasetConfig,
        limits: &Limits,
        generation: Generation,
    ) -> Self {
        Self {
            store,
            cache: Cache::new(config.cache_ttl_s.0, u64::from(config.cache_mb) << 20),
            health: Health::new(config.health_interval_s.0),
            actor: watch::Sender::new(None),
            waiting: Semaphore::new(MAX_WAITING + limits.concurrent),
            admission: Admission::new(limits),
            generation,
            is_retired: AtomicBool::new(false),
            timeout: config.timeout_s.0,
            is_probed: !config.is_outside,
        }
    }

    /// Starts an actor for this dataset, under `supervisor`.
    pub async fn spawn(self: &Arc<Self>, supervisor: ActorCell) -> Result<ActorCell> {
        let (actor, _) = Actor::spawn_linked(None, EndpointActor(self.clone()), (), supervisor)
            .await
            .map_err(Error::internal)?;
        self.actor.send_replace(Some(actor.clone()));
        if self.is_retired() {
            actor.stop(None);
        }
        Ok(actor.get_cell())
    }

    pub fn was_started(&self) -> bool {
        self.actor.borrow().is_some()
    }

    /// Stops its actor for good.
    pub fn retire(&self) {
        self.is_retired.store(true, Ordering::SeqCst);
        self.actor.borrow().iter().for_each(|actor| actor.stop(None));
    }

    pub fn is_retired(&self) -> bool {
        self.is_retired.load(Ordering::SeqCst)
    }

    /// A page of an answer: from the cache, from an identical read that is under way, or from the
    /// store.
    pub async fn read(&self, request: Request) -> Result<Answer> {
        let _waiting = self
            .waiting
            .try_acquire()
            .map_err(|_| admission::busy("too many calls are waiting"))?;
        let (mut actors, generation) = (self.actor.subscribe(), self.generation.current().await);
        loop {
            let (reply, outcome) = oneshot::channel();
            if let Some(actor) = actors.borrow_and_update().as_ref() {
                let _ = actor.cast(Message::Read { request: request.clone(), generation, reply });
            } else {
                drop(reply);
            }
            match outcome.await {
                Ok(Outcome::Cached(page)) => return Ok(Answer { page, cached: true }),
                Ok(Outcome::Pending(flight)) => {
                    return Ok(Answer { page: flight.await?, cached: false });
                }
                // The actor is dead, and its successor will take the request.
                Err(_) => actors.changed().await.map_err(Error::internal)?,
            }
        }
    }

    /// Streams an answer of any size past the cache.
    pub async fn stream(&self, read: Read, ticket: &Ticket) -> Result<Ending> {
        let _slot = self.admit(ticket).await?;
        self.observed(self.store.read(read)).await
    }

    /// A slot for a write. Even a write that gets none clears the cache, as every attempt does.
    pub async fn admit_write(&self, ticket: &Ticket) -> Result<Slot> {
        drop(self.generation.begin_write());
        self.admit(ticket).await
    }

    /// Makes a change. It runs to its end even if the caller leaves, and keeps `held` until then.
    pub async fn write(
        self: &Arc<Self>,
        write: Write,
        held: impl Send + 'static,
    ) -> Result<Written> {
        let endpoint = self.clone();
        let task = WRITES.spawn(async move {
            let (_held, writing) = (held, endpoint.generation.begin_write());
            let outcome = endpoint.observed(endpoint.store.write(write)).await;
            endpoint.cache.clear();
            let is_announced = writing.end(outcome.as_ref().is_err_and(may_land_later)).await;
            outcome.map(|written| Written { is_unannounced: !is_announced, ..written })
        });
        task.await.map_err(|cause| {
            Error::internal(cause).with_outcome(crate::error::WriteOutcome::Unknown)
        })?
    }

    pub fn load(&self) -> Load {
        self.admission.load()
    }

    pub async fn snapshot(&self) -> Result<Option<Snapshot>> {
        match self.store.as_embedded() {
            Some(store) => store.snapshot().await.map(Some),
            None => Ok(None),
        }
    }

    pub async fn claims_union(&self, deadline: Instant) -> Option<bool> {
        self.store.as_remote()?.claims_union(deadline).await
    }

    /// Asks the store whether it is there, without taking a slot, and records what it finds.
    pub async fn ping(&self) -> Result<u16> {
        self.store.ready().await;
        let started = Instant::now();
        // A little short of a call's deadline, so that endpoint_ping can report its own failure.
        let deadline = started + self.timeout.mul_f32(0.95);
        let outcome = timeout_at(deadline, self.store.ping(deadline)).await.unwrap_or_else(|_| {
            Err(Code::Timeout.error(
                format!("no answer to a trivial query within {:?}", self.timeout),
                "Check that the store is running and not overloaded.",
            ))
        });
        self.health.record(started, outcome.as_ref().err());
        outcome
    }

    /// Waits until the store's files have loaded, or until it has shown its kind. That is given up
    /// after a part of the timeout, so that a call to a store that does not answer fails as any
    /// other does.
    pub async fn learn_about_store(&self) {
        self.store.ready().await;
        if !self.store.is_known() && self.health.state() != State::Down {
            let _ = tokio::time::timeout(self.timeout / 4, self.ping()).await;
        }
    }

    pub fn health(&self) -> State {
        self.health.state()
    }

    /// Has the store probed soon.
    pub fn suspect(&self) {
        self.health.suspect();
    }

    pub fn is_loading(&self) -> bool {
        self.store.ready().now_or_never().is_none()
    }

    pub async fn cache_stats(&self) -> CacheStats {
        self.cache.stats().await
    }

    pub fn dialect(&self) -> &Dialect {
        self.store.dialect()
    }

    pub fn urls(&self) -> Urls {
        self.store.as_remote().map(|store| store.urls()).unwrap_or_default()
    }

    /// Waits for a slot at a store that is not known to be down.
    async fn admit(&self, ticket: &Ticket) -> Result<Slot> {
        self.store.ready().await;
        self.health.check()?;
        self.admission.admit(ticket).await
    }

    /// Lets a request's outcome inform the health check. Only a probe can mark the store down.
    async fn observed<T>(&self, request: impl Future<Output = Result<T>>) -> Result<T> {
        let outcome = request.await;
        match &outcome {
            Ok(_) => self.health.record(Instant::now(), None),
            Err(error) if health::means_down(error) => self.health.suspect(),
            Err(_) => {}
        }
        outcome
    }
}
