//! Quads in memory, and the changes to them.
//!
//! Terms and quads each have a compact base, which snapshots share, under a small persistent layer.
//! A layer that has grown past a fraction of its base is folded into a new one.

mod base;
mod builder;
mod changes;
mod compaction;
mod delta;
mod dictionary;
mod ids;
mod index;
mod key_set;
mod lookup;
mod matches;
mod order;
mod patch;
mod quads;
mod statistics;
mod term_page;
mod term_table;
#[cfg(test)]
mod tests;

pub use builder::Builder;
pub use delta::Delta;
pub use dictionary::Dictionary;
pub use ids::{DEFAULT_GRAPH, Id, Ids, MAX_TERMS};
pub use matches::Matches;
pub use patch::{ADDED, Patch, REMOVED, marked_lines, read_marked};
pub use quads::{Literals, Quads};
