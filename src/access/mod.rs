//! Who is calling, what they may do, and how much of the server is theirs.

mod caller;
mod rate;
mod workers;

pub use caller::{Caller, Right};
