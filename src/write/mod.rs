//! The only way to change data.
//!
//! A [`Writer`] has one commit path. It takes its turn, makes the change one that its store carries
//! out as the specification says, tries and validates it where that is asked for, enters it in any
//! history, and sends it. A dry run takes the same path up to the last steps, so the two agree.

mod adapt;
mod ceiling;
mod cleared;
mod existence;
mod forecast;
mod nondeterminism;
mod operations;
mod options;
mod preflight;
mod preview;
mod quad_store;
mod question;
mod recording;
mod replay;
mod solutions;
mod trial;
mod undo;
mod values;
mod writer;

pub use crate::store::{Change, Content, Written, mark_unchanged_by_default};
pub use options::{Mode, Options, Outcome};
pub use preview::Preview;
pub use undo::Force;
pub use writer::{Gate, Writer};
