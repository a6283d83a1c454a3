//! Everything about SPARQL text. Pure: no I/O and no async.
//!
//! The guard ([`CheckedQuery`] and [`CheckedUpdate`]) reads a request twice, and both readings must
//! pass. The first is of its tokens: `lexer`, `names`, `bounds` and `screen`. The second is of its
//! algebra: `parse` and `inspect`.

mod aliased_copy;
mod binding;
mod blank_nodes;
mod bounds;
mod closing_values;
mod construct_limit;
mod cost;
mod counting;
mod edit;
mod graphs;
mod guard;
mod inspect;
mod keywords;
mod lexer;
mod mentions;
pub mod misjudged;
mod names;
mod outline;
mod paging;
mod parse;
mod policy;
mod printer;
mod reach;
pub mod respell;
mod scope;
mod screen;
mod source;
mod stand_ins;
mod statement;
mod subjects;
mod syntax_errors;
mod target;
mod template;
mod terminals;
#[cfg(test)]
mod tests;
mod ties;
mod token;
mod unchecked;
mod update;
mod update_outline;
pub mod walk;

pub use binding::{Binding, Occurrence, Parameterized, Role};
pub use blank_nodes::name_blank_nodes;
pub use cost::{Cost, MAX_EARLY_LIMIT, cost_of};
pub use edit::Edits;
pub use graphs::GraphUse;
pub use guard::CheckedQuery;
pub use lexer::BRIEF_TEXT_BYTES;
pub use outline::Form;
pub use paging::{Slice, SliceQuirks};
pub use policy::{DATASET_SCHEME, Policy};
pub use printer::{Printer, Select};
pub use reach::{Reach, Selector};
pub use scope::Scope;
pub use statement::{Statement, WhereClause};
pub use target::{Target, adds_to, removes_from};
pub use template::Sparql;
pub(crate) use template::sparql;
pub use ties::KeyedQuery;
pub use unchecked::{
    form_of, line_of_name, named_datasets, undeclared_prefixes, with_declarations,
};
pub use update::CheckedUpdate;
