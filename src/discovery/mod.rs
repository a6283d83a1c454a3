//! Looks around a dataset without a query from the caller.

mod class_name;
mod describe;
mod diagnosis;
mod examples;
mod export;
mod extract;
mod graphs;
mod hierarchy;
mod labels;
mod meaning;
mod naming;
mod neighborhood;
mod ontology;
mod ontology_files;
mod paths;
mod prefixes;
pub mod schema;
mod search;
mod spellings;
mod vocabulary;
mod wikibase;
mod words;

pub use class_name::ClassName;
pub use describe::{describe, exists};
pub use diagnosis::{Case, Cause, CauseKind, diagnose, learn_terms};
pub use examples::{Example, all_examples, examples};
pub use export::{Destination, export};
pub use graphs::{list_graphs, triples_query};
pub use labels::{Labels, labels, labels_of_opaque, types};
pub use neighborhood::{Direction, Edge, neighborhood};
pub use ontology::{Ontology, offline_ontology, ontology};
pub use paths::{Path, paths};
pub use prefixes::{learn_prefixes, prefixes_for};
pub use search::text_index::Filter;
pub use search::{Found, listing, search, search_by_words};
pub use spellings::string_spellings;
