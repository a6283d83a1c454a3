//! Hands over from one set of datasets to the next, without losing a write.

use std::path::Path;

use super::handle::Dataset;
use super::opening::UNSAVED_HINT;
use super::set::Datasets;
use crate::config::ConfigError;

impl Datasets {
    /// Ends writes to the data of `old` that this set has not kept, since calls in progress could
    /// still reach it. Fails, and leaves `old` as it was, if writes that exist only in memory would
    /// be lost by accident.
    pub async fn supersede(&self, old: &Self) -> Result<(), ConfigError> {
        let mut pauses = Vec::new();
        let mut replaced = Vec::new();
        for dataset in old.iter().filter(|dataset| self.heir_of(dataset).is_none()) {
            let Some(store) = dataset.embedded() else { continue };
            pauses.extend(store.pause_writes().await);
            replaced.push(store);
            if store.has_unsaved_writes() {
                self.check_removal(dataset, old)
                    .map_err(|why| ConfigError::in_dataset(&dataset.name, why))?;
            }
        }
        for pause in pauses {
            pause.make_final();
        }
        for store in replaced {
            store.fold_log().await;
        }
        self.warn_of_changes(old);
        Ok(())
    }

    /// Only taking a dataset out of the configuration says that its data is no longer wanted.
    fn check_removal(&self, dataset: &Dataset, old: &Self) -> Result<(), String> {
        if self.enabled.contains_key(&dataset.name) {
            return Err("it would lose writes that exist only in memory. If they came during \
                        this reload, the next keeps them."
                .into());
        }
        let is_disabled = self.config.datasets.contains_key(&dataset.name);
        let is_renamed = self
            .iter()
            .any(|new| !old.enabled.contains_key(&new.name) && has_same_files(new, dataset));
        if is_disabled || is_renamed {
            return Err(format!(
                "it holds writes that exist only in memory, and disabling or renaming it would \
                 discard them. {UNSAVED_HINT}"
            ));
        }
        Ok(())
    }

    /// The dataset that goes on with the data of an `old` one, perhaps under another name.
    fn heir_of(&self, old: &Dataset) -> Option<&Dataset> {
        let persist = old.settings.persist();
        let is_heir = |new: &&Dataset| {
            new.has_kept_data
                && new.settings.persist() == persist
                && (persist.is_some() || new.name == old.name)
        };
        self.iter().map(|new| &**new).find(is_heir)
    }

    /// Warns of what is lost, or is not what the configuration seems to say.
    fn warn_of_changes(&self, old: &Self) {
        for dataset in old.iter() {
            let is_saved = dataset.settings.persist().is_some_and(Path::exists);
            match self.heir_of(dataset) {
                None if dataset.has_unsaved_writes() => {
                    tracing::warn!(
                        "`{}` is gone, and with it writes that were only in memory",
                        dataset.name
                    );
                }
                Some(new) if new.settings.files() != dataset.settings.files() && !is_saved => {
                    tracing::warn!(
                        "`{}` keeps its data, so its changed files are read only by a restart",
                        new.name
                    );
                }
                _ => {}
            }
        }
    }
}

fn has_same_files(a: &Dataset, b: &Dataset) -> bool {
    match (a.settings.embedded(), b.settings.embedded()) {
        (Some(a), Some(b)) => a.names_same_files(b),
        _ => false,
    }
}
