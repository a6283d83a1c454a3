//! Facts about a list of resources, in as few queries as stores allow.

use std::collections::HashMap;

use oxrdf::vocab::rdf;
use oxrdf::{NamedNode, NamedNodeRef, Term};

use crate::dataset::Reader;
use crate::error::Result;
use crate::rdf::{is_nameable, is_non_english, lexical};
use crate::sparql::sparql;

/// Resources in one query. With a few values each, that stays below any store's cap on rows. A
/// batch that has more is halved.
const BATCH: usize = 250;
const MAX_VALUES: usize = 9_000;

/// One label for each resource that has any: in English or in no language, if there is such a one.
pub async fn labels(
    reader: &Reader,
    resources: &[NamedNode],
) -> Result<HashMap<NamedNode, String>> {
    let mut labels = HashMap::new();
    for predicate in &reader.settings().label_predicates {
        for (resource, values) in values(reader, resources, predicate.0.as_ref()).await? {
            labels.entry(resource).or_insert_with(|| lexical(&values[0]).into_owned());
        }
    }
    Ok(labels)
}

/// The classes of each resource that has any.
pub async fn types(
    reader: &Reader,
    resources: &[NamedNode],
) -> Result<HashMap<NamedNode, Vec<Term>>> {
    values(reader, resources, rdf::TYPE).await
}

/// The values of each resource that has any, those in a foreign language last.
async fn values(
    reader: &Reader,
    resources: &[NamedNode],
    predicate: NamedNodeRef<'_>,
) -> Result<HashMap<NamedNode, Vec<Term>>> {
    let mut resources: Vec<_> = resources.iter().filter(|iri| is_nameable(iri)).collect();
    resources.sort();
    resources.dedup();
    let mut found = HashMap::<_, Vec<_>>::new();
    let mut batches: Vec<_> = resources.chunks(BATCH).collect();
    while let Some(batch) = batches.pop() {
        let pattern = sparql!("VALUES ?s { $batch } ?s $predicate ?o", batch, predicate);
        let pattern = reader.dialect().in_any_graph(&pattern, "g");
        let query = sparql!("SELECT DISTINCT ?s ?o $pattern", pattern);
        let mut rows = reader.rows::<(NamedNode, Term)>(&query, MAX_VALUES).await?;
        if rows.has_more && batch.len() > 1 {
            batches.extend(batch.chunks(batch.len().div_ceil(2)));
            continue;
        }
        rows.items
            .sort_by_cached_key(|(_, value)| (is_non_english(value), lexical(value).into_owned()));
        for (resource, value) in rows.items {
            found.entry(resource).or_default().push(value);
        }
    }
    Ok(found)
}
