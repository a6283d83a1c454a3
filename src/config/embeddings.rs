//! The table `[embeddings]`.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use url::Url;

use super::auth::Secret;
use super::paths;

/// What a model's folder must hold.
pub const MODEL_FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

/// The table as it is written.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct EmbeddingsKeys {
    model: String,
    url: Option<Url>,
    token_env: Option<String>,
    cache_dir: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct EmbeddingsConfig {
    pub model: ModelSource,
    /// Where downloaded models and computed vectors are kept.
    pub cache_dir: PathBuf,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ModelSource {
    Folder(PathBuf),
    /// A model's name on Hugging Face, such as `sentence-transformers/all-MiniLM-L6-v2`.
    Hub(String),
    Api(ApiConfig),
}

/// A model behind an API like OpenAI's.
#[derive(Debug, Clone, PartialEq)]
pub struct ApiConfig {
    pub model: String,
    /// Its path ends in `/embeddings`.
    pub url: Url,
    pub token: Option<Secret>,
}

impl EmbeddingsKeys {
    /// Anchors relative paths at `folder`. It opens no connection, and reads no model.
    pub(super) fn settle(self, folder: &Path) -> Result<EmbeddingsConfig, String> {
        if self.model.trim().is_empty() {
            return Err("`embeddings.model` is empty".into());
        }
        let model = match (self.url, &self.token_env) {
            (Some(url), token_env) => {
                let read = |variable: &String| Secret::read("embeddings.token_env", variable);
                let token = token_env.as_ref().map(read).transpose()?.map(Secret::trimmed);
                ModelSource::Api(ApiConfig { model: self.model, url: api_url(url)?, token })
            }
            (None, Some(_)) => return Err("`embeddings.token_env` needs `embeddings.url`".into()),
            (None, None) => local_model(self.model, folder)?,
        };
        let cache_dir = match self.cache_dir {
            Some(path) => paths::anchor(folder, &path),
            None => user_cache().ok_or("there is no home folder; set `embeddings.cache_dir`")?,
        };
        Ok(EmbeddingsConfig { model, cache_dir })
    }
}

/// People know an API by its base URL, or by that of the route.
fn api_url(mut url: Url) -> Result<Url, String> {
    if !matches!(url.scheme(), "http" | "https") {
        return Err("`embeddings.url` must start with http:// or https://".into());
    }
    let base = url.path().trim_end_matches('/').trim_end_matches("/embeddings");
    url.set_path(&format!("{base}/embeddings"));
    Ok(url)
}

fn local_model(model: String, folder: &Path) -> Result<ModelSource, String> {
    let path = paths::anchor(folder, Path::new(&model));
    if path.is_dir() {
        if let Some(missing) = MODEL_FILES.iter().find(|file| !path.join(file).is_file()) {
            return Err(format!("`embeddings.model`: `{}` has no {missing}", path.display()));
        }
        return Ok(ModelSource::Folder(path));
    }
    if model.split_once('/').is_some_and(|(owner, name)| is_hub_word(owner) && is_hub_word(name)) {
        return Ok(ModelSource::Hub(model));
    }
    Err(format!(
        "`embeddings.model` is `{model}`, which is neither a folder nor a Hugging Face name such \
         as sentence-transformers/all-MiniLM-L6-v2. A model behind an API needs `embeddings.url`"
    ))
}

fn is_hub_word(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'))
}

fn user_cache() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty());
    let base = named.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
    Some(base.join("sparqlmux"))
}
