//! Gets one page from the store, with flags that can be trusted.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

use super::admission::Slot;
use super::gateway::Gateway;
use super::lookahead::collector_with_lookahead;
use super::request::PageRequest;
use crate::cpu;
use crate::error::{Code, Result};
use crate::rdf::{Page, Shape, Sink, View};
use crate::sparql::{Form, Slice};
use crate::store::{Ending, Read};

/// How long a read may hold the express slot.
const EXPRESS_TIME: Duration = Duration::from_millis(100);

/// Waits for a slot, sets `is_admitted`, and reads the page.
///
/// A read of data in this process can be stopped at no cost to anyone. So while it waits it is
/// tried in the express slot, and a few long queries keep no quick one waiting.
pub async fn fetch(
    gateway: Arc<Gateway>,
    request: PageRequest,
    is_admitted: Arc<AtomicBool>,
) -> Result<Arc<Page>> {
    let slot = if gateway.store.dialect().is_in_process {
        tokio::select! {
            biased;
            slot = gateway.admit(&request.ticket) => slot?,
            Some(page) = fetch_if_quick(&gateway, &request) => return Ok(page),
        }
    } else {
        gateway.admit(&request.ticket).await?
    };
    is_admitted.store(true, Ordering::Relaxed);
    PageFetch { gateway: &gateway, slot, request: &request }.run().await
}

/// `None` if the read is slow or fails.
async fn fetch_if_quick(gateway: &Gateway, request: &PageRequest) -> Option<Arc<Page>> {
    gateway.store.ready().await;
    let slot = gateway.admission.admit_express().await.ok()?;
    let fetch = Box::pin(PageFetch { gateway, slot, request }.run());
    tokio::time::timeout(EXPRESS_TIME, fetch).await.ok()?.ok()
}

/// The requests for one page, which share a slot.
struct PageFetch<'a> {
    gateway: &'a Gateway,
    slot: Slot,
    request: &'a PageRequest,
}

/// The order of the rows that the query's own ORDER BY leaves equal.
#[derive(Clone, Copy, PartialEq)]
enum Ties {
    AsWritten,
    Broken,
}

impl PageFetch<'_> {
    async fn run(self) -> Result<Arc<Page>> {
        let PageRequest { query, view, .. } = self.request;
        let needs_total_order = view.paging.is_some()
            && query.may_tie()
            && !self.gateway.store.dialect().repeatable_order;
        let (mut page, ending) = if needs_total_order {
            Box::pin(self.collect_in_total_order()).await?
        } else {
            self.collect(*view, Ties::AsWritten).await?
        };
        if ending == Ending::Capped && !page.has_more && Box::pin(self.goes_on_after(&page)).await?
        {
            page.has_more = true;
            page.truncated = true;
            page.warnings.push("The store stopped at its own limit on results.".into());
        }
        Ok(Arc::new(page))
    }

    /// A store also reports its cap when the answer just reaches it.
    async fn goes_on_after(&self, page: &Page) -> Result<bool> {
        let PageRequest { query, view, .. } = self.request;
        if query.form() != Form::Select {
            return Ok(true);
        }
        let offset = view.offset + page.count as u64;
        let next = View { shape: Shape::Terms, offset, limit: 0, paging: None, ..*view };
        let (next_page, _) = self.collect(next, Ties::AsWritten).await?;
        Ok(next_page.has_more)
    }

    /// An answer that fits one page is asked for just as it was written. Any other needs its ties
    /// broken.
    async fn collect_in_total_order(&self) -> Result<(Page, Ending)> {
        let view = self.request.view;
        let mut as_written = None;
        if view.offset == 0 {
            let (page, ending) = self.collect(view, Ties::AsWritten).await?;
            if !page.has_more && ending == Ending::Complete {
                return Ok((page, ending));
            }
            as_written = Some((page, ending));
        }
        match self.collect(view, Ties::Broken).await {
            // Some columns cannot be sorted. Should ties then fall differently on the next page,
            // its overlap shows that.
            Err(error) if error.code == Code::StoreError => match as_written {
                Some(collected) => Ok(collected),
                None => self.collect(view, Ties::AsWritten).await,
            },
            outcome => outcome,
        }
    }

    /// If the store may have rounded a number of the page, it is asked again for all the digits.
    async fn collect(&self, view: View, ties: Ties) -> Result<(Page, Ending)> {
        let (page, ending) = self.collect_once(view, ties, Vec::new()).await?;
        let may_be_rounded = self.gateway.store.dialect().rounds_numbers
            && self.request.copy.is_none()
            && !page.roundable_columns.is_empty();
        if !may_be_rounded
            || page.columns != self.request.query.columns()
            || page.columns.is_empty()
        {
            return Ok((page, ending));
        }
        self.collect_once(view, ties, page.roundable_columns.into_iter().collect()).await
    }

    async fn collect_once(
        &self,
        view: View,
        ties: Ties,
        exact_columns: Vec<usize>,
    ) -> Result<(Page, Ending)> {
        let PageRequest { query, copy, deadline, .. } = self.request;
        let mut prefixes = self.request.prefixes.clone();
        if view.shape.has_prefixes() {
            prefixes = prefixes.with(query.prefixes().iter().cloned());
        }
        let (query, collector) = collector_with_lookahead(query, view, prefixes).await?;
        let collector = Arc::new(Mutex::new(collector));
        let (offset, limit) = view.rows_to_read();
        let read = Read {
            query,
            slice: Slice { offset, limit: Some(limit), break_ties: ties == Ties::Broken },
            exact_columns,
            sink: collector.clone(),
            priority: self.request.priority,
            deadline: *deadline,
        };
        let ending = self.gateway.read(&self.slot, read, copy.as_ref()).await?;
        let is_brief = collector.lock().is_quick();
        let page = cpu::run_unless(is_brief, move || collector.lock().finish()).await?;
        Ok((page, ending))
    }
}
