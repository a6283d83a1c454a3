//! The way into sparqlmux: every tool call, from any transport, goes through [`Router::call`].

mod actor;
mod arguments;
mod builds;
mod call;
mod dataset;
mod derived;
mod joins;
mod reply;
mod schema;
#[cfg(test)]
mod tests;
mod tool;
mod writes;

use std::collections::HashMap;
use std::sync::Arc;

use dashmap::DashMap;
use ractor::{Actor, ActorRef};
use serde_json::{Map, Value};
use tokio::sync::{Semaphore, oneshot};

use crate::config::{Config, ConfigError, DatasetConfig, DatasetName};
use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::fetch::{Fetcher, FileRoot};
use crate::progress::Progress;
use crate::text::{clip, nearest};
use actor::{Message, RouterActor};
pub use arguments::{Iri, Text};
pub use call::{Call, Window};
pub use dataset::Dataset;
pub use reply::Reply;
pub use tool::{Access, Effect, Entry, Tool};

/// Calls in progress, over all datasets. It bounds the actor's mailbox, and is well above what one
/// dataset admits, so that a hung one cannot use it up.
const MOST_CALLS: usize = 16_384;

pub struct Router {
    actor: ActorRef<Message>,
    registry: Arc<Registry>,
    calls: Semaphore,
}

/// What calls look things up in.
struct Registry {
    config: Config,
    tools: Vec<Entry>,
    datasets: DashMap<DatasetName, Arc<Dataset>>,
    /// The entries of `service.allow` that sparqlmux can call itself.
    outside: HashMap<String, Arc<Dataset>>,
    files: Arc<FileRoot>,
    fetcher: Arc<Fetcher>,
}

impl Router {
    /// Returns at once: no store is waited for.
    pub async fn start(config: Config, tools: Vec<Entry>) -> Result<Self, ConfigError> {
        let names = || tools.iter().map(|tool| tool.name);
        if let Some(unknown) = config.tools.disabled.iter().find(|disabled| !names().any(|name| name == *disabled)) {
            let similar = nearest(unknown, names()).unwrap_or_default();
            return Err(ConfigError(format!(
                "`tools.disabled` names `{unknown}`, which is not a tool; the nearest is `{similar}`"
            )));
        }
        let datasets = DashMap::new();
        for (name, settings) in config.datasets.iter().filter(|(_, settings)| settings.enabled) {
            let opened = async {
                let dataset = Arc::new(Dataset::open(name, settings, &config)?);
                let checks: Vec<_> = tools.iter().map(|tool| tool.check).collect();
                cpu::run(move || checks.iter().try_for_each(|check| check(&dataset)).map(|()| dataset)).await
            };
            datasets.insert(
                name.clone(),
                opened.await.map_err(|cause| ConfigError(format!("datasets.{name}: {cause}. {}", cause.hint)))?,
            );
        }
        let mut outside = HashMap::new();
        for (iri, (name, settings)) in
            config.service.allow.iter().filter_map(|iri| Some((iri, DatasetConfig::outside(iri)?)))
        {
            let dataset = Dataset::open(&name, &settings, &config)
                .map_err(|cause| ConfigError(format!("service.allow: {cause}")))?;
            outside.insert(iri.clone(), Arc::new(dataset));
        }
        let files = FileRoot::new(
            config.files.root.clone().unwrap_or_else(|| ".".into()),
            config.named_files().map(Into::into),
        );
        let fetcher = Arc::new(Fetcher::new(&config.fetch.allow, config.limits.max_document_bytes()));
        let registry = Arc::new(Registry { config, tools, datasets, outside, files: Arc::new(files), fetcher });
        let (actor, _) = Actor::spawn(None, RouterActor(registry.clone()), ())
            .await
            .map_err(|cause| ConfigError(cause.to_string()))?;
        Ok(Self { actor, registry, calls: Semaphore::new(MOST_CALLS) })
    }

    /// Runs a tool. Dropping the future cancels the call, and drops its request to the store.
    pub async fn call(&self, tool: &str, arguments: Map<String, Value>, progress: Progress) -> Reply {
        let outcome = async {
            let _call = self
                .calls
                .try_acquire()
                .map_err(|_| Code::Busy.error("too many calls are in progress", "Try again shortly."))?;
            let (reply, outcome) = oneshot::channel();
            self.actor
                .cast(Message::Call { tool: tool.to_owned(), arguments, progress, reply })
                .map_err(|_| Error::internal("the router has stopped"))?;
            outcome.await.map_err(Error::internal)
        };
        outcome.await.unwrap_or_else(|error| Reply::failure(&error, None, self.registry.whole_bytes()))
    }

    /// The tools that can be used.
    pub fn tools(&self) -> impl Iterator<Item = &Entry> {
        self.registry.tools.iter().filter(|tool| self.registry.offers(tool))
    }

    /// Whether there is such a tool, usable or not.
    pub fn knows(&self, tool: &str) -> bool {
        self.registry.tools.iter().any(|entry| entry.name == tool)
    }

    /// The enabled datasets, by name.
    pub fn datasets(&self) -> Vec<Arc<Dataset>> {
        self.registry.datasets()
    }
}

impl Drop for Router {
    fn drop(&mut self) {
        self.actor.stop(None);
    }
}

impl Registry {
    fn offers(&self, tool: &Entry) -> bool {
        !self.is_disabled(tool)
            && match tool.access {
                Access::None | Access::ReadIfAny => true,
                Access::Read | Access::Query | Access::ReadAnyOrAll => !self.datasets.is_empty(),
                Access::Write => self.datasets.iter().any(|dataset| dataset.settings.writable),
            }
    }

    fn is_disabled(&self, tool: &Entry) -> bool {
        self.config.tools.disabled.iter().any(|name| name == tool.name)
    }

    fn tool(&self, name: &str) -> Result<&Entry> {
        match self.tools.iter().find(|tool| tool.name == name) {
            Some(tool) if self.is_disabled(tool) => Err(Code::Forbidden
                .error(format!("{name} is disabled"), "The operator can take it out of `tools.disabled`.")),
            Some(tool) => Ok(tool),
            None => {
                let similar = nearest(name, self.tools.iter().filter(|tool| self.offers(tool)).map(|tool| tool.name));
                Err(Code::InvalidArgument.error(
                    format!("there is no tool `{}`", clip(name, 60)),
                    format!("The nearest tool is {}.", similar.unwrap_or("none")),
                ))
            }
        }
    }

    /// The named dataset, or the default one. Among several, a write must name its own.
    fn dataset(&self, name: Option<&str>, access: Access) -> Result<Arc<Dataset>> {
        let must_name = access == Access::Write && self.datasets.len() > 1;
        let wanted = name.or(self.config.default_dataset.as_ref().map(DatasetName::as_str).filter(|_| !must_name));
        wanted.and_then(|name| Some(self.datasets.get(name)?.clone())).ok_or_else(|| {
            let names: Vec<_> = self.datasets().iter().map(|dataset| dataset.name.to_string()).collect();
            let unnamed = if must_name {
                "a write must name its dataset"
            } else {
                "no dataset was named, and none is the default"
            };
            let what = name.map_or(unnamed.into(), |name| format!("there is no dataset `{}`", clip(name, 60)));
            if names.is_empty() {
                return Code::UnknownDataset
                    .error(what, "No dataset is enabled. The operator can add one under `[datasets.NAME]`.");
            }
            let names = names.join(", ");
            Code::UnknownDataset
                .error(format!("{what}; the datasets are: {names}"), format!("Set `dataset` to one of: {names}."))
        })
    }

    fn datasets(&self) -> Vec<Arc<Dataset>> {
        let mut datasets: Vec<_> = self.datasets.iter().map(|entry| entry.value().clone()).collect();
        datasets.sort_by(|a, b| a.name.cmp(&b.name));
        datasets
    }

    /// The most that a result's whole JSON text may take.
    fn whole_bytes(&self) -> usize {
        self.config.limits.max_bytes + self.config.limits.max_bytes / 4
    }
}
