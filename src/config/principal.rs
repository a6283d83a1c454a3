//! The table `[principals.NAME]`: a caller, and its rights.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::auth::Secret;
use super::dataset::DatasetConfig;
use super::dataset_name::DatasetName;
use super::http::OAuth;
use super::tools::ToolChoice;

/// In `read` or `write`, this grants every dataset.
const ALL_DATASETS: &str = "*";

#[derive(Debug, Default, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Principal {
    /// The environment variable that holds its bearer token.
    token_env: Option<String>,
    /// The subject of its OAuth tokens.
    pub subject: Option<String>,
    read: Vec<String>,
    write: Vec<String>,
    /// The only tools that it has, of those that are enabled. With `None`, it has them all.
    pub tools: Option<Vec<ToolChoice>>,
    pub admin: bool,
    /// It is kept out of `admin_only` datasets, even as an administrator.
    bot: bool,
    /// The value of `token_env`.
    #[serde(skip)]
    pub token: Option<Secret>,
}

impl Principal {
    pub fn administrator() -> Self {
        Self { admin: true, ..Self::default() }
    }

    /// Whether it may read every dataset, those that are `admin_only` too.
    pub fn may_read_all(&self) -> bool {
        self.admin && !self.bot
    }

    /// An update's WHERE and a dry run show data, so whoever may write may read.
    pub fn may_read(&self, name: &DatasetName, dataset: &DatasetConfig) -> bool {
        self.is_granted(&self.read, name, dataset) || self.may_write(name, dataset)
    }

    pub fn may_write(&self, name: &DatasetName, dataset: &DatasetConfig) -> bool {
        self.is_granted(&self.write, name, dataset)
    }

    fn is_granted(&self, grants: &[String], name: &DatasetName, dataset: &DatasetConfig) -> bool {
        if dataset.admin_only {
            return self.may_read_all();
        }
        self.admin || grants.iter().any(|grant| grant == ALL_DATASETS || grant == name.as_str())
    }

    /// The datasets that it is granted by name.
    pub(super) fn granted_names(&self) -> impl Iterator<Item = &str> {
        let grants = self.read.iter().chain(&self.write);
        grants.map(String::as_str).filter(|grant| *grant != ALL_DATASETS)
    }

    /// Reads its token. Fails if it has no way to log in.
    pub(super) fn settle(&mut self, name: &str, oauth: Option<&OAuth>) -> Result<(), String> {
        if let Some(variable) = &self.token_env {
            let key = format!("principals.{name}.token_env");
            self.token = Some(Secret::read(&key, variable)?.trimmed());
        } else if self.subject.is_none() {
            return Err(format!("`principals.{name}` needs a `token_env` or a `subject`"));
        } else if oauth.is_none() {
            return Err(format!("`principals.{name}.subject` needs `http.oauth`"));
        }
        Ok(())
    }

    fn shares_login_with(&self, other: &Self) -> bool {
        (self.token.is_some() && self.token == other.token)
            || (self.subject.is_some() && self.subject == other.subject)
    }
}

/// Fails if two principals cannot be told apart.
pub(super) fn check_distinct(principals: &BTreeMap<String, Principal>) -> Result<(), String> {
    for (index, (name, principal)) in principals.iter().enumerate() {
        for (earlier_name, earlier) in principals.iter().take(index) {
            if principal.shares_login_with(earlier) {
                return Err(format!(
                    "the principals `{earlier_name}` and `{name}` have the same token or subject"
                ));
            }
        }
    }
    Ok(())
}
