//! An OAuth issuer's [signing keys](https://www.rfc-editor.org/rfc/rfc7517), which may rotate.

use std::sync::Arc;
use std::time::Duration;

use jsonwebtoken::DecodingKey;
use jsonwebtoken::jwk::{AlgorithmParameters, Jwk, PublicKeyUse};
use serde::Deserialize;
use serde_json::Value;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout};
use url::Url;

use crate::fetch::http_client;

/// After this long the keys are fetched again, so that a withdrawn one stops working.
const REFRESH_AGE: Duration = Duration::from_secs(300);

/// After this long without a fetch that succeeded, no key is trusted any more.
const MAX_AGE: Duration = Duration::from_secs(3600);

/// A token with an unknown key waits this out, so that made-up ones cannot flood the issuer.
const MIN_FETCH_INTERVAL: Duration = Duration::from_secs(1);

const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_DOCUMENT_BYTES: usize = 1 << 20;

/// A cache of the issuer's keys.
#[derive(Default)]
pub struct Jwks {
    latest: parking_lot::Mutex<Option<Arc<KeySet>>>,
    /// When the last fetch began. Whoever holds the lock is the one that fetches.
    last_attempt: tokio::sync::Mutex<Option<Instant>>,
}

struct KeySet {
    url: Url,
    fetched_at: Instant,
    keys: Vec<SigningKey>,
}

struct SigningKey {
    id: Option<String>,
    key: Arc<DecodingKey>,
}

impl Jwks {
    /// The keys at `url` that have this id, or all of them if there is no id.
    pub async fn keys(self: &Arc<Self>, url: &Url, id: Option<&str>) -> Vec<Arc<DecodingKey>> {
        if let Some(set) = self.trusted_set(url) {
            let keys = set.matching(id);
            if !keys.is_empty() {
                let is_due = set.fetched_at.elapsed() > REFRESH_AGE;
                if is_due && self.last_attempt.try_lock().is_ok() {
                    self.spawn_refresh(url.clone());
                }
                return keys;
            }
        }
        let _ = self.spawn_refresh(url.clone()).await;
        self.trusted_set(url).map(|set| set.matching(id)).unwrap_or_default()
    }

    /// The latest keys. `None` if they are from another URL, or too old.
    fn trusted_set(&self, url: &Url) -> Option<Arc<KeySet>> {
        let latest = self.latest.lock().clone();
        latest.filter(|set| set.url == *url && set.fetched_at.elapsed() < MAX_AGE)
    }

    /// A task does it, so that a client that leaves does not cut short what others wait for.
    fn spawn_refresh(self: &Arc<Self>, url: Url) -> JoinHandle<()> {
        tokio::spawn(self.clone().refresh(url))
    }

    async fn refresh(self: Arc<Self>, url: Url) {
        let asked_at = Instant::now();
        let mut last_attempt = self.last_attempt.lock().await;
        if let Some(began_at) = *last_attempt {
            if began_at >= asked_at {
                return;
            }
            tokio::time::sleep_until(began_at + MIN_FETCH_INTERVAL).await;
        }
        *last_attempt = Some(Instant::now());
        let Ok(Some(keys)) = timeout(FETCH_TIMEOUT, fetch_keys(&url)).await else {
            tracing::warn!("cannot read the keys at `http.oauth.jwks_url`");
            return;
        };
        *self.latest.lock() = Some(Arc::new(KeySet { url, fetched_at: Instant::now(), keys }));
    }
}

impl KeySet {
    fn matching(&self, id: Option<&str>) -> Vec<Arc<DecodingKey>> {
        let matching = self.keys.iter().filter(|key| id.is_none() || key.id.as_deref() == id);
        matching.map(|key| key.key.clone()).collect()
    }
}

impl SigningKey {
    /// `None` for a key of an unknown kind, for one that is for encryption, and for a shared
    /// secret, which has no place in a public set.
    fn parse(key: Value) -> Option<Self> {
        let jwk: Jwk = serde_json::from_value(key).ok()?;
        let is_secret = matches!(jwk.algorithm, AlgorithmParameters::OctetKey(_));
        if is_secret || jwk.common.public_key_use == Some(PublicKeyUse::Encryption) {
            return None;
        }
        let key = DecodingKey::from_jwk(&jwk).ok()?;
        Some(Self { id: jwk.common.key_id, key: Arc::new(key) })
    }
}

/// `None` if the document cannot be fetched, is too large, or is no set of keys.
async fn fetch_keys(url: &Url) -> Option<Vec<SigningKey>> {
    /// Its keys are parsed one by one, so that one of an unknown kind does not spoil the rest.
    #[derive(Deserialize)]
    struct Document {
        keys: Vec<Value>,
    }

    let client = http_client(&[url], FETCH_TIMEOUT).ok()?;
    let response = client.get(url.clone()).send().await.ok()?;
    let mut response = response.error_for_status().ok()?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.ok()? {
        body.extend_from_slice(&chunk);
        if body.len() >= MAX_DOCUMENT_BYTES {
            return None;
        }
    }
    let document: Document = serde_json::from_slice(&body).ok()?;
    Some(document.keys.into_iter().filter_map(SigningKey::parse).collect())
}
