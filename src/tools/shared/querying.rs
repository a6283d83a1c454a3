//! What the four query tools share: the way from a caller's query to its page.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::diagnosis::Cause;
use super::fields::cut_list;
use super::prefixes::learn_missing_prefixes;
use crate::dataset::{Answer, Dataset, FirstPage, JoinReport, Reader, Trail, Window};
use crate::discovery::Case;
use crate::error::{Code, Error, Result};
use crate::inference::{self, Entailment, Level, Prepared};
use crate::rdf::{Measured, Page, Shape, View, choice};
use crate::sparql::{CheckedQuery, Form};
use crate::tools::kit::{Queried, Request};
use crate::{discovery, federation};

/// Room for one entry of `sources`.
const TALLY_BYTES: usize = 100;

choice!(Level {
    Self::None => ["none"],
    Self::Rdfs => ["rdfs"],
    Self::Owl => ["owl", "owlrl", "owl2rl"],
    Self::Custom => ["custom", "rules"],
});

/// What a result says about how it came about.
#[derive(Default, Serialize, JsonSchema)]
pub struct Account {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sources: Vec<Tally>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    diagnosis: Vec<Cause>,
}

#[derive(Serialize, JsonSchema)]
struct Tally {
    dataset: String,
    requests: usize,
    rows: usize,
}

pub struct Answered {
    pub page: Arc<Page>,
    pub account: Account,
    pub trail: Option<Trail>,
}

/// An answer, and how it was read.
pub(super) struct Reading {
    pub answer: Answer,
    /// The reader that gave the answer, and the query as it was sent, which inference may change.
    asked: Prepared,
    /// The datasets that the call has put together. Empty unless it is a join.
    joined: Vec<Arc<Dataset>>,
    view: View,
}

/// Puts a caller's query through the guard. An empty list of `forms` admits all of them.
pub async fn check(queried: &Queried, text: &str, forms: &[Form]) -> Result<Arc<CheckedQuery>> {
    let Queried { reader, union, .. } = queried;
    check_size(reader, text)?;
    let mut checked = federation::check(reader, union, text).await;
    if let Err(refusal) = &checked
        && Box::pin(learn_missing_prefixes(reader, union, text, refusal)).await
    {
        checked = federation::check(reader, union, text).await;
    }
    let query = checked?;
    if !forms.is_empty() && !forms.contains(&query.form()) {
        return Err(wrong_form(forms[0], query.form()));
    }
    reader.context.warn_of_added_prefixes(query.added_prefixes());
    Ok(query)
}

pub fn check_size(reader: &Reader, query: &str) -> Result<()> {
    let limit = reader.limits().max_query_bytes;
    if query.len() <= limit {
        return Ok(());
    }
    let message = format!("the query has {} bytes, and the limit is {limit}", query.len());
    let hint = "Split the query, or ask the operator to raise `limits.max_query_bytes`.";
    Err(Code::TooLarge.error(message, hint))
}

fn wrong_form(wanted: Form, given: Form) -> Error {
    let tool = match given {
        Form::Select => "sparql_select",
        Form::Ask => "sparql_ask",
        Form::Construct | Form::Describe => "sparql_construct",
    };
    let message = format!("this tool takes {wanted} queries, and this one is {given}");
    Code::WrongQueryForm
        .error(message, format!("Call {tool}, or sparql_query, which takes any form."))
}

/// One page of the answer, with its diagnosis. With a window, the caller can ask for the next.
pub async fn answer(
    request: &Request,
    queried: Queried,
    query: &Arc<CheckedQuery>,
    shape: Shape,
    window: Option<Window>,
) -> Result<Answered> {
    let inference_level = queried.inference_level;
    let Reading { answer, asked, joined, view } =
        read(request, queried, query, shape, window).await?;
    let Answer { page, trail, join } = answer;
    let case = Case {
        reader: &asked.prober,
        joined: &joined,
        query,
        page: &page,
        offset: view.offset,
        inference_level,
        unmatched: join.as_ref().and_then(|report| report.unmatched.as_deref()),
    };
    // A diagnosis shows terms and values that the query does not select.
    let tools = &request.callers_tools;
    let is_confined = request.is_saved_query && !tools.has("sparql_select");
    let causes = if is_confined { Vec::new() } else { discovery::diagnose(case).await };
    let mut account = Account {
        sources: join.map(|report| tallies(request, report)).unwrap_or_default(),
        diagnosis: causes.into_iter().map(|cause| Cause::new(cause, tools)).collect(),
    };
    if !account.diagnosis.is_empty() {
        let room = view.budget.reserve_envelope_bytes(page.size().in_json);
        cut_list(room, &mut account.diagnosis)?;
    }
    Ok(Answered { page, account, trail })
}

/// The start of a whole answer.
pub async fn first_page(
    request: &Request,
    queried: Queried,
    query: &Arc<CheckedQuery>,
) -> Result<FirstPage> {
    let Reading { answer, asked, .. } = read_view(queried, query, |_, _| FirstPage::view()).await?;
    if let Some(report) = &answer.join {
        note_sources(request, report);
    }
    Ok(FirstPage { reader: asked.reader, query: asked.query, page: answer.page })
}

/// One page of the answer, and nothing else.
pub(super) async fn read(
    request: &Request,
    queried: Queried,
    query: &Arc<CheckedQuery>,
    shape: Shape,
    window: Option<Window>,
) -> Result<Reading> {
    let view_for = |reader: &Reader, sources: usize| {
        reader.view(shape, request.budget.reserve_envelope_bytes(TALLY_BYTES * sources), window)
    };
    read_view(queried, query, view_for).await
}

/// `view_for` is given the reader, and the number of datasets that a join would ask.
async fn read_view(
    queried: Queried,
    query: &Arc<CheckedQuery>,
    view_for: impl FnOnce(&Reader, usize) -> View,
) -> Result<Reading> {
    let Queried { mut reader, union: mut joined, inference_level } = queried;
    let entailment = Entailment::new(&reader, &joined, inference_level)?;
    if joined.is_empty() && federation::is_join(query, reader.dialect()) {
        joined.push(reader.dataset.clone());
    }
    let mut sources = reader.dataset.members().len();
    if !joined.is_empty() {
        sources = reader.allowlist.sources(&joined, query).len();
        reader = reader.through(federation::unite(joined.clone()));
    }
    let view = view_for(&reader, sources);
    let (answer, asked) = match entailment {
        Some(entailment) => Box::pin(inference::read(&entailment, &reader, query, view)).await?,
        None => {
            let asked = Prepared::plain(reader, query);
            (asked.reader.read(query.clone(), view).await?, asked)
        }
    };
    Ok(Reading { answer, asked, joined, view })
}

fn note_sources(request: &Request, report: &JoinReport) {
    let names = report.sources.iter().map(|tally| tally.dataset.clone());
    request.context.note_sources(names.collect());
}

fn tallies(request: &Request, report: JoinReport) -> Vec<Tally> {
    note_sources(request, &report);
    let mut tallies = Vec::new();
    for tally in report.sources {
        tallies.push(Tally {
            dataset: tally.dataset.to_string(),
            requests: tally.requests,
            rows: tally.rows,
        });
    }
    tallies
}
