//! The router actor. It owns the registry, dispatches each call, and keeps the endpoint actors
//! alive. No handler waits for a store or parses a query.

use std::sync::Arc;

use ractor::{Actor, ActorProcessingErr, ActorRef, SupervisionEvent};
use tokio::sync::{oneshot, watch};

use super::dispatch::{PendingCall, dispatch};
use super::registry::Registry;
use super::supervisor::{Child, Supervisor};
use crate::cpu::Pool;

pub struct RouterActor;

pub enum Message {
    Call(Box<PendingCall>),
    /// Puts a registry in force.
    Swap {
        registry: Arc<Registry>,
        done: oneshot::Sender<()>,
    },
    /// An endpoint actor's pause before its restart is over.
    Restart(Child),
}

pub struct State {
    /// The front doors may look at it, and only the actor changes it.
    registry: watch::Sender<Arc<Registry>>,
    supervisor: Supervisor<Message>,
}

impl Actor for RouterActor {
    type Msg = Message;
    type State = State;
    type Arguments = watch::Sender<Arc<Registry>>;

    async fn pre_start(
        &self,
        myself: ActorRef<Message>,
        registry: Self::Arguments,
    ) -> Result<State, ActorProcessingErr> {
        Ok(State { registry, supervisor: Supervisor::new(myself, Message::Restart) })
    }

    async fn post_start(
        &self,
        _: ActorRef<Message>,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let first = state.registry.borrow().clone();
        state.start_up(&first).await;
        Ok(())
    }

    /// Its future is copied for each message, so what is large and seldom runs is boxed.
    async fn handle(
        &self,
        _: ActorRef<Message>,
        message: Message,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        match message {
            Message::Call(call) => dispatch(&state.registry.borrow(), *call),
            Message::Swap { registry, done } => {
                Box::pin(state.start_up(&registry)).await;
                state.registry.send_replace(registry);
                let _ = done.send(());
            }
            Message::Restart(child) => Box::pin(state.supervisor.start(child)).await,
        }
        Ok(())
    }

    async fn handle_supervisor_evt(
        &self,
        _: ActorRef<Message>,
        event: SupervisionEvent,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        if let SupervisionEvent::ActorTerminated(actor, ..)
        | SupervisionEvent::ActorFailed(actor, _) = event
        {
            state.supervisor.note_stopped(actor.get_id());
        }
        Ok(())
    }
}

impl State {
    /// Sizes the memory pool for a registry, and starts the endpoint actors that it has added.
    async fn start_up(&mut self, registry: &Registry) {
        Pool::shared().set_limit(registry.config.limits.max_memory_bytes());
        for endpoint in registry.datasets.endpoints() {
            if !endpoint.was_started() {
                self.supervisor.start(Child::new(endpoint.clone())).await;
            }
        }
    }
}
