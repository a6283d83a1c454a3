//! Streams the reply to a query through a parser into a sink, holding little of it at a time.

mod adapter;
mod body;
mod parser;
mod repair;
mod stream;

pub use parser::may_hide_cut;
pub use repair::RepairingSink;
pub use stream::stream;
