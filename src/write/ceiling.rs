//! `max_removed`: a write that removes much must say how much.

use crate::config::DatasetConfig;
use crate::error::{Code, Error, Result};
use crate::sparql::removes_from;
use crate::store::Change;

#[derive(Clone, Copy)]
pub struct Ceiling {
    max_removed: usize,
    /// The number that the caller expects.
    expected: Option<usize>,
}

impl Ceiling {
    /// The ceiling for a write whose caller expects so many removals. `None` if the dataset has no
    /// `max_removed`.
    pub fn of(settings: &DatasetConfig, expected: Option<usize>) -> Option<Self> {
        Some(Self { max_removed: settings.max_removed?, expected })
    }

    pub fn check(self, removed: usize) -> Result<()> {
        if removed <= self.max_removed || self.expected == Some(removed) {
            return Ok(());
        }
        let contrast = match self.expected {
            Some(expected) => format!("and not the {expected} that `expect_removed` says"),
            None => format!("and the dataset's `max_removed` is {}", self.max_removed),
        };
        let message = format!("the write would remove {removed} statements, {contrast}");
        let hint = format!(
            "See them with `dry_run`. If the user means to remove that many, send the write with \
             `expect_removed: {removed}`."
        );
        Err(Code::ConfirmationRequired.error(message, hint).with("removed", removed))
    }

    /// The error for a write whose removals cannot be counted before it is made.
    pub fn cannot_count() -> Error {
        let message = "it has `max_removed`, and what this write removes is left to chance";
        let hint = "Leave out RAND, SAMPLE and choices by UUID, and give a LIMIT an ORDER BY.";
        Code::Unsupported.error(message, hint)
    }
}

/// Whether the change has any way to remove a statement.
pub fn may_remove(change: &Change) -> bool {
    match change {
        Change::Update(update) => update.operations().any(|own| !removes_from(own).is_empty()),
        Change::Fill { replace, .. } => *replace,
        Change::Delete(_) => true,
        Change::Patch { patch, .. } => !patch.removed.is_empty(),
    }
}
