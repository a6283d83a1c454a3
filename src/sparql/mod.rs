//! Everything about SPARQL text. Pure: no I/O and no async.

mod bounds;
mod guard;
mod lexer;
mod names;
mod outline;
mod paging;
mod parse;
mod policy;
mod printer;
mod screen;
mod source;
#[cfg(test)]
mod tests;
mod update;
pub mod walk;

pub use guard::Checked;
pub use names::with_declarations;
pub use outline::Form;
pub use paging::Slice;
pub use policy::{DATASET_SCHEME, Policy};
pub use printer::{Printer, Select};
pub use update::CheckedUpdate;
