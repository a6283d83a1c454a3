//! Facts about a list of resources, in as few queries as stores allow.

use std::collections::HashMap;

use oxrdf::{NamedNode, Term};

use crate::config::Iri;
use crate::error::Result;
use crate::rdf::{is_foreign, is_nameable, lexical};
use crate::router::Call;

/// Resources in one query. With a few values each, that stays below any store's cap on rows; else
/// it is halved.
const BATCH: usize = 250;
const MAX_VALUES: usize = 9_000;

/// Each resource's values for any of the predicates, those of earlier predicates first.
pub async fn values(
    call: &Call,
    resources: &[NamedNode],
    predicates: &[Iri],
) -> Result<HashMap<NamedNode, Vec<Term>>> {
    let mut resources: Vec<_> =
        resources.iter().filter(|iri| is_nameable(iri)).map(ToString::to_string).collect();
    resources.sort();
    resources.dedup();
    let (dialect, mut found) = (call.dataset()?.dialect(), HashMap::<_, Vec<_>>::new());
    for Iri(predicate) in predicates {
        let mut batches: Vec<_> = resources.chunks(BATCH).collect();
        while let Some(batch) = batches.pop() {
            let pattern = dialect.in_any_graph(
                &format!("VALUES ?s {{ {} }} ?s {predicate} ?o", batch.join(" ")),
                "g",
            );
            let page = call.select(&format!("SELECT DISTINCT ?s ?o {pattern}"), MAX_VALUES).await?;
            if page.has_more && batch.len() > 1 {
                batches.extend(batch.chunks(batch.len().div_ceil(2)));
                continue;
            }
            let mut pairs: Vec<_> = page
                .rows
                .iter()
                .filter_map(|row| {
                    Some((NamedNode::try_from(row[0].clone()?).ok()?, row[1].clone()?))
                })
                .collect();
            pairs.sort_by_cached_key(|(_, value)| (is_foreign(value), lexical(value).into_owned()));
            pairs
                .into_iter()
                .for_each(|(resource, value)| found.entry(resource).or_default().push(value));
        }
    }
    Ok(found)
}

/// One label for each resource that has any: in English or in no language, if there is such a one.
pub async fn labels(call: &Call, resources: &[NamedNode]) -> Result<HashMap<NamedNode, String>> {
    let found = values(call, resources, &call.dataset()?.settings.label_predicates).await?;
    Ok(found
        .into_iter()
        .filter_map(|(resource, labels)| Some((resource, lexical(labels.first()?).into_owned())))
        .collect())
}
