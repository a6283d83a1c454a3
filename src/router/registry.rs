//! One configuration at work: what calls look things up in. A reload makes a new one, and calls
//! keep the one they began with.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::audit::{Audit, Event};
use super::dataset::UNSAVED_HINT;
use super::inputs::Inputs;
use super::paging::Bookmarks;
use super::{Access, Caller, Dataset, Entry, Transport};
use crate::config::{Config, ConfigError, DatasetConfig, DatasetName};
use crate::cpu;
use crate::endpoint::Cluster;
use crate::error::{Code, Result};
use crate::fetch::{Contexts, Fetcher, FileRoot, is_loopback};
use crate::store::Pause;
use crate::text::{clip, nearest};

pub struct Registry {
    pub config: Config,
    pub(super) tools: Arc<[Entry]>,
    pub(super) transport: Transport,
    pub(super) datasets: BTreeMap<DatasetName, Arc<Dataset>>,
    /// The entries of `service.allow` that sparqlmux can call itself.
    pub(super) outside: HashMap<String, Arc<Dataset>>,
    pub local: Arc<Caller>,
    pub principals: Vec<Arc<Caller>>,
    /// No reload turns it off: revoking the last token must not let everyone in.
    pub requires_token: bool,
    pub(super) files: FileRoot,
    /// They outlive a reload.
    pub(super) bookmarks: Bookmarks,
    pub(super) fetcher: Arc<Fetcher>,
    pub(super) cluster: Option<Arc<Cluster>>,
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
        let names = || tools.iter().map(|tool| tool.name);
        if let Some(unknown) =
            config.tools.disabled.iter().find(|disabled| !names().any(|name| name == *disabled))
        {
            let similar = nearest(unknown, names()).unwrap_or_default();
            return Err(ConfigError(format!(
                "`tools.disabled` names `{unknown}`, which is not a tool; the nearest is \
                 `{similar}`"
            )));
        }
        if transport == Transport::PublicHttp && config.principals.is_empty() && old.is_none() {
            return Err(ConfigError(
                "to listen beyond loopback, sparqlmux needs at least one `[principals.NAME]`: \
                 anyone could call it otherwise"
                    .into(),
            ));
        }
        let requires_token = config.requires_token() || old.is_some_and(|old| old.requires_token);
        let is_local = |host: &str| {
            url::Url::parse(&format!("http://{host}")).is_ok_and(|url| is_loopback(&url))
        };
        if transport != Transport::Local
            && !requires_token
            && let Some(host) = config.http.allowed_hosts.iter().find(|host| !is_local(host))
        {
            return Err(ConfigError(format!(
                "`http.allowed_hosts` names `{host}`, so sparqlmux needs at least one \
                 `[principals.NAME]`: anyone who reaches that host would be an administrator \
                 otherwise"
            )));
        }
        let fetcher = Arc::new(Fetcher::new(&config.fetch, config.limits.max_document_bytes()));
        let contexts = Contexts::new(&fetcher);
        let cluster =
            match old.filter(|old| old.config.cluster.redis_url == config.cluster.redis_url) {
                Some(old) => old.cluster.clone(),
                None => config
                    .cluster
                    .redis_url
                    .as_ref()
                    .map(Cluster::new)
                    .transpose()
                    .map_err(|cause| ConfigError(cause.into()))?
                    .map(Arc::new),
            };
        let mut datasets = BTreeMap::new();
        for (name, settings) in config.datasets.iter().filter(|(_, settings)| settings.enabled) {
            let opened = async {
                let before =
                    old.and_then(|old| Some((old.predecessor(name, &config)?, &old.config)));
                let inputs =
                    Inputs::read(settings, contexts.clone(), before.map(|(old, _)| old)).await?;
                let dataset = Arc::new(Dataset::open(
                    name,
                    settings,
                    &config,
                    inputs,
                    contexts.clone(),
                    cluster.as_ref(),
                    before,
                )?);
                let tools = tools.clone();
                if let Some((old, _)) = before {
                    dataset.can_replace(old).await?;
                }
                cpu::run(move || {
                    tools.iter().try_for_each(|tool| (tool.check)(&dataset)).map(|()| dataset)
                })
                .await
            };
            datasets.insert(
                name.clone(),
                opened.await.map_err(|cause| {
                    ConfigError(format!("datasets.{name}: {cause}. {}", cause.hint))
                })?,
            );
        }
        let mut outside = HashMap::new();
        for (iri, (name, settings)) in
            config.service.allow.iter().filter_map(|iri| Some((iri, DatasetConfig::outside(iri)?)))
        {
            let before = old.and_then(|old| Some((&**old.outside.get(iri)?, &old.config)));
            let dataset = Dataset::open(
                &name,
                &settings,
                &config,
                Arc::default(),
                contexts.clone(),
                None,
                before,
            )
            .map_err(|cause| ConfigError(format!("service.allow: {cause}")))?;
            outside.insert(iri.clone(), Arc::new(dataset));
        }
        let caller = |(name, rights): (&String, &crate::config::Principal)| {
            let known =
                old.and_then(|old| old.principals.iter().find(|caller| *caller.name == **name));
            Arc::new(Caller {
                name: name.as_str().into(),
                rights: rights.clone(),
                is_configured: true,
                usage: known.map(|known| known.usage.clone()).unwrap_or_default(),
            })
        };
        let root = config
            .files
            .root
            .clone()
            .or_else(|| (transport == Transport::Local).then(FileRoot::default_root)?);
        Ok(Self {
            local: old.map_or_else(|| Arc::new(Caller::local()), |old| old.local.clone()),
            principals: config.principals.iter().map(caller).collect(),
            requires_token,
            files: FileRoot::new(root, config.named_files().map(Into::into)),
            bookmarks: old.map(|old| old.bookmarks.clone()).unwrap_or_default(),
            fetcher,
            audit: config.http.audit_log.as_deref().map(Audit::open).transpose()?,
            config,
            tools,
            transport,
            datasets,
            outside,
            cluster,
        })
    }

    /// What a dataset of a new configuration takes over from: the one that gives up its `persist`
    /// file, else its namesake.
    fn predecessor(&self, name: &DatasetName, new: &Config) -> Option<&Dataset> {
        let file = |name: &DatasetName| {
            new.datasets.get(name).filter(|settings| settings.enabled)?.persist()
        };
        let gives_up = |old: &&Arc<Dataset>| {
            file(name).is_some()
                && old.settings.persist() == file(name)
                && file(&old.name) != file(name)
        };
        self.datasets.values().find(gives_up).or_else(|| self.datasets.get(name)).map(Arc::as_ref)
    }

    /// Ends writes to the data that `self` has not kept, since calls in progress could still reach
    /// it.
    pub(super) async fn supersede(&self, old: &Self) -> Result<(), ConfigError> {
        let mut pauses = Vec::new();
        for (name, dataset) in
            old.datasets.iter().filter(|(_, dataset)| self.kept_from(dataset).is_none())
        {
            if let Some(store) = dataset.endpoint.store.as_embedded() {
                pauses.extend(store.pause_writes().await);
            }
            if dataset.has_unsaved_writes() && self.datasets.contains_key(name) {
                let why = "it would lose writes that exist only in memory. If they came during \
                           this reload, the next keeps them.";
                return Err(ConfigError(format!("datasets.{name}: {why}")));
            }
            // Only taking a dataset out of the configuration says that its data is no longer
            // wanted.
            let is_disabled = self.config.datasets.contains_key(name);
            let has_its_files = |new: &Arc<Dataset>| {
                let files = dataset.settings.files();
                new.settings.embedded().is_some()
                    && !old.datasets.contains_key(&new.name)
                    && new.settings.files().len() == files.len()
                    && new
                        .settings
                        .files()
                        .iter()
                        .zip(files)
                        .all(|(new, old)| new.is_named_like(old))
            };
            if dataset.has_unsaved_writes()
                && (is_disabled || self.datasets.values().any(has_its_files))
            {
                return Err(ConfigError(format!(
                    "datasets.{name}: it holds writes that exist only in memory, and disabling or \
                     renaming it would discard them. {UNSAVED_HINT}"
                )));
            }
        }
        pauses.into_iter().for_each(Pause::make_final);
        Ok(())
    }

    /// The dataset that goes on with the data of an `old` one, perhaps under another name.
    fn kept_from(&self, old: &Dataset) -> Option<&Arc<Dataset>> {
        let persist = &old.settings.persist();
        let is_heir = |new: &Dataset| {
            new.settings.persist() == *persist && (persist.is_some() || new.name == old.name)
        };
        self.datasets.values().find(|new| new.has_kept_data && is_heir(new))
    }

    /// Warns of what is lost, or not what the file seems to say, now that `self` has replaced
    /// `old`.
    pub(super) fn warn_of_changes(&self, old: &Self) {
        for dataset in old.datasets.values() {
            let is_saved = || dataset.settings.persist().is_some_and(|file| file.exists());
            match self.kept_from(dataset) {
                None if dataset.has_unsaved_writes() => {
                    tracing::warn!(
                        "`{}` is gone, and with it writes that were only in memory",
                        dataset.name
                    );
                }
                Some(new) if new.settings.files() != dataset.settings.files() && !is_saved() => {
                    tracing::warn!(
                        "`{}` keeps its data, so its changed files are read only by a restart",
                        new.name
                    );
                }
                _ => {}
            }
        }
        if self.requires_token && !self.config.requires_token() {
            tracing::warn!("no principal is left, so no request over HTTP is let in");
        }
    }

    /// The tools that the caller can use.
    pub fn tools_for<'a>(&'a self, caller: &'a Caller) -> impl Iterator<Item = &'a Entry> {
        let any = |access| {
            self.datasets.values().any(|dataset| {
                caller.may(access, dataset)
                    && (access != Access::Write || dataset.settings.writable)
            })
        };
        let is_usable = move |tool: &Entry| match tool.access {
            Access::None => true,
            Access::ReadIfAny if self.datasets.is_empty() => true,
            access => any(access),
        };
        self.tools.iter().filter(move |tool| !self.is_disabled(tool) && is_usable(tool))
    }

    /// Whether Redis works, if there is one. An error says why not, in words that follow "Redis".
    pub async fn check_redis(&self) -> Option<Result<(), String>> {
        Some(self.cluster.as_ref()?.check().await)
    }

    /// Notes in the audit log something that is no tool call.
    pub fn record_event(&self, event: &Event<'_>) {
        if let Some(audit) = &self.audit {
            audit.record_event(event);
        }
    }

    /// Whether there is such a tool, usable or not.
    pub fn knows(&self, tool: &str) -> bool {
        self.tools.iter().any(|entry| entry.name == tool)
    }

    /// The enabled datasets that the caller may read, by name.
    pub fn datasets_for(&self, caller: &Caller) -> Vec<Arc<Dataset>> {
        self.datasets
            .values()
            .filter(|dataset| caller.may(Access::Read, dataset))
            .cloned()
            .collect()
    }

    /// The dataset that a read with this `dataset` argument would go to.
    pub fn dataset_to_read(&self, name: Option<&str>, caller: &Caller) -> Option<Arc<Dataset>> {
        self.dataset(name, Access::Read, caller).ok()
    }

    fn is_disabled(&self, tool: &Entry) -> bool {
        self.config.tools.disabled.iter().any(|name| name == tool.name)
    }

    pub(super) fn tool(&self, name: &str, caller: &Caller) -> Result<&Entry> {
        match self.tools.iter().find(|tool| tool.name == name) {
            Some(tool) if self.is_disabled(tool) => Err(Code::Forbidden.error(
                format!("{name} is disabled"),
                "The operator can take it out of `tools.disabled`.",
            )),
            Some(tool) => Ok(tool),
            None => {
                let similar =
                    nearest(name, self.tools_for(caller).map(|tool| tool.name)).unwrap_or("none");
                Err(Code::InvalidArgument.error(
                    format!("there is no tool `{}`", clip(name, 60)),
                    format!("The nearest tool is {similar}."),
                ))
            }
        }
    }

    /// The named dataset, else the default one, else the caller's only one. Among several, a write
    /// must name its own. No error names a dataset that the caller may not read, unless the
    /// caller did.
    pub(super) fn dataset(
        &self,
        name: Option<&str>,
        access: Access,
        caller: &Caller,
    ) -> Result<Arc<Dataset>> {
        let readable =
            || self.datasets.values().filter(|dataset| caller.may(Access::Read, dataset));
        let must_name = access == Access::Write && readable().count() > 1;
        let found = match name {
            Some(name) => self.datasets.get(name),
            None if must_name => None,
            None => readable()
                .find(|dataset| dataset.is_default)
                .or_else(|| readable().next().filter(|_| readable().count() == 1)),
        };
        if let Some(dataset) = found.filter(|dataset| caller.may(access, dataset)) {
            return Ok(dataset.clone());
        }
        let names = readable().map(|dataset| dataset.name.as_str()).collect::<Vec<_>>().join(", ");
        if found.is_some() || (name.is_none() && names.is_empty() && !self.datasets.is_empty()) {
            let (verb, what) = (
                if access == Access::Write { "write" } else { "read" },
                found.map_or("any dataset".into(), |dataset| format!("`{}`", dataset.name)),
            );
            let key = if found.is_some_and(|dataset| dataset.settings.admin_only) {
                "`admin_only`".into()
            } else {
                format!("`principals.{}.{verb}`", caller.name)
            };
            return Err(Code::Forbidden.error(
                format!("you may not {verb} {what}"),
                format!("dataset_list shows your datasets. The operator can change {key}."),
            ));
        }
        let unnamed = if must_name {
            "a write must name its dataset"
        } else {
            "no dataset was named, and none is the default"
        };
        let what =
            name.map_or(unnamed.into(), |name| format!("there is no dataset `{}`", clip(name, 60)));
        Err(match names.is_empty() {
            true => Code::UnknownDataset.error(
                what,
                "No dataset is enabled for you. The operator can add one under `[datasets.NAME]`.",
            ),
            false => Code::UnknownDataset.error(
                format!("{what}; the datasets are: {names}"),
                format!("Set `dataset` to one of: {names}."),
            ),
        })
    }

    /// The most that a result's whole JSON text may take.
    pub fn whole_bytes(&self) -> usize {
        self.config.limits.max_bytes + self.config.limits.max_bytes / 4
    }
}
