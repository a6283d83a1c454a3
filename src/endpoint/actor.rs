//! The endpoint actor. It decides who answers a read, and never waits for the store.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, WeakShared};
use ractor::{Actor, ActorProcessingErr, ActorRef};
use rustc_hash::FxHashMap;
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;

use super::admission::Ticket;
use super::cache::{Cache, Key};
use super::gateway::Gateway;
use super::generation::Generation;
use super::page::fetch;
use super::request::{CachePolicy, PageRequest};
use crate::error::Result;
use crate::rdf::Page;
use crate::sparql::CheckedQuery;

/// What the actor works with. All of it outlives a restart.
#[derive(Clone)]
pub struct EndpointActor {
    pub gateway: Arc<Gateway>,
    pub cache: Arc<Cache>,
    pub generation: Generation,
    /// Whether the store is probed even while nobody uses it.
    pub is_probed: bool,
}

type Fetch = BoxFuture<'static, Result<Arc<Page>>>;

pub enum Message {
    Read {
        request: PageRequest,
        /// Whether other replicas' writes are known, so that a page may be shared and kept.
        is_in_step: bool,
        reply: oneshot::Sender<Decision>,
    },
    /// A flight is over: with a page, or failed, or left by its last caller.
    Landed { key: Key, flight: u64, page: Option<Arc<Page>> },
}

pub enum Decision {
    Cached(Arc<Page>),
    /// The callers that hold it drive it. It runs while any of them waits, and the last to leave
    /// drops the request.
    Pending(Shared<Fetch>),
}

pub struct State {
    flights: FxHashMap<Key, Flight>,
    flights_started: u64,
    _probing: AbortOnDropHandle<()>,
}

/// A read on its way to the store, which identical reads can join.
struct Flight {
    number: u64,
    query: Arc<CheckedQuery>,
    /// The generation in which what the query reads last changed.
    generation: u64,
    fetch: WeakShared<Fetch>,
    ticket: Ticket,
    is_admitted: Arc<AtomicBool>,
}

impl Flight {
    /// Its fetch, for another read to share. `None` if it is over or of another generation, or if
    /// it still stands in another principal's queue, where nobody else should wait.
    fn join(&self, ticket: &Ticket, generation: u64) -> Option<Shared<Fetch>> {
        let is_open = self.ticket == *ticket || self.is_admitted.load(Relaxed);
        if is_open && self.generation == generation { self.fetch.upgrade() } else { None }
    }
}

impl Actor for EndpointActor {
    type Msg = Message;
    type State = State;
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Message>, (): ()) -> Result<State, ActorProcessingErr> {
        self.cache.clear();
        let probing = AbortOnDropHandle::new(tokio::spawn(self.clone().probe()));
        Ok(State { flights: FxHashMap::default(), flights_started: 0, _probing: probing })
    }

    async fn handle(
        &self,
        myself: ActorRef<Message>,
        message: Message,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        match message {
            Message::Read { request, is_in_step, reply } => {
                let may_share = is_in_step
                    && request.cache != CachePolicy::Ignore
                    && !request.query.is_volatile();
                let decision = match self.generation.of_last_change(request.query.reach()) {
                    Some(generation) if may_share => {
                        self.decide(myself, request, generation, state).await
                    }
                    _ => Decision::Pending(
                        fetch(self.gateway.clone(), request, Arc::default()).boxed().shared(),
                    ),
                };
                let _ = reply.send(decision);
            }
            Message::Landed { key, flight, page } => {
                // A `fresh` read replaces an older flight, whose page must not replace the newer
                // one.
                if state.flights.get(&key).is_none_or(|current| current.number != flight) {
                    return Ok(());
                }
                let flight = state.flights.remove(&key);
                if let Some(flight) = flight
                    && let Some(page) = page
                {
                    Box::pin(self.keep(key, flight, page)).await;
                }
            }
        }
        Ok(())
    }
}

impl EndpointActor {
    async fn probe(self) {
        if !self.is_probed {
            return;
        }
        loop {
            let _ = self.gateway.ping().await;
            self.gateway.health.next_probe().await;
        }
    }

    /// Caches a page, unless what it was read from has changed since it was asked for.
    async fn keep(&self, key: Key, flight: Flight, page: Arc<Page>) {
        // The page's callers get their replies first.
        tokio::task::yield_now().await;
        if self.generation.of_last_change(flight.query.reach()) == Some(flight.generation) {
            self.cache.insert(key, flight.generation, page).await;
        }
    }

    /// Answers a read that may be shared: from the cache, by a flight under way, or by a new one.
    async fn decide(
        &self,
        myself: ActorRef<Message>,
        request: PageRequest,
        generation: u64,
        state: &mut State,
    ) -> Decision {
        let key = Key::new(&request);
        if request.cache == CachePolicy::Use {
            if let Some(page) = self.cache.get(&key, generation).await {
                return Decision::Cached(page);
            }
            if let Some(fetch) =
                state.flights.get(&key).and_then(|flight| flight.join(&request.ticket, generation))
            {
                return Decision::Pending(fetch);
            }
        }
        state.flights_started += 1;
        let number = state.flights_started;
        let ticket = request.ticket.clone();
        let query = request.query.clone();
        let is_admitted = Arc::new(AtomicBool::new(false));
        let landing = Landing { actor: myself, key: key.clone(), flight: number, page: None };
        let fetch = fetch(self.gateway.clone(), request, is_admitted.clone());
        let shared = fetch.inspect(move |outcome| landing.report(outcome)).boxed().shared();
        if let Some(fetch) = shared.downgrade() {
            let flight = Flight { number, query, generation, fetch, ticket, is_admitted };
            state.flights.insert(key, flight);
        }
        Decision::Pending(shared)
    }
}

/// Reports a flight's end, however it ends, before any of its callers can ask again.
struct Landing {
    actor: ActorRef<Message>,
    key: Key,
    flight: u64,
    page: Option<Arc<Page>>,
}

impl Landing {
    fn report(mut self, outcome: &Result<Arc<Page>>) {
        self.page = outcome.as_ref().ok().cloned();
    }
}

impl Drop for Landing {
    fn drop(&mut self) {
        let landed =
            Message::Landed { key: self.key.clone(), flight: self.flight, page: self.page.take() };
        let _ = self.actor.cast(landed);
    }
}
