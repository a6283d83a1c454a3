//! The router actor. It gives each call a task, and keeps the endpoint actors alive.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use ractor::{Actor, ActorId, ActorProcessingErr, ActorRef, SupervisionEvent};
use serde_json::{Map, Value};
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::{Dataset, Registry, Reply, call};
use crate::progress::Progress;

/// The pause before a restart doubles from the first value up to the second. An actor that outlives the second starts afresh.
const FIRST_BACK_OFF: Duration = Duration::from_millis(10);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(5);

pub struct RouterActor(pub Arc<Registry>);

pub enum Message {
    Call { tool: String, arguments: Map<String, Value>, progress: Progress, reply: oneshot::Sender<Reply> },
    Start { dataset: Arc<Dataset>, back_off: Duration },
}

pub struct Child {
    dataset: Arc<Dataset>,
    started: Instant,
    back_off: Duration,
}

type Children = HashMap<ActorId, Child>;

impl Actor for RouterActor {
    type Msg = Message;
    type State = Children;
    type Arguments = ();

    async fn pre_start(&self, myself: ActorRef<Message>, (): ()) -> Result<Children, ActorProcessingErr> {
        for dataset in self.0.datasets().into_iter().chain(self.0.outside.values().cloned()) {
            myself.cast(Message::Start { dataset, back_off: FIRST_BACK_OFF })?;
        }
        Ok(Children::new())
    }

    async fn handle(
        &self,
        myself: ActorRef<Message>,
        message: Message,
        children: &mut Children,
    ) -> Result<(), ActorProcessingErr> {
        match message {
            Message::Call { tool, arguments, progress, mut reply } => {
                let registry = self.0.clone();
                tokio::spawn(async move {
                    tokio::select! {
                        outcome = call::run(registry, &tool, arguments, progress) => drop(reply.send(outcome)),
                        () = reply.closed() => {}
                    }
                });
            }
            Message::Start { dataset, back_off } => match dataset.endpoint.spawn(myself.get_cell()).await {
                Ok(actor) => {
                    drop(children.insert(actor.get_id(), Child { dataset, started: Instant::now(), back_off }))
                }
                Err(_) => restart(&myself, dataset, back_off),
            },
        }
        Ok(())
    }

    async fn handle_supervisor_evt(
        &self,
        myself: ActorRef<Message>,
        event: SupervisionEvent,
        children: &mut Children,
    ) -> Result<(), ActorProcessingErr> {
        if let SupervisionEvent::ActorTerminated(actor, ..) | SupervisionEvent::ActorFailed(actor, _) = event
            && let Some(Child { dataset, started, back_off }) = children.remove(&actor.get_id())
        {
            restart(&myself, dataset, if started.elapsed() > LONGEST_BACK_OFF { FIRST_BACK_OFF } else { back_off });
        }
        Ok(())
    }
}

fn restart(router: &ActorRef<Message>, dataset: Arc<Dataset>, pause: Duration) {
    tracing::error!(dataset = %dataset.name, "the endpoint actor stopped, and restarts in {pause:?}");
    router.send_after(pause, move || Message::Start { dataset, back_off: (pause * 2).min(LONGEST_BACK_OFF) });
}
