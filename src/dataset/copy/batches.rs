//! Asks the same question about many resources, in as few queries as stores allow.

use itertools::Itertools;
use oxrdf::NamedNode;

use super::gather::{Selection, too_large};
use super::table::{MAX_UNCAPPED_ROWS, all_rows};
use crate::dataset::reader::Reader;
use crate::dataset::rows::FromRow;
use crate::error::Result;
use crate::rdf::is_nameable;
use crate::sparql::{Sparql, sparql};

/// Resources in one query. With a few rows each, that stays below any store's cap on rows. A batch
/// that has more is halved.
const BATCH: usize = 250;

/// All the rows that a group has for the resources, which it takes a batch at a time. Those of one
/// batch are distinct.
pub async fn rows_about<T: FromRow>(
    reader: &Reader,
    resources: &[NamedNode],
    columns: &Sparql,
    group: impl Fn(&[&NamedNode]) -> Sparql,
) -> Result<Vec<T>> {
    let resources = resources.iter().filter(|iri| is_nameable(iri)).sorted().dedup().collect_vec();
    let mut found = Vec::new();
    let mut batches: Vec<_> = resources.chunks(BATCH).collect();
    while let Some(batch) = batches.pop() {
        let pattern = &group(batch);
        let query = sparql!("SELECT DISTINCT $columns $pattern", columns, pattern);
        let rows = reader.rows(&query, MAX_UNCAPPED_ROWS).await?;
        if !rows.has_more && !rows.truncated {
            found.extend(rows.items);
        } else if batch.len() > 1 {
            batches.extend(batch.chunks(batch.len().div_ceil(2)));
        } else {
            let selection = Selection { columns: columns.clone(), distinct: true, pattern };
            let max_triples = reader.limits().max_copy_triples;
            let all = Box::pin(all_rows(reader, &selection, max_triples)).await?;
            for row in all.ok_or_else(|| too_large(max_triples))? {
                found.extend(T::from_row(&row)?);
            }
        }
    }
    Ok(found)
}
