//! Inference, on a local copy that is never written back.

mod closure;
mod custom;
mod dependencies;
mod engine;
mod matching;
mod rule;
mod strata;
mod tables;
mod template;

use std::sync::Arc;

use crate::endpoint::LocalCopy;
use crate::error::{Code, Result};
use crate::graph::{DEFAULT_GRAPH, Quads};
use crate::rdf::{Choice, choice};
use crate::router::Call;
use crate::store::Snapshot;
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

/// The dataset with what follows from it. One that is too large for that gives `None`, and the call
/// a warning.
pub async fn inferred(call: &Call, level: Level) -> Result<Option<LocalCopy>> {
    let dataset = call.dataset()?;
    if level == Level::None {
        return Ok(None);
    }
    if level == Level::Custom && dataset.settings.rules.is_empty() {
        return Err(Code::Unsupported.error(
            "it has no rules for `inferenceLevel` custom",
            format!(
                "Use another level, or ask the operator to set `datasets.{}.rules`.",
                dataset.name
            ),
        ));
    }
    // It ends just before the call does, so that the error can say what was waited for.
    let patience = call.time_left().mul_f32(0.98);
    let built =
        tokio::time::timeout(patience, call.derived(level.name(), move |call| build(call, level)))
            .await;
    let late = |_| {
        Code::Timeout.error(
            "the copy that inference needs is not ready",
            "Building goes on, so ask again shortly.",
        )
    };
    match &*built.map_err(late)?? {
        Ok(Inferred { copy, contradiction }) => {
            if let Some(text) = contradiction {
                call.warn(format!("The data contradicts its ontology: {text}."));
            }
            Ok(Some(copy.clone()))
        }
        Err(error) if error.code == Code::TooLarge => {
            call.warn(format!(
                "Inference was not applied, and the results are plain: {error}. {}",
                error.hint
            ));
            Ok(None)
        }
        Err(error) => Err(error.clone()),
    }
}

/// The inner error is one that the same data would give again, so it is kept like a result.
async fn build(call: Call, level: Level) -> Result<Result<Inferred>> {
    let snapshot = match copy::cached(&call).await {
        Ok(snapshot) => snapshot,
        Err(error) if error.code == Code::TooLarge => return Ok(Err(error)),
        Err(error) => return Err(error),
    };
    let (dataset, most) = (call.dataset()?, most_inferred(&call));
    let (ontology, rules, prefixes) = (
        dataset.inputs.ontology.quads.clone(),
        dataset.settings.rules.clone(),
        dataset.prefixes().clone(),
    );
    let schema_graphs: Vec<_> = dataset
        .settings
        .schema_graphs
        .iter()
        .filter_map(|graph| snapshot.graph_id(&graph.0))
        .collect();
    let outcome = cpu::run(move || {
        let mut quads = snapshot.quads.clone();
        // What `default_graphs` leaves out is not the dataset's.
        for graph in snapshot.quads.named_graphs().chain([DEFAULT_GRAPH]) {
            if !snapshot.is_in_union(graph) && !schema_graphs.contains(&graph) {
                quads.clear_graph(graph, true);
            }
        }
        let mut closure = Closure::new(with_ontology(quads, ontology), most);
        cpu::metered(|| match level {
            Level::Custom => Rules::read(&rules, prefixes)?.apply(&mut closure),
            Level::Owl => engine::saturate(&mut closure, &[tables::RDFS, tables::OWL_RL]),
            _ => engine::saturate(&mut closure, &[tables::RDFS]),
        })?;
        let contradiction = closure.contradiction.take();
        Ok(Inferred {
            copy: LocalCopy::new(Arc::new(Snapshot::new(closure.finish(), true))),
            contradiction,
        })
    });
    Ok(outcome.await)
}

/// A graph with what RDFS says follows from it.
pub async fn with_rdfs(call: &Call, quads: Quads) -> Result<Quads> {
    let mut closure = Closure::new(quads, most_inferred(call));
    cpu::run(move || {
        cpu::metered(|| engine::saturate(&mut closure, &[tables::RDFS])).map(|()| closure.finish())
    })
    .await
}

fn most_inferred(call: &Call) -> usize {
    call.limits().max_copy_triples.saturating_mul(GROWTH)
}

fn with_ontology(mut quads: Quads, ontology: Quads) -> Quads {
    for mut triple in Snapshot::new(ontology, true).triples([None; 3]) {
        // Files and datasets number their blank nodes alike.
        crate::rdf::relabel(&mut triple, &mut |node| {
            oxrdf::BlankNode::new_unchecked(format!("ontology-{}", node.as_str()))
        });
        let [s, p, o] = quads.intern_triple(triple);
        quads.insert_ids([s, p, o, DEFAULT_GRAPH]);
    }
    quads
}
