//! Inference, on a local copy that is never written back.

mod closure;
mod custom;
mod engine;
mod rule;
mod tables;

use std::sync::Arc;

use crate::config::DataFile;
use crate::endpoint::LocalCopy;
use crate::error::{Code, Result};
use crate::rdf::{Choice, choice};
use crate::router::Call;
use crate::store::{self, DEFAULT_GRAPH, Quads, Snapshot};
use crate::{copy, cpu};
use closure::Closure;
pub use custom::Rules;

/// Inferred triples that a copy may gain, for each that it may hold.
const GROWTH: usize = 5;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Level {
    #[default]
    None,
    Rdfs,
    Owl,
    Custom,
}

choice!(Level {
    Self::None => ["none"],
    Self::Rdfs => ["rdfs"],
    Self::Owl => ["owl", "owlrl", "owl2rl"],
    Self::Custom => ["custom", "rules"],
});

struct Inferred {
    copy: LocalCopy,
    contradiction: Option<String>,
}

/// The dataset with what follows from it. Where that cannot be had, the call gets a warning that says why.
pub async fn inferred(call: &Call, level: Level) -> Result<Option<LocalCopy>> {
    let dataset = call.dataset()?;
    let why = match level {
        Level::None => return Ok(None),
        Level::Custom if dataset.settings.rules.is_empty() => {
            format!("`datasets.{}.rules` names no rules.", dataset.name)
        }
        // The other half of the time is for the plain answer.
        _ => {
            match tokio::time::timeout(call.time_left() / 2, call.derived(level.name(), move |call| build(call, level)))
                .await
            {
                Ok(Ok(built)) => match &*built {
                    Ok(Inferred { copy, contradiction }) => {
                        contradiction
                            .iter()
                            .for_each(|text| call.warn(format!("The data contradicts its ontology: {text}.")));
                        return Ok(Some(copy.clone()));
                    }
                    Err(error) => format!("{error}. {}", error.hint),
                },
                Ok(Err(error)) => format!("the copy that it needs failed: {error}."),
                Err(_) => "the copy that it needs is not ready. Building goes on, so ask again shortly.".into(),
            }
        }
    };
    call.warn(format!("Inference was not applied, and the results are plain: {why}"));
    Ok(None)
}

/// The inner error is one that the same data would give again, so it is kept like a result.
async fn build(call: Call, level: Level) -> Result<Result<Inferred>> {
    let quads = match copy::cached(&call).await {
        Ok(snapshot) => snapshot.quads.clone(),
        Err(error) if error.code == Code::TooLarge => return Ok(Err(error)),
        Err(error) => return Err(error),
    };
    let (dataset, most) = (call.dataset()?, most_inferred(&call));
    let (ontology, rules, prefixes) =
        (dataset.settings.ontology.clone(), dataset.settings.rules.clone(), dataset.prefixes().clone());
    let outcome = cpu::run(move || {
        let mut closure = Closure::new(with_ontology(quads, &ontology)?, most);
        cpu::metered(|| match level {
            Level::Custom => Rules::read(&rules, prefixes)?.apply(&mut closure),
            Level::Owl => engine::saturate(&mut closure, &[tables::RDFS, tables::OWL_RL]),
            _ => engine::saturate(&mut closure, &[tables::RDFS]),
        })?;
        let contradiction = closure.contradiction.take();
        Ok(Inferred { copy: LocalCopy::new(Arc::new(Snapshot::new(closure.finish(), true))), contradiction })
    });
    match outcome.await {
        Err(error) if error.code != Code::TooLarge => Err(error),
        outcome => Ok(outcome),
    }
}

/// A graph with what RDFS says follows from it.
pub async fn with_rdfs(call: &Call, quads: Quads) -> Result<Quads> {
    let mut closure = Closure::new(quads, most_inferred(call));
    cpu::run(move || cpu::metered(|| engine::saturate(&mut closure, &[tables::RDFS])).map(|()| closure.finish())).await
}

fn most_inferred(call: &Call) -> usize {
    call.limits().max_copy_triples.saturating_mul(GROWTH)
}

fn with_ontology(mut quads: Quads, files: &[DataFile]) -> Result<Quads> {
    for mut triple in Snapshot::new(store::load(files)?, true).triples([None; 3]) {
        // Files and datasets number their blank nodes alike.
        crate::rdf::relabel(&mut triple, &mut |node| {
            oxrdf::BlankNode::new_unchecked(format!("ontology-{}", node.as_str()))
        });
        let [s, p, o] = quads.intern_triple(triple);
        quads.insert_ids([s, p, o, DEFAULT_GRAPH]);
    }
    Ok(quads)
}
