//! One sub-query to one source, and its reply. If the store cuts a reply short, the rest is read in
//! pages.

use std::sync::Arc;

use itertools::Either;
use parking_lot::Mutex;

use super::scope::Scope;
use super::source::Source;
use crate::dataset::{Reader, Spool};
use crate::error::{Code, Result};
use crate::rdf::{Page, Row};
use crate::sparql::{Printer, Select, Slice, Sparql};
use crate::store::Ending;

/// A reply of up to this size is read as a page, and so is cached. A larger one is spooled.
/// Virtuoso sorts no more than 10,000 rows for a LIMIT.
pub const PAGE_ROWS: usize = 9_900;
const PAGE_BYTES: usize = 4 << 20;
/// A page that is a part of a larger reply may take this fraction of `limits.max_memory_mb`.
const PAGE_SHARE: usize = 8;

/// A sub-query, with the printer that has numbered its variables.
pub struct Request {
    pub scope: Arc<Scope>,
    pub source: Arc<Source>,
    pub select: Select,
    pub printer: Printer,
    /// It is known to have more rows than a page holds.
    pub is_large: bool,
    /// It only asks what the source holds. That is never taken from the cache of answers.
    pub is_probe: bool,
}

pub struct Reply {
    rows: Either<Arc<Page>, Spool>,
    /// It has all the rows, and not only the first.
    pub is_whole: bool,
}

impl Request {
    /// At least the first `limit` rows, or all that there are.
    pub async fn read(&self, limit: usize) -> Result<Reply> {
        let mut reply = self.read_start(limit).await?;
        if reply.has_blank_nodes() && !reply.is_whole && !self.source.dialect().stable_labels {
            // The labels would not hold for the rest.
            reply = self.read_start(limit.max(self.scope.session.room())).await?;
        }
        if reply.has_blank_nodes() {
            self.source.admit_blank_nodes()?;
        }
        Ok(reply)
    }

    async fn read_start(&self, limit: usize) -> Result<Reply> {
        let query = self.text(&self.select);
        // Only a page has all the digits of the numbers that a store rounds.
        let is_paged = self.source.dialect().rounds_numbers;
        let mut page_rows = PAGE_ROWS;
        if !self.is_large || limit <= PAGE_ROWS {
            let page = self.page(&query, 0, limit.min(PAGE_ROWS), PAGE_BYTES).await?;
            let is_cut = page.has_more || page.truncated;
            let is_whole = !is_cut && !self.goes_on_after(page.count).await?;
            if is_whole || (page.count == limit && !page.truncated) {
                return Ok(Reply { rows: Either::Left(page), is_whole });
            }
            if !is_cut {
                page_rows = page.count;
            }
        }
        if !is_paged && page_rows == PAGE_ROWS {
            let (spool, ending) = self.stream(&query, limit.saturating_add(1)).await?;
            let is_whole = spool.len <= limit;
            if !is_whole || (ending == Ending::Complete && !self.goes_on_after(spool.len).await?) {
                return Ok(Reply { rows: Either::Right(spool), is_whole });
            }
        }
        self.read_in_pages(limit, page_rows).await
    }

    /// Whether the answer has more than these rows. Some stores cut an answer without a sign.
    async fn goes_on_after(&self, rows: usize) -> Result<bool> {
        if self.select.limit == Some(rows) || !self.source.dialect().may_have_cut_at(rows as u64) {
            return Ok(false);
        }
        Ok(self.page(&self.text(&self.select), rows, 1, PAGE_BYTES).await?.count > 0)
    }

    /// For a store that cuts its answers. The rows are sorted, so that the pages join up.
    async fn read_in_pages(&self, limit: usize, page_rows: usize) -> Result<Reply> {
        let mut select = self.select.clone();
        select.order += &self.printer.clone().variables(&select.columns);
        let query = self.text(&select);
        let max_bytes = self.source.reader.limits().max_memory_bytes() / PAGE_SHARE;
        let mut spool = Spool::default();
        while spool.len <= limit {
            let page = self.page(&query, spool.len, page_rows, max_bytes).await?;
            if page.count == 0 && page.truncated {
                let hint = "Leave its longest values out, or raise `limits.max_memory_mb`.";
                return Err(Code::TooLarge.error("one row is too large for a join", hint));
            }
            if page.count == 0 {
                return Ok(Reply { rows: Either::Right(spool), is_whole: true });
            }
            if page.has_blank_nodes && spool.has_blank_nodes {
                self.source.admit_blank_nodes()?;
            }
            page.rows.iter().try_for_each(|row| spool.push(row))?;
        }
        Ok(Reply { rows: Either::Right(spool), is_whole: false })
    }

    async fn page(
        &self,
        query: &Sparql,
        offset: usize,
        limit: usize,
        max_bytes: usize,
    ) -> Result<Arc<Page>> {
        let reader = self.reader();
        let page = reader.page(query, offset as u64, limit, max_bytes);
        let page = self.source.send_in_turn(self.scope.until, page).await?;
        self.source.count_rows(page.count);
        Ok(page)
    }

    async fn stream(&self, query: &Sparql, limit: usize) -> Result<(Spool, Ending)> {
        let reader = self.reader();
        let sink = Arc::new(Mutex::new(Spool::default()));
        let slice = Slice { limit: Some(limit as u64), ..Slice::default() };
        let stream = async {
            reader.stream(reader.check_limited(query, limit).await?, slice, sink.clone()).await
        };
        let ending = self.source.send_in_turn(self.scope.until, stream).await?;
        let spool = std::mem::take(&mut *sink.lock());
        self.source.count_rows(spool.len);
        Ok((spool, ending))
    }

    /// A probe is sparqlmux's own query, even if the query that is joined is a caller's.
    fn reader(&self) -> Reader {
        let reader = &self.source.reader;
        if self.is_probe { reader.for_own_query().quietly().bypass_cache() } else { reader.clone() }
    }

    fn text(&self, select: &Select) -> Sparql {
        let base = self.scope.session.base.as_ref().map(|base| format!("BASE <{base}> "));
        let query = self.printer.clone().query(select, &self.scope.dataset_clauses());
        Sparql::printed(base.unwrap_or_default() + &query)
    }
}

impl Reply {
    pub fn len(&self) -> usize {
        self.rows.as_ref().either(|page| page.count, |spool| spool.len)
    }

    /// `None` if the rows are not in memory.
    pub fn page(&self) -> Option<&Page> {
        self.rows.as_ref().left().map(Arc::as_ref)
    }

    /// Moves the rows out of memory.
    pub fn spill(&mut self) -> Result<()> {
        if let Some(page) = self.page() {
            let mut spool = Spool::default();
            page.rows.iter().try_for_each(|row| spool.push(row))?;
            self.rows = Either::Right(spool);
        }
        Ok(())
    }

    pub fn into_rows(self) -> Result<impl Iterator<Item = Result<Row>> + Send> {
        Ok(match self.rows {
            Either::Left(page) => {
                Either::Left((0..page.rows.len()).map(move |row| Ok(page.rows[row].clone())))
            }
            Either::Right(spool) => Either::Right(spool.into_rows()?),
        })
    }

    fn has_blank_nodes(&self) -> bool {
        self.rows.as_ref().either(|page| page.has_blank_nodes, |spool| spool.has_blank_nodes)
    }
}
