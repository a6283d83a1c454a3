//! Keeps a store's credentials out of results, messages and the log.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use url::Url;

use crate::config::{Credentials, RemoteConfig};

const MASK: &str = "***";

/// A shorter secret is masked only where it stands as a word of its own.
const MIN_DISTINCT_BYTES: usize = 8;

/// A parameter or a header holds a secret if its name contains one of these.
const SECRET_NAME_PARTS: [&str; 10] = [
    "token",
    "secret",
    "passw",
    "passphrase",
    "pwd",
    "signature",
    "credential",
    "authorization",
    "cookie",
    "keyid",
];

/// It does too if a word of its name ends in one of these: `api_key` and `apikey`, not `keyspace`.
const SECRET_WORD_ENDINGS: [&str; 4] = ["key", "pass", "auth", "sig"];

/// Everything that must not appear in a message.
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn new(urls: &[&Url], credentials: Option<&Credentials>, config: &RemoteConfig) -> Self {
        let mut secrets = Vec::new();
        for (name, value) in urls.iter().flat_map(|url| url.query_pairs()) {
            if names_secret(&name) {
                secrets.push(value.into_owned());
            }
        }
        for (_, value) in config.headers.iter().filter(|(name, _)| names_secret(name)) {
            secrets.push(value.expose().to_owned());
            // The token of `Bearer …` may be echoed by itself.
            if let Some((_, token)) = value.expose().split_once(' ') {
                secrets.push(token.to_owned());
            }
        }
        if let Some(credentials) = credentials {
            secrets.extend(secrets_of(credentials));
        }
        secrets.retain(|secret| !secret.is_empty());
        Self(secrets)
    }

    /// `text` without credentials, which some stores and proxies echo.
    pub fn scrub(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in &self.0 {
            text = mask(&text, secret);
        }
        text
    }
}

fn secrets_of(credentials: &Credentials) -> Vec<String> {
    match credentials {
        Credentials::Basic { username, password } => {
            let encoded = BASE64_STANDARD.encode(format!("{username}:{}", password.expose()));
            vec![encoded, password.expose().to_owned()]
        }
        Credentials::Digest { password, .. } => vec![password.expose().to_owned()],
        Credentials::Bearer { token } => vec![token.expose().to_owned()],
        Credentials::Sigv4(keys) => {
            let mut secrets = vec![keys.secret.expose().to_owned()];
            if let Some(token) = &keys.session_token {
                secrets.push(token.expose().to_owned());
            }
            secrets
        }
    }
}

fn mask(text: &str, secret: &str) -> String {
    let mut masked = String::new();
    let mut copied = 0;
    for (start, _) in text.match_indices(secret) {
        let end = start + secret.len();
        let is_in_word = text[..start].ends_with(char::is_alphanumeric)
            || text[end..].starts_with(char::is_alphanumeric);
        if secret.len() >= MIN_DISTINCT_BYTES || !is_in_word {
            masked += &text[copied..start];
            masked += MASK;
            copied = end;
        }
    }
    masked + &text[copied..]
}

/// A URL as callers may see it, with the values of its secret parameters masked.
pub fn shown(url: &Url) -> String {
    let mut shown = url.clone();
    if url.query_pairs().any(|(name, _)| names_secret(&name)) {
        let mut pairs = shown.query_pairs_mut();
        pairs.clear();
        for (name, value) in url.query_pairs() {
            pairs.append_pair(&name, if names_secret(&name) { MASK } else { &value });
        }
    }
    shown.into()
}

/// Whether a parameter or a header of this name holds a secret.
fn names_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
    SECRET_NAME_PARTS.iter().any(|part| name.contains(part))
        || words.any(|word| SECRET_WORD_ENDINGS.iter().any(|ending| word.ends_with(ending)))
}
