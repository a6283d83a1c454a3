//! The error for a saved query's file.

use std::fmt::Display;

use crate::error::{Code, Error};

/// `line` is counted from 1.
pub fn fault_at(line: usize, what: impl Display, hint: impl Into<String>) -> Error {
    Code::InvalidArgument.error(format!("line {line}: {what}"), hint).with_line(line as u64)
}
