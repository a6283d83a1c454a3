//! Several datasets as the source of one reader.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;

use super::evaluate::evaluate;
use super::session::Author;
use crate::cpu;
use crate::dataset::{Answer, Dataset, Feed, Frozen, JoinReport, Reader, Recall, Source};
use crate::endpoint::collector_with_lookahead;
use crate::error::Result;
use crate::rdf::{Sink, View};
use crate::sparql::{CheckedQuery, Form, Slice};
use crate::store::{Dialect, Ending, Snapshot};

/// The union of some datasets. SERVICE may add any other that the reader's allowlist has.
struct Union {
    members: Vec<Arc<Dataset>>,
    dialect: Dialect,
    author: Author,
}

/// The source that answers for all of `members`.
pub fn unite(members: Vec<Arc<Dataset>>) -> Arc<dyn Source> {
    Arc::new(Union::new(members, Author::Caller))
}

/// The same, for the queries that inference writes.
pub fn unite_for_inference(members: Vec<Arc<Dataset>>) -> Arc<dyn Source> {
    Arc::new(Union::new(members, Author::Inference))
}

/// Whether a query on one dataset has a SERVICE that its store cannot be left to call.
pub fn is_join(query: &CheckedQuery, dialect: &Dialect) -> bool {
    query.names_datasets() || (!query.services().is_empty() && !dialect.calls_services)
}

#[async_trait]
impl Source for Union {
    fn dialect(&self) -> Option<&Dialect> {
        Some(&self.dialect)
    }

    async fn read(
        &self,
        reader: &Reader,
        query: Arc<CheckedQuery>,
        mut view: View,
    ) -> Result<Answer> {
        self.prepare_services(reader, &query).await?;
        let cursor =
            reader.allowlist.cursor(&self.members, &query, view.offset, Recall::AllRows).await;
        cursor.warn_if_untied(&query, &reader.context);
        if view.paging.is_some() {
            view.paging = Some(cursor.resume());
        }
        // Each page may find other rows, and all together must keep to the query's own LIMIT.
        let rows_left = match (query.form(), query.limit()) {
            (Form::Select, Some(limit)) => limit.saturating_sub(view.offset),
            _ => u64::MAX,
        };
        view.limit = rows_left.min(view.limit as u64) as usize;
        let prefixes = reader.dataset.prefixes().clone().with(query.prefixes().iter().cloned());
        let (query, mut collector) = collector_with_lookahead(&query, view, prefixes).await?;
        // Without ORDER BY the rows come in another order for each LIMIT, so those of earlier pages
        // are picked out.
        if !query.is_ordered()
            && let Some(delivered) = cursor.all_earlier()
        {
            collector = collector.skipping(delivered.iter().copied());
        }
        let collector = Arc::new(Mutex::new(collector));
        let (offset, limit) = view.rows_to_read();
        let slice = Slice { offset, limit: Some(limit), break_ties: view.paging.is_some() };
        let report = self.feed(reader, query, slice, collector.clone()).await?;
        let is_brief = collector.lock().is_quick();
        let mut page = cpu::run_unless(is_brief, move || collector.lock().finish()).await?;
        page.has_more &= (page.count as u64) < rows_left;
        cursor.confirm(&page.overlap)?;
        let trail = cursor.into_trail(0, page.fingerprints.clone());
        Ok(Answer { page: Arc::new(page), trail: Some(trail), join: Some(report) })
    }

    async fn stream(&self, reader: &Reader, feed: Feed) -> Result<Ending> {
        let Feed { query, slice, sink, .. } = feed;
        self.prepare_services(reader, &query).await?;
        self.feed(reader, query, slice, sink).await?;
        Ok(Ending::Complete)
    }

    async fn snapshot(&self) -> Result<Option<Snapshot>> {
        Ok(None)
    }

    /// A union that one call has put together has no generation, so nothing is kept for it.
    async fn freeze(self: Arc<Self>, _: &Reader) -> Result<Frozen> {
        Ok(Frozen { source: self, generation: None })
    }
}

impl Union {
    fn new(members: Vec<Arc<Dataset>>, author: Author) -> Self {
        let forbids_scans = members.iter().any(|member| member.dialect().forbids_scans);
        Self { members, dialect: Dialect { forbids_scans, ..Dialect::default() }, author }
    }

    /// SILENT must not hide that a dataset is not there, or not the caller's to read.
    async fn prepare_services(&self, reader: &Reader, query: &CheckedQuery) -> Result<()> {
        for iri in query.services() {
            if let Some(service) = reader.allowlist.service(iri)? {
                service.prepare().await;
            }
        }
        Ok(())
    }

    async fn feed(
        &self,
        reader: &Reader,
        query: Arc<CheckedQuery>,
        slice: Slice,
        sink: Arc<Mutex<dyn Sink>>,
    ) -> Result<JoinReport> {
        let sources = reader.allowlist.sources(&self.members, &query);
        let worker = reader
            .context
            .caller
            .lanes()
            .worker(sources.iter().map(|dataset| dataset.name.as_str()))
            .await?;
        let reader = reader.clone();
        let members = self.members.clone();
        let author = self.author;
        cpu::drive(async move {
            let _worker = worker;
            evaluate(reader, &members, author, &query, slice, &sink).await
        })
        .await
    }
}
