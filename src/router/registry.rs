//! One configuration at work: its tools, its datasets and its callers. A reload makes a new one,
//! and a call keeps the one that it began with.

use std::num::NonZeroU32;
use std::sync::Arc;

use url::Url;

use super::audit::{Audit, Event};
use super::toolbox::{self, Toolbox};
use crate::access::{Caller, Right, Roster};
use crate::config::{Config, ConfigError};
use crate::context::Context;
use crate::dataset::{Allowlist, CachePolicy, Dataset, Datasets, Reader};
use crate::discovery::{self, Example};
use crate::error::{Error, Result};
use crate::fetch::{FileRoot, is_loopback};
use crate::progress::Progress;
use crate::tools::kit::{CallersTools, Entry};
use crate::{cpu, federation};

/// How callers reach the router, which decides what a configuration may leave unsaid.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    Local,
    LoopbackHttp,
    PublicHttp,
}

pub struct Registry {
    pub config: Arc<Config>,
    pub local: Arc<Caller>,
    pub roster: Roster,
    /// No reload turns it off: revoking the last token must not let everyone in.
    pub requires_token: bool,
    pub(super) tools: Toolbox,
    pub(super) datasets: Arc<Datasets>,
    pub(super) transport: Transport,
    pub(super) file_root: Arc<FileRoot>,
    pub(super) audit: Option<Audit>,
}

impl Registry {
    /// Takes over from `old` whatever has not changed.
    pub(super) async fn new(
        config: Config,
        tools: Arc<[Entry]>,
        transport: Transport,
        old: Option<&Self>,
    ) -> Result<Self, ConfigError> {
        toolbox::check_names(&config, &tools)?;
        if transport == Transport::PublicHttp && config.principals.is_empty() && old.is_none() {
            let why = "to listen beyond loopback, sparqlmux needs at least one \
                       `[principals.NAME]`: anyone could call it otherwise";
            return Err(ConfigError(why.into()));
        }
        let requires_token = config.requires_token() || old.is_some_and(|old| old.requires_token);
        if transport != Transport::Local && !requires_token {
            check_hosts_are_local(&config)?;
        }
        if transport != Transport::Local
            && let Some(old) = old
        {
            check_scheme_is_kept(&config, &old.config)?;
        }
        let config = Arc::new(config);
        let datasets = Datasets::open(config.clone(), old.map(|old| &*old.datasets)).await?;
        for dataset in datasets.iter() {
            accept(tools.clone(), dataset.clone())
                .await
                .map_err(|cause| ConfigError::of_dataset(&dataset.name, &cause))?;
        }
        let datasets = Arc::new(datasets);
        let local = old.map_or_else(|| Arc::new(Caller::local()), |old| old.local.clone());
        let operators = Allowlist::new(datasets.clone(), local.clone());
        let tools = Toolbox::new(tools, config.clone(), &operators).await?;
        Ok(Self {
            local,
            roster: Roster::new(&config.principals, old.map(|old| &old.roster)),
            requires_token,
            tools,
            datasets,
            transport,
            file_root: Arc::new(file_root(&config, transport)),
            audit: config.http.audit_log.as_deref().map(Audit::open).transpose()?,
            config,
        })
    }

    pub(super) fn allowlist(&self, caller: &Arc<Caller>) -> Allowlist {
        Allowlist::new(self.datasets.clone(), caller.clone())
    }

    /// The tools that the caller can use.
    pub fn tools_for(&self, caller: &Arc<Caller>) -> impl Iterator<Item = &Entry> {
        let allowlist = self.allowlist(caller);
        let caller = caller.clone();
        self.tools.iter().filter(move |tool| self.tools.lists(tool, &caller, &allowlist))
    }

    pub(super) fn callers_tools(self: &Arc<Self>, caller: &Arc<Caller>) -> CallersTools {
        let registry = self.clone();
        let caller = caller.clone();
        CallersTools::new(move |name| registry.tools.grants(name, &caller))
    }

    /// Whether there is such a tool, usable or not.
    pub fn knows(&self, tool: &str) -> bool {
        self.tools.get(tool).is_some()
    }

    /// The dataset's saved queries and updates, usable or not.
    pub fn saved_tools_of(&self, dataset: &Dataset) -> impl Iterator<Item = &Entry> {
        self.tools.iter().filter(|tool| tool.about.dataset.as_ref() == Some(&dataset.name))
    }

    /// The dataset's examples. If its store's cannot be read, this gives its files' and the error.
    pub async fn examples_of(&self, dataset: &Arc<Dataset>) -> (Vec<Example>, Option<Error>) {
        dataset.prepare().await;
        discovery::all_examples(&self.operators_reader(dataset)).await
    }

    fn operators_reader(&self, dataset: &Arc<Dataset>) -> Reader {
        let context =
            Context::new(self.local.clone(), dataset.settings.timeout_s.0, Progress::default());
        let allowlist = self.allowlist(&self.local);
        Reader::new(dataset.clone(), allowlist, context, CachePolicy::Refresh, federation::unite)
    }

    /// Tests each promise of `disjoint` on a sample. Gives a sentence for each that is broken, or
    /// could not be tested.
    pub async fn check_disjoint(&self) -> Vec<String> {
        let readers = self.datasets.iter().map(|dataset| self.operators_reader(dataset));
        federation::find_overlaps(&readers.collect::<Vec<_>>()).await
    }

    /// The enabled datasets that the caller may read, by name.
    pub fn datasets_for(&self, caller: &Caller) -> Vec<Arc<Dataset>> {
        self.datasets.permitted(caller, Right::Read).cloned().collect()
    }

    /// Those of them that it may read with this tool.
    pub fn datasets_for_tool(&self, tool: &str, caller: &Arc<Caller>) -> Vec<Arc<Dataset>> {
        self.datasets_for(&self.tools.caller_of(tool, caller))
    }

    /// The enabled datasets whose health and load the caller may see, by name.
    pub fn datasets_monitored_by(&self, caller: &Caller) -> Vec<Arc<Dataset>> {
        let is_shown =
            |dataset: &Arc<Dataset>| caller.rights.may_monitor_dataset(&dataset.settings);
        let all = self.datasets.iter();
        all.filter(|one| is_shown(one) && one.members().iter().all(is_shown)).cloned().collect()
    }

    /// The dataset that a read with this `dataset` argument would go to.
    pub fn dataset_to_read(
        &self,
        name: Option<&str>,
        caller: &Arc<Caller>,
    ) -> Option<Arc<Dataset>> {
        self.allowlist(caller).dataset(name).ok()
    }

    /// Whether Redis works. `None` if there is none. An error says why not, in words that follow
    /// "Redis".
    pub async fn check_redis(&self) -> Option<Result<(), String>> {
        self.datasets.check_redis().await
    }

    /// The number of dimensions of the model in `[embeddings]`, which this loads or calls. `None`
    /// if there is none.
    pub async fn check_embeddings(&self) -> Option<Result<usize>> {
        Some(self.datasets.embedder.as_ref()?.check().await)
    }

    /// Notes in the audit log something that is no tool call.
    pub fn record_event(&self, event: &Event<'_>) {
        if let Some(audit) = &self.audit {
            audit.record_event(event);
        }
    }

    /// The calls that each caller may make in a minute. `None` if there is no limit.
    pub(super) fn calls_per_minute(&self) -> Option<NonZeroU32> {
        if self.transport == Transport::Local {
            return None;
        }
        NonZeroU32::new(self.config.http.calls_per_minute.try_into().unwrap_or(u32::MAX))
    }

    /// The most that the JSON text of any reply may take.
    pub fn max_reply_bytes(&self) -> usize {
        self.config.limits.max_bytes + self.config.limits.max_bytes / 4
    }
}

/// The files that callers may name. Only a local caller has a root unless one is configured.
fn file_root(config: &Config, transport: Transport) -> FileRoot {
    let mut root = config.files.root.clone();
    if root.is_none() && transport == Transport::Local {
        root = FileRoot::default_root();
    }
    FileRoot::new(root, config.named_files().map(Into::into))
        .with_secrets(config.secret_files().map(Into::into))
}

/// A port that changed its protocol would fail every client, or take their tokens in the clear.
fn check_scheme_is_kept(new: &Config, old: &Config) -> Result<(), ConfigError> {
    let scheme = old.http.scheme();
    if new.http.scheme() == scheme {
        return Ok(());
    }
    Err(ConfigError(format!(
        "the server speaks {scheme}, and adding or removing `http.tls` takes a restart"
    )))
}

fn check_hosts_are_local(config: &Config) -> Result<(), ConfigError> {
    for host in &config.http.allowed_hosts {
        if !Url::parse(&format!("http://{host}")).is_ok_and(|url| is_loopback(&url)) {
            return Err(ConfigError(format!(
                "`http.allowed_hosts` names `{host}`, so sparqlmux needs at least one \
                 `[principals.NAME]`: anyone who reaches that host would be an administrator \
                 otherwise"
            )));
        }
    }
    Ok(())
}

/// Has each tool check and prepare the dataset's inputs.
async fn accept(tools: Arc<[Entry]>, dataset: Arc<Dataset>) -> Result<()> {
    cpu::run(move || tools.iter().try_for_each(|tool| tool.accept(&dataset))).await
}
