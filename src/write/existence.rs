//! Settles, before a remote store is sent an update, the statements that depend on whether a graph
//! is there.
//!
//! Many stores take a misspelt source of COPY or MOVE for an empty graph, and so empty the
//! destination. Virtuoso fails on a DROP or a CREATE only after it has made the statements before
//! it.

use std::sync::Arc;

use oxrdf::NamedNode;
use spargebra::GraphUpdateOperation as Operation;
use spargebra::algebra::GraphTarget;
use spargebra::term::GraphName;

use super::trial::{Trial, holds_triples_now};
use crate::dataset::Reader;
use crate::error::{Code, Result};
use crate::sparql::{CheckedUpdate, Edits, Statement, Target, adds_to, removes_from};
use crate::store::{Change, no_graph};

/// What stands in for a statement that is left out.
const NO_OPERATION: &str = "DROP SILENT GRAPH <urn:sparqlmux:none>";

/// Gives the update without its silent copies of nothing, and on Virtuoso with each DROP and CREATE
/// silent.
pub async fn settle(reader: &Reader, mut update: Arc<CheckedUpdate>) -> Result<Arc<CheckedUpdate>> {
    let fails_midway = reader.dialect().misreads_updates;
    for index in 0..update.statements.len() {
        let statement = &update.statements[index];
        let mut edits = Edits::default();
        match (&statement.source, statement.operations.as_slice()) {
            (Some(GraphName::NamedNode(source)), _)
                if !holds_triples(reader, &update, index, source).await? =>
            {
                if !statement.silent {
                    return Err(no_graph(source));
                }
                edits.replace(statement.span.clone(), NO_OPERATION);
            }
            (None, [Operation::Drop { graph: GraphTarget::NamedNode(graph), silent: false }])
                if fails_midway =>
            {
                if !holds_triples(reader, &update, index, graph).await? {
                    return Err(no_graph(graph));
                }
                edits.insert(statement.after_keyword, " SILENT");
            }
            (None, [Operation::Create { graph, silent: false }]) if fails_midway => {
                if holds_triples(reader, &update, index, graph).await? {
                    return Err(Code::InvalidArgument
                        .error(format!("the graph {graph} exists"), "Use CREATE SILENT."));
                }
                edits.insert(statement.after_keyword, " SILENT");
            }
            _ => {}
        }
        if !edits.is_empty() {
            update = reader.dataset.guard.check_update(&edits.apply(update.text())).await?;
        }
    }
    Ok(update)
}

/// Whether `graph` will hold a triple when the statement at `index` begins.
async fn holds_triples(
    reader: &Reader,
    update: &CheckedUpdate,
    index: usize,
    graph: &NamedNode,
) -> Result<bool> {
    let mut may_gain = false;
    let mut may_lose = false;
    let mut earlier = update.statements[..index].iter().rev();
    // The last statement that is sure to leave it filled or empty; or else the store, as it is now.
    let held = loop {
        let Some(statement) = earlier.next() else {
            break holds_triples_now(&reader.quietly(), graph).await?;
        };
        if let Some(holds) = leaves_filled(statement, graph) {
            break holds;
        }
        for operation in &statement.operations {
            may_gain |= adds_to(operation).iter().any(|target| target.may_be(graph));
            may_lose |= removes_from(operation).iter().any(|target| target.may_be(graph));
        }
    };
    if (held && !may_lose) || (!held && !may_gain) {
        return Ok(held);
    }
    let _worker = reader.context.caller.lanes().worker([reader.dataset.name.as_str()]).await?;
    let before = Change::Update(Arc::new(update.first_statements(index)));
    let foresee = async {
        let trial = Trial::new(&reader.quietly(), &before).await?;
        trial.leaves_triples_in(graph).await
    };
    match foresee.await {
        Err(error) if error.code == Code::TooLarge => Err(error.with_hint(format!(
            "What {graph} holds depends on the statements before the one that uses it. Send those \
             first, in a call of their own."
        ))),
        outcome => outcome,
    }
}

/// Whether the statement leaves triples in `graph`, if that is sure whatever the data is. An
/// earlier ADD, COPY or MOVE has been settled, so its source has triples.
fn leaves_filled(statement: &Statement, graph: &NamedNode) -> Option<bool> {
    let is_transfer = matches!(statement.source, Some(GraphName::NamedNode(_)));
    let target = Target::Named(graph.clone());
    for operation in statement.operations.iter().rev() {
        match operation {
            Operation::InsertData { .. } if adds_to(operation).contains(&target) => {
                return Some(true);
            }
            Operation::DeleteInsert { .. } if adds_to(operation).contains(&target) => {
                return if is_transfer { Some(true) } else { None };
            }
            Operation::Clear { .. } | Operation::Drop { .. }
                if removes_from(operation).iter().any(|target| target.may_be(graph)) =>
            {
                return Some(false);
            }
            _ => {}
        }
    }
    None
}
