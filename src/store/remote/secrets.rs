//! Keeps a store's credentials out of results and messages.

use base64::Engine;
use url::Url;

use crate::config::{Credentials, RemoteConfig};

/// A secret that is shorter is replaced only where it stands as a word of its own.
const DISTINCT_BYTES: usize = 8;

/// Everything that must not appear in a message.
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn new(urls: &[&Url], credentials: Option<&Credentials>, config: &RemoteConfig) -> Self {
        let pairs = urls.iter().flat_map(|url| url.query_pairs());
        let mut secrets: Vec<_> =
            pairs.filter(|(key, _)| is_secret(key)).map(|(_, value)| value.into_owned()).collect();
        for (_, value) in config.headers.iter().filter(|(name, _)| is_secret(name)) {
            secrets.push(value.expose().to_owned());
            // The token of `Bearer …` may be echoed by itself.
            secrets.extend(value.expose().split_once(' ').map(|(_, token)| token.to_owned()));
        }
        match credentials {
            Some(Credentials::Basic { username, password }) => {
                secrets.push(
                    base64::prelude::BASE64_STANDARD
                        .encode(format!("{username}:{}", password.expose())),
                );
                secrets.push(password.expose().to_owned());
            }
            Some(
                Credentials::Digest { password: secret, .. }
                | Credentials::Bearer { token: secret },
            ) => {
                secrets.push(secret.expose().to_owned());
            }
            Some(Credentials::Sigv4(keys)) => {
                secrets.push(keys.secret.expose().to_owned());
                secrets.extend(keys.session_token.iter().map(|token| token.expose().to_owned()));
            }
            None => {}
        }
        secrets.retain(|secret| !secret.is_empty());
        Self(secrets)
    }

    /// `text` without credentials, which some stores and proxies echo.
    pub fn scrub(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| without(&text, secret))
    }
}

fn without(text: &str, secret: &str) -> String {
    let mut scrubbed = String::new();
    let mut copied = 0;
    for (start, _) in text.match_indices(secret) {
        let end = start + secret.len();
        let is_in_word = text[..start].ends_with(char::is_alphanumeric)
            || text[end..].starts_with(char::is_alphanumeric);
        if secret.len() >= DISTINCT_BYTES || !is_in_word {
            scrubbed += &text[copied..start];
            scrubbed += "***";
            copied = end;
        }
    }
    scrubbed + &text[copied..]
}

/// A URL as callers may see it.
pub fn shown(url: &Url) -> String {
    let mut shown = url.clone();
    if url.query_pairs().any(|(key, _)| is_secret(&key)) {
        let mut pairs = shown.query_pairs_mut();
        pairs.clear();
        for (key, value) in url.query_pairs() {
            pairs.append_pair(&key, if is_secret(&key) { "***" } else { &value });
        }
    }
    shown.into()
}

/// Whether a parameter or a header of that name holds a secret. `api_key` and `apikey` do, and
/// `keyspace` does not.
fn is_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_in_name = [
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
    let ends_word = ["key", "pass", "auth", "sig"];
    is_in_name.iter().any(|part| name.contains(part))
        || name
            .split(|c: char| !c.is_ascii_alphabetic())
            .any(|word| ends_word.iter().any(|end| word.ends_with(end)))
}
