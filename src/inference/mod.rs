//! Inference, on a local copy that is never written back.

mod closure;
mod copy;
mod custom;
mod dependencies;
mod engine;
mod matching;
mod rule;
mod strata;
mod tables;
mod template;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use crate::config::Limits;
use crate::cpu;
use crate::dataset::{Reader, index};
use crate::error::{Code, Result};
use crate::graph::Quads;
use closure::Closure;
use copy::{Custom, Inferred, Owl, Rdfs, Regime, max_inferred};
pub use custom::Rules;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Level {
    #[default]
    None,
    Rdfs,
    /// [OWL 2 RL](https://www.w3.org/TR/owl2-profiles/#OWL_2_RL).
    Owl,
    /// The dataset's `rules`.
    Custom,
}

/// A reader of the dataset with what follows from it. If the dataset is too large for that, it is a
/// plain one, and the call gets a warning.
pub async fn with_inference(reader: &Reader, level: Level) -> Result<Reader> {
    match level {
        Level::None => Ok(reader.clone()),
        Level::Rdfs => through_copy::<Rdfs>(reader).await,
        Level::Owl => through_copy::<Owl>(reader).await,
        Level::Custom if reader.settings().rules.is_empty() => {
            let name = &reader.dataset.name;
            let hint =
                format!("Use another level, or ask the operator to set `datasets.{name}.rules`.");
            Err(Code::Unsupported.error("it has no rules for `inferenceLevel` custom", hint))
        }
        Level::Custom => through_copy::<Custom>(reader).await,
    }
}

async fn through_copy<R: Regime>(reader: &Reader) -> Result<Reader> {
    let context = &reader.context;
    // It ends just before the call does, so that the error can say what was waited for.
    let patience = context.deadline.time_left().mul_f32(0.98);
    match tokio::time::timeout(patience, index::current::<Inferred<R>>(reader)).await {
        Ok(Ok(inferred)) => {
            if let Some(text) = &inferred.contradiction {
                context.warn(format!("The data contradicts its ontology: {text}."));
            }
            Ok(reader.through(Arc::new(inferred.copy.clone())))
        }
        Ok(Err(error)) if error.code == Code::TooLarge && !error.retryable => {
            context.warn(format!(
                "Inference was not applied, and the results are plain: {error}. {}",
                error.hint
            ));
            Ok(reader.clone())
        }
        Ok(Err(error)) => Err(error),
        Err(_) => {
            let message = "the copy that inference needs is not ready";
            Err(Code::Timeout.error(message, "Building goes on, so ask again shortly."))
        }
    }
}

/// A graph with what RDFS says follows from it.
pub async fn with_rdfs(quads: Quads, limits: &Limits) -> Result<Quads> {
    let mut closure = Closure::new(quads, max_inferred(limits));
    cpu::run(move || {
        cpu::metered(|| engine::saturate(&mut closure, &[tables::RDFS]))?;
        Ok(closure.finish())
    })
    .await
}
