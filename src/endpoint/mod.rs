//! One dataset's store at run time: its actor, cache, health and admission.

mod actor;
mod admission;
mod cache;
mod cluster;
mod commit;
mod gateway;
mod generation;
mod health;
mod lookahead;
mod page;
mod request;
mod shared_turn;
mod under_way;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ractor::{Actor, ActorCell, ActorRef};
use tokio::sync::{Semaphore, oneshot, watch};
use tracing::Instrument;

use crate::config::{DatasetConfig, DatasetName, Limits};
use crate::error::{Error, Result, WriteOutcome};
use crate::rdf::Page;
use crate::store::{Ending, Impact, Read, Store, Write};
use actor::{Decision, EndpointActor, Message};
pub use admission::{Load, Slot, Ticket};
use cache::Cache;
pub use cache::CacheStats;
pub use cluster::Cluster;
pub use commit::Committed;
use commit::commit;
use gateway::Gateway;
pub use generation::{Foreseen, Generation, Sharing, Step};
pub use health::Health;
pub use lookahead::collector_with_lookahead;
pub use request::{CachePolicy, LocalCopy, PageRequest};
pub use shared_turn::SharedTurn;
use under_way::WRITES;
pub use under_way::writes_ended;

/// Calls that may wait on one dataset. It bounds the actor's mailbox, which has no bound of its
/// own.
const MAX_WAITING: usize = 1024;

/// The handle of an endpoint actor, which outlives its restarts.
pub struct Endpoint {
    parts: EndpointActor,
    /// The running actor, which its supervisor replaces.
    actor: watch::Sender<Option<ActorRef<Message>>>,
    waiting: Semaphore,
    /// No configuration in force or in use has it any more.
    is_retired: AtomicBool,
}

pub struct Fetched {
    pub page: Arc<Page>,
    pub cached: bool,
}

impl Endpoint {
    pub fn new(
        name: DatasetName,
        store: Store,
        config: &DatasetConfig,
        limits: &Limits,
        generation: Generation,
    ) -> Self {
        let parts = EndpointActor {
            gateway: Arc::new(Gateway::new(name, store, config, limits)),
            cache: Arc::new(Cache::new(config.cache_ttl_s.0, u64::from(config.cache_mb) << 20)),
            generation,
            is_probed: !config.is_outside,
        };
        Self {
            parts,
            actor: watch::Sender::new(None),
            waiting: Semaphore::new(MAX_WAITING + limits.concurrent),
            is_retired: AtomicBool::new(false),
        }
    }

    /// Starts an actor, in place of any earlier one.
    pub async fn spawn(&self, supervisor: Option<ActorCell>) -> Result<ActorCell> {
        let parts = self.parts.clone();
        let spawned = match supervisor {
            Some(supervisor) => Actor::spawn_linked(None, parts, (), supervisor).await,
            None => Actor::spawn(None, parts, ()).await,
        };
        let (actor, _) = spawned.map_err(Error::internal)?;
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
        if let Some(actor) = &*self.actor.borrow() {
            actor.stop(None);
        }
    }

    pub fn is_retired(&self) -> bool {
        self.is_retired.load(Ordering::SeqCst)
    }

    /// A page of an answer: from the cache, from an identical read that is under way, or from the
    /// store.
    pub async fn read(&self, request: PageRequest) -> Result<Fetched> {
        let _waiting = self
            .waiting
            .try_acquire()
            .map_err(|_| admission::busy("too many calls are waiting"))?;
        let mut actors = self.actor.subscribe();
        let is_in_step = self.generation().catch_up().await;
        loop {
            let (reply, decision) = oneshot::channel();
            match actors.borrow_and_update().as_ref() {
                Some(actor) => {
                    let _ =
                        actor.cast(Message::Read { request: request.clone(), is_in_step, reply });
                }
                None => drop(reply),
            }
            match decision.await {
                Ok(Decision::Cached(page)) => {
                    tracing::debug!(dataset = %self.name(), "read from the cache");
                    return Ok(Fetched { page, cached: true });
                }
                Ok(Decision::Pending(fetch)) => {
                    return Ok(Fetched { page: fetch.await?, cached: false });
                }
                // The actor is dead, and its successor will take the request.
                Err(_) => actors.changed().await.map_err(Error::internal)?,
            }
        }
    }

    /// Streams an answer of any size past the cache.
    pub async fn stream(
        &self,
        read: Read,
        ticket: &Ticket,
        copy: Option<&LocalCopy>,
    ) -> Result<Ending> {
        let slot = self.admit(ticket).await?;
        self.parts.gateway.read(&slot, read, copy).await
    }

    pub async fn admit(&self, ticket: &Ticket) -> Result<Slot> {
        self.parts.gateway.admit(ticket).await
    }

    /// Makes a change. It runs to its end even if the caller leaves.
    pub async fn write(
        &self,
        slot: Slot,
        write: Write,
        foreseen: Option<Foreseen>,
    ) -> Result<Committed> {
        let task = commit(self.parts.clone(), slot, write, foreseen);
        let task = WRITES.spawn(task.in_current_span());
        task.await.map_err(|cause| Error::internal(cause).with_outcome(WriteOutcome::Unknown))?
    }

    /// Drops all that has been read, because a write did something other than was foreseen.
    pub fn outdate_everything(&self) {
        self.generation().advance(Impact::default(), || self.parts.cache.clear());
    }

    /// Asks the store whether it is there, and gives the HTTP status of its answer.
    pub async fn ping(&self) -> Result<u16> {
        self.parts.gateway.ping().await
    }

    /// Waits until the store's files have loaded, or until it has shown its kind. The latter is
    /// given up after a part of the timeout, so that a call to a store that does not answer fails
    /// as any other does.
    pub async fn learn_about_store(&self) {
        self.store().ready().await;
        if !self.store().is_known() && self.health() != Health::Down {
            let _ = tokio::time::timeout(self.parts.gateway.timeout / 4, self.ping()).await;
        }
    }

    pub fn probe_soon(&self) {
        self.parts.gateway.health.probe_soon();
    }

    pub fn name(&self) -> &DatasetName {
        &self.parts.gateway.dataset
    }

    pub fn store(&self) -> &Store {
        &self.parts.gateway.store
    }

    pub fn generation(&self) -> &Generation {
        &self.parts.generation
    }

    pub fn health(&self) -> Health {
        self.parts.gateway.health.health()
    }

    pub fn load(&self) -> Load {
        self.parts.gateway.admission.load()
    }

    pub async fn cache_stats(&self) -> CacheStats {
        self.parts.cache.stats().await
    }
}
