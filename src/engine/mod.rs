//! Evaluates SPARQL on quads in memory. Everything here blocks, and belongs inside `cpu::run`.
//!
//! `translate/` turns algebra into the groups of `logical/`, `planner/` turns those into a `plan/`,
//! and `operators/` run that. `scalar/` has the values and their functions.

mod automaton;
mod dataset;
mod expression;
mod logical;
mod memory;
mod operators;
mod plan;
mod planner;
mod prepared;
mod query;
mod row_set;
mod scalar;
mod slot;
mod template;
mod terms;
#[cfg(test)]
mod tests;
mod translate;
mod update;
mod work;

pub use dataset::Merge;
pub use prepared::Data;
pub use query::Evaluation;
pub use scalar::value_order;
pub use terms::as_constant;
pub use update::DeleteInsert;
