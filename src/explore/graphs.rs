//! Queries about whole graphs.

use oxrdf::NamedNode;

use crate::error::{Code, Result};
use crate::rdf::{Shape, lexical, number};
use crate::router::{Call, Window};
use crate::store::Dialect;

/// A window of the named graphs, by IRI and with their sizes, and whether more follow.
pub async fn list_graphs(call: &Call, window: Window) -> Result<(Vec<(String, u64)>, bool)> {
    if call.dataset()?.dialect().lacks_named_graphs {
        return Ok((Vec::new(), false));
    }
    // `GRAPH ?g {}` would be cheaper, but lists nothing on Virtuoso.
    let graphs = call.dataset()?.dialect().in_named_graph("?s ?p ?o", "g");
    let query = call
        .own(&format!("SELECT ?g (COUNT(*) AS ?n) {graphs} GROUP BY ?g ORDER BY ?g ?n"))
        .await?;
    let page = call.read(query, Shape::Terms, Some(window)).await?;
    // Some stores give one empty row for no groups.
    let graphs = page
        .rows
        .iter()
        .filter_map(|row| Some((lexical(row.first()?.as_ref()?).into_owned(), row)));
    Ok((
        graphs.map(|(name, row)| Ok((name, number(Some(row), 1)?))).collect::<Result<_>>()?,
        page.has_more,
    ))
}

/// A SELECT of a graph's triples, in an order that pages can rely on. Nothing names the default
/// graph.
pub fn triples_query(dialect: &Dialect, graph: Option<&NamedNode>) -> Result<String> {
    if graph.is_some() && dialect.lacks_named_graphs {
        return Err(Code::NotFound.error("the store has no named graphs", "Leave out `graph_uri`."));
    }
    let order = if dialect.repeatable_order { "" } else { "ORDER BY ?s ?p ?o" };
    Ok(format!("{} {order}", unordered(dialect, graph)))
}

pub async fn count_triples(call: &Call, graph: Option<&NamedNode>) -> Result<u64> {
    call.count(&unordered(call.dataset()?.dialect(), graph)).await
}

fn unordered(dialect: &Dialect, graph: Option<&NamedNode>) -> String {
    match graph {
        Some(graph) => format!("SELECT ?s ?p ?o {{ GRAPH {graph} {{ ?s ?p ?o }} }}"),
        None if dialect.default_shows_system_graphs() => {
            format!("SELECT DISTINCT ?s ?p ?o {}", dialect.in_named_graph("?s ?p ?o", "g"))
        }
        None if dialect.repeats_triples() => "SELECT DISTINCT ?s ?p ?o { ?s ?p ?o }".into(),
        None => "SELECT ?s ?p ?o { ?s ?p ?o }".into(),
    }
}
