//! The settings for serving many callers: HTTP, principals and replicas.

use std::path::PathBuf;

use serde::Deserialize;
use url::Url;

use super::auth::Secret;
use super::{Config, DatasetConfig, DatasetName};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Http {
    pub allowed_origins: Vec<String>,
    pub allowed_hosts: Vec<String>,
    pub calls_per_minute: usize,
    pub audit_log: Option<PathBuf>,
    pub oauth: Option<OAuth>,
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
    #[serde(default = "default_subject_claim")]
    pub subject_claim: String,
}

fn default_subject_claim() -> String {
    "sub".into()
}

impl OAuth {
    /// The URL by which clients know the server, if the configuration says it.
    pub fn public_url(&self) -> Option<&str> {
        let url = self.resource.as_ref().map_or(self.audience.as_str(), Url::as_str);
        (url.starts_with("https://") || url.starts_with("http://")).then_some(url)
    }
}

#[derive(Debug, Default, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Principal {
    token_env: Option<String>,
    pub subject: Option<String>,
    read: Vec<String>,
    write: Vec<String>,
    pub admin: bool,
    bot: bool,
    #[serde(skip)]
    pub token: Option<Secret>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cluster {
    pub redis_url: Option<Secret>,
}

impl Principal {
    pub fn administrator() -> Self {
        Self { admin: true, ..Self::default() }
    }

    pub fn may_read_all(&self) -> bool {
        self.admin && !self.bot
    }

    /// An update's WHERE and a dry run show data, so whoever may write may read.
    pub fn may_read(&self, name: &DatasetName, dataset: &DatasetConfig) -> bool {
        self.has(&self.read, name, dataset) || self.may_write(name, dataset)
    }

    pub fn may_write(&self, name: &DatasetName, dataset: &DatasetConfig) -> bool {
        self.has(&self.write, name, dataset)
    }

    fn has(&self, granted: &[String], name: &DatasetName, dataset: &DatasetConfig) -> bool {
        if dataset.admin_only {
            return self.may_read_all();
        }
        self.admin || granted.iter().any(|entry| entry == "*" || entry == name.as_str())
    }
}

impl Config {
    pub(super) fn settle_team(&mut self) -> Result<(), String> {
        for (name, principal) in &mut self.principals {
            let key = |key| format!("principals.{name}.{key}");
            principal.token = principal
                .token_env
                .as_ref()
                .map(|variable| Secret::read(&key("token_env"), variable).map(Secret::trimmed))
                .transpose()?;
            match (&principal.token, &principal.subject, &self.http.oauth) {
                (None, None, _) => {
                    return Err(format!("`principals.{name}` needs a `token_env` or a `subject`"));
                }
                (None, Some(_), None) => {
                    return Err(format!("`{}` needs `http.oauth`", key("subject")));
                }
                _ => {}
            }
            if let Some(unknown) = principal
                .read
                .iter()
                .chain(&principal.write)
                .find(|entry| *entry != "*" && !self.datasets.contains_key(entry.as_str()))
            {
                // Refusing it would let a removed dataset block the reload that revokes a token.
                tracing::warn!("`principals.{name}` names `{unknown}`, which is not a dataset");
            }
        }
        for (number, (name, principal)) in self.principals.iter().enumerate() {
            let is_twin = |other: &Principal| {
                (principal.token.is_some() && other.token == principal.token)
                    || (principal.subject.is_some() && other.subject == principal.subject)
            };
            if let Some((twin, _)) =
                self.principals.iter().take(number).find(|(_, other)| is_twin(other))
            {
                return Err(format!(
                    "the principals `{twin}` and `{name}` have the same token or subject"
                ));
            }
        }
        let is_origin = |text: &str| {
            Url::parse(text).is_ok_and(|url| url.origin().is_tuple() && url.path() == "/")
        };
        if let Some(origin) = self.http.allowed_origins.iter().find(|origin| !is_origin(origin)) {
            return Err(format!(
                "`http.allowed_origins` takes origins such as https://app.example, and `{origin}` \
                 is not one"
            ));
        }
        if let Some(host) = self.http.allowed_hosts.iter().find(|host| host.contains(['/', '*'])) {
            return Err(format!(
                "`http.allowed_hosts` takes host names, with or without a port, and `{host}` is \
                 not one"
            ));
        }
        let is_scope = |scope: &str| {
            scope.bytes().all(|byte| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\'))
        };
        if let Some(scope) =
            self.http.oauth.iter().flat_map(|oauth| &oauth.scopes).find(|scope| !is_scope(scope))
        {
            return Err(format!(
                "`http.oauth.scopes` takes one scope in each entry, and `{scope}` is not one"
            ));
        }
        Ok(())
    }

    /// Whether a caller over HTTP has to say who it is.
    pub fn requires_token(&self) -> bool {
        !self.principals.is_empty() || self.http.oauth.is_some()
    }
}
