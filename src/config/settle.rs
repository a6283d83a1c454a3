//! Settles the configuration as a whole.

use std::path::Path;

use url::Url;

use super::dataset::DatasetConfig;
use super::dataset_name::DatasetName;
use super::error::ConfigError;
use super::{Config, paths, principal, settle_union};

impl Config {
    /// Checks what types alone cannot, and anchors relative paths at `folder`.
    pub(super) fn settle(&mut self, folder: &Path) -> Result<(), ConfigError> {
        self.limits.check().map_err(ConfigError)?;
        self.check_allowlists().map_err(ConfigError)?;
        self.settle_files(folder).map_err(ConfigError)?;
        self.settle_principals(folder).map_err(ConfigError)?;
        self.http.settle(folder).map_err(ConfigError)?;
        if let Some(keys) = self.embeddings_keys.take() {
            self.embeddings = Some(keys.settle(folder).map_err(ConfigError)?);
        }
        for (name, dataset) in &mut self.datasets {
            dataset.settle(folder).map_err(|cause| ConfigError::in_dataset(name, cause))?;
        }
        for (name, dataset) in &self.datasets {
            self.check_persist(dataset).map_err(|cause| ConfigError::in_dataset(name, cause))?;
            self.check_history(name).map_err(|cause| ConfigError::in_dataset(name, cause))?;
        }
        settle_union::settle(&mut self.datasets)?;
        self.settle_default_dataset().map_err(ConfigError)
    }

    fn check_allowlists(&self) -> Result<(), String> {
        if let Some(iri) = self.service.allow.iter().find(|iri| !is_outside_service(iri)) {
            return Err(format!(
                "`service.allow` takes whole IRIs of outside services, and `{iri}` is not one"
            ));
        }
        if let Some(entry) = self.fetch.allow.iter().find(|entry| !is_fetch_prefix(entry)) {
            return Err(format!(
                "`fetch.allow` takes the starts of http(s) URLs, or \"*\" alone, and `{entry}` is \
                 neither"
            ));
        }
        Ok(())
    }

    /// Anchors the paths that belong to no dataset, and reads the JSON-LD contexts.
    fn settle_files(&mut self, folder: &Path) -> Result<(), String> {
        for path in [&mut self.files.root, &mut self.http.audit_log].into_iter().flatten() {
            *path = paths::anchor(folder, path);
        }
        for (url, file) in &mut self.fetch.contexts {
            file.anchor(folder);
            file.hold_text().map_err(|cause| format!("`fetch.contexts`, for {url}: {cause}"))?;
        }
        Ok(())
    }

    fn settle_principals(&mut self, folder: &Path) -> Result<(), String> {
        for (name, principal) in &mut self.principals {
            principal.settle(name, self.http.oauth.as_ref(), folder)?;
            let unknown = principal.granted_names().find(|name| !self.datasets.contains_key(*name));
            if let Some(unknown) = unknown {
                // Refusing it would let a removed dataset block the reload that revokes a token.
                tracing::warn!("`principals.{name}` names `{unknown}`, which is not a dataset");
            }
        }
        principal::check_distinct(&self.principals)
    }

    /// Fails if the dataset would save its writes over a file that has another use.
    fn check_persist(&self, dataset: &DatasetConfig) -> Result<(), String> {
        let Some(persist) = dataset.persist() else { return Ok(()) };
        let log = paths::log_of(persist);
        let inputs = self.datasets.values().flat_map(DatasetConfig::inputs);
        for path in inputs.chain(self.own_files()) {
            if is_same_file(persist, path) || is_same_file(&log, path) {
                return Err(format!(
                    "`persist` would overwrite `{}`, which is an input or a log; give it a file \
                     of its own",
                    path.display()
                ));
            }
        }
        Ok(())
    }

    /// Fails if the dataset's `history` has another use. A reader of one dataset would see the
    /// changes of another in a file that they shared.
    fn check_history(&self, name: &DatasetName) -> Result<(), String> {
        let Some(history) = &self.datasets[name].history else { return Ok(()) };
        let logs = self.datasets.values().filter_map(DatasetConfig::persist).map(paths::log_of);
        let files = self.named_files().map(Path::to_owned).chain(logs);
        if files.filter(|file| is_same_file(file, &history.path)).count() > 1 {
            let path = history.path.display();
            return Err(format!(
                "`history` is `{path}`, which has another use; give it its own file"
            ));
        }
        Ok(())
    }

    /// Makes the only enabled dataset the default, and drops a default that is disabled.
    fn settle_default_dataset(&mut self) -> Result<(), String> {
        let enabled = self.datasets.iter().filter(|(_, dataset)| dataset.enabled);
        let enabled: Vec<_> = enabled.map(|(name, _)| name).collect();
        if let Some(name) = &self.default_dataset
            && !self.datasets.contains_key(name)
        {
            let names: Vec<_> = enabled.iter().map(|name| name.as_str()).collect();
            let names = names.join(", ");
            return Err(format!("`default_dataset` is `{name}`, but the datasets are: {names}"));
        }
        if let [only] = enabled[..] {
            self.default_dataset = Some(only.clone());
        } else if self.default_dataset.as_ref().is_some_and(|name| !enabled.contains(&name)) {
            self.default_dataset = None;
        }
        Ok(())
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || same_file::is_same_file(a, b).unwrap_or(false)
}

fn is_outside_service(iri: &str) -> bool {
    oxiri::Iri::parse(iri).is_ok() && !iri.starts_with("dataset:")
}

fn is_fetch_prefix(entry: &str) -> bool {
    if entry.contains('*') {
        return entry == "*";
    }
    Url::parse(entry).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}
