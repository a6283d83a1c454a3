//! What tools are made with, and what the router runs them by.

mod arguments;
mod entry;
mod request;
mod schema;
mod target;
mod tool;
mod values;

pub use entry::{Entry, Work};
pub use request::Request;
pub use target::{CallParts, EachDataset, Queried, Unprepared};
pub use tool::{About, Effect, Tool};
pub use values::{Iri, Text};
