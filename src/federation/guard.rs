//! Puts a query that may be a join through the guard.

use std::sync::Arc;

use crate::cpu;
use crate::dataset::{Dataset, Reader};
use crate::error::Result;
use crate::sparql::{BRIEF_TEXT_BYTES, CheckedQuery, DATASET_SCHEME, Policy, named_datasets};

/// Checks a caller's query on the `union` of datasets or, if that is empty, on the reader's own.
///
/// A join may use the prefixes and functions of any of its datasets. Its text is never sent, and
/// each sub-query meets its own source's guard.
pub async fn check(
    reader: &Reader,
    union: &[Arc<Dataset>],
    text: &str,
) -> Result<Arc<CheckedQuery>> {
    let guard = &reader.dataset.guard;
    if !union.is_empty() {
        return check_as_join(reader, union, text).await.map(Arc::new);
    }
    // Most queries can be ruled out as joins without being split into tokens.
    if !text.contains(DATASET_SCHEME) {
        return guard.check_query(text).await;
    }
    match check_as_join(reader, std::slice::from_ref(&reader.dataset), text).await {
        Ok(query) if query.names_datasets() => Ok(Arc::new(query)),
        Ok(_) => guard.check_query(text).await,
        // A join admits no vendor syntax, but this may be no join.
        Err(error) => guard.check_query(text).await.or(Err(error)),
    }
}

async fn check_as_join(
    reader: &Reader,
    members: &[Arc<Dataset>],
    text: &str,
) -> Result<CheckedQuery> {
    let query = text.to_owned();
    let names =
        cpu::run_unless(text.len() < BRIEF_TEXT_BYTES, move || Ok(named_datasets(&query))).await?;
    let mut named = Vec::new();
    for dataset in reader.allowlist.datasets() {
        if names.iter().any(|name| name == dataset.name.as_str()) {
            dataset.prepare().await;
            named.push(dataset.guard.known_policy());
        }
    }
    let members: Vec<_> = members.iter().map(|dataset| dataset.guard.known_policy()).collect();
    let members: Vec<_> = members.iter().map(Arc::as_ref).collect();
    let named: Vec<_> = named.iter().map(Arc::as_ref).collect();
    let policy = Arc::new(Policy::for_join(&members, &named));
    reader.dataset.guard.check_query_by(policy, text).await
}
