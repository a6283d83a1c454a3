//! The ways in which reading a store's reply fails.

use std::io;

use oxrdfio::RdfParseError;
use sparesults::QueryResultsParseError;

use super::nesting::TooDeep;
use crate::error::{Error, Remedy};

#[derive(Debug, thiserror::Error)]
pub enum ReplyError {
    #[error("{0}")]
    Malformed(String),
    #[error(transparent)]
    Io(io::Error),
    /// The sink or a limit refused the reply. The caller gets this error as it is.
    #[error(transparent)]
    Sink(#[from] Error),
}

impl ReplyError {
    pub(super) fn malformed(reason: impl Into<String>) -> Self {
        Self::Malformed(reason.into())
    }
}

impl From<io::Error> for ReplyError {
    fn from(cause: io::Error) -> Self {
        if !TooDeep::is_inside(&cause) {
            return Self::Io(cause);
        }
        let error = Error::from(TooDeep).context("the store's reply");
        Self::Sink(error.with_hint("Ask for it as rows.").with_remedy(Remedy::Select))
    }
}

impl From<RdfParseError> for ReplyError {
    fn from(error: RdfParseError) -> Self {
        match error {
            RdfParseError::Io(cause) => cause.into(),
            RdfParseError::Syntax(cause) => Self::Malformed(cause.to_string()),
        }
    }
}

impl From<QueryResultsParseError> for ReplyError {
    fn from(error: QueryResultsParseError) -> Self {
        match error {
            QueryResultsParseError::Io(cause) => cause.into(),
            QueryResultsParseError::Syntax(cause) => Self::Malformed(cause.to_string()),
        }
    }
}
