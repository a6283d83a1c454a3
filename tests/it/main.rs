//! Tests of the binary, through a real MCP client. They share one executable, because each costs a
//! long link.
//!
//! Those marked `ignore` need `SPARQLMUX_CORPUS` or the stores that `.ci/stores` starts.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod harness;
mod judge;

mod approximate_schema;
mod audit;
mod back_pressure;
mod cache;
mod cli;
mod coherence;
mod contract;
mod corpus;
mod diagnosis;
mod differential;
mod documents;
mod dry_runs;
mod embedded;
mod evaluation;
mod evaluation_at_size;
mod explain;
mod export;
mod faults;
mod file_root;
mod flawed;
mod graph_tools;
mod guard;
mod history;
mod http;
mod inference;
mod joins;
mod joins_generated;
mod joins_sent;
mod layers;
mod load;
mod manual;
mod max_removed;
mod meaning;
mod meaning_by_model;
mod nesting;
mod oauth;
mod paging;
mod persist;
mod published;
mod reaching;
mod real_joins;
mod real_reads;
mod real_values;
mod real_writes;
mod recipes;
mod reload;
mod replicas;
mod replies;
mod resources;
mod reverts_generated;
mod rewriting;
mod rights;
mod saved;
mod schema;
mod schema_corpus;
mod schema_details;
mod schema_path;
mod schema_question;
mod sdks;
mod search;
mod search_sources;
mod shacl;
mod store_search;
mod typing;
mod unions;
mod unscanned;
mod validated;
mod validated_at_size;
mod vendors;
mod w3c_entailment;
mod w3c_query;
mod w3c_service;
mod w3c_shacl;
mod w3c_update;
mod wikidata;
mod write_faults;
mod writes;
mod writes_generated;
