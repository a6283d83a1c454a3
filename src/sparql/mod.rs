//! Everything about SPARQL text. Pure: no I/O and no async.

mod bounds;
mod guard;
mod lexer;
mod names;
mod outline;
mod paging;
mod parse;
mod policy;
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
pub use policy::Policy;
pub use update::CheckedUpdate;
