//! Ties a page to those before it.
//!
//! An offset means nothing once rows before it have come or gone. So each `next_offset` that is
//! given out has a bookmark, with fingerprints of the rows before it, and the next page reads those
//! rows again.

use std::sync::Arc;
use std::time::Duration;

use moka::policy::EvictionPolicy;

use crate::context::Context;
use crate::error::{Code, Result};
use crate::rdf::{Overlap, Resume};
use crate::sparql::CheckedQuery;

const BOOKMARK_BYTES: u64 = 32 << 20;
const BOOKMARK_LIFETIME: Duration = Duration::from_secs(24 * 3600);
/// What a bookmark takes beside its fingerprints.
const BOOKMARK_OVERHEAD: usize = 400;
/// The most rows that a remote store is asked for again.
const MAX_OVERLAP: usize = 20;

/// The part of an answer that a caller asks for.
#[derive(Debug, Clone, Copy, Default)]
pub struct Window {
    pub offset: u64,
    pub limit: Option<u64>,
}

/// The items in a [`Window`].
pub struct Windowed<T> {
    pub items: Vec<T>,
    pub has_more: bool,
    pub trail: Option<Trail>,
}

/// Which of the rows before a page its bookmark remembers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Recall {
    /// Local evaluation passes all the earlier rows anyway.
    AllRows,
    LastRows,
}

/// The fingerprints of the rows before an offset, by that offset and by a hash of the caller, the
/// datasets and the query.
#[derive(Clone)]
pub(super) struct Bookmarks(moka::future::Cache<(u64, u64), Arc<[u64]>>);

/// Where a page starts, and what is known of the rows before it.
pub struct Cursor {
    bookmarks: Bookmarks,
    /// `None` for a query that gives other rows each time.
    key: Option<u64>,
    offset: u64,
    earlier: Arc<[u64]>,
    recall: Recall,
    stable_labels: bool,
}

/// A page that has been read, of which the caller may be given only the first rows.
pub struct Trail {
    cursor: Cursor,
    /// The fingerprints of its last rows.
    rows: Vec<u64>,
    /// How many of its rows came before those.
    skipped: u64,
}

impl Default for Bookmarks {
    fn default() -> Self {
        let weigh = |_: &_, rows: &Arc<[u64]>| {
            u32::try_from(size_of_val(&**rows) + BOOKMARK_OVERHEAD).unwrap_or(u32::MAX)
        };
        let cache = moka::future::Cache::builder()
            .max_capacity(BOOKMARK_BYTES)
            .weigher(weigh)
            .eviction_policy(EvictionPolicy::lru())
            .time_to_live(BOOKMARK_LIFETIME)
            .build();
        Self(cache)
    }
}

impl Bookmarks {
    pub(super) async fn cursor(
        &self,
        key: Option<u64>,
        offset: u64,
        recall: Recall,
        stable_labels: bool,
    ) -> Cursor {
        let earlier = match key {
            Some(key) if offset > 0 => self.0.get(&(key, offset)).await.unwrap_or_default(),
            _ => Arc::default(),
        };
        Cursor { bookmarks: self.clone(), key, offset, earlier, recall, stable_labels }
    }
}

impl Cursor {
    pub fn resume(&self) -> Resume {
        Resume { overlap: self.earlier.len() as u64, stable_labels: self.stable_labels }
    }

    /// The fingerprints of all the rows before the page. `None` if it has only the last of them.
    pub fn all_earlier(&self) -> Option<&[u64]> {
        if self.earlier.len() as u64 == self.offset { Some(&self.earlier) } else { None }
    }

    /// Warns of an offset that no earlier page gave. It picks rows by chance, unless the query
    /// orders them.
    pub fn warn_if_untied(&self, query: &CheckedQuery, context: &Context) {
        if self.offset > 0 && self.earlier.is_empty() && !query.is_ordered() {
            context.warn(
                "The query has no ORDER BY, and this offset follows no earlier page, so it skips \
                 no rows in particular.",
            );
        }
    }

    /// Fails unless the rows that were read again are the ones that the caller has.
    pub fn confirm(&self, overlap: &Overlap) -> Result<()> {
        if overlap.matches(self.earlier.iter().copied()) {
            return Ok(());
        }
        let message = format!(
            "the rows before offset {} are no longer those of the earlier pages, so going on \
             would miss or repeat some",
            self.offset
        );
        let hint = "Start again at offset 0, with `fresh: true`. If the data has not changed, \
                    give the query an ORDER BY.";
        Err(Code::Conflict.error(message, hint))
    }

    /// The trail of a page that had `skipped` rows, and then those with these fingerprints.
    pub fn into_trail(self, skipped: u64, rows: Vec<u64>) -> Trail {
        Trail { cursor: self, rows, skipped }
    }
}

impl Trail {
    /// Remembers the rows before `next_offset`, which the caller is about to be given.
    pub async fn bookmark(self, next_offset: u64) {
        let Self { cursor, mut rows, skipped } = self;
        let Some(key) = cursor.key else { return };
        let given = next_offset - cursor.offset;
        rows.truncate(given.saturating_sub(skipped) as usize);
        if cursor.recall == Recall::AllRows && skipped == 0 {
            rows.splice(..0, cursor.earlier.iter().copied());
        } else {
            // At a store that caps its answers, the overlap must leave room for new rows.
            let kept = (given as usize / 2).clamp(1, MAX_OVERLAP);
            rows.drain(..rows.len().saturating_sub(kept));
        }
        cursor.bookmarks.0.insert((key, next_offset), rows.into()).await;
    }
}
