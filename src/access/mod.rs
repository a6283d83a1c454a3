//! Who is calling, what they may do, and how much of the server is theirs.

mod caller;
mod lanes;
mod members;
mod rate;
mod rights;
mod roster;
mod usage;

pub use caller::Caller;
pub use lanes::Place;
pub use rights::Right;
pub use roster::{MAX_SUBJECT_BYTES, Rejection, Roster};
