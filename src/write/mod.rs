//! Makes a change one that its store carries out as the specification says, or refuses it.
//!
//! A dry run and the write itself both start from the result, so they agree.

mod existence;
mod quad_store;
mod values;

use oxrdf::NamedNode;
use spargebra::term::GraphName;

use crate::error::{Code, Result};
use crate::router::Call;
use crate::sparql::{CheckedUpdate, Target};
use crate::store::{Change, DefaultGraph, Dialect};

pub async fn adapt(call: &Call, change: Change) -> Result<Change> {
    let dataset = call.dataset()?;
    let dialect = dataset.dialect();
    match &change {
        Change::Update(update) => {
            check_default_graph(update, dialect)?;
            check_union(update, dialect)?;
        }
        Change::Fill { graph, .. } | Change::Delete(graph) => check_graph(graph, dialect)?,
    }
    values::check(call, &change).await?;
    let Change::Update(mut update) = change else { return Ok(change) };
    if dialect.default_graph == DefaultGraph::Absent
        && let Some(text) = quad_store::rewrite(&update, dialect)?
    {
        update = call.check_edited_update(&text).await?;
    }
    if !dataset.dialect().is_in_process {
        update = existence::settle(call, update).await?;
    }
    Ok(Change::Update(update))
}

fn check_graph(graph: &NamedNode, dialect: &Dialect) -> Result<()> {
    if dialect.lacks_named_graphs {
        return Err(
            Code::Unsupported.error("the store has no named graphs", "Write with sparql_update.")
        );
    }
    if dialect.is_system_graph(graph) {
        return Err(Code::Forbidden
            .error(format!("{graph} is one of the store's system graphs"), "Name another graph."));
    }
    Ok(())
}

/// Where the default graph is only a view of named graphs, nothing says which of them a write to it
/// means.
fn check_default_graph(update: &CheckedUpdate, dialect: &Dialect) -> Result<()> {
    let uses_default = update.statements.iter().any(|statement| {
        statement.source == Some(GraphName::DefaultGraph)
            || statement.targets().contains(&Target::Default)
    });
    if uses_default
        && (dialect.default_graph == DefaultGraph::Absent || !dialect.default_graphs.is_empty())
    {
        return Err(Code::Unsupported.error(
            "the default graph here only shows what named graphs hold, and cannot be written to \
             or copied",
            "Put the triples inside GRAPH <…> { }, or name the graph with WITH.",
        ));
    }
    Ok(())
}

fn check_union(update: &CheckedUpdate, dialect: &Dialect) -> Result<()> {
    let clauses =
        || update.statements.iter().filter_map(|statement| statement.where_clause.as_ref());
    let is_mixed = clauses().any(|clause| clause.graphs.depends_on_default())
        && clauses().any(|clause| clause.graphs.has_own_dataset);
    if is_mixed && dialect.is_made_union && dialect.unites_whole_requests {
        return Err(Code::Unsupported.error(
            "this store cannot read the union of its graphs in a request that also has WITH or \
             USING",
            "Put every pattern inside a GRAPH, or send the statements in separate calls.",
        ));
    }
    Ok(())
}
