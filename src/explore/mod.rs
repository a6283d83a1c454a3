//! The work behind the tools that look around a dataset without a query from the caller.

mod describe;
mod export;
mod graphs;

pub use describe::{describe, exists, outgoing};
pub use export::{SPLIT_BLANK_NODES, export};
pub use graphs::{count_triples, list_graphs, triples_query};
