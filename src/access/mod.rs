//! Who is calling, what they may do, and how much of the server is theirs.

mod caller;
mod lanes;
mod rate;

pub use caller::{Caller, Right};

pub use lanes::Place;
