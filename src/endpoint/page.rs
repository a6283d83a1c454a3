//! Gets one page from the store, with flags that can be trusted.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Endpoint, Request};
use crate::cpu;
use crate::error::{Code, Result};
use crate::rdf::{Collector, Page, Shape, Sink, TableFormat, View};
use crate::sparql::{Form, Slice};
use crate::store::{Ending, Read, Snapshot};

impl Endpoint {
    pub(super) async fn fetch_page(
        &self,
        request: &Request,
        on_admission: impl FnOnce(),
    ) -> Result<Arc<Page>> {
        let _slot = self.admit(&request.ticket).await?;
        on_admission();
        let Request { query, view, .. } = request;
        let (mut page, ending) =
            if view.paging.is_some() && query.may_tie() && !self.dialect().repeatable_order {
                self.collect_in_total_order(request).await?
            } else {
                self.collect(request, *view, false).await?
            };
        if ending == Ending::Capped && !page.has_more {
            // A store also reports its cap when the answer just reaches it.
            let next = View {
                shape: Shape::Terms,
                offset: view.offset + page.count as u64,
                limit: 0,
                paging: None,
                ..*view
            };
            if query.form() != Form::Select || self.collect(request, next, false).await?.0.has_more
            {
                (page.has_more, page.truncated) = (true, true);
                page.warnings.push("The store stopped at its own limit on results.".into());
            }
        }
        Ok(Arc::new(page))
    }

    /// An answer that fits one page is asked for just as it was written. Any other needs its ties
    /// broken.
    async fn collect_in_total_order(&self, request: &Request) -> Result<(Page, Ending)> {
        let view = request.view;
        let mut as_written = None;
        if view.offset == 0 {
            let (page, ending) = self.collect(request, view, false).await?;
            if !page.has_more && ending == Ending::Complete {
                return Ok((page, ending));
            }
            as_written = Some((page, ending));
        }
        match self.collect(request, view, true).await {
            // Some columns cannot be sorted. Should ties then fall differently on the next page,
            // its overlap shows that.
            Err(error) if error.code == Code::StoreError => match as_written {
                Some(collected) => Ok(collected),
                None => self.collect(request, view, false).await,
            },
            outcome => outcome,
        }
    }

    /// If the store may have rounded a number of the page, it is asked again for all the digits.
    async fn collect(
        &self,
        request: &Request,
        view: View,
        break_ties: bool,
    ) -> Result<(Page, Ending)> {
        let (page, ending) = self.collect_once(request, view, break_ties, Vec::new()).await?;
        let may_be_rounded = self.dialect().rounds_numbers
            && request.copy.is_none()
            && !page.roundable_columns.is_empty();
        if !may_be_rounded || page.columns != request.query.columns() || page.columns.is_empty() {
            return Ok((page, ending));
        }
        self.collect_once(request, view, break_ties, page.roundable_columns.into_iter().collect())
            .await
    }

    async fn collect_once(
        &self,
        request: &Request,
        view: View,
        break_ties: bool,
        exact_columns: Vec<usize>,
    ) -> Result<(Page, Ending)> {
        let mut prefixes = request.prefixes.clone();
        if matches!(view.shape, Shape::Graph(_) | Shape::Table(TableFormat::Compact)) {
            prefixes = prefixes.with(request.query.prefixes().iter().cloned());
        }
        let collector = Arc::new(Mutex::new(Collector::new(view, prefixes)));
        let (offset, limit) = view.rows_to_read();
        let slice = Slice { offset, limit: Some(limit), break_ties };
        let read = Read {
            query: request.query.clone(),
            slice,
            exact_columns,
            sink: collector.clone(),
            deadline: request.deadline,
        };
        let ending = match &request.copy {
            Some(copy) => Snapshot::clone(&copy.snapshot).read(read).await?,
            None => self.observed(self.store.read(read)).await?,
        };
        let is_brief = collector.lock().is_quick();
        Ok((cpu::run_unless(is_brief, move || collector.lock().finish()).await?, ending))
    }
}
