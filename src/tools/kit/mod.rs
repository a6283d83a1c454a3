//! What tools are made with, and what the router runs them by.

mod arguments;
mod direct;
mod entry;
mod fields;
mod request;
mod schema;
mod target;
mod tool;
mod values;

pub use arguments::{invalid, typed};
pub use direct::{Chunk, Direct, Outlet};
pub use entry::{Entry, Work};
pub use fields::{Field, Fields};
pub use request::{CallersTools, Request};
pub use target::{CallParts, Choice, EachDataset, Queried, Target, Unprepared};
pub use tool::{About, Effect, Family, Tool};
pub use values::{Iri, Text};
