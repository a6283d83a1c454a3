//! A model behind an API like [OpenAI's](https://platform.openai.com/docs/api-reference/embeddings).

use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Body, Client, StatusCode};
use serde::Deserialize;
use serde_json::json;

use super::failure::failure;
use super::vector::{Key, Vector};
use crate::config::ApiConfig;
use crate::cpu;
use crate::error::{Error, Result};
use crate::fetch::{http_client, root_cause};
use crate::text::{bare_url, clip, one_line};

/// The texts in one request. Hugging Face's own server takes no more by default.
const BATCH: usize = 32;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const TIMEOUT: Duration = Duration::from_secs(120);
const MAX_REPLY_BYTES: usize = 16 << 20;
const MAX_DIMENSIONS: usize = 16_384;

pub struct Api {
    settings: ApiConfig,
    client: Client,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Api {
    pub fn new(settings: ApiConfig) -> Result<Self> {
        Ok(Self { client: http_client(&[&settings.url], CONNECT_TIMEOUT)?, settings })
    }

    pub fn identity(&self) -> Key {
        Key::of(&format!("{} {}", bare_url(&self.settings.url), self.settings.model))
    }

    /// One vector for each text. An error is retryable if the API is only busy.
    pub async fn encode(&self, texts: &[String]) -> Result<Vec<Vector>> {
        let mut vectors = Vec::new();
        for batch in texts.chunks(BATCH) {
            let body = self.post(batch).await?;
            let count = batch.len();
            vectors.extend(cpu::run(move || parse(&body, count)).await?);
        }
        Ok(vectors)
    }

    async fn post(&self, texts: &[String]) -> Result<Vec<u8>> {
        let ApiConfig { model, url, token } = &self.settings;
        let mut request = self.client.post(url.clone()).timeout(TIMEOUT);
        if let Some(token) = token {
            request = request.bearer_auth(token.expose());
        }
        let body = json!({ "model": model, "input": texts }).to_string();
        let sent = request.header(CONTENT_TYPE, "application/json").body(body).send().await;
        let response = sent.map_err(|error| unanswered(&error.without_url()))?;
        let status = response.status();
        let body = Limited::new(Body::from(response), MAX_REPLY_BYTES).collect().await;
        let body = body.map_err(|error| unanswered(&*error))?.to_bytes();
        if status.is_success() {
            return Ok(body.into());
        }
        let mut message = format!("the embeddings API answers {status}");
        // A refusal of the token may quote a part of it.
        if !matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            let mut reason = one_line(&String::from_utf8_lossy(&body));
            if let Some(token) = token {
                reason = reason.replace(token.expose(), "***");
            }
            message = format!("{message}: {}", clip(&reason, 200));
        }
        let is_busy =
            matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
        Err(failure(message).with_retryable(is_busy))
    }
}

fn unanswered(error: &dyn std::error::Error) -> Error {
    let message = format!("the embeddings API does not answer: {}", root_cause(error));
    failure(message)
}

fn parse(body: &[u8], count: usize) -> Result<Vec<Vector>> {
    let flawed = |flaw| failure(format!("the embeddings API's reply {flaw}"));
    let Ok(Reply { mut data }) = serde_json::from_slice(body) else {
        return Err(flawed("has no `data` with an `embedding` of numbers for each text"));
    };
    if data.len() != count {
        return Err(flawed("has another number of vectors than there were texts"));
    }
    let dimensions = data[0].embedding.len();
    let is_even = data.iter().all(|own| own.embedding.len() == dimensions);
    if !is_even || !(1..=MAX_DIMENSIONS).contains(&dimensions) {
        return Err(flawed("has vectors that are empty, huge or of different sizes"));
    }
    data.sort_by_key(|own| own.index);
    Ok(data.iter().map(|own| Vector::new(&own.embedding)).collect())
}
