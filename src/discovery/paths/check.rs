//! Asks the data whether a candidate has a match.

use std::time::Duration;

use super::candidate::{Candidate, Graphs};
use super::walk;
use crate::dataset::Reader;
use crate::error::{Code, Result};

/// How long one check may take, unless that is over a quarter of the time that is left.
const PATIENCE: Duration = Duration::from_secs(5);

pub enum Verdict {
    /// The pattern that has a match.
    Matches(String),
    NoMatch,
    /// The store failed at it, or took too long.
    Unknown,
}

/// Looks for a match of the candidate. `has_hidden_graphs` says that the default graph may not show
/// all the data.
pub async fn check(
    reader: &Reader,
    candidate: &Candidate,
    has_hidden_graphs: bool,
) -> Result<Verdict> {
    let patience = PATIENCE.min(reader.context.deadline.time_left() / 4);
    let reader = &reader.with_context(reader.context.with_timeout(patience));
    let graphs = matching_graphs(reader, candidate, has_hidden_graphs);
    match reader.context.deadline.limit(graphs).await {
        Ok(Ok(Some(graphs))) => Ok(Verdict::Matches(candidate.pattern(reader, graphs).to_string())),
        Ok(Ok(None)) => Ok(Verdict::NoMatch),
        Ok(Err(error)) if !is_about_this_query(error.code) => Err(error),
        Ok(Err(error)) => {
            tracing::debug!("a path could not be checked: {error}");
            Ok(Verdict::Unknown)
        }
        Err(_) => Ok(Verdict::Unknown),
    }
}

fn is_about_this_query(code: Code) -> bool {
    matches!(
        code,
        Code::Timeout | Code::TooLarge | Code::StoreError | Code::Unsupported | Code::Busy
    )
}

/// The plainest way to write the pattern so that it has a match.
async fn matching_graphs(
    reader: &Reader,
    candidate: &Candidate,
    has_hidden_graphs: bool,
) -> Result<Option<Graphs>> {
    if has_match(reader, candidate, Graphs::Default).await? {
        return Ok(Some(Graphs::Default));
    }
    if has_hidden_graphs && has_match(reader, candidate, Graphs::Any).await? {
        return Ok(Some(Graphs::Any));
    }
    Ok(None)
}

async fn has_match(reader: &Reader, candidate: &Candidate, graphs: Graphs) -> Result<bool> {
    if reader.dialect().forbids_scans {
        walk::finds_match(reader, candidate, graphs).await
    } else {
        candidate.has_match(reader, graphs).await
    }
}
