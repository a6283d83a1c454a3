//! One MCP server in front of any number of SPARQL triplestores.
//!
//! The product is the `sparqlmux` binary, and this library exposes only what that binary needs.
//! `docs/architecture.md` has the code map.

mod access;
mod catalog;
mod cli;
mod config;
mod context;
mod cpu;
mod dataset;
mod discovery;
mod embeddings;
mod encoding;
mod endpoint;
mod engine;
mod error;
mod federation;
mod fetch;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod graph;
mod history;
mod http;
mod inference;
mod journal;
mod mcp;
mod namespaces;
mod progress;
mod rdf;
mod router;
mod saved;
mod shacl;
mod sparql;
mod store;
mod text;
mod tools;
mod write;

pub use cli::run;
pub use cpu::MeteredAllocator;

/// What the `micro` benchmark measures. It is not part of the library's interface.
#[doc(hidden)]
pub mod benchmarked {
    pub use crate::rdf::{
        Budget, Collector, Item, Prefixes, ReplyFormat, Row, Shape, Sink, TableFormat, View,
    };
    pub use crate::sparql::{CheckedQuery, Policy};
}
