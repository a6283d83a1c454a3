//! The endpoint actor. It decides who answers a read, and never waits for the store.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, WeakShared};
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;

use super::cache::Key;
use super::{Endpoint, Request, Ticket};
use crate::error::Result;
use crate::rdf::Page;

pub struct EndpointActor(pub Arc<Endpoint>);

type Fetch = BoxFuture<'static, Result<Arc<Page>>>;

pub enum Message {
    /// `generation` is the one that the caller found.
    Read { request: Request, generation: Option<u64>, reply: oneshot::Sender<Outcome> },
    /// A flight is over: with a page, or failed, or left by its last caller.
    Landed { key: Key, flight: u64, page: Option<Arc<Page>> },
}

pub enum Outcome {
    Cached(Arc<Page>),
    /// The callers that hold it drive it. It runs while any of them waits, and the last to leave
    /// drops the request.
    Pending(Shared<Fetch>),
}

pub struct State {
    flights: HashMap<Key, Flight>,
    started: u64,
    _probing: AbortOnDropHandle<()>,
}

struct Flight {
    number: u64,
    fetch: WeakShared<Fetch>,
    ticket: Ticket,
    /// Until it has a slot, it stands in its own principal's queue, where nobody else should wait.
    is_admitted: Arc<AtomicBool>,
}

impl Actor for EndpointActor {
    type Msg = Message;
    type State = State;
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Message>, (): ()) -> Result<State, ActorProcessingErr> {
        self.0.cache.clear();
        let endpoint = self.0.clone();
        let probing = tokio::spawn(async move {
            if !endpoint.is_probed {
                return;
            }
            loop {
                let _ = endpoint.ping().await;
                endpoint.health.next_probe().await;
            }
        });
        Ok(State { flights: HashMap::new(), started: 0, _probing: AbortOnDropHandle::new(probing) })
    }

    async fn handle(
        &self,
        myself: ActorRef<Message>,
        message: Message,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        match message {
            Message::Read { request, generation, reply } => {
                let _ = reply.send(self.decide(myself, request, generation, state).await);
            }
            // A `fresh` read replaces an older flight, whose page must not replace the newer one.
            Message::Landed { key, flight, page } => {
                if state.flights.get(&key).is_some_and(|current| current.number == flight) {
                    state.flights.remove(&key);
                    if let Some(page) =
                        page.filter(|_| self.0.generation.settled() == Some(key.generation))
                    {
                        self.0.cache.insert(key, page).await;
                    }
                }
            }
        }
        Ok(())
    }
}

impl EndpointActor {
    async fn decide(
        &self,
        myself: ActorRef<Message>,
        request: Request,
        generation: Option<u64>,
        state: &mut State,
    ) -> Outcome {
        let endpoint = self.0.clone();
        let Some(generation) =
            generation.and(endpoint.generation.settled()).filter(|_| !request.query.is_volatile())
        else {
            return Outcome::Pending(
                async move { endpoint.fetch_page(&request, || {}).await }.boxed().shared(),
            );
        };
        let key = endpoint.cache.key(generation, &request);
        if !request.fresh {
            if let Some(page) = endpoint.cache.get(&key).await {
                return Outcome::Cached(page);
            }
            let can_join = |flight: &&Flight| {
                flight.ticket == request.ticket || flight.is_admitted.load(Relaxed)
            };
            if let Some(flight) =
                state.flights.get(&key).filter(can_join).and_then(|flight| flight.fetch.upgrade())
            {
                return Outcome::Pending(flight);
            }
        }
        state.started += 1;
        let mut landing =
            Landing { actor: myself, key: key.clone(), flight: state.started, page: None };
        let (ticket, is_admitted) = (request.ticket.clone(), Arc::new(AtomicBool::new(false)));
        let admitted = is_admitted.clone();
        let fetch = async move {
            let outcome = endpoint.fetch_page(&request, || admitted.store(true, Relaxed)).await;
            landing.page = outcome.as_ref().ok().cloned();
            drop(landing);
            outcome
        };
        let flight = fetch.boxed().shared();
        state.flights.extend(
            flight
                .downgrade()
                .map(|fetch| (key, Flight { number: state.started, fetch, ticket, is_admitted })),
        );
        Outcome::Pending(flight)
    }
}

/// Reports a flight's end, however it ends, before any of its callers can ask again.
struct Landing {
    actor: ActorRef<Message>,
    key: Key,
    flight: u64,
    page: Option<Arc<Page>>,
}

impl Drop for Landing {
    fn drop(&mut self) {
        let _ = self.actor.cast(Message::Landed {
            key: self.key.clone(),
            flight: self.flight,
            page: self.page.take(),
        });
    }
}
