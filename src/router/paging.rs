//! The part of [`Call`] that ties a page to those before it.
//!
//! An offset means nothing once rows before it have come or gone. So each `next_offset` that is
//! given out has a bookmark, with fingerprints of the rows before it, and the next page reads those
//! rows again.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use moka::policy::EvictionPolicy;

use super::{Call, Window};
use crate::error::{Code, Error, Result};
use crate::rdf::{Overlap, Page, Resume, Shape, View};
use crate::sparql::Checked;

const BOOKMARK_BYTES: u64 = 32 << 20;
const BOOKMARK_LIFETIME: Duration = Duration::from_secs(24 * 3600);
/// Rows that a remote store is asked for again. Local evaluation passes all the earlier rows
/// anyway.
const REMOTE_OVERLAP: usize = 20;

/// By a hash of the caller, the datasets and the query, and by offset: the fingerprints of the rows
/// just before it.
#[derive(Clone)]
pub(super) struct Bookmarks(moka::future::Cache<(u64, u64), Arc<[u64]>>);

impl Default for Bookmarks {
    fn default() -> Self {
        let weigh = |_: &_, rows: &Arc<[u64]>| {
            u32::try_from(size_of_val(&**rows) + 100).unwrap_or(u32::MAX)
        };
        let builder = moka::future::Cache::builder().max_capacity(BOOKMARK_BYTES).weigher(weigh);
        Self(builder.eviction_policy(EvictionPolicy::lru()).time_to_live(BOOKMARK_LIFETIME).build())
    }
}

/// Where a page starts, and what is known of the rows before it.
#[derive(Debug, Clone)]
pub struct Cursor {
    /// `None` for a query that gives other rows each time.
    key: Option<u64>,
    offset: u64,
    earlier: Arc<[u64]>,
    keeps_all: bool,
    stable_labels: bool,
}

/// A page that has been read, of which the caller may be given only the first rows.
#[derive(Debug)]
pub(super) struct Trail {
    cursor: Cursor,
    /// The fingerprints of its last rows, and how many rows came before those.
    rows: Vec<u64>,
    skipped: u64,
}

impl Cursor {
    pub fn resume(&self) -> Resume {
        Resume { overlap: self.earlier.len() as u64, stable_labels: self.stable_labels }
    }

    /// The fingerprints of all the rows before the page, if it has them all.
    pub fn all_earlier(&self) -> Option<&[u64]> {
        (self.earlier.len() as u64 == self.offset).then_some(&self.earlier)
    }

    /// Whether the page follows one that was given out.
    pub fn is_tied(&self) -> bool {
        self.offset == 0 || !self.earlier.is_empty()
    }

    /// Fails unless the rows that were read again are the ones that the caller has.
    pub fn confirm(&self, overlap: &Overlap) -> Result<()> {
        if overlap.matches(self.earlier.iter().copied()) { Ok(()) } else { Err(moved(self.offset)) }
    }
}

fn moved(offset: u64) -> Error {
    Code::Conflict.error(
        format!(
            "the rows before offset {offset} are no longer those of the earlier pages, so going \
             on would miss or repeat some"
        ),
        "Start again at offset 0, with `fresh: true`. If the data has not changed, give the query \
         an ORDER BY.",
    )
}

impl Call {
    /// The place of the page at `offset`. With `is_local`, sparqlmux evaluates the query itself.
    pub async fn cursor(&self, query: &Checked, offset: u64, is_local: bool) -> Cursor {
        let services =
            query.services().iter().filter_map(|iri| self.on_service(iri).ok().flatten()?.dataset);
        let datasets: Vec<_> =
            self.dataset.iter().chain(self.union.iter()).cloned().chain(services).collect();
        let mut hasher = DefaultHasher::new();
        (&self.caller.name, query.text()).hash(&mut hasher);
        datasets.iter().for_each(|dataset| dataset.name.hash(&mut hasher));
        let key = (!query.is_volatile()).then(|| hasher.finish());
        let earlier = match key {
            Some(key) if offset > 0 => self.registry.bookmarks.0.get(&(key, offset)).await,
            _ => None,
        };
        let stable_labels = datasets.iter().all(|dataset| dataset.dialect().stable_labels);
        Cursor {
            key,
            offset,
            earlier: earlier.unwrap_or_default(),
            keeps_all: is_local,
            stable_labels,
        }
    }

    /// A window of one dataset's answer, which joins up with the page before it.
    pub(super) async fn read_window(
        &self,
        query: Arc<Checked>,
        shape: Shape,
        window: Window,
    ) -> Result<Arc<Page>> {
        let dataset = self.dataset()?;
        let cursor = self.cursor(&query, window.offset, dataset.dialect().is_in_process).await;
        self.warn_if_untied(&cursor, &query, dataset.dialect().repeatable_order);
        let view = View { paging: Some(cursor.resume()), ..self.view(shape, Some(window)) };
        let mut page = self.page(query.clone(), view).await?;
        // The cached page may be older than the one before it.
        if cursor.confirm(&page.overlap).is_err() && !self.fresh {
            page = self.afresh().page(query, view).await?;
        }
        cursor.confirm(&page.overlap)?;
        if page.has_more || shape == Shape::Terms {
            self.note_page(cursor, 0, page.fingerprints.clone());
        }
        Ok(page)
    }

    /// An offset that no earlier page gave picks rows by chance, unless their order is fixed.
    pub fn warn_if_untied(&self, cursor: &Cursor, query: &Checked, is_repeatable: bool) {
        if !cursor.is_tied() && !query.is_ordered() && !is_repeatable {
            self.warn(
                "The query has no ORDER BY, and this offset follows no earlier page, so it skips \
                 no rows in particular.",
            );
        }
    }

    /// Notes the page that has been read: `skipped` rows, and then those with these fingerprints.
    pub fn note_page(&self, cursor: Cursor, skipped: u64, rows: Vec<u64>) {
        self.notes.lock().trail = Some(Trail { cursor, rows, skipped });
    }

    /// Remembers the rows before `next_offset`, which the caller is about to be given.
    pub async fn bookmark(&self, next_offset: u64) {
        let Some(Trail { cursor, mut rows, skipped }) = self.notes.lock().trail.take() else {
            return;
        };
        let Some(key) = cursor.key else { return };
        let given = next_offset - cursor.offset;
        rows.truncate(given.saturating_sub(skipped) as usize);
        if cursor.keeps_all && skipped == 0 {
            rows.splice(..0, cursor.earlier.iter().copied());
        } else {
            // At a store that caps its answers, the overlap must leave room for new rows.
            let kept = (given as usize / 2).clamp(1, REMOTE_OVERLAP);
            rows.drain(..rows.len().saturating_sub(kept));
        }
        self.registry.bookmarks.0.insert((key, next_offset), rows.into()).await;
    }
}
