//! A schema from a few instances of each class, by queries that no store has to read far for.

use futures_util::{StreamExt, stream};
use indexmap::IndexSet;
use oxrdf::vocab::rdf;
use oxrdf::{NamedNode, Term};
use tokio::time::{Instant, timeout, timeout_at};

use super::model::{Class, MAX_GRAPHS, Properties, Schema};
use crate::dataset::Reader;
use crate::discovery::labels::types;
use crate::discovery::vocabulary::terms;
use crate::error::Result;
use crate::rdf::is_nameable;
use crate::sparql::{Sparql, sparql};

const MAX_CLASSES: usize = 60;
/// The instances of a class that are counted.
const MAX_COUNTED: usize = 1_000;
/// Those among them whose triples are read.
const MAX_READ: usize = 25;
const MAX_TRIPLES: usize = 2_000;
/// The links whose targets' classes are looked up: in all, and of one predicate.
const MAX_LINKS: usize = 100;
const MAX_LINKS_OF_PREDICATE: u64 = 3;

pub async fn sample(reader: &Reader) -> Result<Schema> {
    reader.context.warn(format!(
        "The dataset could not be counted, or not in time. This is from {MAX_READ} instances of \
         each class that was found, and `instances` stops at {MAX_COUNTED}."
    ));
    let found = terms(reader, &sparql!("?s a ?term")).await?;
    let mut schema =
        Schema { is_approximate: true, graphs: graphs(reader).await, ..Schema::default() };
    if found.is_empty() {
        let triples = reader.in_data(&sparql!("?s ?p ?o"), "g");
        schema.untyped = properties(reader, &sparql!("SELECT ?p ?o $triples", triples)).await?;
    }
    let until = Instant::now() + reader.context.deadline.time_left().mul_f32(0.7);
    let iris: Vec<_> = found.iter().take(MAX_CLASSES).cloned().collect();
    let mut sampled = stream::iter(iris).map(|iri| class(reader, iri)).buffer_unordered(2).boxed();
    while let Ok(Some(outcome)) = timeout_at(until, sampled.next()).await {
        if let Ok(class) = outcome {
            schema.classes.push(class);
        }
    }
    drop(sampled);
    schema.is_cut = schema.classes.len() < found.len();
    schema.finish(reader).await
}

/// The graphs of the first triples, if the store gives those quickly.
async fn graphs(reader: &Reader) -> Vec<String> {
    let dialect = reader.dialect();
    if dialect.lacks_named_graphs || !dialect.default_graphs.is_empty() {
        return dialect.default_graphs.iter().map(|graph| graph.as_str().to_owned()).collect();
    }
    let query =
        sparql!("SELECT ?g $quads", quads = dialect.in_named_graph(&sparql!("?s ?p ?o"), "g"));
    let patience = reader.context.deadline.time_left() / 8;
    let Ok(Ok(rows)) = timeout(patience, reader.rows(&query, MAX_TRIPLES)).await else {
        return Vec::new();
    };
    IndexSet::<String>::from_iter(rows.items).into_iter().take(MAX_GRAPHS).collect()
}

pub async fn class(reader: &Reader, class: NamedNode) -> Result<Class> {
    let instances = reader.in_data(&sparql!("?s a $class", class), "g");
    let query = sparql!("SELECT DISTINCT ?s $instances", instances);
    let instances = reader.rows::<Option<NamedNode>>(&query, MAX_COUNTED).await?.items;
    let named: Vec<_> = instances.iter().flatten().filter(|iri| is_nameable(iri)).collect();
    let spread: Vec<_> = named.iter().step_by(named.len().div_ceil(MAX_READ).max(1)).collect();
    let pattern = if spread.is_empty() {
        sparql!("?s a $class . ?s ?p ?o", class)
    } else {
        sparql!("VALUES ?s { $spread } ?s ?p ?o", spread)
    };
    let query =
        sparql!("SELECT DISTINCT ?p ?o ?s $triples", triples = reader.in_data(&pattern, "g"));
    Ok(Class {
        properties: properties(reader, &query).await?,
        ..Class::new(class, instances.len() as u64)
    })
}

/// The properties in the answer to a query for predicates and values.
async fn properties(reader: &Reader, query: &Sparql) -> Result<Properties> {
    let mut properties = Properties::new();
    let mut links = Vec::new();
    for (predicate, value) in reader.rows::<(NamedNode, Term)>(query, MAX_TRIPLES).await?.items {
        let property = properties.entry(predicate.clone()).or_default();
        property.count += 1;
        property.example.get_or_insert_with(|| value.clone());
        let has_room = property.count <= MAX_LINKS_OF_PREDICATE && links.len() < MAX_LINKS;
        match value {
            Term::Literal(literal) => {
                *property.types.entry(literal.datatype().into()).or_default() += 1
            }
            Term::NamedNode(target) if has_room && predicate != rdf::TYPE => {
                links.push((predicate, target))
            }
            _ => {}
        }
    }
    let targets: Vec<_> = links.iter().map(|(_, target)| target.clone()).collect();
    let types = types(reader, &targets).await?;
    for (predicate, target) in links {
        let property = properties.entry(predicate).or_default();
        for class in types.get(&target).into_iter().flatten() {
            if let Term::NamedNode(class) = class {
                *property.types.entry(class.clone()).or_default() += 1;
            }
        }
    }
    Ok(properties)
}
