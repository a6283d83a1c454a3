//! A dataset's shapes, ontology and examples, as they were when its configuration was accepted.

use std::sync::Arc;

use super::Dataset;
use crate::config::DatasetConfig;
use crate::cpu;
use crate::error::Result;
use crate::fetch::Contexts;
use crate::store::{self, Files};

#[derive(Default)]
pub struct Inputs {
    pub shapes: Files,
    pub ontology: Files,
    /// The `examples` that are RDF. The configuration holds those that are queries.
    pub examples: Files,
}

impl Inputs {
    /// Reads the files, unless the dataset that this one replaces has them as they are now.
    pub(super) async fn read(
        settings: &DatasetConfig,
        contexts: Contexts,
        old: Option<&Dataset>,
    ) -> Result<Arc<Self>> {
        let files = |settings: &DatasetConfig| {
            let graphs =
                settings.examples.iter().filter(|file| !file.is_query()).cloned().collect();
            [settings.shapes.clone(), settings.ontology.clone(), graphs]
        };
        if let Some(old) = old.filter(|old| files(&old.settings) == files(settings)) {
            return Ok(old.inputs.clone());
        }
        let [shapes, ontology, examples] = files(settings);
        cpu::run(move || {
            let inputs = Self {
                shapes: store::load(&shapes, &contexts)?,
                ontology: store::load(&ontology, &contexts)?,
                examples: store::load(&examples, &contexts)?,
            };
            for warning in inputs.warnings() {
                tracing::warn!("{warning}");
            }
            Ok(Arc::new(inputs))
        })
        .await
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = &String> {
        [&self.shapes, &self.ontology, &self.examples]
            .into_iter()
            .flat_map(|files| &files.notes.warnings)
    }
}
