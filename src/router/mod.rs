//! The way into sparqlmux: every tool call, from any front door, goes through [`Router::call`].
//!
//! The front doors know this folder and nothing below it, so it exports the few types of lower
//! layers that they show to clients.

mod activity;
mod actor;
mod audit;
mod dispatch;
mod download;
mod metrics;
mod record;
mod registry;
mod reply;
mod service;
mod supervisor;
#[cfg(test)]
mod tests;
mod toolbox;

use std::sync::Arc;

use ractor::{Actor, ActorRef};
use serde_json::{Map, Value};
use tokio::sync::{Semaphore, oneshot, watch};

pub use crate::access::{Caller, MAX_SUBJECT_BYTES, Rejection};
use crate::config::{Config, ConfigError};
pub use crate::dataset::Dataset;
use crate::endpoint;
use crate::error::{Code, Error};
use crate::progress::Progress;
pub use crate::tools::kit::{Chunk, Direct, Effect, Entry, Family};
pub use crate::tools::{CacheStats, Health};
use activity::Activity;
pub use activity::CallFilter;
use actor::{Message, RouterActor};
use audit::ReloadOutcome;
pub use audit::{Event, RefusalOutcome};
use dispatch::PendingCall;
pub use download::{Download, Next};
use metrics::Metrics;
use record::Record;
pub use registry::{Registry, Transport};
pub use reply::Reply;
pub use service::Service;

/// Calls in progress, over all datasets. It bounds the actor's mailbox, and is well above what one
/// dataset admits, so that a hung one cannot use it up.
const MAX_CALLS: u32 = 16_384;

/// The handle of the router actor.
pub struct Router {
    actor: ActorRef<Message>,
    /// The registry that the actor has in force.
    registry: watch::Receiver<Arc<Registry>>,
    calls: Arc<Semaphore>,
    pub metrics: Arc<Metrics>,
    pub activity: Arc<Activity>,
}

impl Router {
    /// Returns at once: no store is waited for.
    pub async fn start(
        config: Config,
        tools: Vec<Entry>,
        transport: Transport,
    ) -> Result<Self, ConfigError> {
        let registry = Registry::new(config, tools.into(), transport, None).await?;
        let (in_force, registry) = watch::channel(Arc::new(registry));
        let spawned = Actor::spawn(None, RouterActor, in_force).await;
        let (actor, _) = spawned.map_err(|cause| ConfigError(cause.to_string()))?;
        Ok(Self {
            actor,
            registry,
            calls: Arc::new(Semaphore::new(MAX_CALLS as usize)),
            metrics: Arc::default(),
            activity: Arc::default(),
        })
    }

    /// Runs a tool. Dropping the future cancels the call, and drops its request to the store.
    pub async fn call(
        &self,
        caller: &Arc<Caller>,
        tool: &str,
        arguments: Map<String, Value>,
        progress: Progress,
    ) -> Reply {
        self.submit(caller, tool, arguments, progress, Direct::default()).await
    }

    /// Like [`Self::call`], with what the front door adds to the arguments.
    pub async fn submit(
        &self,
        caller: &Arc<Caller>,
        tool: &str,
        arguments: Map<String, Value>,
        progress: Progress,
        direct: Direct,
    ) -> Reply {
        let registry = self.registry();
        let max_bytes = registry.max_reply_bytes();
        let calls_per_minute = registry.calls_per_minute();
        let failure = |error: &Error| {
            Reply::failure(error, None, &self.registry().callers_tools(caller), max_bytes)
        };
        let mut record = Record::new(
            registry,
            self.metrics.clone(),
            self.activity.clone(),
            caller.clone(),
            tool,
            &arguments,
            direct.is_browsing,
        );
        record.note_scope(&direct.scope);
        record.permit = self.calls.clone().try_acquire_owned().ok();
        let admitted = match record.permit {
            Some(_) => caller.admit(calls_per_minute),
            None => Err(Code::Busy.error("too many calls are in progress", "Try again shortly.")),
        };
        let _own_permit = match admitted {
            Ok(permit) => permit,
            Err(error) => {
                record.finish(Some(&error));
                return failure(&error);
            }
        };
        let (reply, replied) = oneshot::channel();
        let _ = self.actor.cast(Message::Call(Box::new(PendingCall {
            record,
            arguments,
            progress,
            direct,
            reply,
        })));
        replied.await.unwrap_or_else(|_| failure(&Error::internal("the router has stopped")))
    }

    /// Puts a new configuration in force, or leaves the old one if it is bad. Calls in progress go
    /// on as they began.
    pub async fn reload(&self, config: Result<Config, ConfigError>) -> Result<(), ConfigError> {
        let old = self.registry();
        // A rotated log is let go of even if the configuration is refused.
        if let Some(audit) = &old.audit {
            audit.reopen();
        }
        match self.replace(&old, config).await {
            Ok(new) => {
                // A reload that ends the logging is the log's last line.
                let logging = if new.audit.is_some() { new } else { old };
                logging.record_event(&Event::Reload { outcome: ReloadOutcome::Ok, reason: None });
                Ok(())
            }
            Err(cause) => {
                old.record_event(&Event::Reload {
                    outcome: ReloadOutcome::Refused,
                    reason: Some(&cause.0),
                });
                Err(cause)
            }
        }
    }

    /// Builds the next registry in the caller's task, so that the actor only has to swap it in.
    async fn replace(
        &self,
        old: &Registry,
        config: Result<Config, ConfigError>,
    ) -> Result<Arc<Registry>, ConfigError> {
        let new = Arc::new(
            Registry::new(config?, old.tools.built_in.clone(), old.transport, Some(old)).await?,
        );
        new.datasets.supersede(&old.datasets).await?;
        if new.requires_token && !new.config.requires_token() {
            tracing::warn!("no principal is left, so no request over HTTP is let in");
        }
        let (done, swapped) = oneshot::channel();
        let _ = self.actor.cast(Message::Swap { registry: new.clone(), done });
        swapped.await.map_err(|_| ConfigError("the router has stopped".into()))?;
        Ok(new)
    }

    /// The configuration that is in force.
    pub fn registry(&self) -> Arc<Registry> {
        self.registry.borrow().clone()
    }

    /// A channel that changes with each later configuration.
    pub fn reloads(&self) -> watch::Receiver<Arc<Registry>> {
        let mut reloads = self.registry.clone();
        reloads.mark_unchanged();
        reloads
    }

    /// Resolves once no call or write is in progress.
    pub async fn drained(&self) {
        drop(self.calls.acquire_many(MAX_CALLS).await);
        endpoint::writes_ended().await;
    }

    /// Leaves each `persist` file whole by itself, before the process ends.
    pub async fn fold_logs(&self) {
        self.registry().datasets.fold_logs().await;
    }
}

impl Drop for Router {
    fn drop(&mut self) {
        self.actor.stop(None);
    }
}
