//! An OAuth issuer's signing keys, which may rotate.

use std::sync::Arc;
use std::time::Duration;

use jsonwebtoken::DecodingKey;
use jsonwebtoken::jwk::{AlgorithmParameters, Jwk, PublicKeyUse};
use serde::Deserialize;
use tokio::time::{Instant, timeout};
use url::Url;

use crate::fetch::http_client;

/// After this long the keys are fetched again, so that a withdrawn one stops working.
const LIFETIME: Duration = Duration::from_secs(300);

/// After this long without a fetch that succeeded, no key is trusted any more.
const LONGEST_OUTAGE: Duration = Duration::from_secs(3600);

/// The least time between fetches. A token with an unknown key waits that out, so made-up ones
/// cannot flood the issuer.
const PAUSE: Duration = Duration::from_secs(1);

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_BYTES: usize = 1 << 20;

pub struct Key {
    id: Option<String>,
    pub key: DecodingKey,
}

#[derive(Default)]
pub struct Jwks {
    known: parking_lot::Mutex<Option<Arc<Fetched>>>,
    /// When the last try began. Its holder is the one that fetches.
    tried: tokio::sync::Mutex<Option<Instant>>,
}

struct Fetched {
    url: Url,
    at: Instant,
    keys: Vec<Arc<Key>>,
}

impl Jwks {
    /// The keys with this id, or without one all of them.
    pub async fn keys(self: &Arc<Self>, url: &Url, id: Option<&str>) -> Vec<Arc<Key>> {
        let find = || {
            let fetched =
                self.known.lock().clone().filter(|fetched| {
                    fetched.url == *url && fetched.at.elapsed() < LONGEST_OUTAGE
                })?;
            let keys: Vec<_> = fetched
                .keys
                .iter()
                .filter(|key| id.is_none() || key.id.as_deref() == id)
                .cloned()
                .collect();
            (!keys.is_empty()).then_some((keys, fetched.at))
        };
        let (this, own_url) = (self.clone(), url.clone());
        let refresh = async move { this.refresh(own_url).await };
        match find() {
            Some((keys, at)) => {
                if at.elapsed() > LIFETIME && self.tried.try_lock().is_ok() {
                    tokio::spawn(refresh);
                }
                keys
            }
            None => {
                // In a task, so that a client that leaves does not cut short a fetch that others
                // wait for.
                let _ = tokio::spawn(refresh).await;
                find().map(|(keys, _)| keys).unwrap_or_default()
            }
        }
    }

    async fn refresh(&self, url: Url) {
        let asked = Instant::now();
        let mut tried = self.tried.lock().await;
        match *tried {
            Some(last) if last >= asked => return,
            Some(last) => tokio::time::sleep_until(last + PAUSE).await,
            None => {}
        }
        *tried = Some(Instant::now());
        match timeout(TIMEOUT, fetch(&url)).await.ok().flatten() {
            Some(keys) => {
                *self.known.lock() = Some(Arc::new(Fetched { url, at: Instant::now(), keys }))
            }
            None => tracing::warn!("cannot read the keys at `http.oauth.jwks_url`"),
        }
    }
}

async fn fetch(url: &Url) -> Option<Vec<Arc<Key>>> {
    #[derive(Deserialize)]
    struct Set {
        keys: Vec<serde_json::Value>,
    }

    let mut response = http_client(&[url], TIMEOUT)
        .ok()?
        .get(url.clone())
        .send()
        .await
        .ok()?
        .error_for_status()
        .ok()?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.ok().filter(|_| body.len() < MAX_BYTES)? {
        body.extend_from_slice(&chunk);
    }
    // One key of a kind that is not known must not spoil the rest. A shared secret has no place in
    // a public set.
    let signs = |jwk: &Jwk| {
        !matches!(jwk.algorithm, AlgorithmParameters::OctetKey(_))
            && jwk.common.public_key_use != Some(PublicKeyUse::Encryption)
    };
    let keys = serde_json::from_slice::<Set>(&body)
        .ok()?
        .keys
        .into_iter()
        .filter_map(|key| serde_json::from_value(key).ok())
        .filter(signs);
    Some(
        keys.filter_map(|jwk| {
            Some(Arc::new(Key { key: DecodingKey::from_jwk(&jwk).ok()?, id: jwk.common.key_id }))
        })
        .collect(),
    )
}
