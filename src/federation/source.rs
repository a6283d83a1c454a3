//! One dataset or outside service, as one join asks it.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use oxrdf::{BlankNode, Term};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::Run;
use super::domain::Table;

use crate::copy::tidy;
use crate::error::{Code, Error, Result};
use crate::rdf::{Page, number};
use crate::router::Call;
use crate::sparql::{Printer, Select};
use crate::store::Dialect;
use crate::text::{clip, one_line};

/// Matches are counted up to this. To order patterns, it is enough to know that there are many.
pub const MANY: u64 = 10_000;

/// Requests of one join that are at one source at a time. The others wait here, where no
/// `queue_wait_s` runs.
const AT_ONCE: usize = 3;

/// All the replies of one join, in memory.
const MAX_BYTES: usize = 512 << 20;

/// A source times out this long before the call does, so that the error can name it.
const MARGIN: Duration = Duration::from_millis(50);

#[derive(Serialize, JsonSchema)]
pub struct Tally {
    dataset: String,
    requests: usize,
    rows: usize,
}

pub struct Source {
    call: Call,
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
    pub(super) fn source(&self, call: Call) -> Result<Rc<Source>> {
        let (dataset, mut sources) = (call.dataset()?, self.sources.borrow_mut());
        if let Some(known) = sources
            .iter()
            .find(|source| source.call.dataset().is_ok_and(|known| std::ptr::eq(known, dataset)))
        {
            return Ok(known.clone());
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
            call,
        });
        sources.push(source.clone());
        Ok(source)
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
        Tally { dataset: self.name.clone(), requests: self.requests.get(), rows: self.rows.get() }
    }

    pub fn owns(&self, node: &BlankNode) -> bool {
        node.as_str().split_once('-').is_some_and(|(owner, _)| owner == format!("s{}", self.number))
    }

    /// Learns how many matches a pattern has, up to [`MANY`].
    pub async fn count(&self, key: &str, query: &str, until: Instant) -> Result<()> {
        if !self.counts.borrow().contains_key(key) {
            let count = self
                .call
                .remembered(query, async {
                    number(
                        self.page(&self.call.quietly(), query, 0, 1, until).await?.rows.first(),
                        0,
                    )
                })
                .await?;
            self.counts.borrow_mut().insert(key.into(), count);
        }
        Ok(())
    }

    /// The whole answer, or an error.
    pub async fn select(&self, run: &Run, request: Request<'_>) -> Result<Table> {
        let Request { mut select, printer, from, until, shown } = request;
        let most = run.call.limits().max_join_rows();
        let too_large = || {
            Code::TooLarge.error(
                format!(
                    "the join needs more than {most} rows or {} MiB, most lately for `{}` from \
                     `{}`",
                    MAX_BYTES >> 20,
                    clip(&one_line(&shown()), 300),
                    self.name
                ),
                "Narrow that pattern, with a constant, a FILTER or a join to a small pattern. The \
                 operator can raise `limits.max_join_rows`.",
            )
        };
        let text = |select: &Select| {
            format!("{}{}", run.prologue, printer.borrow_mut().query(select, from))
        };
        let room = || most.saturating_sub(run.rows.get());
        let first = self.page(&self.call, &text(&select), 0, room(), until).await?;
        let is_round = first.count > 0
            && (first.count.is_multiple_of(50)
                || (first.count >= 64 && first.count.is_power_of_two()));
        let mut is_cut = first.has_more || first.truncated;
        if !is_cut && self.may_cut && is_round && select.limit != Some(first.count) {
            is_cut = self.page(&self.call, &text(&select), first.count, 1, until).await?.count > 0;
        }
        let mut table = Table { columns: select.columns.clone(), rows: Vec::new() };
        let mut take = |page: &Page| {
            run.rows.set(run.rows.get() + page.count);
            run.bytes.set(run.bytes.get() + page.byte_count);
            if run.rows.get() > most || run.bytes.get() > MAX_BYTES {
                return Err(too_large());
            }
            self.add(run, page, &mut table)
        };
        if !is_cut {
            return take(&first).map(|()| table);
        }
        if first.count >= room() {
            return Err(too_large());
        }
        select.order += &printer.borrow_mut().variables(&select.columns);
        let mut offset = 0;
        loop {
            let page =
                self.page(&self.call, &text(&select), offset, first.count.max(1), until).await?;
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
        call: &Call,
        query: &str,
        offset: usize,
        limit: usize,
        until: Instant,
    ) -> Result<Arc<Page>> {
        let own_time = Instant::now() + call.dataset()?.settings.timeout_s.0;
        let ask = async {
            let _turn = self.turns.acquire().await.map_err(Error::internal)?;
            self.outage.borrow().clone().map_or(Ok(()), Err)?;
            self.requests.set(self.requests.get() + 1);
            call.select_much(query, offset as u64, limit, MAX_BYTES / 2).await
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
