//! The router actor. It gives each call a task, and keeps the endpoint actors alive.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use ractor::{Actor, ActorId, ActorProcessingErr, ActorRef, SupervisionEvent};
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::Reply;
use super::run::{Order, run};
use crate::config::DatasetName;
use crate::endpoint::Endpoint;

/// The pause before a restart doubles from the first value up to the second. An actor that outlives
/// the second starts afresh.
const FIRST_BACK_OFF: Duration = Duration::from_millis(10);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(5);

pub struct RouterActor;

pub enum Message {
    Call {
        order: Box<Order>,
        reply: oneshot::Sender<Reply>,
    },
    /// Starts an actor for an endpoint, unless it has had one.
    Supervise {
        name: DatasetName,
        endpoint: Arc<Endpoint>,
    },
    Restart(Child),
}

pub struct Child {
    name: DatasetName,
    endpoint: Arc<Endpoint>,
    started: Instant,
    back_off: Duration,
}

type Children = HashMap<ActorId, Child>;

impl Actor for RouterActor {
    type Msg = Message;
    type State = Children;
    type Arguments = ();

    async fn pre_start(
        &self,
        _: ActorRef<Message>,
        (): (),
    ) -> Result<Children, ActorProcessingErr> {
        Ok(Children::new())
    }

    async fn handle(
        &self,
        myself: ActorRef<Message>,
        message: Message,
        children: &mut Children,
    ) -> Result<(), ActorProcessingErr> {
        let child = match message {
            Message::Call { order, mut reply } => {
                tokio::spawn(async move {
                    if let Some(outcome) = run(*order, reply.closed()).await {
                        let _ = reply.send(outcome);
                    }
                });
                return Ok(());
            }
            Message::Supervise { endpoint, .. } if endpoint.was_started() => return Ok(()),
            Message::Supervise { name, endpoint } => {
                Child { name, endpoint, started: Instant::now(), back_off: FIRST_BACK_OFF }
            }
            Message::Restart(child) => Child { started: Instant::now(), ..child },
        };
        match child.endpoint.spawn(myself.get_cell()).await {
            Ok(actor) => drop(children.insert(actor.get_id(), child)),
            Err(_) => restart(&myself, child),
        }
        Ok(())
    }

    async fn handle_supervisor_evt(
        &self,
        myself: ActorRef<Message>,
        event: SupervisionEvent,
        children: &mut Children,
    ) -> Result<(), ActorProcessingErr> {
        if let SupervisionEvent::ActorTerminated(actor, ..)
        | SupervisionEvent::ActorFailed(actor, _) = event
            && let Some(child) = children.remove(&actor.get_id())
        {
            restart(&myself, child);
        }
        Ok(())
    }
}

fn restart(router: &ActorRef<Message>, child: Child) {
    if child.endpoint.is_retired() {
        return;
    }
    let pause =
        if child.started.elapsed() > LONGEST_BACK_OFF { FIRST_BACK_OFF } else { child.back_off };
    tracing::error!(dataset = %child.name, "the endpoint actor stopped, and restarts in {pause:?}");
    router.send_after(pause, move || {
        Message::Restart(Child { back_off: (pause * 2).min(LONGEST_BACK_OFF), ..child })
    });
}
