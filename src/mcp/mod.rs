//! The Model Context Protocol and its transports, and nothing else: stores are the router's
//! business.

mod guide;
mod handler;
mod prompts;
pub mod stdio;

pub use handler::Handler;
