//! A query with its scopes resolved, in a form whose parts the planner can put in any order that
//! keeps the meaning.

mod group;
mod leaves;
mod subquery;

pub use group::{Correlated, Group, Operation, Outcome, Part};
pub use leaves::{Path, Scan, Supplied, Table};
pub use subquery::{Aggregate, Aggregation, Modifier, Selection, SortCondition, Subquery};
