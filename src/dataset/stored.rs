//! The sources that go through one dataset's endpoint: its store, and local copies of its data.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::timeout;

use super::handle::Dataset;
use super::paging::Recall;
use super::reader::{Answer, Feed, Frozen, Reader, Source};
use crate::endpoint::{CachePolicy, LocalCopy, PageRequest};
use crate::error::Result;
use crate::rdf::{Page, Shape, View};
use crate::sparql::CheckedQuery;
use crate::store::{Ending, Read, Snapshot};

/// How long a caller who needs an index waits for a write to end. Until then, an index would be
/// built for that caller alone.
const WRITE_PATIENCE: Duration = Duration::from_secs(1);

/// The store itself, or a union's members.
#[async_trait]
impl Source for Dataset {
    async fn read(&self, reader: &Reader, query: Arc<CheckedQuery>, view: View) -> Result<Answer> {
        if self.is_union() {
            return (reader.unite)(self.members.clone()).read(reader, query, view).await;
        }
        read(reader, query, view, None).await
    }

    async fn stream(&self, reader: &Reader, feed: Feed) -> Result<Ending> {
        if self.is_union() {
            return (reader.unite)(self.members.clone()).stream(reader, feed).await;
        }
        stream(reader, feed, None).await
    }

    async fn snapshot(&self) -> Result<Option<Snapshot>> {
        match self.embedded() {
            Some(store) => store.snapshot().await.map(Some),
            None => Ok(None),
        }
    }

    async fn freeze(self: Arc<Self>, _: &Reader) -> Result<Frozen> {
        let _ = timeout(WRITE_PATIENCE, self.endpoint().generation().attempts_ended()).await;
        loop {
            let generation = self.generation().await;
            let Some(snapshot) = self.snapshot().await? else {
                return Ok(Frozen { source: self, generation });
            };
            if self.settled_generation() == generation {
                let source = Arc::new(Pinned { copy: LocalCopy::new(snapshot), generation });
                return Ok(Frozen { source, generation });
            }
        }
    }
}

/// A copy with more than the store has, as inference makes it. Indexes are of the store's data.
#[async_trait]
impl Source for LocalCopy {
    async fn read(&self, reader: &Reader, query: Arc<CheckedQuery>, view: View) -> Result<Answer> {
        read(reader, query, view, Some(self)).await
    }

    async fn stream(&self, reader: &Reader, feed: Feed) -> Result<Ending> {
        stream(reader, feed, Some(self)).await
    }

    async fn snapshot(&self) -> Result<Option<Snapshot>> {
        Ok(Some(Snapshot::clone(&self.snapshot)))
    }

    async fn freeze(self: Arc<Self>, reader: &Reader) -> Result<Frozen> {
        reader.dataset.clone().freeze(reader).await
    }
}

/// An embedded dataset as it was at one moment, whatever is written meanwhile.
struct Pinned {
    copy: LocalCopy,
    generation: Option<u64>,
}

#[async_trait]
impl Source for Pinned {
    /// Nobody else will ask this copy anything, so its answers are not cached.
    async fn read(&self, reader: &Reader, query: Arc<CheckedQuery>, view: View) -> Result<Answer> {
        let page = fetch(reader, query, view, Some(&self.copy), CachePolicy::Ignore).await?;
        Ok(Answer { page, trail: None, join: None })
    }

    async fn stream(&self, reader: &Reader, feed: Feed) -> Result<Ending> {
        self.copy.stream(reader, feed).await
    }

    async fn snapshot(&self) -> Result<Option<Snapshot>> {
        self.copy.snapshot().await
    }

    async fn freeze(self: Arc<Self>, _: &Reader) -> Result<Frozen> {
        Ok(Frozen { generation: self.generation, source: self })
    }
}

async fn read(
    reader: &Reader,
    query: Arc<CheckedQuery>,
    view: View,
    copy: Option<&LocalCopy>,
) -> Result<Answer> {
    if view.paging.is_none() {
        let page = fetch(reader, query, view, copy, reader.cache).await?;
        return Ok(Answer { page, trail: None, join: None });
    }
    let dialect = reader.dialect();
    let recall = if dialect.is_in_process { Recall::AllRows } else { Recall::LastRows };
    let members = std::slice::from_ref(&reader.dataset);
    let cursor = reader.allowlist.cursor(members, &query, view.offset, recall).await;
    if !dialect.repeatable_order {
        cursor.warn_if_untied(&query, &reader.context);
    }
    let view = View { paging: Some(cursor.resume()), ..view };
    let mut page = fetch(reader, query.clone(), view, copy, reader.cache).await?;
    // The cached page may be older than the one before it.
    if cursor.confirm(&page.overlap).is_err() && reader.cache == CachePolicy::Use {
        page = fetch(reader, query, view, copy, CachePolicy::Refresh).await?;
    }
    cursor.confirm(&page.overlap)?;
    // Rows to work on may yet be cut by the byte budget.
    let mut trail = None;
    if page.has_more || view.shape == Shape::Terms {
        trail = Some(cursor.into_trail(0, page.fingerprints.clone()));
    }
    Ok(Answer { page, trail, join: None })
}

async fn fetch(
    reader: &Reader,
    query: Arc<CheckedQuery>,
    view: View,
    copy: Option<&LocalCopy>,
    cache: CachePolicy,
) -> Result<Arc<Page>> {
    let request = PageRequest {
        query,
        view,
        prefixes: reader.dataset.prefixes().clone(),
        cache,
        ticket: reader.ticket.clone(),
        priority: reader.priority(),
        copy: copy.cloned(),
        deadline: reader.context.deadline.instant(),
    };
    let fetched = reader.dataset.endpoint().read(request).await?;
    reader.context.note_read(fetched.cached);
    Ok(fetched.page)
}

async fn stream(reader: &Reader, feed: Feed, copy: Option<&LocalCopy>) -> Result<Ending> {
    let Feed { query, slice, mut exact_columns, sink } = feed;
    if !reader.dialect().rounds_numbers {
        exact_columns.clear();
    }
    let deadline = reader.context.deadline.instant();
    let read = Read { query, slice, exact_columns, sink, priority: reader.priority(), deadline };
    reader.dataset.endpoint().stream(read, &reader.ticket, copy).await
}
