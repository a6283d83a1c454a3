//! Finds a dataset's largest classes without counting all that it holds.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;
use oxrdf::{NamedNode, Term};

use super::model::Class;
use super::patience::rows_if_quick;
use crate::dataset::Reader;
use crate::discovery::labels::types;
use crate::error::Result;
use crate::rdf::is_nameable;
use crate::sparql::{Sparql, sparql};

/// The instances of a class that are counted, unless the store can count them all.
pub const MAX_COUNTED: usize = 10_000;
/// The classes that are counted so.
const MAX_CANDIDATES: usize = 100;
const COUNTS_PER_QUERY: usize = 25;
/// The first triples that are read of those that give a class.
const MAX_TYPINGS: usize = 9_000;
/// The first triples that are read of any predicate.
const MAX_TRIPLES: usize = 2_000;
/// The subjects among them whose classes are looked up, and the objects.
const MAX_NODES: usize = 250;

/// Classes without their properties, the largest first. One that could not be counted has 0
/// instances.
pub async fn largest_classes(reader: &Reader) -> Result<Vec<Class>> {
    if let Some(classes) = counted_by_store(reader).await {
        return Ok(classes);
    }
    let candidates = candidates(reader).await?;
    let mut counts = HashMap::new();
    for batch in candidates.chunks(COUNTS_PER_QUERY) {
        let Some(counted) = count_up_to_limit(reader, batch).await else { break };
        counts.extend(counted);
    }
    let mut classes = Vec::new();
    for iri in &candidates {
        match counts.get(iri) {
            Some(0) => {}
            count => classes.push(Class::new(iri.clone(), count.copied().unwrap_or(0))),
        }
    }
    // Those that reach the limit stay in the order that the sample gave them.
    classes.sort_by_key(|class| Reverse(class.instances));
    Ok(classes)
}

/// The largest classes by the store's own count, which it may manage even if it cannot count its
/// triples in time. `None` if it may not or does not.
async fn counted_by_store(reader: &Reader) -> Option<Vec<Class>> {
    if reader.dialect().forbids_scans {
        return None;
    }
    let query = sparql!(
        "SELECT ?class (COUNT(DISTINCT ?s) AS ?n) $typed GROUP BY ?class ORDER BY DESC(?n) ?class",
        typed = typed(reader, &sparql!("?class")),
    );
    let mut rows = rows_if_quick::<(NamedNode, u64)>(reader, &query, MAX_CANDIDATES).await?;
    rows.retain(|(iri, _)| is_nameable(iri));
    Some(rows.into_iter().map(|(iri, instances)| Class::new(iri, instances)).collect())
}

/// Where a sample has met a class. The fields are in the order of how much they tell of its size.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sightings {
    as_class_of_subject: usize,
    as_class_of_object: usize,
    /// Most stores give these triples class by class, so one class may fill them all.
    in_first_typings: usize,
}

/// Classes that may be large, the likeliest first.
async fn candidates(reader: &Reader) -> Result<Vec<NamedNode>> {
    let triples = sparql!("SELECT ?s ?o $any", any = reader.in_data(&sparql!("?s ?p ?o"), "g"));
    let triples = reader.rows::<(Option<NamedNode>, Option<NamedNode>)>(&triples, MAX_TRIPLES);
    let typings = sparql!("SELECT ?class $typed", typed = typed(reader, &sparql!("?class")));
    let (triples, typings) = tokio::try_join!(triples, reader.rows(&typings, MAX_TYPINGS))?;
    let (subjects, objects): (Vec<_>, Vec<_>) = triples.items.into_iter().unzip();

    let mut seen = IndexMap::<NamedNode, Sightings>::new();
    for class in classes_of(reader, subjects).await? {
        seen.entry(class).or_default().as_class_of_subject += 1;
    }
    for class in classes_of(reader, objects).await? {
        seen.entry(class).or_default().as_class_of_object += 1;
    }
    for class in typings.items {
        seen.entry(class).or_default().in_first_typings += 1;
    }
    seen.sort_by_cached_key(|class, sightings| (Reverse(*sightings), class.clone()));
    let likely = reader.dialect().likely_classes.iter().copied().map(NamedNode::new_unchecked);
    let all = likely.chain(seen.into_keys()).chain(declared_classes(reader).await);
    Ok(all.filter(is_nameable).unique().take(MAX_CANDIDATES).collect())
}

/// The first classes of the store's ontology. A store whose large classes are known is not asked.
async fn declared_classes(reader: &Reader) -> Vec<NamedNode> {
    if !reader.dialect().likely_classes.is_empty() {
        return Vec::new();
    }
    let declared = sparql!("{ ?class a owl:Class } UNION { ?class a rdfs:Class }");
    let query = sparql!("SELECT ?class $any", any = reader.dialect().in_any_graph(&declared, "g"));
    rows_if_quick(reader, &query, MAX_CANDIDATES).await.unwrap_or_default()
}

/// The classes of some of the nodes, once for each node.
async fn classes_of(reader: &Reader, nodes: Vec<Option<NamedNode>>) -> Result<Vec<NamedNode>> {
    let nodes: Vec<_> = nodes.into_iter().flatten().unique().collect();
    let types = types(reader, &spread(&nodes, MAX_NODES)).await?;
    Ok(types.into_values().flatten().filter_map(|class: Term| class.try_into().ok()).collect())
}

/// The instances of one class, up to [`MAX_COUNTED`]. It is 0 if they could not be counted.
pub async fn count_of(reader: &Reader, class: &NamedNode) -> u64 {
    let counts = count_up_to_limit(reader, std::slice::from_ref(class)).await.unwrap_or_default();
    counts.first().map_or(0, |(_, count)| *count)
}

/// The instances of each class, up to [`MAX_COUNTED`]. `None` unless the store counts them quickly.
async fn count_up_to_limit<'a>(
    reader: &Reader,
    classes: &'a [NamedNode],
) -> Option<Vec<(&'a NamedNode, u64)>> {
    let mut counts = Vec::new();
    for (number, class) in classes.iter().enumerate() {
        counts.push(sparql!(
            "SELECT ($number AS ?class) (COUNT(DISTINCT ?s) AS ?n) {
               SELECT ?s $typed LIMIT $limit
             }",
            number,
            typed = typed(reader, &sparql!("$class", class)),
            limit = MAX_COUNTED,
        ));
    }
    let query = sparql!("SELECT ?class ?n { $counts }", counts = Sparql::union(counts));
    // Virtuoso would put a lower limit on the subqueries too.
    let rows = rows_if_quick::<(u64, u64)>(reader, &query, MAX_COUNTED).await?;
    rows.into_iter().map(|(number, count)| Some((classes.get(number as usize)?, count))).collect()
}

/// A group that binds `?s` to each instance of a class.
pub fn typed(reader: &Reader, class: &Sparql) -> Sparql {
    reader.in_data(&reader.dialect().typed(&sparql!("?s"), class), "g")
}

/// Up to `count` of the items, from all along the list.
pub fn spread(items: &[NamedNode], count: usize) -> Vec<NamedNode> {
    items.iter().step_by(items.len().div_ceil(count).max(1)).cloned().collect()
}
