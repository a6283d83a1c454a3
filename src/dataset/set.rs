//! The datasets of one configuration. A reload makes a new set, and a call keeps the one that it
//! began with.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::handle::Dataset;
use super::inputs::Inputs;
use super::opening::Environment;
use super::paging::Bookmarks;
use crate::access::{Caller, Right};
use crate::config::{Config, ConfigError, DatasetConfig, DatasetName};
use crate::cpu;
use crate::embeddings::Embedder;
use crate::endpoint::{Cluster, Endpoint};
use crate::error::{Code, Error, Remedy, Result};
use crate::fetch::{Contexts, Fetcher};
use crate::graph::Quads;
use crate::store;
use crate::text::clip;

pub struct Datasets {
    pub(super) config: Arc<Config>,
    pub(super) enabled: BTreeMap<DatasetName, Arc<Dataset>>,
    /// The entries of `service.allow` that sparqlmux can call itself, by IRI.
    pub(super) outside: HashMap<String, Arc<Dataset>>,
    /// The `ontology` files of the disabled datasets. They are read only if none is enabled.
    pub(super) offline_ontologies: Vec<(DatasetName, Result<Quads>)>,
    /// They outlive a reload.
    pub(super) bookmarks: Bookmarks,
    pub(super) fetcher: Arc<Fetcher>,
    /// `None` without `[embeddings]`.
    pub embedder: Option<Arc<Embedder>>,
    cluster: Option<Arc<Cluster>>,
}

impl Datasets {
    /// Takes over from `old` whatever has not changed. It waits for no remote store.
    pub async fn open(config: Arc<Config>, old: Option<&Self>) -> Result<Self, ConfigError> {
        let fetcher = Arc::new(Fetcher::new(&config.fetch, config.limits.max_document_bytes()));
        let environment = Environment {
            config: config.clone(),
            contexts: Contexts::new(&fetcher),
            cluster: cluster(&config, old)?,
        };
        let mut enabled = BTreeMap::<_, Arc<Dataset>>::new();
        let mut to_open: Vec<_> =
            config.datasets.iter().filter(|(_, settings)| settings.enabled).collect();
        to_open.sort_by_key(|(_, settings)| settings.union().is_some());
        for (name, settings) in to_open {
            let members = settings
                .union()
                .iter()
                .flat_map(|union| &union.members)
                .map(|member| enabled[member].clone())
                .collect();
            let predecessor = old.and_then(|old| old.predecessor(name, &config));
            let dataset = open_enabled(name, settings, members, &environment, predecessor).await;
            enabled.insert(
                name.clone(),
                dataset.map_err(|cause| ConfigError::of_dataset(name, &cause))?,
            );
        }
        let mut outside = HashMap::new();
        for iri in &config.service.allow {
            let Some((name, settings)) = DatasetConfig::outside(iri) else { continue };
            let predecessor = old.and_then(|old| old.outside.get(iri)).map(Arc::as_ref);
            let dataset = Dataset::open(
                &name,
                &settings,
                Arc::default(),
                Vec::new(),
                &environment,
                predecessor,
            )
            .map_err(|cause| ConfigError(format!("service.allow: {cause}")))?;
            outside.insert(iri.clone(), Arc::new(dataset));
        }
        let offline_ontologies =
            if enabled.is_empty() { read_ontologies(&environment).await } else { Vec::new() };
        Ok(Self {
            embedder: Embedder::of(&config, old.and_then(|old| old.embedder.as_ref())),
            config,
            enabled,
            outside,
            offline_ontologies,
            bookmarks: old.map(|old| old.bookmarks.clone()).unwrap_or_default(),
            fetcher,
            cluster: environment.cluster,
        })
    }

    /// What a dataset of a new configuration takes over from: the one that gives up its `persist`
    /// file, or else its namesake.
    fn predecessor(&self, name: &DatasetName, new: &Config) -> Option<&Dataset> {
        let new_file = |name: &DatasetName| {
            new.datasets.get(name).filter(|settings| settings.enabled)?.persist()
        };
        if let Some(file) = new_file(name) {
            for old in self.iter() {
                if old.settings.persist() == Some(file) && new_file(&old.name) != Some(file) {
                    return Some(old);
                }
            }
        }
        self.enabled.get(name).map(Arc::as_ref)
    }

    /// The enabled datasets, by name.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Dataset>> {
        self.enabled.values()
    }

    /// Those to which the caller has this right, by name.
    pub fn permitted(&self, caller: &Caller, right: Right) -> impl Iterator<Item = &Arc<Dataset>> {
        self.iter().filter(move |dataset| {
            caller.may(right, &dataset.name, &dataset.settings) && may_read_members(caller, dataset)
        })
    }

    /// The endpoints whose actors have to run.
    pub fn endpoints(&self) -> impl Iterator<Item = &Arc<Endpoint>> {
        self.iter().chain(self.outside.values()).map(|dataset| dataset.endpoint())
    }

    /// Whether Redis works. `None` if there is none. An error says why not, in words that follow
    /// "Redis".
    pub async fn check_redis(&self) -> Option<Result<(), String>> {
        Some(self.cluster.as_ref()?.check().await)
    }

    /// The named dataset, else the default one, else the caller's only one. Among several, a write
    /// must name its own.
    ///
    /// No error names a dataset that the caller may not read, unless the caller did.
    pub(super) fn resolve(
        &self,
        name: Option<&str>,
        right: Right,
        caller: &Caller,
    ) -> Result<Arc<Dataset>> {
        let dataset = match name {
            Some(name) => self.enabled.get(name).ok_or_else(|| {
                self.unknown(&format!("there is no dataset `{}`", clip(name, 60)), caller)
            })?,
            None => self.implied(right, caller)?,
        };
        if !caller.may(right, &dataset.name, &dataset.settings) {
            return Err(forbidden(right, Some(dataset), caller));
        }
        if !may_read_members(caller, dataset) {
            let message = format!("you may not read every member of `{}`", dataset.name);
            let hint = format!("The operator can add its members to `{}.read`.", caller.table());
            return Err(Code::Forbidden.error(message, hint).with_remedy(Remedy::ListDatasets));
        }
        Ok(dataset.clone())
    }

    fn implied(&self, right: Right, caller: &Caller) -> Result<&Arc<Dataset>> {
        let readable: Vec<_> = self.permitted(caller, Right::Read).collect();
        match readable.as_slice() {
            [only] => Ok(only),
            [] if !self.enabled.is_empty() => Err(forbidden(right, None, caller)),
            [_, _, ..] if right == Right::Write => {
                Err(self.unknown("a write must name its dataset", caller))
            }
            all => match all.iter().find(|dataset| dataset.is_default) {
                Some(default) => Ok(default),
                None => Err(self.unknown("no dataset was named, and none is the default", caller)),
            },
        }
    }

    fn unknown(&self, problem: &str, caller: &Caller) -> Error {
        let names: Vec<_> =
            self.permitted(caller, Right::Read).map(|dataset| dataset.name.as_str()).collect();
        if names.is_empty() {
            let hint =
                "No dataset is enabled for you. The operator can add one under `[datasets.NAME]`.";
            return Code::UnknownDataset.error(problem, hint);
        }
        let names = names.join(", ");
        let message = format!("{problem}; the datasets are: {names}");
        Code::UnknownDataset.error(message, format!("Set `dataset` to one of: {names}."))
    }
}

fn may_read_members(caller: &Caller, dataset: &Dataset) -> bool {
    dataset.members().iter().all(|member| caller.may(Right::Read, &member.name, &member.settings))
}

fn forbidden(right: Right, dataset: Option<&Dataset>, caller: &Caller) -> Error {
    let verb = match right {
        Right::Read => "read",
        Right::Write => "write",
    };
    let message = match dataset {
        Some(dataset) => format!("you may not {verb} `{}`", dataset.name),
        None => format!("you may not {verb} any dataset"),
    };
    let hint = match dataset {
        Some(dataset) if dataset.settings.admin_only => {
            "The operator can change `admin_only`.".into()
        }
        _ => format!("The operator can change `{}.{verb}`.", caller.table()),
    };
    Code::Forbidden.error(message, hint).with_remedy(Remedy::ListDatasets)
}

fn cluster(config: &Config, old: Option<&Datasets>) -> Result<Option<Arc<Cluster>>, ConfigError> {
    if let Some(old) = old
        && old.config.cluster.redis_url == config.cluster.redis_url
    {
        return Ok(old.cluster.clone());
    }
    let Some(url) = &config.cluster.redis_url else { return Ok(None) };
    let cluster = Cluster::new(url).map_err(|cause| ConfigError(cause.into()))?;
    Ok(Some(Arc::new(cluster)))
}

async fn open_enabled(
    name: &DatasetName,
    settings: &DatasetConfig,
    members: Vec<Arc<Dataset>>,
    environment: &Environment,
    predecessor: Option<&Dataset>,
) -> Result<Arc<Dataset>> {
    let inputs = match predecessor {
        Some(old) if Inputs::are_same(&old.settings, settings) => old.inputs.clone(),
        _ => {
            let settings = settings.clone();
            let contexts = environment.contexts.clone();
            Arc::new(cpu::run(move || Inputs::read(&settings, &contexts)).await?)
        }
    };
    let dataset = Dataset::open(name, settings, inputs, members, environment, predecessor)?;
    dataset.check_search_query().await?;
    if let Some(old) = predecessor {
        dataset.wait_to_replace(old).await?;
    }
    Ok(Arc::new(dataset))
}

/// A disabled dataset's files need not be sound, so a failure is kept for whoever asks for them.
async fn read_ontologies(environment: &Environment) -> Vec<(DatasetName, Result<Quads>)> {
    let mut ontologies = Vec::new();
    for (name, settings) in &environment.config.datasets {
        if settings.ontology.is_empty() {
            continue;
        }
        let files = settings.ontology.clone();
        let contexts = environment.contexts.clone();
        let quads = cpu::run(move || Ok(store::load(&files, &contexts)?.quads)).await;
        ontologies.push((name.clone(), quads));
    }
    ontologies
}
