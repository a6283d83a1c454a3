//! Queries over several datasets.
//!
//! The planner fetches all that can matter to the answer, and the query is then evaluated here, on
//! that. A part that one source can answer alone comes back as a table. Any other pattern comes
//! back as triples, so a triple that two sources hold counts once. What each variable can be, its
//! domain, travels with the requests and keeps them small.

mod block;
mod correlated;
mod domain;
mod guard;
mod join;
mod keys;
mod path;
mod plan;
mod sameness;
mod scope;
mod source;
mod survey;
mod terms;
mod union;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use oxrdf::Variable;
use parking_lot::Mutex;
use spargebra::Query;
use spargebra::algebra::{GraphPattern, OrderExpression};

use crate::cpu::{Pool, Reservation};
use crate::dataset::{Dataset, JoinReport, Reader};
use crate::error::{Code, Result};
use crate::rdf::Sink;
use crate::sparql::{CheckedQuery, Form, Slice, walk};
pub use guard::check;
use plan::Context;
use scope::Scope;
use source::Source;
pub use union::{explain, is_join, union};

use survey::Survey;
use terms::Terms;

/// What the parts of one query's plan share.
struct Run {
    reader: Reader,
    /// The query's BASE.
    prologue: String,
    sources: RefCell<Vec<Rc<Source>>>,
    terms: RefCell<Terms>,
    /// How often the query names each variable. Nothing if an aggregate looks at all of them.
    mentions: Option<HashMap<Variable, usize>>,
    is_volatile: bool,
    rows: Cell<usize>,
    /// The memory of all the replies.
    memory: RefCell<Reservation>,
    unmatched: RefCell<Option<String>>,
}

/// Feeds a slice of the answer on the union of `members` to the sink.
async fn evaluate(
    reader: Reader,
    members: &[Arc<Dataset>],
    checked: &CheckedQuery,
    slice: Slice,
    sink: &Mutex<dyn Sink>,
) -> Result<JoinReport> {
    let mut query = checked.algebra().cloned().ok_or_else(|| {
        Code::Unsupported.error("vendor syntax cannot be joined", "Write standard SPARQL.")
    })?;
    let from = query.dataset().map(ToString::to_string);
    let prologue = query.base_iri().map(|base| format!("BASE <{base}> "));
    let template =
        if let Query::Construct { template, .. } = &query { template.clone() } else { Vec::new() };
    let (Query::Select { dataset, .. }
    | Query::Construct { dataset, .. }
    | Query::Describe { dataset, .. }
    | Query::Ask { dataset, .. }) = &mut query;
    *dataset = None;
    let root = walk::root(&mut query);
    survey::name_blank_nodes(root);
    match (checked.form(), slice.limit) {
        (Form::Select, Some(rows)) => {
            limit(root, usize::try_from(slice.offset.saturating_add(rows)).unwrap_or(usize::MAX))
        }
        (Form::Ask, _) => limit(root, 1),
        _ => {}
    }
    if slice.break_ties {
        break_ties(root);
    }
    let mut mentioned = GraphPattern::Join {
        left: Box::new(root.clone()),
        right: Box::new(GraphPattern::Bgp { patterns: template }),
    };
    let survey = Survey::of(&mut mentioned);
    let datasets = reader.allowlist.sources(members, checked);
    let has_remote = datasets.iter().any(|dataset| !dataset.dialect().is_in_process);
    let run = Run {
        terms: RefCell::new(Terms::new(has_remote.then(|| sameness::Variables::of(root)))),
        reader,
        prologue: prologue.unwrap_or_default(),
        sources: RefCell::default(),
        mentions: (!survey.counts_distinct_rows).then_some(survey.mentions),
        is_volatile: survey.is_volatile,
        rows: Cell::new(0),
        memory: RefCell::new(Pool::shared().open()),
        unmatched: RefCell::default(),
    };
    let scope = Scope::new(
        &run,
        members.iter().map(|member| run.source(member)).collect(),
        from.unwrap_or_default(),
    );
    scope.probe(root, None).await?;
    scope.fetch(root, Context::default()).await?;
    if checked.form() == Form::Describe {
        describe(&scope, root).await?;
    }
    let slice = Slice { break_ties: false, ..slice };
    scope.snapshot().feed(&query, checked.columns(), slice, &mut *sink.lock())?;
    let sources = run.sources.borrow().iter().map(|source| source.tally()).collect();
    Ok(JoinReport { sources, unmatched: run.unmatched.take() })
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
            let is_key = |key: &OrderExpression, name: &Variable| {
                let (OrderExpression::Asc(key) | OrderExpression::Desc(key)) = key;
                *key == name.clone().into()
            };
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
