//! How a caller wants a change made, and what became of it.

use std::borrow::Cow;

use super::preview::Preview;
use crate::shacl::Finding;
use crate::store::Written;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Commit,
    DryRun,
}

/// How a caller wants a change made.
pub struct Options {
    pub mode: Mode,
    /// The number of removed statements that the caller has confirmed.
    pub expect_removed: Option<usize>,
    /// What the history says the change was made with.
    pub tool: Cow<'static, str>,
}

pub enum Outcome {
    Written {
        written: Written,
        /// `None` without a history.
        change_id: Option<String>,
    },
    /// What the change would do. Nothing was changed.
    DryRun(Box<Preview>),
    /// The violations that the change would add. Nothing was changed.
    Invalid(Vec<Finding>),
}
