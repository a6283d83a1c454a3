//! The Model Context Protocol, and its transport over standard input and output.
//!
//! Stores are the router's business.

mod cancellation;
mod handler;
mod instructions;
mod plain_call;
mod prompts;
mod resources;
pub mod stdio;
mod structured;
mod tools;

pub use cancellation::{CallsInProgress, ClientCalls};
pub use handler::{Handler, Requester};
pub use plain_call::PlainCall;
pub use structured::OwedContent;
