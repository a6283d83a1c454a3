//! Typed settings. `docs/configuration.md` describes every key.

mod auth;
mod dataset;
mod demo;
mod load;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

pub use auth::{Auth, Credentials};
pub use dataset::{Content, DataFile, DatasetConfig, DatasetName, Kind};
pub use load::{Source, read_text};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub default_dataset: Option<DatasetName>,
    pub limits: Limits,
    pub service: Allowlist,
    pub files: Files,
    pub tools: Tools,
    pub datasets: BTreeMap<DatasetName, DatasetConfig>,
    /// The file that these settings came from.
    #[serde(skip)]
    pub path: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub max_bytes: usize,
    pub max_rows: usize,
    pub max_query_bytes: usize,
    pub concurrent: usize,
    pub queue_wait_s: Seconds,
}

/// The smallest payload budget: below it, not even a format's header and one row fit.
pub const MIN_BYTES: usize = 1024;

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_bytes: 80_000,
            max_rows: 5_000,
            max_query_bytes: 1_000_000,
            concurrent: 8,
            queue_wait_s: Seconds::new(10),
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Allowlist {
    pub allow: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Files {
    pub root: Option<PathBuf>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tools {
    pub disabled: Vec<String>,
}

/// A span of time, written as a number of seconds that may have a fraction.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct Seconds(pub Duration);

impl Seconds {
    const fn new(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }
}

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        // Ten years: as good as for ever, and no deadline computed from it overflows.
        const LONGEST: f64 = 315_360_000.0;
        Duration::try_from_secs_f64(seconds.min(LONGEST)).map(Self).map_err(|_| "expected zero or more seconds")
    }
}

/// A configuration that cannot be used. The text names the key and the way out.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub String);

impl Config {
    /// Every file that the configuration names, itself included.
    pub fn named_files(&self) -> impl Iterator<Item = &Path> {
        self.datasets.values().flat_map(DatasetConfig::named_files).chain(self.path.as_deref())
    }

    /// Checks what types alone cannot, and anchors relative paths at `folder`.
    fn settle(&mut self, folder: &Path) -> Result<(), ConfigError> {
        let Limits { max_bytes, max_rows, max_query_bytes, concurrent, .. } = self.limits;
        for (key, value, least) in [
            ("max_bytes", max_bytes, MIN_BYTES),
            ("max_rows", max_rows, 1),
            ("max_query_bytes", max_query_bytes, 1),
            ("concurrent", concurrent, 1),
        ] {
            let most = u32::MAX as usize;
            if !(least..=most).contains(&value) {
                return Err(ConfigError(format!("`limits.{key}` must be between {least} and {most}")));
            }
        }
        if let Some(iri) = self.service.allow.iter().find(|iri| oxiri::Iri::parse(iri.as_str()).is_err()) {
            return Err(ConfigError(format!("`service.allow` takes whole IRIs, and `{iri}` is not one")));
        }
        if let Some(root) = &mut self.files.root {
            *root = folder.join(&root);
        }
        for (name, dataset) in &mut self.datasets {
            dataset.settle(folder).map_err(|cause| ConfigError(format!("datasets.{name}: {cause}")))?;
        }
        let enabled: Vec<_> = self.datasets.iter().filter(|(_, d)| d.enabled).map(|(name, _)| name).collect();
        match (&self.default_dataset, enabled.as_slice()) {
            (Some(name), _) if !self.datasets.contains_key(name) => {
                let names: Vec<_> = enabled.iter().map(|name| name.as_str()).collect();
                let names = names.join(", ");
                return Err(ConfigError(format!("`default_dataset` is `{name}`, but the datasets are: {names}")));
            }
            (_, [only]) => self.default_dataset = Some((*only).clone()),
            (Some(name), _) if !enabled.contains(&name) => self.default_dataset = None,
            _ => {}
        }
        Ok(())
    }
}
