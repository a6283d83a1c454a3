//! The way into sparqlmux: every tool call, from any transport, goes through [`Router::call`].

mod actor;
mod arguments;
mod audit;
mod builds;
mod call;
mod caller;
mod dataset;
mod derived;
mod joins;
mod metrics;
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
use tokio::sync::{Semaphore, oneshot};
use tokio::time::Instant;

use crate::config::{Config, ConfigError};
use crate::endpoint;
use crate::error::{Code, Error};
use crate::progress::Progress;
use actor::{Message, RouterActor};
pub use arguments::{Iri, Text};
use audit::{Asked, Audit};
pub use call::{Call, Window};
pub use caller::Caller;
pub use dataset::Dataset;
use metrics::Metrics;
pub use registry::Registry;
pub use reply::Reply;
use run::Order;
pub use tool::{Access, Effect, Entry, Tool};

/// Calls in progress, over all datasets. It bounds the actor's mailbox, and is well above what one
/// dataset admits, so that a hung one cannot use it up.
const MOST_CALLS: u32 = 16_384;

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
    calls: Semaphore,
    pub metrics: Metrics,
}

impl Router {
    /// Returns at once: no store is waited for.
    pub async fn start(config: Config, tools: Vec<Entry>, transport: Transport) -> Result<Self, ConfigError> {
        let registry = Arc::new(Registry::new(config, tools.into(), transport, None).await?);
        let (actor, _) = Actor::spawn(None, RouterActor, ()).await.map_err(|cause| ConfigError(cause.to_string()))?;
        let router = Self {
            actor,
            registry: RwLock::new(registry.clone()),
            calls: Semaphore::new(MOST_CALLS as usize),
            metrics: Metrics::default(),
        };
        router.adopt(registry).map(|()| router)
    }

    /// Puts a new configuration in force, or leaves the old one if it is bad. Calls in progress go on as they began.
    pub async fn reload(&self, config: Result<Config, ConfigError>) -> Result<(), ConfigError> {
        let old = self.registry();
        // A rotated log is let go of even if the configuration is refused.
        old.audit.iter().for_each(Audit::reopen);
        let new = Arc::new(Registry::new(config?, old.tools.clone(), old.transport, Some(&old)).await?);
        new.supersede(&old).await?;
        new.warn_of_changes(&old);
        self.adopt(new)
    }

    fn adopt(&self, registry: Arc<Registry>) -> Result<(), ConfigError> {
        for dataset in registry.datasets.values().chain(registry.outside.values()) {
            let start = Message::Supervise { name: dataset.name.clone(), endpoint: dataset.endpoint.clone() };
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
        let asked = registry.audit.as_ref().map(|_| Asked::new(tool, &arguments));
        let mut record =
            Record { router: self, registry: &registry, caller, tool, asked, started: Instant::now(), reply: None };
        let outcome = async {
            let _call = self
                .calls
                .try_acquire()
                .map_err(|_| Code::Busy.error("too many calls are in progress", "Try again shortly."))?;
            let _own = caller.admit(if registry.transport == Transport::Local {
                0
            } else {
                registry.config.http.calls_per_minute
            })?;
            let (reply, outcome) = oneshot::channel();
            let order = Order {
                registry: registry.clone(),
                caller: caller.clone(),
                tool: tool.to_owned(),
                arguments,
                progress,
            };
            self.actor.cast(Message::Call { order, reply }).map_err(|_| Error::internal("the router has stopped"))?;
            outcome.await.map_err(Error::internal)
        };
        let reply = outcome.await.unwrap_or_else(|error| Reply::failure(&error, None, registry.whole_bytes()));
        let field = |name| reply.value[name].as_str().map(str::to_owned);
        record.asked.iter_mut().for_each(|asked| asked.note_sources(&reply.value));
        record.reply = Some((field("dataset"), field("code").filter(|_| reply.is_error)));
        reply
    }

    /// Resolves once no call or write is in progress.
    pub async fn drained(&self) {
        drop(self.calls.acquire_many(MOST_CALLS).await);
        endpoint::writes_ended().await;
    }
}

impl Drop for Router {
    fn drop(&mut self) {
        self.actor.stop(None);
    }
}

/// Counts and logs a call, however it ends.
struct Record<'a> {
    router: &'a Router,
    registry: &'a Registry,
    caller: &'a Caller,
    tool: &'a str,
    asked: Option<Asked>,
    started: Instant,
    /// Its dataset and its error's code.
    reply: Option<(Option<String>, Option<String>)>,
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        let (dataset, error) = self
            .reply
            .as_ref()
            .map_or((None, Some("cancelled")), |(dataset, code)| (dataset.as_deref(), code.as_deref()));
        let duration = self.started.elapsed();
        // Only HTTP has a way to read them.
        if self.registry.transport != Transport::Local {
            self.router.metrics.record(
                if self.registry.knows(self.tool) { self.tool } else { "unknown" },
                dataset,
                error,
                duration,
            );
        }
        if let (Some(audit), Some(asked)) = (&self.registry.audit, self.asked.take()) {
            audit.record(&self.caller.name, asked, dataset, error.unwrap_or("ok"), duration);
        }
    }
}
