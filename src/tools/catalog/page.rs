//! The pages of the catalogue tools' results.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::summary::Summary;
use crate::catalog::search::{Hit, Hits};
use crate::error::{Code, Result};
use crate::rdf::Budget;
use crate::tools::shared::fields::{fit_list, shorten_first_to_fit};

const DEFAULT_SIZE: usize = 10;
const MAX_SIZE: usize = 50;
/// To give a page, a search ranks all that comes before it.
const MAX_FROM: usize = 100_000;

/// The arguments that choose a page of a search.
#[derive(Deserialize, JsonSchema)]
pub struct Window {
    /// At most 50. Default: 10.
    size: Option<usize>,
    /// How many results to skip.
    from: Option<usize>,
    /// The nextCursor of the page before.
    cursor: Option<String>,
}

/// The result fields of a search.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    pub results: Vec<Summary>,
    total_found: usize,
    /// There may be more matches than `totalFound`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    total_is_lower_bound: bool,
    returned_count: usize,
    has_more: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
    /// The byte budget has left fewer results than `size`, or shortened the first.
    truncated: bool,
}

/// The size of a page, from the argument that asks for one.
pub fn size(given: Option<usize>) -> usize {
    given.unwrap_or(DEFAULT_SIZE).min(MAX_SIZE)
}

/// A cursor is the number of items that come before its page.
pub fn cursor_at(offset: usize) -> String {
    offset.to_string()
}

pub fn offset_of(cursor: &str) -> Result<usize> {
    cursor.trim().parse().map_err(|_| {
        let hint = "Pass `nextCursor` as it came, or leave `cursor` out for the first page.";
        Code::InvalidArgument.error("`cursor` is none that this tool gave", hint)
    })
}

impl Window {
    pub fn ranks(&self) -> Result<Range<usize>> {
        let start = match &self.cursor {
            Some(cursor) => offset_of(cursor)?,
            None => self.from.unwrap_or(0),
        };
        if start > MAX_FROM {
            let message = format!("a search cannot skip more than {MAX_FROM} results");
            return Err(Code::InvalidArgument.error(message, "Narrow the search."));
        }
        Ok(start..start + size(self.size))
    }
}

impl Page {
    /// `results` has one item for each of the page's hits.
    pub fn new(
        hits: &Hits,
        mut results: Vec<Summary>,
        ranks: &Range<usize>,
        budget: Budget,
    ) -> Result<Self> {
        let is_shortened = shorten_first_to_fit(budget, &mut results, Summary::shorten)?;
        let truncated = fit_list(budget, &mut results)?.truncated || is_shortened;
        let next = hits.page.get(results.len()).map_or(ranks.end, |Hit { rank, .. }| *rank);
        let has_more = next < hits.total;
        Ok(Self {
            returned_count: results.len(),
            results,
            total_found: hits.total,
            total_is_lower_bound: hits.is_cut,
            has_more,
            next_cursor: if has_more { Some(cursor_at(next)) } else { None },
            truncated,
        })
    }

    /// Whether it is the last page, though more may match.
    pub fn ends_early(&self) -> bool {
        self.total_is_lower_bound && !self.has_more
    }
}
