//! A schema from the store's own aggregates.

use std::collections::HashMap;

use oxrdf::NamedNode;
use oxrdf::vocab::{rdf, xsd};

use super::{Class, MAX_GRAPHS, Properties, Schema, iri};
use crate::copy::tidy;
use crate::error::Result;
use crate::rdf::{Row, lexical, number};
use crate::router::Call;

const MAX_ROWS: usize = 50_000;

pub async fn count(call: &Call) -> Result<Schema> {
    let (dataset, mut schema) = (call.dataset()?, Schema::default());
    schema.graphs =
        dataset.dialect().default_graphs.iter().map(|graph| graph.as_str().to_owned()).collect();
    if !dataset.dialect().lacks_named_graphs && schema.graphs.is_empty() {
        let query = format!(
            "SELECT ?g (COUNT(*) AS ?n) {} GROUP BY ?g ORDER BY DESC(?n) ?g",
            dataset.dialect().in_named_graph("?s ?p ?o", "g")
        );
        let page = call.select(&query, MAX_GRAPHS).await?;
        schema.graphs = page
            .rows
            .iter()
            .filter_map(|row| Some(lexical(row[0].as_ref()?).into_owned()))
            .collect();
        schema.is_cut = page.has_more;
    }
    // The plainest pattern that sees all the data is by far the fastest.
    let has_schema_graph = schema.is_cut
        || dataset
            .settings
            .schema_graphs
            .iter()
            .any(|graph| schema.graphs.iter().any(|name| name == graph.0.as_str()));
    let is_plain = schema.graphs.is_empty() && dataset.dialect().system_graphs.is_empty();
    let data = |pattern: &str, graph: &str| match () {
        () if is_plain => format!("{{ {pattern} }}"),
        () if has_schema_graph => dataset.in_data(pattern, graph),
        () => dataset.dialect().in_any_graph(pattern, graph),
    };
    let (typed, triples) = (data("?s a ?class", "g1"), data("?s ?p ?o", "g2"));
    // A triple may be in several graphs.
    let once = |variables: &str, pattern: String| {
        if is_plain {
            pattern
        } else {
            format!("{{ SELECT DISTINCT {variables} {{ {pattern} }} }}")
        }
    };
    let by_datatype = |group: &str, pattern: String| {
        let datatype = format!(
            "IF(isLiteral(?o), IF(LANG(?o) = \"\", COALESCE(DATATYPE(?o), {}), {}), \"\")",
            xsd::STRING,
            rdf::LANG_STRING
        );
        format!(
            "SELECT ?class ?p ?type (COUNT(*) AS ?n) (SAMPLE(?o) AS ?example) {{ {pattern} \
             BIND({datatype} AS ?type) }} GROUP BY {group} ?p ?type"
        )
    };
    let mut select = async |query: String| {
        let page = call.select(&query, MAX_ROWS).await?;
        schema.is_cut |= page.has_more || page.truncated;
        Ok::<_, crate::error::Error>(page)
    };

    let mut classes = HashMap::new();
    let instances = select(format!(
        "SELECT ?class (COUNT(DISTINCT ?s) AS ?n) {typed} GROUP BY ?class ORDER BY DESC(?n)"
    ))
    .await?;
    for (row, class) in instances.rows.iter().filter_map(|row| Some((row, iri(row.first())?))) {
        classes
            .insert(class.clone(), Class { instances: number(Some(row), 1)?, ..Class::new(class) });
    }
    let values = by_datatype("?class", once("?s ?class ?p ?o", format!("{typed} {triples}")));
    let links =
        once("?s ?class ?p ?o ?type", format!("{typed} {triples} {}", data("?o a ?type", "g3")));
    let links =
        format!("SELECT ?class ?p ?type (COUNT(*) AS ?n) {{ {links} }} GROUP BY ?class ?p ?type");
    let untyped = by_datatype(
        "?class",
        format!(
            "{{ {} }} BIND(0 AS ?class)",
            once("?s ?p ?o", format!("{triples} FILTER NOT EXISTS {typed}"))
        ),
    );
    let mut without_class = Properties::new();
    for query in [values, links, untyped] {
        for row in &select(query).await?.rows {
            match iri(row.first()).and_then(|class: NamedNode| classes.get_mut(&class)) {
                Some(class) => note(&mut class.properties, row)?,
                None if row[0].as_ref().is_some_and(|class| class.is_literal()) => {
                    note(&mut without_class, row)?
                }
                None => {}
            }
        }
    }
    Schema { untyped: without_class, ..schema }.finish(call, classes).await
}

/// A row of a class, a predicate, a type and a count. With an example too, it counts triples that
/// no other row does.
fn note(properties: &mut Properties, row: &Row) -> Result<()> {
    let Some(predicate) = iri(row.get(1)) else { return Ok(()) };
    let (property, count) = (properties.entry(predicate).or_default(), number(Some(row), 3)?);
    property.types.extend(iri(row.get(2)).map(|kind| (kind, count)));
    if let Some(mut example) = row.get(4).cloned() {
        example.iter_mut().for_each(tidy);
        if count > property.count {
            property.example = example;
        }
        property.count += count;
        property.links += if iri(row.get(2)).is_none() { count } else { 0 };
    }
    Ok(())
}
