//! The way into sparqlmux: every tool call, from any transport, goes through [`Router::call`].

mod actor;
mod arguments;
mod audit;
mod builds;
mod call;
mod caller;
mod dataset;
mod derived;
mod inputs;
mod joins;
mod metrics;
mod paging;
mod record;
mod registry;
mod reply;
mod run;
mod schema;
#[cfg(test)]
mod tests;
mod tool;
mod writes;

use std::sync::Arc;

use parking_lot::RwLock;
use ractor::{Actor, ActorRef};
use serde_json::{Map, Value};
use tokio::sync::{Semaphore, oneshot, watch};

use crate::config::{Config, ConfigError};
use crate::endpoint;
use crate::error::{Code, Error};
use crate::progress::Progress;
use actor::{Message, RouterActor};
pub use arguments::{Iri, Text};
use audit::Audit;
pub use audit::Event;
pub use call::{Call, Window};
pub use caller::Caller;
pub use dataset::Dataset;
use metrics::Metrics;
use record::Record;
pub use registry::Registry;
pub use reply::Reply;
use run::Order;
pub use tool::{Access, Effect, Entry, Tool};

/// Calls in progress, over all datasets. It bounds the actor's mailbox, and is well above what one
/// dataset admits, so that a hung one cannot use it up.
const MAX_CALLS: u32 = 16_384;

/// How callers reach the router, which decides what a configuration may leave unsaid.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    Local,
    LoopbackHttp,
    PublicHttp,
}

pub struct Router {
    actor: ActorRef<Message>,
    registry: RwLock<Arc<Registry>>,
    calls: Arc<Semaphore>,
    pub metrics: Arc<Metrics>,
    reloads: watch::Sender<()>,
}

impl Router {
    /// Returns at once: no store is waited for.
    pub async fn start(
        config: Config,
        tools: Vec<Entry>,
        transport: Transport,
    ) -> Result<Self, ConfigError> {
        let registry = Arc::new(Registry::new(config, tools.into(), transport, None).await?);
        let (actor, _) = Actor::spawn(None, RouterActor, ())
            .await
            .map_err(|cause| ConfigError(cause.to_string()))?;
        let router = Self {
            actor,
            registry: RwLock::new(registry.clone()),
            calls: Arc::new(Semaphore::new(MAX_CALLS as usize)),
            metrics: Arc::default(),
            reloads: watch::Sender::new(()),
        };
        router.adopt(registry).map(|()| router)
    }

    /// Puts a new configuration in force, or leaves the old one if it is bad. Calls in progress go
    /// on as they began.
    pub async fn reload(&self, config: Result<Config, ConfigError>) -> Result<(), ConfigError> {
        let old = self.registry();
        // A rotated log is let go of even if the configuration is refused.
        old.audit.iter().for_each(Audit::reopen);
        let outcome = async {
            let new = Arc::new(
                Registry::new(config?, old.tools.clone(), old.transport, Some(&old)).await?,
            );
            new.supersede(&old).await?;
            new.warn_of_changes(&old);
            self.adopt(new)
        };
        let outcome = outcome.await;
        match &outcome {
            Ok(()) => {
                let new = self.registry();
                // A reload that ends the logging is the log's last line.
                if new.audit.is_some() { &new } else { &old }
                    .record_event(&Event::Reload { outcome: "ok", reason: None });
                self.reloads.send_replace(());
            }
            Err(cause) => {
                old.record_event(&Event::Reload { outcome: "refused", reason: Some(&cause.0) })
            }
        }
        outcome
    }

    /// It changes with each new configuration.
    pub fn reloads(&self) -> watch::Receiver<()> {
        self.reloads.subscribe()
    }

    fn adopt(&self, registry: Arc<Registry>) -> Result<(), ConfigError> {
        for dataset in registry.datasets.values().chain(registry.outside.values()) {
            let start = Message::Supervise {
                name: dataset.name.clone(),
                endpoint: dataset.endpoint.clone(),
            };
            self.actor.cast(start).map_err(|_| ConfigError("the router has stopped".into()))?;
        }
        *self.registry.write() = registry;
        Ok(())
    }

    /// The configuration that is in force.
    pub fn registry(&self) -> Arc<Registry> {
        self.registry.read().clone()
    }

    /// Runs a tool. Dropping the future cancels the call, and drops its request to the store.
    pub async fn call(
        &self,
        caller: &Arc<Caller>,
        tool: &str,
        arguments: Map<String, Value>,
        progress: Progress,
    ) -> Reply {
        let registry = self.registry();
        let failure = |error: &Error| Reply::failure(error, None, registry.whole_bytes());
        let mut record =
            Record::new(registry.clone(), self.metrics.clone(), caller.clone(), tool, &arguments);
        record.permit = self.calls.clone().try_acquire_owned().ok();
        let per_minute = if registry.transport == Transport::Local {
            0
        } else {
            registry.config.http.calls_per_minute
        };
        let admitted = match record.permit {
            Some(_) => caller.admit(per_minute),
            None => Err(Code::Busy.error("too many calls are in progress", "Try again shortly.")),
        };
        let _own = match admitted {
            Ok(permit) => permit,
            Err(error) => {
                let reply = failure(&error);
                record.finish(&reply);
                return reply;
            }
        };
        let (reply, outcome) = oneshot::channel();
        let _ = self
            .actor
            .cast(Message::Call { order: Box::new(Order { record, arguments, progress }), reply });
        outcome.await.unwrap_or_else(|_| failure(&Error::internal("the router has stopped")))
    }

    /// Resolves once no call or write is in progress.
    pub async fn drained(&self) {
        drop(self.calls.acquire_many(MAX_CALLS).await);
        endpoint::writes_ended().await;
    }
}

impl Drop for Router {
    fn drop(&mut self) {
        self.actor.stop(None);
    }
}
