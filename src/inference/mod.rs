//! Inference, which is never written back.
//!
//! Where it can, `rewrite/` has the store itself give the answer. Otherwise `copy` adds what
//! follows to as much of the data as the query depends on. `strategy` chooses between them.

mod closure;
mod copy;
mod custom;
mod data_rules;
mod dependencies;
mod engine;
mod entailment;
mod maintenance;
mod matching;
mod premises;
mod probing;
mod program;
mod reads;
mod relation;
mod rewrite;
mod rule;
mod saturation;
mod size;
mod strata;
mod strategy;
mod tables;
mod template;
#[cfg(test)]
mod tests;

use crate::config::Limits;
use crate::cpu;
use crate::error::Result;
use crate::graph::Quads;
use closure::Closure;
pub use custom::Rules;
pub use entailment::{Entailment, Level};
use saturation::max_inferred;
pub use strategy::{Prepared, outline, prepare, read};

/// A graph with what RDFS says follows from it.
pub async fn with_rdfs(quads: Quads, limits: &Limits) -> Result<Quads> {
    let mut closure = Closure::new(quads, max_inferred(limits.max_copy_triples));
    cpu::run(move || {
        cpu::metered(|| engine::saturate(&mut closure, &[tables::RDFS]))?;
        Ok(closure.finish())
    })
    .await
}
