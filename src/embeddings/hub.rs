//! Downloads a model from Hugging Face, once.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytes::Bytes;
use reqwest::{Client, StatusCode, redirect};
use url::Url;

use super::failure::failure;
use super::files::write_whole;
use super::model::{POOLING_FILE, read_config};
use crate::config::MODEL_FILES;
use crate::cpu;
use crate::error::{Error, Result};
use crate::fetch::{client_builder, root_cause};
use crate::text::bare_url;

const HUB: &str = "https://huggingface.co";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// How long a download may stand still.
const READ_TIMEOUT: Duration = Duration::from_secs(120);

/// The folder that holds the model. Nothing is asked of the hub if it is there already.
pub async fn download(name: &str, cache_dir: &Path) -> Result<PathBuf> {
    let folder = cache_dir.join("models").join(name);
    let [config, tokenizer, weights] = MODEL_FILES;
    if folder.join(weights).is_file() {
        return Ok(folder);
    }
    let hub = Hub::new(name)?;
    tracing::info!("downloading the model {name} to {}", folder.display());
    // The weights come last, so they show that the folder is complete.
    for file in [config, tokenizer, POOLING_FILE, weights] {
        let bytes = match hub.get(file).await? {
            Some(bytes) => bytes,
            None if file == POOLING_FILE => continue,
            None if file == config => {
                return Err(failure(format!(
                    "`{name}` is no folder, and Hugging Face has no such model, or only for a \
                     token in HF_TOKEN"
                )));
            }
            None => return Err(failure(format!("the model `{name}` has no {file}"))),
        };
        if file == config {
            read_config(&bytes)?;
        }
        let path = folder.join(file);
        let unwritable =
            |cause| failure(format!("`embeddings.cache_dir` is not writable: {cause}"));
        cpu::run(move || write_whole(&path, &bytes).map_err(unwritable)).await?;
    }
    Ok(folder)
}

struct Hub {
    client: Client,
    /// The start of the URLs of the model's files.
    base: Url,
}

impl Hub {
    fn new(model: &str) -> Result<Self> {
        let endpoint = env::var("HF_ENDPOINT").unwrap_or_else(|_| HUB.into());
        let base = format!("{}/{model}/resolve/main/", endpoint.trim_end_matches('/'));
        let base = Url::parse(&base).map_err(|_| failure("HF_ENDPOINT is not a URL"))?;
        // Large files are on other hosts, to which the token is not passed on.
        let builder = client_builder(&[&base], CONNECT_TIMEOUT)
            .redirect(redirect::Policy::default())
            .read_timeout(READ_TIMEOUT);
        Ok(Self { client: builder.build().map_err(Error::internal)?, base })
    }

    /// `None` if there is no such file, or if it is not public.
    async fn get(&self, file: &str) -> Result<Option<Bytes>> {
        let url = self.base.join(file).map_err(Error::internal)?;
        let failed = |error: reqwest::Error| {
            let cause = root_cause(&error.without_url());
            failure(format!("{} could not be downloaded: {cause}", bare_url(&url)))
        };
        let mut request = self.client.get(url.clone());
        if let Ok(token) = env::var("HF_TOKEN") {
            request = request.bearer_auth(token.trim());
        }
        let response = request.send().await.map_err(failed)?;
        let hidden = [StatusCode::NOT_FOUND, StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN];
        if hidden.contains(&response.status()) {
            return Ok(None);
        }
        response.error_for_status().map_err(failed)?.bytes().await.map(Some).map_err(failed)
    }
}
