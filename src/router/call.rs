//! One tool call, and the only door from a tool to a store.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use super::caller::Worker;
use super::reply::Notes;
use super::{Caller, Dataset, Registry};
use crate::config::{DataFile, Limits};
use crate::endpoint::{LocalCopy, Request, Ticket};
use crate::error::{Code, Error, Result};
use crate::fetch::{Fetcher, FileRoot};
use crate::progress::Progress;
use crate::rdf::{Budget, Page, Prefixes, Resume, Shape, Sink, View, number};
use crate::sparql::{Checked, Form, Slice};
use crate::store::{Ending, Read, Snapshot};

/// The deadline of a call that uses no dataset.
pub(super) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// The most that one of a tool's own queries may bring into memory.
const WORKING_BYTES: usize = 16 << 20;

/// Carries a call's dataset, deadline and budget, and gathers its warnings.
#[derive(Clone)]
pub struct Call {
    pub(super) registry: Arc<Registry>,
    pub(super) caller: Arc<Caller>,
    pub(super) dataset: Option<Arc<Dataset>>,
    /// In place of `dataset`.
    pub(super) union: Arc<[Arc<Dataset>]>,
    pub(super) started: Instant,
    /// It grows once a write's kind is known. Nothing means that the call is not to be
    /// interrupted.
    pub(super) timeout: Arc<Mutex<Option<Duration>>>,
    /// The call is a build that no caller has to wait for.
    pub(super) background: bool,
    pub(super) progress: Progress,
    /// The caller has left.
    pub(super) cancelled: CancellationToken,
    pub(super) budget: Budget,
    pub(super) has_own_budget: bool,
    pub(super) fresh: bool,
    /// Its own queries see the store's default graph, whatever the configuration makes of it.
    pub(super) sees_stored_default: bool,
    /// What reads go to, in place of the store.
    pub(super) copy: Option<LocalCopy>,
    pub(super) notes: Arc<Mutex<Notes>>,
}

/// A part of a query's results.
#[derive(Debug, Clone, Copy, Default)]
pub struct Window {
    pub offset: u64,
    pub limit: Option<u64>,
}

impl Call {
    /// Ends `work` at the call's deadline.
    pub async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut work = std::pin::pin!(work);
        loop {
            let Some(timeout) = *self.timeout.lock() else { break };
            match timeout_at(self.started + timeout, &mut work).await {
                Ok(outcome) => return outcome,
                Err(_) if *self.timeout.lock() == Some(timeout) => {
                    return Err(self.timed_out(timeout));
                }
                Err(_) => {}
            }
        }
        work.await
    }

    /// Makes the call's timeout at least this long.
    pub fn extend(&self, timeout: Duration) {
        let mut current = self.timeout.lock();
        *current = current.map(|current| current.max(timeout));
    }

    pub(super) fn lift_deadline(&self) {
        *self.timeout.lock() = None;
    }

    fn timed_out(&self, timeout: Duration) -> Error {
        let message = format!("no answer within {timeout:?}");
        match &self.dataset {
            Some(dataset) if dataset.endpoint.is_loading() => Code::Timeout
                .error(format!("{message}: its files are still loading"), "Try again shortly."),
            Some(dataset) => {
                dataset.endpoint.suspect();
                let hint = format!(
                    "Make the request more selective, or ask the operator to raise \
                     `datasets.{}.timeout_s`.",
                    dataset.name
                );
                Code::Timeout.error(message, hint)
            }
            None => Code::Timeout.error(message, "Send less at a time."),
        }
    }

    /// The same call, with reads that bypass the cache.
    pub fn afresh(&self) -> Self {
        Self { fresh: true, ..self.clone() }
    }

    /// The same call, with fresh reads of the default graph as it is stored.
    pub fn on_stored_default_graph(&self) -> Self {
        Self { sees_stored_default: true, ..self.afresh() }
    }

    /// The same call, content with what is cached.
    pub fn allowing_cache(&self) -> Self {
        Self { fresh: false, ..self.clone() }
    }

    /// The same call, for reads that its result does not speak of.
    pub fn quietly(&self) -> Self {
        Self { notes: Arc::default(), ..self.clone() }
    }

    /// The same call, with reads that go to a copy if there is one.
    pub fn on_copy(&self, copy: Option<LocalCopy>) -> Self {
        Self { copy, ..self.clone() }
    }

    /// The same call, for a result that holds `bytes` more beside its payload.
    pub fn beside(&self, bytes: usize) -> Self {
        Self { budget: self.budget.reserve_envelope_bytes(bytes), ..self.clone() }
    }

    /// The same call, for a payload of which `bytes` are spent.
    pub fn sharing(&self, bytes: usize) -> Self {
        Self {
            budget: self
                .budget
                .reserve_envelope_bytes(bytes)
                .at_most(self.budget.bytes.saturating_sub(bytes)),
            ..self.clone()
        }
    }

    /// The dataset's prefixes, or without one the well-known ones.
    pub fn prefixes(&self) -> Prefixes {
        self.dataset
            .as_ref()
            .or(self.union.first())
            .map(|dataset| dataset.prefixes().clone())
            .unwrap_or_default()
    }

    /// The `ontology` files of every dataset that the caller may read, disabled ones too.
    pub fn ontology_files(&self) -> Vec<DataFile> {
        let readable = self
            .registry
            .config
            .datasets
            .iter()
            .filter(|(name, dataset)| self.caller.rights.may_read(name, dataset));
        readable.flat_map(|(_, dataset)| dataset.ontology.clone()).collect()
    }

    pub fn time_left(&self) -> Duration {
        self.deadline().saturating_duration_since(Instant::now())
    }

    pub fn dataset(&self) -> Result<&Dataset> {
        self.dataset
            .as_deref()
            .ok_or_else(|| Error::internal("the tool declares no access to datasets"))
    }

    pub fn datasets(&self) -> Vec<Arc<Dataset>> {
        self.registry.datasets_for(&self.caller)
    }

    /// Whether the caller gave `maxBytes`.
    pub fn has_own_budget(&self) -> bool {
        self.has_own_budget
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// Waits for the right to do long work that takes no request slot.
    pub async fn worker(&self) -> Result<Worker> {
        self.caller.worker().await
    }

    pub(super) fn ticket(&self) -> Ticket {
        match self.caller.is_configured {
            _ if self.background => Ticket::Background,
            true => Ticket::Principal(self.caller.name.clone()),
            false => Ticket::Sole,
        }
    }

    pub fn limits(&self) -> &Limits {
        &self.registry.config.limits
    }

    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// The files that the caller may name.
    pub fn files(&self) -> FileRoot {
        if !self.registry.requires_token {
            return self.registry.files.clone();
        }
        let principal = self.caller.is_configured.then_some(&*self.caller.name);
        self.registry.files.shared(principal, self.caller.rights.may_read_all())
    }

    pub fn fetcher(&self) -> &Arc<Fetcher> {
        &self.registry.fetcher
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn deadline(&self) -> Instant {
        self.started + self.timeout.lock().unwrap_or_default()
    }

    pub fn warn(&self, warning: impl Into<String>) {
        let (warning, mut notes) = (warning.into(), self.notes.lock());
        if !notes.warnings.contains(&warning) {
            notes.warnings.push(warning);
        }
    }

    /// Puts a caller's query through the guard. An empty list of `forms` admits all of them.
    pub async fn check(&self, text: &str, forms: &[Form]) -> Result<Arc<Checked>> {
        let most = self.limits().max_query_bytes;
        if text.len() > most {
            let message = format!("the query has {} bytes, and the limit is {most}", text.len());
            return Err(Code::TooLarge.error(
                message,
                "Split the query, or ask the operator to raise `limits.max_query_bytes`.",
            ));
        }
        let query = match self.check_join(text).await? {
            Some(query) => query,
            None => self.dataset()?.check(text).await?,
        };
        if let Some(wanted) = forms.first().filter(|_| !forms.contains(&query.form())) {
            let tool = match query.form() {
                Form::Select => "sparql_select",
                Form::Ask => "sparql_ask",
                Form::Construct | Form::Describe => "sparql_construct",
            };
            let message =
                format!("this tool takes {wanted} queries, and this one is {}", query.form());
            return Err(Code::WrongQueryForm
                .error(message, format!("Call {tool}, or sparql_query, which takes any form.")));
        }
        self.warn_of_added(query.added_prefixes());
        Ok(query)
    }

    pub(super) fn warn_of_added(&self, declarations: &[String]) {
        if !declarations.is_empty() {
            self.warn(format!("Added what was not declared: {}.", declarations.join(", ")));
        }
    }

    /// Puts a query that a tool wrote through the guard.
    pub async fn own(&self, text: &str) -> Result<Arc<Checked>> {
        if !self.sees_stored_default {
            return self.dataset()?.check(text).await;
        }
        let mut query = self.dataset()?.guard(text, Checked::new).await?;
        query.use_stored_default_graph();
        Ok(Arc::new(query))
    }

    /// What the budget and `limits.max_rows` allow of an answer. With a window, the caller can
    /// page.
    pub async fn read(
        &self,
        query: Arc<Checked>,
        shape: Shape,
        window: Option<Window>,
    ) -> Result<Arc<Page>> {
        match window {
            Some(window) => self.read_window(query, shape, window).await,
            None => self.page(query, self.view(shape, None)).await,
        }
    }

    pub fn view(&self, shape: Shape, window: Option<Window>) -> View {
        let Window { offset, limit } = window.unwrap_or_default();
        let budget =
            if shape == Shape::Terms { Budget::internal(WORKING_BYTES) } else { self.budget };
        View {
            shape,
            budget,
            offset,
            limit: self.rows_allowed(limit),
            paging: window.map(|_| Resume::default()),
        }
    }

    /// Up to `limit` rows of one of a tool's own queries, to work on.
    pub async fn select(&self, text: &str, limit: usize) -> Result<Arc<Page>> {
        self.select_much(text, 0, limit, WORKING_BYTES).await
    }

    pub async fn select_much(
        &self,
        text: &str,
        offset: u64,
        limit: usize,
        bytes: usize,
    ) -> Result<Arc<Page>> {
        self.page(
            self.own(text).await?,
            View {
                shape: Shape::Terms,
                budget: Budget::internal(bytes),
                offset,
                limit,
                paging: None,
            },
        )
        .await
    }

    /// The number of rows that one of a tool's own queries has.
    pub async fn count(&self, query: &str) -> Result<u64> {
        number(
            self.select(&format!("SELECT (COUNT(*) AS ?n) {{ {query} }}"), 1).await?.rows.first(),
            0,
        )
    }

    /// An embedded dataset's data.
    pub async fn snapshot(&self) -> Result<Option<Snapshot>> {
        self.dataset()?.endpoint.snapshot().await
    }

    /// What the store itself says on whether its default graph is the union of its graphs.
    pub async fn claims_union(&self) -> Option<bool> {
        self.dataset.as_ref()?.endpoint.claims_union(self.deadline()).await
    }

    fn rows_allowed(&self, wanted: Option<u64>) -> usize {
        wanted
            .and_then(|rows| usize::try_from(rows).ok())
            .unwrap_or(usize::MAX)
            .min(self.limits().max_rows)
    }

    pub(super) async fn page(&self, query: Arc<Checked>, view: View) -> Result<Arc<Page>> {
        let answer = self
            .dataset()?
            .endpoint
            .read(Request {
                query,
                view,
                prefixes: self.prefixes(),
                fresh: self.fresh,
                ticket: self.ticket(),
                copy: self.copy.clone(),
                deadline: self.deadline(),
            })
            .await?;
        self.note_read(answer.cached);
        // A tool's own queries are flagged in its own words.
        if view.shape != Shape::Terms || view.paging.is_some() {
            for warning in &answer.page.warnings {
                self.warn(warning);
            }
        }
        Ok(answer.page)
    }

    /// Feeds an answer of any size to `sink`, past the cache and the budget. The numbers in its
    /// column `?o` are exact.
    pub async fn stream(
        &self,
        query: Arc<Checked>,
        slice: Slice,
        sink: Arc<Mutex<dyn Sink>>,
    ) -> Result<Ending> {
        self.note_read(false);
        let dataset = self.dataset()?;
        let objects = query.columns().iter().position(|name| name == "o");
        let exact_columns =
            if dataset.dialect().rounds_numbers { Vec::from_iter(objects) } else { Vec::new() };
        dataset
            .endpoint
            .stream(
                Read { query, slice, exact_columns, sink, deadline: self.deadline() },
                &self.ticket(),
            )
            .await
    }

    pub async fn ping(&self) -> Result<u16> {
        self.note_read(false);
        self.dataset()?.ping().await
    }

    /// A result is `cached` if all its reads were.
    pub fn note_read(&self, cached: bool) {
        *self.notes.lock().cached.get_or_insert(true) &= cached;
    }
}
