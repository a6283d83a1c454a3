//! The work behind the tools that look around a dataset without a query from the caller.

mod describe;
mod diagnosis;
mod examples;
mod export;
mod graphs;
mod kind;
mod labels;
mod neighborhood;
mod ontology;
pub mod schema;
mod search;
mod tags;
mod vocabulary;

pub use describe::{describe, exists, outgoing};
pub use diagnosis::{Cause, diagnose};
pub use examples::{Example, examples};
pub use export::export;
pub use graphs::{count_triples, list_graphs, triples_query};
pub use labels::labels;
pub use neighborhood::neighborhood;
pub use ontology::ontology;
pub use search::{Found, search};
pub use tags::{Tagged, find_by_tag};
