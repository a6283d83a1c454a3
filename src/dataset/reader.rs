//! The only way from the layers above to a store's data.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;

use super::allowlist::Allowlist;
use super::handle::Dataset;
use super::paging::{Trail, Window};
use crate::config::{DatasetConfig, DatasetName, Limits};
use crate::context::Context;
use crate::cpu;
use crate::endpoint::{CachePolicy, Ticket};
use crate::error::{Code, Error, Result};
use crate::rdf::{Budget, Page, Resume, Shape, Sink, View};
use crate::sparql::{CheckedQuery, Cost, Form, MAX_EARLY_LIMIT, Slice, Sparql, cost_of};
use crate::store::{Dialect, Ending, Excluded, Priority, Snapshot};

/// One dataset as one call reads it: with the caller's allowlist, slots and cache policy.
#[derive(Clone)]
pub struct Reader {
    /// The dataset whose settings, prefixes and guard apply. For a union it is the first member.
    pub dataset: Arc<Dataset>,
    pub allowlist: Allowlist,
    pub context: Context,
    pub(super) source: Arc<dyn Source>,
    pub(super) unite: Unite,
    pub(super) cache: CachePolicy,
    pub(super) ticket: Ticket,
    /// Its own queries see the store's default graph, whatever the configuration makes of it.
    sees_stored_default: bool,
    /// Its queries are a caller's, or parts of one.
    is_for_callers_query: bool,
}

/// What answers a reader's queries: its dataset's store, a copy of that, or a join of several.
#[async_trait]
pub trait Source: Send + Sync {
    /// The dialect that it answers in. `None` if that is the one of the reader's dataset.
    fn dialect(&self) -> Option<&Dialect> {
        None
    }

    /// One page of the answer. If the view is for paging, the page joins up with the one before.
    async fn read(&self, reader: &Reader, query: Arc<CheckedQuery>, view: View) -> Result<Answer>;

    /// Feeds an answer of any size to a sink, past the cache.
    async fn stream(&self, reader: &Reader, feed: Feed) -> Result<Ending>;

    /// The data itself. `None` unless it is in this process.
    async fn snapshot(&self) -> Result<Option<Snapshot>>;

    /// What to build a derived index from.
    async fn freeze(self: Arc<Self>, reader: &Reader) -> Result<Frozen>;
}

/// Makes the source that answers for the members of a union. Joins lie in a layer above this one.
pub type Unite = fn(Vec<Arc<Dataset>>) -> Arc<dyn Source>;

/// A slice of an answer, and the sink that it is for.
pub struct Feed {
    pub query: Arc<CheckedQuery>,
    pub slice: Slice,
    /// The columns whose numbers need all their digits, if the store rounds them.
    pub exact_columns: Vec<usize>,
    pub sink: Arc<Mutex<dyn Sink>>,
}

/// A source that holds as still as it can while an index is built from it.
pub struct Frozen {
    pub source: Arc<dyn Source>,
    /// The dataset's generation that it shows. Without one, the index is not kept.
    pub generation: Option<u64>,
}

pub struct Answer {
    pub page: Arc<Page>,
    /// What the next page needs. `None` if there can be none.
    pub trail: Option<Trail>,
    /// `None` unless sparqlmux joined the answer from several.
    pub join: Option<JoinReport>,
}

pub struct JoinReport {
    pub sources: Vec<Tally>,
    /// A pattern that no source has a match for.
    pub unmatched: Option<String>,
}

/// What a join asked of one source.
pub struct Tally {
    pub dataset: DatasetName,
    pub requests: usize,
    pub rows: usize,
}

impl Reader {
    /// The dataset must have come from the allowlist.
    pub fn new(
        dataset: Arc<Dataset>,
        allowlist: Allowlist,
        context: Context,
        cache: CachePolicy,
        unite: Unite,
    ) -> Self {
        let caller = &context.caller;
        let ticket =
            if caller.is_configured { Ticket::Principal(caller.id.clone()) } else { Ticket::Sole };
        Self {
            source: dataset.clone(),
            dataset,
            allowlist,
            context,
            unite,
            cache,
            ticket,
            sees_stored_default: false,
            is_for_callers_query: false,
        }
    }

    /// A reader of another dataset of the allowlist, for the same call.
    pub fn of(&self, dataset: Arc<Dataset>) -> Self {
        Self { source: dataset.clone(), dataset, ..self.clone() }
    }

    /// The same reader, with its queries answered by `source`.
    pub fn through(&self, source: Arc<dyn Source>) -> Self {
        Self { source, ..self.clone() }
    }

    pub fn with_context(&self, context: Context) -> Self {
        Self { context, ..self.clone() }
    }

    /// The same reader, for reads that the call's reply does not speak of.
    pub fn quietly(&self) -> Self {
        self.with_context(self.context.quiet())
    }

    pub fn bypass_cache(&self) -> Self {
        Self { cache: CachePolicy::Refresh, ..self.clone() }
    }

    /// The same reader, for bulk reads that would only crowd callers' answers out of the cache.
    pub fn ignore_cache(&self) -> Self {
        Self { cache: CachePolicy::Ignore, ..self.clone() }
    }

    /// Whether the caller wants the present state, and will wait for it.
    pub fn bypasses_cache(&self) -> bool {
        self.cache != CachePolicy::Use
    }

    pub fn allow_cache(&self) -> Self {
        Self { cache: CachePolicy::Use, ..self.clone() }
    }

    /// The same reader, for a caller's query and its parts. Those go before sparqlmux's own, and
    /// `scan = false` does not bind them.
    pub fn for_callers_query(&self) -> Self {
        Self { is_for_callers_query: true, ..self.clone() }
    }

    /// The same reader, for what sparqlmux asks beside a caller's query.
    pub fn for_own_query(&self) -> Self {
        Self { is_for_callers_query: false, ..self.clone() }
    }

    /// Whether a query whose cost grows with the store would be refused.
    pub fn must_not_scan(&self) -> bool {
        self.dialect().forbids_scans && self.priority() == Priority::Own
    }

    /// The build of an index is sparqlmux's own work, whichever query began it.
    pub(super) fn priority(&self) -> Priority {
        let is_build = matches!(self.ticket, Ticket::Build(_));
        if self.is_for_callers_query && !is_build { Priority::Caller } else { Priority::Own }
    }

    /// The same reader, with fresh reads of the default graph as it is stored.
    pub(super) fn on_stored_default_graph(&self) -> Self {
        Self { sees_stored_default: self.dialect().is_made_union, ..self.bypass_cache() }
    }

    pub fn settings(&self) -> &DatasetConfig {
        &self.dataset.settings
    }

    pub fn limits(&self) -> &Limits {
        self.allowlist.limits()
    }

    pub fn dialect(&self) -> &Dialect {
        self.source.dialect().unwrap_or_else(|| self.dataset.dialect())
    }

    /// The graphs that hold no data.
    pub fn schema_graphs(&self) -> Excluded {
        let graphs = self.settings().schema_graphs.iter().map(|graph| graph.0.clone()).collect();
        Excluded { graphs, under: None }
    }

    /// A group that matches `pattern` in any graph but the schema graphs. A match may repeat, and
    /// may bind the variable that is named `graph`.
    pub fn in_data(&self, pattern: &Sparql, graph: &str) -> Sparql {
        self.dialect().in_any_graph_but(&self.schema_graphs(), pattern, graph)
    }

    /// Puts one of sparqlmux's own queries through the guard. On a store that may not be scanned,
    /// it is `unsupported` unless its [`Cost`] is bounded.
    pub async fn check(&self, query: &Sparql) -> Result<Arc<CheckedQuery>> {
        let query = self.pass_guard(query).await?;
        self.refuse_above(Cost::Bounded, query).await
    }

    /// Like [`Self::check`], for a query of which no more than `rows` rows will be asked for.
    pub async fn check_limited(&self, query: &Sparql, rows: usize) -> Result<Arc<CheckedQuery>> {
        let query = self.pass_guard(query).await?;
        // Only a SELECT is sent with that limit.
        let stops_early = query.form() == Form::Select && rows <= MAX_EARLY_LIMIT;
        self.refuse_above(if stops_early { Cost::PerRow } else { Cost::Bounded }, query).await
    }

    /// The error which says that `what` would take a scan. `advice` says what to do instead.
    pub fn refusal_to_scan(&self, what: &str, advice: &str) -> Error {
        let name = &self.dataset.name;
        let message = format!(
            "{what} takes a query whose cost grows with the store, and `{name}` may not be scanned"
        );
        let store = self.dataset.stores().iter().find(|store| store.dialect().forbids_scans);
        let store = store.map_or(name, |store| &store.name);
        let hint = format!("{advice} The operator can set `datasets.{store}.scan = true`.");
        Code::Unsupported.error(message, hint)
    }

    async fn refuse_above(
        &self,
        allowed: Cost,
        query: Arc<CheckedQuery>,
    ) -> Result<Arc<CheckedQuery>> {
        if !self.must_not_scan() {
            return Ok(query);
        }
        let judged = query.clone();
        let type_predicates = self.dialect().type_predicates();
        let cost = cpu::run(move || {
            Ok(judged.algebra().map_or(Cost::Scan, |algebra| cost_of(algebra, &type_predicates)))
        });
        if cost.await? <= allowed {
            return Ok(query);
        }
        tracing::debug!(query = query.text(), "not sent: its cost grows with the store");
        Err(self.refusal_to_scan("this", "Ask about named entities, or write the query yourself."))
    }

    async fn pass_guard(&self, query: &Sparql) -> Result<Arc<CheckedQuery>> {
        let guard = &self.dataset.guard;
        if !self.sees_stored_default {
            return guard.check_query(query.as_str()).await;
        }
        let mut query = guard.check_query_by(guard.policy().clone(), query.as_str()).await?;
        query.use_stored_default_graph();
        Ok(Arc::new(query))
    }

    /// What the budget and `limits.max_rows` allow of an answer. With a window, the caller can
    /// page.
    pub fn view(&self, shape: Shape, budget: Budget, window: Option<Window>) -> View {
        let Window { offset, limit } = window.unwrap_or_default();
        let max_rows = self.limits().max_rows;
        let limit = limit.map_or(max_rows, |limit| limit.min(max_rows as u64) as usize);
        View { shape, budget, offset, limit, paging: window.map(|_| Resume::default()) }
    }

    pub async fn read(&self, query: Arc<CheckedQuery>, view: View) -> Result<Answer> {
        let answer = self.source.read(self, query, view).await?;
        // Whoever works on rows says in their own words that there were more.
        if view.shape != Shape::Terms || view.paging.is_some() {
            self.context.warn_all(&answer.page.warnings);
        }
        Ok(answer)
    }

    /// Feeds an answer of any size to `sink`, past the cache. Numbers in a column `?o` are exact.
    pub async fn stream(
        &self,
        query: Arc<CheckedQuery>,
        slice: Slice,
        sink: Arc<Mutex<dyn Sink>>,
    ) -> Result<Ending> {
        let exact_columns = query.columns().iter().position(|name| name == "o").into_iter();
        self.feed(Feed { exact_columns: exact_columns.collect(), query, slice, sink }).await
    }

    /// See [`Source::stream`].
    pub async fn feed(&self, feed: Feed) -> Result<Ending> {
        self.context.note_read(false);
        self.source.stream(self, feed).await
    }

    /// The data itself. `None` unless it is in this process.
    pub async fn snapshot(&self) -> Result<Option<Snapshot>> {
        self.source.snapshot().await
    }
}
