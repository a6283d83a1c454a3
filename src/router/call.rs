//! One tool call, and the only door from a tool to a store.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tokio::time::{Instant, timeout_at};

use super::caller::Worker;
use super::reply::Notes;
use super::{Access, Caller, Dataset, Registry, Reply, arguments};
use crate::config::{DataFile, Limits, MIN_BYTES};
use crate::endpoint::{LocalCopy, Request, Ticket};
use crate::error::{Code, Error, Result};
use crate::fetch::{Fetcher, FileRoot};
use crate::progress::Progress;
use crate::rdf::{Budget, Page, Prefixes, Shape, Sink, View, number};
use crate::sparql::{Checked, Form, Slice};
use crate::store::{Ending, Read, Snapshot, with_outcome};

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
    /// It grows once a write's kind is known. Nothing means that the call is not to be interrupted.
    pub(super) timeout: Arc<Mutex<Option<Duration>>>,
    /// The call is a build that no caller has to wait for.
    pub(super) background: bool,
    pub(super) progress: Progress,
    pub(super) budget: Budget,
    pub(super) has_own_budget: bool,
    pub(super) fresh: bool,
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

/// A call that has not begun.
pub struct Order {
    pub(super) registry: Arc<Registry>,
    pub(super) caller: Arc<Caller>,
    pub(super) tool: String,
    pub(super) arguments: Map<String, Value>,
    pub(super) progress: Progress,
}

/// Runs a call to its end. A panic or a missed deadline is an error like any other.
pub(super) async fn run(Order { registry, caller, tool, arguments: given, progress }: Order) -> Reply {
    let tool = tool.as_str();
    let whole_bytes = registry.whole_bytes();
    let mut call = Call {
        caller,
        dataset: None,
        union: Arc::default(),
        started: Instant::now(),
        timeout: Arc::new(Mutex::new(Some(DEFAULT_TIMEOUT))),
        background: false,
        progress,
        budget: Budget::new(registry.config.limits.max_bytes, whole_bytes),
        fresh: false,
        has_own_budget: false,
        copy: None,
        notes: Arc::default(),
        registry,
    };
    let outcome = AssertUnwindSafe(call.perform(tool, given)).catch_unwind().await;
    let dataset = call.dataset.as_ref().map(|dataset| &dataset.name);
    match outcome.unwrap_or_else(|_| Err(Error::internal("the call panicked"))) {
        Ok(output) => Reply::success(output, dataset, std::mem::take(&mut call.notes.lock()), whole_bytes),
        Err(error) => {
            let entry = call.registry.tools.iter().find(|entry| entry.name == tool);
            let error =
                if entry.is_some_and(|entry| entry.access == Access::Write) { with_outcome(error) } else { error };
            Reply::failure(&entry.iter().fold(error, |error, entry| (entry.failed)(error)), dataset, whole_bytes)
        }
    }
}

impl Call {
    async fn perform(&mut self, tool: &str, given: Map<String, Value>) -> Result<Value> {
        let registry = self.registry.clone();
        let tool = registry.tool(tool, &self.caller)?;
        let mut given = arguments::tidy(tool, given)?;
        let takes_all = tool.access == Access::ReadAnyOrAll
            && !self.datasets().is_empty()
            && given.get("dataset").and_then(Value::as_str).is_some_and(|name| name.trim() == "*");
        if let Some(Value::Array(names)) = given.remove("datasets").filter(|names| names != &Value::Array(Vec::new())) {
            if given.contains_key("dataset") {
                return Err(
                    Code::InvalidArgument.error("both `dataset` and `datasets` are given", "Give only one of them.")
                );
            }
            let names: indexmap::IndexSet<_> = names.iter().filter_map(Value::as_str).map(str::trim).collect();
            self.union = names
                .into_iter()
                .map(|name| registry.dataset(Some(name), tool.access, &self.caller))
                .collect::<Result<_>>()?;
            *self.timeout.lock() = self.union.iter().map(|dataset| dataset.settings.timeout_s.0).max();
        }
        let does_without =
            takes_all || self.is_union() || (tool.access == Access::ReadIfAny && registry.datasets.is_empty());
        if tool.access != Access::None && !does_without {
            let dataset = registry.dataset(
                given
                    .remove("dataset")
                    .filter(|name| tool.access != Access::ReadAnyOrAll || name != "*")
                    .as_ref()
                    .and_then(Value::as_str)
                    .map(str::trim),
                tool.access,
                &self.caller,
            )?;
            *self.timeout.lock() = Some(dataset.settings.timeout_s.0);
            let dataset = self.dataset.insert(dataset);
            if tool.access == Access::Write && !dataset.settings.writable {
                return Err(Code::ReadOnly.error(
                    "it is read-only",
                    format!("The operator can set `datasets.{}.writable = true`.", dataset.name),
                ));
            }
        }
        self.fresh = given.remove("fresh").is_some_and(|fresh| fresh == true);
        if let Some(bytes) = given.remove("maxBytes").and_then(|bytes| bytes.as_i64()) {
            let bytes = usize::try_from(bytes).unwrap_or(0).clamp(MIN_BYTES, self.limits().max_bytes);
            (self.budget, self.has_own_budget) = (Budget::new(bytes, registry.whole_bytes()), true);
        }
        self.in_time((tool.run)(self, given)).await
    }

    /// Ends `work` at the call's deadline.
    pub async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut work = std::pin::pin!(work);
        loop {
            let Some(timeout) = *self.timeout.lock() else { break };
            match timeout_at(self.started + timeout, &mut work).await {
                Ok(outcome) => return outcome,
                Err(_) if *self.timeout.lock() == Some(timeout) => return Err(self.timed_out(timeout)),
                Err(_) => {}
            }
        }
        work.await
    }

    pub(super) fn extend(&self, timeout: Duration) {
        let mut current = self.timeout.lock();
        *current = current.map(|current| current.max(timeout));
    }

    pub(super) fn lift_deadline(&self) {
        *self.timeout.lock() = None;
    }

    fn timed_out(&self, timeout: Duration) -> Error {
        let message = format!("no answer within {timeout:?}");
        match &self.dataset {
            Some(dataset) if dataset.endpoint.is_loading() => {
                Code::Timeout.error(format!("{message}: its files are still loading"), "Try again shortly.")
            }
            Some(dataset) => {
                dataset.endpoint.suspect();
                let hint = format!(
                    "Make the request more selective, or ask the operator to raise `datasets.{}.timeout_s`.",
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

    /// The same call, content with what is cached.
    pub fn patiently(&self) -> Self {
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
        Self { budget: self.budget.beside(bytes), ..self.clone() }
    }

    /// The same call, for a payload of which `bytes` are spent.
    pub fn sharing(&self, bytes: usize) -> Self {
        Self { budget: self.budget.beside(bytes).at_most(self.budget.bytes.saturating_sub(bytes)), ..self.clone() }
    }

    /// The dataset's prefixes, or without one the well-known ones.
    pub fn prefixes(&self) -> Prefixes {
        self.dataset.as_ref().or(self.union.first()).map(|dataset| dataset.prefixes().clone()).unwrap_or_default()
    }

    /// The `ontology` files of every dataset, disabled ones too.
    pub fn ontology_files(&self) -> Vec<DataFile> {
        let readable =
            self.registry.config.datasets.iter().filter(|(name, dataset)| self.caller.rights.may_read(name, dataset));
        readable.flat_map(|(_, dataset)| dataset.ontology.clone()).collect()
    }

    pub fn time_left(&self) -> Duration {
        self.deadline().saturating_duration_since(Instant::now())
    }

    pub fn dataset(&self) -> Result<&Dataset> {
        self.dataset.as_deref().ok_or_else(|| Error::internal("the tool declares no access to datasets"))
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

    pub fn files(&self) -> Arc<FileRoot> {
        self.registry.files.clone()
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
            return Err(Code::TooLarge
                .error(message, "Split the query, or ask the operator to raise `limits.max_query_bytes`."));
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
            let message = format!("this tool takes {wanted} queries, and this one is {}", query.form());
            return Err(
                Code::WrongQueryForm.error(message, format!("Call {tool}, or sparql_query, which takes any form."))
            );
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
        self.dataset()?.check(text).await
    }

    /// What the budget and `limits.max_rows` allow of an answer. With a window, the caller can page.
    pub async fn read(&self, query: Arc<Checked>, shape: Shape, window: Option<Window>) -> Result<Arc<Page>> {
        self.page(query, self.view(shape, window)).await
    }

    pub fn view(&self, shape: Shape, window: Option<Window>) -> View {
        let Window { offset, limit } = window.unwrap_or_default();
        let budget = if shape == Shape::Terms { Budget::internal(WORKING_BYTES) } else { self.budget };
        View { shape, budget, offset, limit: self.rows_allowed(limit), pageable: window.is_some() }
    }

    /// Up to `limit` rows of one of a tool's own queries, to work on.
    pub async fn select(&self, text: &str, limit: usize) -> Result<Arc<Page>> {
        self.select_much(text, 0, limit, WORKING_BYTES).await
    }

    pub async fn select_much(&self, text: &str, offset: u64, limit: usize, bytes: usize) -> Result<Arc<Page>> {
        self.page(
            self.own(text).await?,
            View { shape: Shape::Terms, budget: Budget::internal(bytes), offset, limit, pageable: false },
        )
        .await
    }

    /// The number of rows that one of a tool's own queries has.
    pub async fn count(&self, query: &str) -> Result<u64> {
        number(self.select(&format!("SELECT (COUNT(*) AS ?n) {{ {query} }}"), 1).await?.rows.first(), 0)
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
        wanted.and_then(|rows| usize::try_from(rows).ok()).unwrap_or(usize::MAX).min(self.limits().max_rows)
    }

    async fn page(&self, query: Arc<Checked>, view: View) -> Result<Arc<Page>> {
        let answer = self
            .dataset()?
            .endpoint
            .read(Request {
                query,
                view,
                fresh: self.fresh,
                ticket: self.ticket(),
                copy: self.copy.clone(),
                deadline: self.deadline(),
            })
            .await?;
        self.note_read(answer.cached);
        // A tool's own queries are flagged in its own words.
        answer
            .page
            .warnings
            .iter()
            .filter(|_| view.shape != Shape::Terms || view.pageable)
            .for_each(|warning| self.warn(warning));
        Ok(answer.page)
    }

    /// Feeds an answer of any size to `sink`, past the cache and the budget.
    pub async fn stream(&self, query: Arc<Checked>, slice: Slice, sink: Arc<Mutex<dyn Sink>>) -> Result<Ending> {
        self.note_read(false);
        self.dataset()?.endpoint.stream(Read { query, slice, sink, deadline: self.deadline() }, &self.ticket()).await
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
