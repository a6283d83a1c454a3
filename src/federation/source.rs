//! One dataset or outside service, as one join asks it.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use oxrdf::{BlankNode, Term};

use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::Run;
use super::domain::Table;

use crate::dataset::copy::tidy;
use crate::dataset::{Dataset, Reader, Tally};
use crate::error::{Code, Error, Result};
use crate::rdf::{Page, number};

use crate::sparql::{Printer, Select, Sparql};
use crate::store::Dialect;
use crate::text::{clip, one_line};

/// Matches are counted up to this. To order patterns, it is enough to know that there are many.
pub const MANY: u64 = 10_000;

/// Requests of one join that are at one source at a time. The others wait here, where no
/// `queue_wait_s` runs.
const AT_ONCE: usize = 3;

/// One reply may take this fraction of `limits.max_memory_mb`. A larger answer is read in pages.
const REPLY_SHARE: usize = 8;

/// A source times out this long before the call does, so that the error can name it.
const MARGIN: Duration = Duration::from_millis(50);

pub struct Source {
    reader: Reader,
    pub name: String,
    pub dialect: Dialect,
    pub is_outside: bool,
    /// Nothing is known about it, so it may cut an answer without a sign.
    may_cut: bool,
    number: usize,
    turns: Semaphore,
    requests: Cell<usize>,
    rows: Cell<usize>,
    had_blank_nodes: Cell<bool>,
    /// Once it has not answered, it is not waited for again.
    outage: RefCell<Option<Error>>,
    pub counts: RefCell<HashMap<String, u64>>,
}

impl Run {
    pub(super) fn source(&self, dataset: &Arc<Dataset>) -> Rc<Source> {
        let mut sources = self.sources.borrow_mut();
        if let Some(known) =
            sources.iter().find(|source| Arc::ptr_eq(&source.reader.dataset, dataset))
        {
            return known.clone();
        }
        let source = Rc::new(Source {
            name: dataset.name.to_string(),
            dialect: dataset.dialect().clone(),
            is_outside: dataset.settings.is_outside,
            may_cut: dataset.dialect().may_cut_silently,
            number: sources.len(),
            turns: Semaphore::new(AT_ONCE),
            requests: Cell::new(0),
            rows: Cell::new(0),
            had_blank_nodes: Cell::new(false),
            outage: RefCell::default(),
            counts: RefCell::default(),
            reader: self.reader.of(dataset.clone()),
        });
        sources.push(source.clone());
        source
    }
}

/// A sub-query, and what goes with it.
pub struct Request<'a> {
    pub select: Select,
    pub printer: &'a RefCell<Printer>,
    pub from: &'a str,
    pub until: Instant,
    /// The pattern as the caller wrote it.
    pub shown: &'a dyn Fn() -> String,
}

impl Source {
    pub fn tally(&self) -> Tally {
        Tally {
            dataset: self.reader.dataset.name.clone(),
            requests: self.requests.get(),
            rows: self.rows.get(),
        }
    }

    pub fn owns(&self, node: &BlankNode) -> bool {
        node.as_str().split_once('-').is_some_and(|(owner, _)| owner == format!("s{}", self.number))
    }

    /// Learns how many matches a pattern has, up to [`MANY`].
    pub async fn count(&self, key: &str, query: &str, until: Instant) -> Result<()> {
        if !self.counts.borrow().contains_key(key) {
            let query = Sparql::printed(query.to_owned());
            let ask = async {
                number(
                    self.page(&self.reader.quietly(), &query, 0, 1, until).await?.rows.first(),
                    0,
                )
            };
            let count = self.reader.remembered_count(&query, ask).await?;
            self.counts.borrow_mut().insert(key.into(), count);
        }
        Ok(())
    }

    /// The whole answer, or an error.
    pub async fn select(&self, run: &Run, request: Request<'_>) -> Result<Table> {
        let Request { mut select, printer, from, until, shown } = request;
        let most = run.reader.limits().max_join_rows();
        let too_large = |need: &str, key: &str| {
            let message = format!(
                "{need}, most lately for `{}` from `{}`",
                clip(&one_line(&shown()), 300),
                self.name
            );
            let hint = format!(
                "Narrow that pattern, with a constant, a FILTER or a join to a small pattern. The \
                 operator can raise `limits.{key}`."
            );
            Code::TooLarge.error(message, hint)
        };
        let too_many_rows =
            || too_large(&format!("the join needs more than {most} rows"), "max_join_rows");
        let text = |select: &Select| {
            Sparql::printed(format!("{}{}", run.prologue, printer.borrow_mut().query(select, from)))
        };
        let room = || most.saturating_sub(run.rows.get());
        let with_pattern = |cause: Error| {
            if cause.code != Code::TooLarge {
                return cause;
            }
            cause.context(format!("for `{}`", clip(&one_line(&shown()), 300)))
        };
        let first = self
            .page(&self.reader, &text(&select), 0, room(), until)
            .await
            .map_err(with_pattern)?;
        let is_round = first.count > 0
            && (first.count.is_multiple_of(50)
                || (first.count >= 64 && first.count.is_power_of_two()));
        let mut is_cut = first.has_more || first.truncated;
        if !is_cut && self.may_cut && is_round && select.limit != Some(first.count) {
            is_cut =
                self.page(&self.reader, &text(&select), first.count, 1, until).await?.count > 0;
        }
        let mut table = Table { columns: select.columns.clone(), rows: Vec::new() };
        let mut take = |page: &Page| {
            run.rows.set(run.rows.get() + page.count);
            if run.rows.get() > most {
                return Err(too_many_rows());
            }
            let mut memory = run.memory.borrow_mut();
            let bytes = memory.bytes() + page.byte_count;
            memory.resize(bytes).map_err(|cause| {
                too_large(&cause.message, "max_memory_mb").with_retryable(cause.retryable)
            })?;
            self.add(run, page, &mut table)
        };
        if !is_cut {
            return take(&first).map(|()| table);
        }
        if first.count >= room() {
            return Err(too_many_rows());
        }
        select.order += &printer.borrow_mut().variables(&select.columns);
        let mut offset = 0;
        loop {
            let page = self
                .page(&self.reader, &text(&select), offset, first.count.max(1), until)
                .await
                .map_err(with_pattern)?;
            if page.count == 0 {
                return Ok(table);
            }
            take(&page)?;
            offset += page.count;
        }
    }

    fn add(&self, run: &Run, page: &Page, table: &mut Table) -> Result<()> {
        if page.has_blank_nodes && !self.dialect.stable_labels && self.had_blank_nodes.replace(true)
        {
            return Err(Code::Unsupported.error(
                format!(
                    "`{}` gave blank nodes in two replies, and its labels do not tell which of \
                     them are the same",
                    self.name
                ),
                "Put all the patterns that reach those nodes into one SERVICE block, and select \
                 none of the nodes from it.",
            ));
        }
        let mut terms = run.terms.borrow_mut();
        let columns: Vec<_> = table.columns.iter().map(|name| terms.sameness(name)).collect();
        let mut id = |term: &Term, sameness| match term {
            Term::BlankNode(node) => {
                terms
                    .id(&BlankNode::new_unchecked(format!("s{}-{}", self.number, node.as_str()))
                        .into())
            }
            Term::Literal(literal)
                if literal.datatype() == oxrdf::vocab::xsd::BOOLEAN
                    && self.dialect.is_loose_with_types =>
            {
                let mut term = term.clone();
                tidy(&mut term);
                terms.id_as(&term, sameness)
            }
            other => terms.id_as(other, sameness),
        };
        for row in &page.rows {
            let ids = row
                .iter()
                .zip(&columns)
                .map(|(term, sameness)| Some(id(term.as_ref()?, *sameness)));
            table.rows.push(ids.collect());
        }
        Ok(())
    }

    async fn page(
        &self,
        reader: &Reader,
        query: &Sparql,
        offset: usize,
        limit: usize,
        until: Instant,
    ) -> Result<Arc<Page>> {
        let own_time = Instant::now() + reader.settings().timeout_s.0;
        let ask = async {
            let _turn = self.turns.acquire().await.map_err(Error::internal)?;
            self.outage.borrow().clone().map_or(Ok(()), Err)?;
            self.requests.set(self.requests.get() + 1);
            let max_bytes = reader.limits().max_memory_bytes() / REPLY_SHARE;
            reader.page(query, offset as u64, limit, max_bytes).await
        };
        let late = || {
            Code::Timeout.error(
                "no answer in time",
                "Narrow what is asked of it, or ask the operator to raise `timeout_s`.",
            )
        };
        match timeout_at(own_time.min(until - MARGIN), ask).await.unwrap_or_else(|_| Err(late())) {
            Ok(page) => {
                self.rows.set(self.rows.get() + page.count);
                Ok(page)
            }
            Err(error) => {
                if matches!(error.code, Code::Timeout | Code::Unreachable) {
                    self.outage.borrow_mut().get_or_insert_with(|| error.clone());
                }
                Err(error
                    .context(format!("source `{}`", self.name))
                    .with("source", self.name.as_str()))
            }
        }
    }
}
