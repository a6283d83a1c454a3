//! Everything about SPARQL text. Pure: no I/O and no async.

mod bounds;
mod edit;
mod graphs;
mod guard;
mod lexer;
pub mod misjudged;
mod names;
mod outline;
mod paging;
mod parse;
mod policy;
mod printer;
pub mod respell;
mod screen;
mod source;
mod stand_ins;
mod statements;
mod subjects;
mod template;
#[cfg(test)]
mod tests;
mod update;
pub mod walk;

pub use edit::Edits;
pub use graphs::GraphUse;
pub use guard::Checked;
pub use names::{named_datasets, with_declarations};
pub use outline::Form;
pub use paging::Slice;
pub use policy::{DATASET_SCHEME, Policy};
pub use printer::{Printer, Select};
pub(crate) use template::sparql;
pub use template::{Parameter, Sparql};
pub use update::{CheckedUpdate, Statement, Target, WhereClause, adds_to, removes_from};
