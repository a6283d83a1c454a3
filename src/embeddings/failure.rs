//! The error for whatever keeps a model from working.

use crate::error::{Code, Error};

pub fn failure(message: impl Into<String>) -> Error {
    Code::Unreachable.error(message, "The operator can check `[embeddings]`.").with_retryable(false)
}
