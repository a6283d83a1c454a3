//! Holds the hits of an expired index against the store as it is now.

use std::collections::BTreeSet;

use oxrdf::NamedNode;

use super::download::having_texts;
use super::entity::Entity;
use super::facts::Facts;
use super::found::{Found, Matched};
use super::index::SearchIndex;
use super::score::SearchText;
use super::table::Table;
use crate::dataset::Reader;
use crate::dataset::copy::Gather;
use crate::discovery::describe::occurs;
use crate::discovery::naming::Role;
use crate::error::Result;
use crate::rdf::{Row, is_nameable};
use crate::sparql::{Sparql, sparql};

/// Entities in one query.
const BATCH: usize = 20;
/// The texts and types that they may have in all.
const MAX_ROWS: usize = 9_000;

/// The first `limit` of the `candidates` that still match, with the labels and types that they have
/// now.
pub async fn confirm(
    reader: &Reader,
    mut candidates: Vec<Found>,
    index: &SearchIndex,
    wanted: &SearchText,
    limit: usize,
) -> Result<Vec<Found>> {
    candidates.retain(|found| is_nameable(&found.iri));
    let mut confirmed = Vec::new();
    for batch in candidates.chunks(BATCH) {
        if confirmed.len() >= limit {
            break;
        }
        let table = Table::new(facts_of(reader, batch, index).await?, &index.roles);
        for old in batch {
            let entity = match table.number_of(old.iri.as_ref()) {
                Some(number) => table.entity(number),
                None if occurs(reader, &old.iri).await? => Entity::new(old.iri.as_ref()),
                None => continue,
            };
            let mut found = Found::new(&entity, &wanted.plain_fit(&entity), &index.languages);
            found.is_deprecated = old.is_deprecated;
            if still_has(&entity, &old.matched) {
                found = Found { score: old.score, matched: old.matched.clone(), ..found };
            }
            if found.score > 0.0 {
                confirmed.push(found);
            }
        }
    }
    Ok(confirmed)
}

fn still_has(entity: &Entity<'_>, matched: &Matched) -> bool {
    let Some(predicate) = &matched.predicate else { return true };
    let mut texts = entity.texts.iter();
    texts.any(|text| text.predicate == *predicate && text.literal.value() == matched.text)
}

/// Their types, their names, and their texts under the predicates by which they were found.
async fn facts_of(reader: &Reader, batch: &[Found], index: &SearchIndex) -> Result<Facts> {
    let mut predicates = BTreeSet::from_iter(index.roles.predicates(|role| role <= Role::Code));
    predicates.extend(batch.iter().filter_map(|found| found.matched.predicate.clone()));
    let (links, predicates): (Vec<NamedNode>, Vec<NamedNode>) =
        predicates.into_iter().partition(|predicate| index.roles.follows(predicate));
    let iris: Vec<_> = batch.iter().map(|found| &found.iri).collect();
    let start = sparql!("VALUES ?s { $iris }", iris);
    let pattern = sparql!(
        "{ $start ?s ?p ?o FILTER(?p IN ($predicates)) } UNION { $start $typed } UNION { $linked }",
        start,
        predicates = Sparql::join(predicates, ", "),
        typed = reader.dialect().typed(&sparql!("?s"), &sparql!("?o")),
        linked = having_texts(&start, &links),
    );
    let pattern = reader.dialect().in_any_graph(&pattern, "g");
    let query = sparql!("SELECT DISTINCT ?s ?p ?o $pattern", pattern);
    let mut facts = Facts::default();
    for row in reader.rows::<Row>(&query, MAX_ROWS).await?.items {
        facts.add(row)?;
    }
    Ok(facts)
}
