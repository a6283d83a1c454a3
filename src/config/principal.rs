//! The table `[principals.NAME]`: a caller, and its rights.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::auth::Secret;
use super::dataset_name::DatasetName;
use super::http::OAuth;
use super::paths::anchor;
use super::tools::ToolChoice;

/// In `read` or `write`, this grants every dataset.
const ALL_DATASETS: &str = "*";

/// It sets the subject of a token apart from the name of a principal, which may not start with it.
pub const SUBJECT_PREFIX: &str = "subject:";

#[derive(Debug, Default, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Principal {
    /// The environment variable that holds its bearer token.
    token_env: Option<String>,
    /// The file that holds it instead, which a reload reads again.
    pub(super) token_file: Option<PathBuf>,
    /// The subject of its OAuth tokens.
    pub subject: Option<String>,
    /// An OAuth token with one of these groups has its rights.
    pub groups: Vec<String>,
    read: Vec<String>,
    write: Vec<String>,
    /// The only tools that it has, of those that are enabled. With `None`, it has them all.
    pub tools: Option<Vec<ToolChoice>>,
    pub admin: bool,
    /// It sees `/status` and `/metrics`.
    pub monitor: bool,
    /// It is kept out of `admin_only` datasets, even as an administrator.
    pub bot: bool,
    /// The value of `token_env` or `token_file`.
    #[serde(skip)]
    pub token: Option<Secret>,
}

impl Principal {
    pub fn administrator() -> Self {
        Self { admin: true, ..Self::default() }
    }

    /// Whether it may read a dataset that is not `admin_only`. An update's WHERE and a dry run show
    /// data, so whoever may write may read.
    pub fn may_read(&self, name: &DatasetName) -> bool {
        self.is_granted(&self.read, name) || self.may_write(name)
    }

    /// Whether it may write a dataset that is not `admin_only`.
    pub fn may_write(&self, name: &DatasetName) -> bool {
        self.is_granted(&self.write, name)
    }

    fn is_granted(&self, grants: &[String], name: &DatasetName) -> bool {
        self.admin || grants.iter().any(|grant| grant == ALL_DATASETS || grant == name.as_str())
    }

    /// The datasets that it is granted by name.
    pub(super) fn granted_names(&self) -> impl Iterator<Item = &str> {
        let grants = self.read.iter().chain(&self.write);
        grants.map(String::as_str).filter(|grant| *grant != ALL_DATASETS)
    }

    /// Reads its token, from a path that starts at `folder`. Fails if it has no way to log in.
    pub(super) fn settle(
        &mut self,
        name: &str,
        oauth: Option<&OAuth>,
        folder: &Path,
    ) -> Result<(), String> {
        let table = format!("principals.{name}");
        if name.starts_with(SUBJECT_PREFIX) {
            return Err(format!("`{table}`: a name may not start with `{SUBJECT_PREFIX}`"));
        }
        if let Some(path) = &mut self.token_file {
            *path = anchor(folder, path);
        }
        self.token = self.read_token(&table)?;
        // Some tools need no dataset, and a scraper's token is not meant for those either.
        if self.monitor && !self.admin && self.read.is_empty() && self.write.is_empty() {
            self.tools.get_or_insert_default();
        }
        self.check_login(&table, oauth)
    }

    fn read_token(&self, table: &str) -> Result<Option<Secret>, String> {
        match (&self.token_env, &self.token_file) {
            (None, None) => Ok(None),
            (Some(variable), None) => {
                Ok(Some(Secret::read(&format!("{table}.token_env"), variable)?.trimmed()))
            }
            (None, Some(path)) => {
                Ok(Some(Secret::read_token_file(&format!("{table}.token_file"), path)?))
            }
            (Some(_), Some(_)) => {
                Err(format!("`{table}` has both `token_env` and `token_file`; keep one of them"))
            }
        }
    }

    fn check_login(&self, table: &str, oauth: Option<&OAuth>) -> Result<(), String> {
        if !self.groups.is_empty() && oauth.is_none() {
            return Err(format!("`{table}.groups` needs `http.oauth`"));
        }
        if self.token.is_some() || !self.groups.is_empty() {
            return Ok(());
        }
        if self.subject.is_none() {
            return Err(format!(
                "`{table}` needs a `token_env`, a `token_file`, a `subject` or `groups`"
            ));
        }
        if oauth.is_none() {
            return Err(format!("`{table}.subject` needs `http.oauth`"));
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
