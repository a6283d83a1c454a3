//! The queries for what a catalogue says of entities and of their columns.

use std::collections::{BTreeMap, HashSet};

use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{Literal, NamedNode};

use super::model::Detail;
use crate::catalog::reference::MAX_NESTING;
use crate::catalog::statements::{Pattern, Statements, with_graphs};
use crate::catalog::vocabulary::{
    HAS_CHILD_COLUMN, HAS_COLUMN, HAS_EXTENSION, ORDINAL_POSITION, Predicate, link_predicates, om,
    summary_predicates,
};
use crate::dataset::Reader;
use crate::dataset::copy::rows_about;
use crate::error::Result;
use crate::sparql::{Sparql, sparql};

const TAGGING: [Predicate; 2] = [om!("hasTag"), om!("hasGlossaryTerm")];

pub struct WithColumns {
    pub statements: Statements,
    /// The columns at [`MAX_NESTING`] that have further ones inside them.
    pub deepest_parents: HashSet<NamedNode>,
}

/// The statements about the entities and about their columns, one level of nesting at a time.
pub async fn with_columns(
    reader: &Reader,
    iris: &[NamedNode],
    detail: Detail,
) -> Result<WithColumns> {
    let own = |batch: &[&NamedNode]| {
        let start = sparql!("VALUES ?s { $batch }", batch);
        about(reader, start, &condition(detail, summary_predicates()))
    };
    let (mut statements, outermost) = tokio::try_join!(
        Statements::read(reader, iris, own),
        columns_under(reader, iris, HAS_COLUMN, detail)
    )?;
    statements.add(outermost);
    let mut parents = with_children(&statements);
    for _depth in 2..=MAX_NESTING {
        let level = columns_under(reader, &parents, HAS_CHILD_COLUMN, detail).await?;
        parents = with_children(&level);
        parents.retain(|parent| !statements.contains(parent));
        statements.add(level);
    }
    Ok(WithColumns { statements, deepest_parents: parents.into_iter().collect() })
}

/// An entity's custom properties.
pub async fn extension(reader: &Reader, entity: &NamedNode) -> Result<BTreeMap<String, Literal>> {
    let group = |batch: &[&NamedNode]| {
        reader.dialect().in_any_graph(&sparql!(include_str!("extension.rq"), batch), "any")
    };
    let entity = std::slice::from_ref(entity);
    Ok(rows_about(reader, entity, &sparql!("?key ?value"), group).await?.into_iter().collect())
}

fn with_children(statements: &Statements) -> Vec<NamedNode> {
    let parents = statements.nodes().filter(|node| node.has(HAS_CHILD_COLUMN));
    parents.map(|node| node.iri.clone()).collect()
}

async fn columns_under(
    reader: &Reader,
    parents: &[NamedNode],
    link: Predicate,
    detail: Detail,
) -> Result<Statements> {
    let group = |batch: &[&NamedNode]| {
        let start = sparql!("VALUES ?parent { $batch } ?parent $link ?s .", batch, link);
        let in_summary =
            [rdfs::LABEL, ORDINAL_POSITION, HAS_CHILD_COLUMN].into_iter().chain(TAGGING);
        about(reader, start, &condition(detail, in_summary))
    };
    Statements::read(reader, parents, group).await
}

/// Which triples `?s ?p ?o` are read.
fn condition(detail: Detail, in_summary: impl Iterator<Item = Predicate>) -> Sparql {
    if detail == Detail::Summary {
        return sparql!("?p IN ($predicates)", predicates = Sparql::join(in_summary, ", "));
    }
    let others = [rdf::TYPE, HAS_COLUMN, HAS_CHILD_COLUMN, HAS_EXTENSION];
    let links = Sparql::join(link_predicates().chain(others), ", ");
    sparql!("isLiteral(?o) || ?p IN ($links)", links)
}

/// A group for the triples that meet the condition, of each `?s` that `start` binds.
fn about(reader: &Reader, start: Sparql, condition: &Sparql) -> Sparql {
    let pattern = Pattern {
        start,
        triple: sparql!("?s ?p ?o"),
        filter: sparql!("FILTER($condition)", condition),
        inferable: sparql!("FILTER(?p IN ($links))", links = Sparql::join(link_predicates(), ", ")),
    };
    with_graphs(reader, &pattern)
}
