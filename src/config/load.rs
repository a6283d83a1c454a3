//! Where settings come from, and in which order.

use std::path::{Path, PathBuf};

use figment::Figment;
use figment::providers::{Env, Format, Serialized, Toml};
use serde_json::{Value, json};

use super::dataset::DatasetConfig;
use super::error::ConfigError;
use super::kind::StoreKind;
use super::paths::expand_home;
use super::text_file::read_text;
use super::{Config, demo, environment};

/// The origin of the datasets, as the command line chose it.
#[derive(Debug, Clone)]
pub enum Source {
    /// A configuration file.
    File(PathBuf),
    /// One remote dataset.
    Endpoint { url: String, kind: Option<StoreKind> },
    /// One embedded dataset, with these files.
    Data(Vec<PathBuf>),
    /// The `SPARQL_*` variables or, without them, the demo.
    Environment,
}

impl Config {
    /// Reads and settles the configuration. `SPARQLMUX_*` variables override the source's keys.
    pub fn load(source: &Source) -> Result<Self, ConfigError> {
        let mut config = Self::read(source)?;
        let folder = config.path.as_deref().and_then(Path::parent);
        let folder = folder.map(Path::to_owned).unwrap_or_default();
        config.settle(&folder)?;
        Ok(config)
    }

    fn read(source: &Source) -> Result<Self, ConfigError> {
        match source {
            Source::File(path) => {
                let mut config = Self::from_keys(read_toml(path)?)?;
                config.path = Some(expand_home(path));
                Ok(config)
            }
            Source::Endpoint { url, kind } => {
                Self::with_one_dataset(json!({ "url": url, "kind": kind }))
            }
            Source::Data(files) => {
                let files: Vec<_> = files.iter().map(|path| path.to_string_lossy()).collect();
                Self::with_one_dataset(json!({ "kind": StoreKind::Embedded, "files": files }))
            }
            Source::Environment => match environment::dataset_keys()? {
                Some(keys) => Self::with_one_dataset(keys),
                None => Self::demo(),
            },
        }
    }

    fn demo() -> Result<Self, ConfigError> {
        let mut config = Self::from_keys(Figment::from(Toml::string(demo::SETTINGS)))?;
        demo::add_content(&mut config.datasets);
        Ok(config)
    }

    /// The configuration whose only dataset, `default`, has these keys.
    fn with_one_dataset(keys: Value) -> Result<Self, ConfigError> {
        let keys = json!({ "datasets": { "default": keys } });
        Self::from_keys(Figment::from(Serialized::defaults(keys)))
    }

    fn from_keys(keys: Figment) -> Result<Self, ConfigError> {
        let overrides = Env::prefixed("SPARQLMUX_")
            .filter(|key| key.as_str().contains("__") || key == "default_dataset")
            .split("__");
        let mut config: Self =
            keys.merge(overrides).extract_lossy().map_err(|error| ConfigError::explain(&error))?;
        // This is a step of its own so that its errors read like a dataset's other faults.
        for (name, keys) in std::mem::take(&mut config.dataset_keys) {
            let dataset = DatasetConfig::try_from(keys)
                .map_err(|cause| ConfigError::in_dataset(&name, cause))?;
            config.datasets.insert(name, dataset);
        }
        Ok(config)
    }
}

fn read_toml(path: &Path) -> Result<Figment, ConfigError> {
    let text = read_text(path)?;
    if text.trim_start().starts_with('{') {
        let message = format!("`{}` is JSON, and the configuration is TOML", path.display());
        return Err(ConfigError(message));
    }
    Ok(Figment::from(Toml::string(&text)))
}
