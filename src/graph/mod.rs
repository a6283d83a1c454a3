//! Quads in memory, and the changes to them.

mod delta;
mod quads;

pub use delta::Delta;
pub use quads::{DEFAULT_GRAPH, Id, Ids, Literals, Quads};
