//! Restarts endpoint actors, with back-off.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use ractor::{ActorId, ActorRef, Message};
use tokio::time::Instant;

use crate::endpoint::Endpoint;

/// The pause before a restart doubles from this.
const FIRST_BACK_OFF: Duration = Duration::from_millis(10);
/// An actor that outlives the longest pause starts again from the first.
const MAX_BACK_OFF: Duration = Duration::from_secs(5);

pub struct Supervisor<M> {
    actor: ActorRef<M>,
    /// The message that has the actor call [`Self::start`].
    restart: fn(Child) -> M,
    running: HashMap<ActorId, (Child, Instant)>,
}

pub struct Child {
    endpoint: Arc<Endpoint>,
    back_off: Duration,
}

impl Child {
    pub fn new(endpoint: Arc<Endpoint>) -> Self {
        Self { endpoint, back_off: FIRST_BACK_OFF }
    }
}

impl<M: Message> Supervisor<M> {
    pub fn new(actor: ActorRef<M>, restart: fn(Child) -> M) -> Self {
        Self { actor, restart, running: HashMap::new() }
    }

    pub async fn start(&mut self, child: Child) {
        match child.endpoint.spawn(Some(self.actor.get_cell())).await {
            Ok(actor) => {
                self.running.insert(actor.get_id(), (child, Instant::now()));
            }
            Err(_) => self.restart_later(child),
        }
    }

    pub fn note_stopped(&mut self, actor: ActorId) {
        let Some((mut child, started)) = self.running.remove(&actor) else { return };
        if started.elapsed() > MAX_BACK_OFF {
            child.back_off = FIRST_BACK_OFF;
        }
        self.restart_later(child);
    }

    fn restart_later(&self, Child { endpoint, back_off }: Child) {
        if endpoint.is_retired() {
            return;
        }
        let dataset = endpoint.name();
        tracing::error!(%dataset, "the endpoint actor stopped, and restarts in {back_off:?}");
        let next = Child { endpoint, back_off: (back_off * 2).min(MAX_BACK_OFF) };
        let restart = self.restart;
        self.actor.send_after(back_off, move || restart(next));
    }
}
