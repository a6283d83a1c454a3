//! Queries over several datasets.
//!
//! The planner fetches all that can matter to the answer, and the query is then evaluated here, on
//! that. A part that one source can answer alone comes back as a table. Any other pattern comes
//! back as triples, so a triple that two sources hold counts once. What each variable can be, its
//! domain, travels with the requests and keeps them small.

mod block;
mod correlated;
mod domain;
mod join;
mod keys;
mod path;
mod plan;
mod sameness;
mod scope;
mod source;
mod survey;
mod terms;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use oxrdf::Variable;
use spargebra::Query;
use spargebra::algebra::{GraphPattern, OrderExpression};
use tokio_util::sync::CancellationToken;

use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::rdf::{Collector, Page, View};
use crate::router::Call;
use crate::sparql::{Checked, Form, Slice, walk};
use plan::Context;
use scope::Scope;
use source::Source;
pub use source::Tally;
use survey::Survey;
use terms::Terms;

pub struct Joined {
    pub page: Page,
    pub sources: Vec<Tally>,
    /// A pattern that no source has a match for.
    pub unmatched: Option<String>,
}

/// Whether sparqlmux has to evaluate the query itself.
pub fn is_needed(call: &Call, query: &Checked) -> bool {
    let is_embedded = |dataset: &crate::router::Dataset| dataset.dialect().is_in_process;
    call.is_union()
        || query.names_datasets()
        || (!query.services().is_empty() && call.dataset().is_ok_and(is_embedded))
}

pub async fn answer(call: &Call, query: Arc<Checked>, view: View) -> Result<Joined> {
    // SILENT must not hide that a dataset is not there, or not the caller's to read.
    for iri in query.services() {
        if let Some(service) = call.on_service(iri)? {
            service.dataset()?.prepare().await;
        }
    }
    let permit = call.worker().await?;
    let (call, runtime, left) =
        (call.clone(), tokio::runtime::Handle::current(), CancellationToken::new());
    let _leave = left.clone().drop_guard();
    // The planner recurses as deep as the query does, so it needs a worker's stack.
    cpu::run(move || {
        let _permit = permit;
        let outcome = runtime.block_on(left.run_until_cancelled(evaluate(call, &query, view)));
        outcome.unwrap_or_else(|| Err(Error::internal("the join was abandoned")))
    })
    .await
}

/// What the parts of one query's plan share.
struct Run {
    call: Call,
    /// The query's BASE.
    prologue: String,
    sources: RefCell<Vec<Rc<Source>>>,
    terms: RefCell<Terms>,
    /// How often the query names each variable. Nothing if an aggregate looks at all of them.
    mentions: Option<HashMap<Variable, usize>>,
    is_volatile: bool,
    rows: Cell<usize>,
    bytes: Cell<usize>,
    unmatched: RefCell<Option<String>>,
}

async fn evaluate(call: Call, checked: &Checked, view: View) -> Result<Joined> {
    let mut query = checked.algebra().cloned().ok_or_else(|| {
        Code::Unsupported.error("vendor syntax cannot be joined", "Write standard SPARQL.")
    })?;
    let (from, prologue) = (
        query.dataset().map(ToString::to_string),
        query.base_iri().map(|base| format!("BASE <{base}> ")),
    );
    let template =
        if let Query::Construct { template, .. } = &query { template.clone() } else { Vec::new() };
    let (Query::Select { dataset, .. }
    | Query::Construct { dataset, .. }
    | Query::Describe { dataset, .. }
    | Query::Ask { dataset, .. }) = &mut query;
    *dataset = None;
    let root = walk::root(&mut query);
    survey::name_blank_nodes(root);
    let cursor = call.cursor(checked, view.offset, true).await;
    let view = View { paging: view.paging.map(|_| cursor.resume()), ..view };
    call.warn_if_untied(&cursor, checked, false);
    match checked.form() {
        Form::Select => limit(
            root,
            usize::try_from(view.offset)
                .unwrap_or(usize::MAX)
                .saturating_add(view.limit)
                .saturating_add(1),
        ),
        Form::Ask => limit(root, 1),
        Form::Construct | Form::Describe => {}
    }
    if view.paging.is_some() {
        break_ties(root);
    }
    let mut mentioned = GraphPattern::Join {
        left: Box::new(root.clone()),
        right: Box::new(GraphPattern::Bgp { patterns: template }),
    };
    let survey = Survey::of(&mut mentioned);
    let members = call.members();
    let is_embedded =
        |call: &Call| call.dataset().is_ok_and(|dataset| dataset.dialect().is_in_process);
    let services = checked.services().iter().filter_map(|iri| call.on_service(iri).ok().flatten());
    let has_remote = !members.iter().cloned().chain(services).all(|call| is_embedded(&call));
    let run = Run {
        terms: RefCell::new(Terms::new(has_remote.then(|| sameness::Variables::of(root)))),
        call,
        prologue: prologue.unwrap_or_default(),
        sources: RefCell::default(),
        mentions: (!survey.counts_distinct_rows).then_some(survey.mentions),
        is_volatile: survey.is_volatile,
        rows: Cell::new(0),
        bytes: Cell::new(0),
        unmatched: RefCell::default(),
    };
    let scope = Scope::new(
        &run,
        members.into_iter().map(|member| run.source(member)).collect::<Result<_>>()?,
        from.unwrap_or_default(),
    );
    scope.probe(root, None).await?;
    scope.fetch(root, Context::default()).await?;
    if checked.form() == Form::Describe {
        describe(&scope, root).await?;
    }
    let mut collector =
        Collector::new(view, run.call.prefixes().with(checked.prefixes().iter().cloned()));
    // Without ORDER BY the rows come in another order for each LIMIT, so those of earlier pages are
    // picked out.
    if !checked.is_ordered()
        && let Some(delivered) = cursor.all_earlier()
    {
        collector = collector.skipping(delivered.iter().copied());
    }
    let (offset, limit) = view.rows_to_read();
    let slice = Slice { offset, limit: Some(limit), break_ties: false };
    scope.snapshot().feed(query, checked.columns(), slice, &mut collector)?;
    let page = collector.finish()?;
    cursor.confirm(&page.overlap)?;
    run.call.note_page(cursor, 0, page.fingerprints.clone());
    let sources = run.sources.borrow().iter().map(|source| source.tally()).collect();
    Ok(Joined { page, sources, unmatched: run.unmatched.take() })
}

/// Says that no more than the first `rows` will be read, so that a source may be told.
fn limit(root: &mut GraphPattern, rows: usize) {
    let rows = rows.min(i32::MAX as usize);
    match root {
        GraphPattern::Slice { length, .. } => {
            *length = Some(length.map_or(rows, |own| own.min(rows)))
        }
        _ => {
            *root = GraphPattern::Slice {
                inner: Box::new(std::mem::take(root)),
                start: 0,
                length: Some(rows),
            }
        }
    }
}

/// Replies arrive in any order, so pages join up only if the order of rows is total.
fn break_ties(pattern: &mut GraphPattern) {
    match pattern {
        GraphPattern::Slice { inner, .. }
        | GraphPattern::Distinct { inner }
        | GraphPattern::Reduced { inner } => break_ties(inner),
        GraphPattern::Project { inner, variables } => {
            let GraphPattern::OrderBy { expression, .. } = &mut **inner else { return };
            let is_key = |key: &OrderExpression, name: &Variable| matches!(key, OrderExpression::Asc(key) | OrderExpression::Desc(key) if *key == name.clone().into());
            let others: Vec<_> = variables
                .iter()
                .filter(|name| !expression.iter().any(|key| is_key(key, name)))
                .cloned()
                .collect();
            expression.extend(others.into_iter().map(|name| OrderExpression::Asc(name.into())));
        }
        _ => {}
    }
}

/// Fetches the triples of the resources that a DESCRIBE names, and those of their blank nodes.
async fn describe(scope: &Scope<'_>, root: &GraphPattern) -> Result<()> {
    let mut seen =
        scope.evaluate(root)?.rows.into_iter().flatten().flatten().collect::<domain::Domain>();
    let mut pending = seen.clone();
    while !pending.is_empty() {
        let found = scope
            .hop(None, Some(Rc::new(pending)), true, &Context::default())
            .await?
            .unwrap_or_default();
        pending = found
            .iter()
            .copied()
            .filter(|id| scope.run.terms.borrow().term(*id).is_blank_node() && seen.insert(*id))
            .collect();
    }
    Ok(())
}
