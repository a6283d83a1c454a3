//! The HTTP server: MCP with no state for a session, the SPARQL Protocol, the console, and the
//! routes for operators.

mod activity;
mod auth;
mod body;
mod console;
mod discovery;
mod jwks;
mod jwt;
mod legacy;
mod operators;
mod origin;
mod plain;
mod refusal;
mod reply;
mod routes;
mod server;
mod site;
mod sparql;
mod streamable;
mod tls;
mod unsent;
mod write_deadline;

pub use server::serve;
