//! The datasets of one configuration. A reload makes a new set, and a call keeps the one that it
//! began with.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::handle::Dataset;
use super::inputs::Inputs;
use super::opening::Environment;
use super::paging::Bookmarks;
use crate::config::{Config, ConfigError, DatasetConfig, DatasetName};
use crate::cpu;
use crate::embeddings::Embedder;
use crate::endpoint::{Cluster, Endpoint};
use crate::error::Result;
use crate::fetch::{Contexts, Fetcher};
use crate::graph::Quads;
use crate::store;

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
        let enabled = open_all_enabled(&environment, old).await?;
        let outside = open_outside_services(&environment, old)?;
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

    /// The endpoints whose actors have to run.
    pub fn endpoints(&self) -> impl Iterator<Item = &Arc<Endpoint>> {
        self.iter().chain(self.outside.values()).map(|dataset| dataset.endpoint())
    }

    /// Whether Redis works. `None` if there is none. An error says why not, in words that follow
    /// "Redis".
    pub async fn check_redis(&self) -> Option<Result<(), String>> {
        Some(self.cluster.as_ref()?.check().await)
    }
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

async fn open_all_enabled(
    environment: &Environment,
    old: Option<&Datasets>,
) -> Result<BTreeMap<DatasetName, Arc<Dataset>>, ConfigError> {
    let config = &environment.config;
    let mut to_open: Vec<_> =
        config.datasets.iter().filter(|(_, settings)| settings.enabled).collect();
    // A union comes after its members.
    to_open.sort_by_key(|(_, settings)| settings.union().is_some());
    let mut enabled = BTreeMap::<DatasetName, Arc<Dataset>>::new();
    for (name, settings) in to_open {
        let members = match settings.union() {
            Some(union) => union.members.iter().map(|member| enabled[member].clone()).collect(),
            None => Vec::new(),
        };
        let predecessor = old.and_then(|old| old.predecessor(name, config));
        let dataset = open_enabled(name, settings, members, environment, predecessor)
            .await
            .map_err(|cause| ConfigError::of_dataset(name, &cause))?;
        enabled.insert(name.clone(), dataset);
    }
    Ok(enabled)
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

fn open_outside_services(
    environment: &Environment,
    old: Option<&Datasets>,
) -> Result<HashMap<String, Arc<Dataset>>, ConfigError> {
    let mut outside = HashMap::new();
    for iri in &environment.config.service.allow {
        let Some((name, settings)) = DatasetConfig::outside(iri) else { continue };
        let predecessor = old.and_then(|old| old.outside.get(iri)).map(Arc::as_ref);
        let dataset =
            Dataset::open(&name, &settings, Arc::default(), Vec::new(), environment, predecessor)
                .map_err(|cause| ConfigError(format!("service.allow: {cause}")))?;
        outside.insert(iri.clone(), Arc::new(dataset));
    }
    Ok(outside)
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
