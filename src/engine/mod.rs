//! Evaluates SPARQL on quads in memory, and on the rows of [`Supplier`]s. Everything here blocks,
//! and belongs inside `cpu::run` or `cpu::drive`.
//!
//! `translate/` turns algebra into the groups of `logical/`, `planner/` turns those into a `plan/`,
//! and `operators/` run that. `scalar/` has the values and their functions.

mod automaton;
mod computed;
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
mod supplier;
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
pub use scalar::{SortKey, value_order};
pub use supplier::{
    Chunk, Column, Demand, FanOut, GRAPH_COLUMN, Pace, Profile, Supplier, Suppliers, Supply,
};
pub use terms::as_constant;
pub use translate::check_pattern_count;
pub use update::DeleteInsert;
