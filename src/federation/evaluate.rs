//! The way of one join: from a caller's query to the engine's plan, and to its answer.

use std::mem::take;
use std::ops::ControlFlow;
use std::sync::Arc;

use indexmap::IndexSet;
use oxrdf::{Term, Variable};
use parking_lot::Mutex;
use spargebra::Query;
use spargebra::algebra::{GraphPattern, OrderExpression};

use super::algebra;
use super::describe::describe;
use super::divide::{Divider, Place, is_sent_whole};
use super::fragment::Needs;
use super::local;
use super::probe::probe;
use super::sameness::Variables;
use super::scope::Scope;
use super::session::{Author, Session};
use super::spellings::Spellings;
use super::survey::Survey;
use crate::cpu;
use crate::dataset::{Dataset, JoinReport, Reader};
use crate::engine::{Evaluation, Suppliers};
use crate::error::{Code, Result};
use crate::graph::Quads;
use crate::rdf::{Item, Sink};
use crate::sparql::{CheckedQuery, Form, Slice, name_blank_nodes, walk};

/// A query whose leaves are suppliers.
struct Divided {
    scope: Arc<Scope>,
    /// For a DESCRIBE, it selects the resources.
    query: Query,
    columns: Vec<String>,
    suppliers: Suppliers,
}

/// Feeds a slice of the answer on the union of `members` to the sink. It belongs in `cpu::drive`.
pub async fn evaluate(
    reader: Reader,
    members: &[Arc<Dataset>],
    author: Author,
    checked: &CheckedQuery,
    slice: Slice,
    sink: &Mutex<dyn Sink>,
) -> Result<JoinReport> {
    let Divided { scope, query, columns, suppliers } =
        divide(reader, members, author, checked, slice).await?;
    let empty = Quads::default();
    let evaluation = Evaluation::supplied(local::data(&empty), &query, &columns, suppliers)?;
    if checked.form() == Form::Describe {
        let mut resources = IndexSet::new();
        let gather = |item| {
            if let Item::Row(row) = item {
                resources.extend(row.into_iter().flatten());
            }
            Ok(ControlFlow::Continue(()))
        };
        evaluation.run_supplied(gather).await?;
        describe(&scope, resources, sink).await?;
    } else {
        if checked.form() == Form::Select {
            let _ = sink.lock().accept(Item::Columns(columns))?;
        }
        sliced(evaluation, slice).run_supplied(|item| sink.lock().accept(item)).await?;
    }
    Ok(scope.session.report())
}

/// The plan for the first page of a join. The sources are asked what they hold, but for no rows.
pub async fn explain(
    reader: Reader,
    members: Vec<Arc<Dataset>>,
    checked: Arc<CheckedQuery>,
    show: impl Fn(&Term) -> String + Send + 'static,
) -> Result<String> {
    cpu::drive(async move {
        let slice = Slice { limit: Some(reader.limits().max_rows as u64), ..Slice::default() };
        let Divided { query, columns, suppliers, .. } =
            divide(reader, &members, Author::Caller, &checked, slice).await?;
        let empty = Quads::default();
        sliced(Evaluation::supplied(local::data(&empty), &query, &columns, suppliers)?, slice)
            .explain(&show)
    })
    .await
}

fn sliced(evaluation: Evaluation<'_>, slice: Slice) -> Evaluation<'_> {
    evaluation.sliced(rows(slice.offset), slice.limit.map_or(usize::MAX, rows))
}

fn rows(count: u64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}

/// Probes the sources, and divides the query by what they hold.
async fn divide(
    reader: Reader,
    members: &[Arc<Dataset>],
    author: Author,
    checked: &CheckedQuery,
    slice: Slice,
) -> Result<Divided> {
    let written = checked.algebra().ok_or_else(|| {
        Code::Unsupported.error("vendor syntax cannot be joined", "Write standard SPARQL.")
    })?;
    let mut query = written.clone();
    let mut root = take(walk::root(&mut query));
    let visible = walk::in_scope(&root);
    // Patterns that share a blank node may go to different sources.
    name_blank_nodes(&mut root);
    if slice.break_ties {
        break_ties(&mut root);
    }
    let is_volatile = Survey::of(&mut root).is_volatile;
    let mut needs = Needs { variables: visible.iter().cloned().collect(), ..Needs::default() };
    let mut columns = checked.columns().to_vec();
    match &query {
        Query::Select { .. } => {
            if let Some(length) = slice.limit {
                limit(&mut root, rows(slice.offset.saturating_add(length)));
            }
        }
        Query::Ask { .. } => {
            needs = Needs { is_set: !is_volatile, ..Needs::default() };
            limit(&mut root, 1);
        }
        Query::Construct { template, .. } => {
            needs.variables = template.iter().flat_map(algebra::variables).cloned().collect();
        }
        Query::Describe { .. } => {
            columns = visible.into_iter().map(Variable::into_string).collect()
        }
    }

    let datasets = reader.allowlist.sources(members, checked);
    let has_remote = datasets.iter().any(|dataset| !dataset.dialect().is_in_process);
    let spellings = Spellings::new(if has_remote { Some(Variables::of(&mut root)) } else { None });
    let base_iri = written.base_iri().cloned();
    let session = Arc::new(Session::new(reader, author, base_iri.clone(), is_volatile, spellings));
    let scope = Arc::new(Scope::new(session, members, written.dataset().cloned()));
    if !is_sent_whole(&mut root, &scope) {
        probe(&scope, &mut root).await?;
    }
    let mut divider = Divider::default();
    let pattern = divider.localise(root, &Place::root(scope.clone(), needs))?;
    let query = match query {
        Query::Ask { .. } => Query::Ask { dataset: None, pattern, base_iri },
        Query::Construct { template, .. } => {
            Query::Construct { template, dataset: None, pattern, base_iri }
        }
        Query::Select { .. } | Query::Describe { .. } => {
            Query::Select { dataset: None, pattern, base_iri }
        }
    };
    Ok(Divided { scope, query, columns, suppliers: divider.suppliers })
}

/// Says that no more than the first `rows` will be read, so that a source may be told.
fn limit(root: &mut GraphPattern, rows: usize) {
    let rows = rows.min(i32::MAX as usize);
    if let GraphPattern::Slice { length, .. } = root {
        *length = Some(length.map_or(rows, |own| own.min(rows)));
    } else {
        *root = GraphPattern::Slice { inner: Box::new(take(root)), start: 0, length: Some(rows) };
    }
}

/// Adds each selected variable to the ORDER BY. Rows arrive in another order for each LIMIT, so
/// pages join up only if their order is total.
fn break_ties(pattern: &mut GraphPattern) {
    use OrderExpression::{Asc, Desc};
    match pattern {
        GraphPattern::Slice { inner, .. }
        | GraphPattern::Distinct { inner }
        | GraphPattern::Reduced { inner } => break_ties(inner),
        GraphPattern::Project { inner, variables } => {
            let GraphPattern::OrderBy { expression: keys, .. } = &mut **inner else { return };
            for variable in variables {
                let value = variable.clone().into();
                let is_key = |(Asc(key) | Desc(key)): &OrderExpression| *key == value;
                if !keys.iter().any(is_key) {
                    keys.push(Asc(value));
                }
            }
        }
        _ => {}
    }
}
