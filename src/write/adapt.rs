//! Makes a change one that its store carries out as the specification says, or refuses it.

use oxrdf::NamedNode;
use spargebra::term::GraphName;

use super::{existence, quad_store, values};
use crate::dataset::Reader;
use crate::error::{Code, Remedy, Result};
use crate::sparql::{CheckedUpdate, Target};
use crate::store::{Change, DefaultGraph, Dialect};

pub async fn adapt(reader: &Reader, change: Change) -> Result<Change> {
    let dialect = reader.dialect();
    match &change {
        Change::Update(update) => {
            check_default_graph(update, dialect)?;
            check_union(update, dialect)?;
        }
        Change::Fill { graph, .. } | Change::Delete(graph) => check_graph(graph, dialect)?,
        Change::Patch { .. } => {}
    }
    values::check(reader, &change).await?;
    let Change::Update(mut update) = change else { return Ok(change) };
    if dialect.misreads_updates
        && let Some(text) = quad_store::rewrite(&update, dialect)?
    {
        update = reader.dataset.guard.check_update(&text).await?;
    }
    if !dialect.checks_source_graphs {
        update = existence::settle(reader, update).await?;
    }
    Ok(Change::Update(update))
}

fn check_graph(graph: &NamedNode, dialect: &Dialect) -> Result<()> {
    if dialect.lacks_named_graphs {
        let error =
            Code::Unsupported.error("the store has no named graphs", "Write with an update.");
        return Err(error.with_remedy(Remedy::Update));
    }
    if dialect.is_system_graph(graph) {
        let message = format!("{graph} is one of the store's system graphs");
        return Err(Code::Forbidden.error(message, "Name another graph."));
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
    let is_view =
        dialect.default_graph == DefaultGraph::Absent || !dialect.default_graphs.is_empty();
    if uses_default && is_view {
        let message = "the default graph here only shows what named graphs hold, and cannot be \
                       written to or copied";
        let hint = "Put the triples inside GRAPH <…> { }, or name the graph with WITH.";
        return Err(Code::Unsupported.error(message, hint));
    }
    Ok(())
}

fn check_union(update: &CheckedUpdate, dialect: &Dialect) -> Result<()> {
    let clauses =
        || update.statements.iter().filter_map(|statement| statement.where_clause.as_ref());
    let reads_default = clauses().any(|clause| clause.graphs.depends_on_default());
    let names_dataset = clauses().any(|clause| clause.graphs.has_own_dataset);
    if reads_default && names_dataset && dialect.is_made_union && dialect.unites_whole_requests {
        let message = "this store cannot read the union of its graphs in a request that also has \
                       WITH or USING";
        let hint = "Put every pattern inside a GRAPH, or send the statements in separate calls.";
        return Err(Code::Unsupported.error(message, hint));
    }
    Ok(())
}
