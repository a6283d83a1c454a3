//! A schema from a few instances of each class, by queries that no store has to read far for.

use std::collections::HashMap;

use futures_util::{StreamExt, stream};
use indexmap::IndexSet;
use oxrdf::vocab::rdf;
use oxrdf::{NamedNode, Term};
use tokio::time::{Instant, timeout, timeout_at};

use super::{Class, MAX_GRAPHS, Properties, Schema, iri};
use crate::config::Iri;
use crate::error::Result;
use crate::explore::labels::values;
use crate::explore::vocabulary::terms;
use crate::rdf::{Row, is_nameable, lexical};
use crate::router::Call;

const MAX_CLASSES: usize = 60;
/// Instances that are counted, and those among them whose triples are read.
const COUNTED: usize = 1_000;
const READ: usize = 25;
const MAX_TRIPLES: usize = 2_000;
const MAX_LINKS: usize = 100;

pub async fn sample(call: &Call) -> Result<Schema> {
    let dataset = call.dataset()?;
    let mut schema = Schema { is_approximate: true, ..Schema::default() };
    call.warn(format!(
        "The dataset could not be counted, or not in time. This is from {READ} instances of each \
         class that was found, and `instances` stops at {COUNTED}."
    ));
    let found = terms(call, "?s a ?term").await?;
    schema.graphs =
        dataset.dialect().default_graphs.iter().map(|graph| graph.as_str().to_owned()).collect();
    if !dataset.dialect().lacks_named_graphs && schema.graphs.is_empty() {
        let query = format!("SELECT ?g {}", dataset.dialect().in_named_graph("?s ?p ?o", "g"));
        let page = timeout(call.time_left() / 8, call.select(&query, MAX_TRIPLES))
            .await
            .ok()
            .and_then(Result::ok);
        let graphs: IndexSet<_> = page
            .iter()
            .flat_map(|page| &page.rows)
            .filter_map(|row| Some(lexical(row[0].as_ref()?).into_owned()))
            .collect();
        schema.graphs = graphs.into_iter().take(MAX_GRAPHS).collect();
    }
    if found.is_empty() {
        schema.untyped = properties(
            call,
            &call
                .select(&format!("SELECT ?p ?o {}", dataset.in_data("?s ?p ?o", "g")), MAX_TRIPLES)
                .await?
                .rows,
        )
        .await?;
    }
    let (mut classes, until) = (HashMap::new(), Instant::now() + call.time_left().mul_f32(0.7));
    let mut sampled = stream::iter(found.iter().take(MAX_CLASSES).cloned())
        .map(|iri| class(call, iri))
        .buffer_unordered(2)
        .boxed();
    while let Ok(Some(class)) = timeout_at(until, sampled.next()).await {
        classes.extend(class.map(|class| (class.iri.clone(), class)));
    }
    drop(sampled);
    schema.is_cut = classes.len() < found.len();
    schema.finish(call, classes).await
}

pub async fn class(call: &Call, class: NamedNode) -> Result<Class> {
    let dataset = call.dataset()?;
    let page = call
        .select(
            &format!("SELECT DISTINCT ?s {}", dataset.in_data(&format!("?s a {class}"), "g")),
            COUNTED,
        )
        .await?;
    let named: Vec<_> = page
        .rows
        .iter()
        .filter_map(|row| iri(row.first()))
        .filter(is_nameable)
        .map(|iri| iri.to_string())
        .collect();
    let spread: Vec<_> =
        named.iter().step_by(named.len().div_ceil(READ).max(1)).map(String::as_str).collect();
    let subjects = if spread.is_empty() {
        format!("?s a {class} .")
    } else {
        format!("VALUES ?s {{ {} }}", spread.join(" "))
    };
    let triples = call
        .select(
            &format!(
                "SELECT DISTINCT ?p ?o ?s {}",
                dataset.in_data(&format!("{subjects} ?s ?p ?o"), "g")
            ),
            MAX_TRIPLES,
        )
        .await?;
    Ok(Class {
        instances: page.rows.len() as u64,
        properties: properties(call, &triples.rows).await?,
        ..Class::new(class)
    })
}

/// From rows of a predicate and a value.
async fn properties(call: &Call, rows: &[Row]) -> Result<Properties> {
    let (mut properties, mut links) = (Properties::new(), Vec::new());
    for (predicate, value) in
        rows.iter().filter_map(|row| Some((iri(row.first())?, row.get(1)?.as_ref()?)))
    {
        let property = properties.entry(predicate.clone()).or_default();
        property.count += 1;
        property.example.get_or_insert_with(|| value.clone());
        match value {
            Term::Literal(literal) => {
                *property.types.entry(literal.datatype().into()).or_default() += 1
            }
            Term::NamedNode(target)
                if property.count <= 3 && links.len() < MAX_LINKS && predicate != rdf::TYPE =>
            {
                links.push((predicate, target.clone()))
            }
            _ => {}
        }
    }
    let targets: Vec<_> = links.iter().map(|(_, target)| target.clone()).collect();
    let types = values(call, &targets, &[Iri(rdf::TYPE.into())]).await?;
    for (predicate, target) in links {
        for class in types
            .get(&target)
            .into_iter()
            .flatten()
            .filter_map(|class| NamedNode::try_from(class.clone()).ok())
        {
            *properties.entry(predicate.clone()).or_default().types.entry(class).or_default() += 1;
        }
    }
    Ok(properties)
}
