//! The work behind the tools that look around a dataset without a query from the caller.

mod describe;
mod export;
mod graphs;
mod labels;
mod neighborhood;
mod ontology;
mod tags;

pub use describe::{describe, exists, outgoing};
pub use export::{SPLIT_BLANK_NODES, export};
pub use graphs::{count_triples, list_graphs, triples_query};
pub use labels::labels;
pub use neighborhood::neighborhood;
pub use ontology::ontology;
pub use tags::{Tagged, find_by_tag};
