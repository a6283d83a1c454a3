//! Whatever makes the vectors: a model in this process, or an API.

use std::sync::Arc;

use tokio::sync::OnceCell;

use super::api::Api;
use super::hub::download;
use super::model::Model;
use super::vector::{Key, Vector};
use crate::config::{EmbeddingsConfig, ModelSource};
use crate::cpu;
use crate::error::{Error, Result};

pub struct Encoder {
    settings: EmbeddingsConfig,
    loaded: OnceCell<Loaded>,
}

enum Loaded {
    Model(Arc<Model>),
    Api(Api),
}

impl Encoder {
    pub fn new(settings: EmbeddingsConfig) -> Self {
        Self { settings, loaded: OnceCell::new() }
    }

    /// What tells this model's vectors from those of any other. The first call loads the model.
    pub async fn identity(&self) -> Result<Key> {
        Ok(match self.loaded().await? {
            Loaded::Model(model) => model.identity,
            Loaded::Api(api) => api.identity(),
        })
    }

    /// One vector for each text.
    pub async fn encode(&self, texts: Vec<String>) -> Result<Vec<Vector>> {
        match self.loaded().await? {
            Loaded::Model(model) => {
                let model = model.clone();
                cpu::run(move || model.encode(&texts)).await
            }
            Loaded::Api(api) => api.encode(&texts).await,
        }
    }

    pub async fn encode_one(&self, text: &str) -> Result<Vector> {
        let vector = self.encode(vec![text.to_owned()]).await?.pop();
        vector.ok_or_else(|| Error::internal("a text has no vector"))
    }

    async fn loaded(&self) -> Result<&Loaded> {
        let load = async || {
            let folder = match &self.settings.model {
                ModelSource::Api(api) => return Api::new(api.clone()).map(Loaded::Api),
                ModelSource::Folder(folder) => folder.clone(),
                ModelSource::Hub(name) => download(name, &self.settings.cache_dir).await?,
            };
            Ok(Loaded::Model(Arc::new(cpu::run(move || Model::load(&folder)).await?)))
        };
        self.loaded.get_or_try_init(load).await
    }
}
