//! A schema from a few instances of each class, by queries that no store has to read far for.

use indexmap::IndexSet;
use itertools::Itertools;
use oxrdf::{NamedNode, Term};
use tokio::time::{Instant, timeout_at};

use super::census::{MAX_COUNTED, largest_classes, spread, typed};
use super::model::{Class, MAX_GRAPHS, Properties, Schema};
use super::patience::rows_if_quick;
use crate::dataset::Reader;
use crate::discovery::labels::types;
use crate::discovery::wikibase;
use crate::error::Result;
use crate::rdf::is_nameable;
use crate::sparql::{Sparql, sparql};

const MAX_CLASSES: usize = 60;
/// The same, for a store that may not be scanned, and so should be asked little.
const MAX_CLASSES_WITHOUT_SCANS: usize = 20;
const CLASSES_PER_QUERY: usize = 10;
/// The instances of a class that are listed.
const MAX_LISTED: usize = 500;
/// Those among them whose triples are read.
const MAX_READ: usize = 25;
/// The triples in one reply, which its classes share.
const MAX_TRIPLES: usize = 8_000;
/// The triples that are read to find graphs, or the properties of data without classes.
const MAX_FIRST_TRIPLES: usize = 2_000;
/// The links whose targets' classes are looked up: of one class, and of one of its predicates.
const MAX_LINKS: usize = 50;
const MAX_LINKS_OF_PREDICATE: u64 = 2;

/// A triple of an instance. Its subject is there only to tell it from a repeat.
type Statement = (NamedNode, Term, Option<Term>);

/// `reason` says why the dataset was not counted.
pub async fn sample(reader: &Reader, reason: &str) -> Result<Schema> {
    reader.context.warn(format!(
        "`{}` {reason}, so this is a sample, which may lack classes and properties. `count` is \
         from {MAX_READ} instances of each class, and `instances` may stop at {MAX_COUNTED}.",
        reader.dataset.name
    ));
    let mut classes = largest_classes(reader).await?;
    let mut schema =
        Schema { is_approximate: true, graphs: graphs(reader).await, ..Schema::default() };
    if classes.is_empty() {
        let triples = reader.in_data(&sparql!("?s ?p ?o"), "g");
        let query = sparql!("SELECT ?p ?o ?s $triples", triples);
        let statements = reader.rows(&query, MAX_FIRST_TRIPLES).await?.items;
        schema.untyped = properties(reader, vec![statements]).await?.remove(0);
    }
    schema.is_cut = classes.len() > max_classes(reader);
    classes.truncate(max_classes(reader));
    add_missing_properties(reader, &mut classes).await;
    Schema { classes, ..schema }.finish(reader).await
}

fn max_classes(reader: &Reader) -> usize {
    if reader.dialect().forbids_scans { MAX_CLASSES_WITHOUT_SCANS } else { MAX_CLASSES }
}

/// The graphs of the first triples, if the store gives those quickly.
async fn graphs(reader: &Reader) -> Vec<String> {
    let dialect = reader.dialect();
    if dialect.lacks_named_graphs || !dialect.default_graphs.is_empty() {
        return dialect.default_graphs.iter().map(|graph| graph.as_str().to_owned()).collect();
    }
    let query =
        sparql!("SELECT ?g $quads", quads = dialect.in_named_graph(&sparql!("?s ?p ?o"), "g"));
    let graphs = rows_if_quick(reader, &query, MAX_FIRST_TRIPLES).await.unwrap_or_default();
    IndexSet::<String>::from_iter(graphs).into_iter().take(MAX_GRAPHS).collect()
}

/// Samples the first classes that have no properties, for as long as there is time. It warns of
/// those that remain.
pub async fn add_missing_properties(reader: &Reader, classes: &mut [Class]) {
    let until = Instant::now() + reader.context.deadline.time_left().mul_f32(0.7);
    let mut bare: Vec<_> = classes.iter_mut().filter(|class| class.properties.is_empty()).collect();
    let mut remaining = bare.len();
    bare.truncate(max_classes(reader));
    for batch in bare.chunks_mut(CLASSES_PER_QUERY) {
        let Ok(Ok(())) = timeout_at(until, add_properties(reader, batch)).await else { break };
        remaining -= batch.len();
    }
    if remaining > 0 {
        reader.context.warn(format!(
            "The properties of {remaining} classes were not read. `class` reads those of one."
        ));
    }
}

/// Gives each class the properties of a few of its instances, and at least as many instances as
/// were seen.
pub async fn add_properties(reader: &Reader, classes: &mut [&mut Class]) -> Result<()> {
    let mut patterns = Vec::new();
    for class in classes.iter() {
        patterns.push(typed(reader, &sparql!("$iri", iri = class.iri)));
    }
    let query = in_parts(&sparql!("?s"), &patterns, MAX_LISTED);
    let rows = reader.rows::<(u64, Term)>(&query, classes.len() * MAX_LISTED).await?;
    let instances = by_part(classes.len(), rows.items);

    patterns.clear();
    for (class, instances) in classes.iter_mut().zip(instances) {
        let instances: Vec<_> = instances.into_iter().unique().collect();
        class.instances = class.instances.max(instances.len() as u64);
        patterns.push(reader.in_data(&triples_of(reader, &class.iri, instances), "g"));
    }
    let query = in_parts(&sparql!("?p ?o ?s"), &patterns, MAX_TRIPLES / classes.len());
    let rows = reader.rows::<(u64, NamedNode, Term, Option<Term>)>(&query, MAX_TRIPLES).await?;
    let statements = rows.items.into_iter().map(|(part, p, o, s)| (part, (p, o, s)));
    let found = properties(reader, by_part(classes.len(), statements)).await?;
    for (class, properties) in classes.iter_mut().zip(found) {
        class.properties = properties;
    }
    Ok(())
}

/// A pattern for the triples `?s ?p ?o` of some of a class's instances.
fn triples_of(reader: &Reader, class: &NamedNode, instances: Vec<Term>) -> Sparql {
    let named = instances.into_iter().filter_map(|instance| instance.try_into().ok());
    let chosen = spread(&named.filter(is_nameable).collect::<Vec<_>>(), MAX_READ);
    if chosen.is_empty() {
        let typed = reader.dialect().typed(&sparql!("?s"), &sparql!("$class", class));
        return sparql!("$typed ?s ?p ?o", typed);
    }
    let mut filter = None;
    if reader.dialect().is_wikibase {
        let languages = &reader.settings().languages;
        filter = Some(wikibase::only_primary(languages, &sparql!("?p"), &sparql!("?o")));
    }
    sparql!("VALUES ?s { $chosen } ?s ?p ?o $filter", chosen, filter)
}

/// A query for the first rows of each pattern. Its first column is the pattern's number.
fn in_parts(columns: &Sparql, patterns: &[Sparql], limit: usize) -> Sparql {
    let part = |(number, pattern): (usize, &Sparql)| {
        sparql!(
            "SELECT ($number AS ?part) $columns $pattern LIMIT $limit",
            number,
            columns,
            pattern,
            limit
        )
    };
    let parts = Sparql::union(patterns.iter().enumerate().map(part));
    sparql!("SELECT ?part $columns { $parts }", columns, parts)
}

fn by_part<T>(count: usize, rows: impl IntoIterator<Item = (u64, T)>) -> Vec<Vec<T>> {
    let mut by_number = rows.into_iter().into_group_map();
    (0..count as u64).map(|number| by_number.remove(&number).unwrap_or_default()).collect()
}

/// The properties in each list of statements.
async fn properties(reader: &Reader, lists: Vec<Vec<Statement>>) -> Result<Vec<Properties>> {
    let type_predicates = reader.dialect().type_predicates();
    let mut all = Vec::new();
    let mut links = Vec::new();
    for (number, statements) in lists.into_iter().enumerate() {
        let mut properties = Properties::new();
        let max_links = links.len() + MAX_LINKS;
        for (predicate, value, _) in statements.into_iter().unique() {
            if type_predicates.contains(&predicate) {
                continue;
            }
            let property = properties.entry(predicate.clone()).or_default();
            property.count += 1;
            property.links += u64::from(!value.is_literal());
            property.example.get_or_insert_with(|| value.clone());
            let has_room = property.count <= MAX_LINKS_OF_PREDICATE && links.len() < max_links;
            match value {
                Term::Literal(literal) => {
                    *property.types.entry(literal.datatype().into()).or_default() += 1
                }
                Term::NamedNode(target) if has_room => links.push((number, predicate, target)),
                _ => {}
            }
        }
        all.push(properties);
    }
    let targets: Vec<_> = links.iter().map(|(.., target)| target.clone()).collect();
    let types = types(reader, &targets).await?;
    for (number, predicate, target) in links {
        let property = all[number].entry(predicate).or_default();
        for class in types.get(&target).into_iter().flatten() {
            if let Term::NamedNode(class) = class {
                property.add_target(class, 1);
            }
        }
    }
    Ok(all)
}
