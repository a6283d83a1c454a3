//! The table `[http]`.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use url::Url;

use super::tls::{Tls, TlsKeys};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Http {
    /// The origins of the web pages that may call the server.
    pub allowed_origins: Vec<String>,
    /// The names, with or without a port, by which the server may be called, beside loopback.
    pub allowed_hosts: Vec<String>,
    /// The rate limit for each principal. Zero is no limit.
    pub calls_per_minute: usize,
    pub audit_log: Option<PathBuf>,
    pub oauth: Option<OAuth>,
    /// The table as it is written. Loading empties this into [`Self::tls`].
    #[serde(rename = "tls")]
    tls_keys: Option<TlsKeys>,
    /// `None` if the server speaks plain HTTP.
    #[serde(skip)]
    pub tls: Option<Tls>,
}

impl Http {
    /// The scheme that the server itself speaks.
    pub fn scheme(&self) -> &'static str {
        if self.tls.is_some() { "https" } else { "http" }
    }

    /// Checks the keys, and reads the files for TLS, whose relative paths start at `folder`.
    pub(super) fn settle(&mut self, folder: &Path) -> Result<(), String> {
        if let Some(keys) = self.tls_keys.take() {
            self.tls = Some(keys.settle(folder)?);
        }
        self.check()
    }

    fn check(&self) -> Result<(), String> {
        if let Some(origin) = self.allowed_origins.iter().find(|origin| !is_origin(origin)) {
            return Err(format!(
                "`http.allowed_origins` takes origins such as https://app.example, and `{origin}` \
                 is not one"
            ));
        }
        if let Some(host) = self.allowed_hosts.iter().find(|host| host.contains(['/', '*'])) {
            return Err(format!(
                "`http.allowed_hosts` takes host names, with or without a port, and `{host}` is \
                 not one"
            ));
        }
        if let Some(oauth) = &self.oauth
            && let Some(scope) = oauth.scopes.iter().find(|scope| !is_scope(scope))
        {
            return Err(format!(
                "`http.oauth.scopes` takes one scope in each entry, and `{scope}` is not one"
            ));
        }
        Ok(())
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OAuth {
    pub issuer: String,
    pub audience: String,
    pub jwks_url: Url,
    /// The public URL of `/mcp`, where the audience is not it.
    pub resource: Option<Url>,
    #[serde(default)]
    pub scopes: Vec<String>,
    /// The claim of a token that is compared with each principal's `subject`.
    #[serde(default = "default_subject_claim")]
    pub subject_claim: String,
    /// The name or the dotted path of the claim that is compared with each principal's `groups`.
    #[serde(default = "default_groups_claim")]
    pub groups_claim: String,
}

impl OAuth {
    /// The URL by which clients know the server. `None` if the configuration does not say it.
    pub fn public_url(&self) -> Option<&str> {
        let url = self.resource.as_ref().map_or(self.audience.as_str(), Url::as_str);
        if url.starts_with("https://") || url.starts_with("http://") { Some(url) } else { None }
    }
}

fn default_subject_claim() -> String {
    "sub".into()
}

fn default_groups_claim() -> String {
    "groups".into()
}

fn is_origin(text: &str) -> bool {
    Url::parse(text).is_ok_and(|url| url.origin().is_tuple() && url.path() == "/")
}

/// Whether it has only the characters of a
/// [`scope-token`](https://www.rfc-editor.org/rfc/rfc6749#section-3.3).
fn is_scope(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\'))
}
