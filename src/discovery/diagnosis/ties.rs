//! A LIMIT that falls between two rows which sort alike.

use std::cmp::Ordering;
use std::time::Duration;

use itertools::Itertools;
use oxrdf::Term;

use super::case::Case;
use super::cause::{Cause, CauseKind};
use crate::cpu;
use crate::dataset::Reader;
use crate::engine::value_order;
use crate::error::Result;
use crate::rdf::{Edge, Row, lexical};
use crate::sparql::{KeyedQuery, Sparql};
use crate::text::clip;

/// How long a query may be evaluated again, to see sort keys that it does not select.
const PATIENCE: Duration = Duration::from_millis(300);
/// That is not done for a LIMIT which ends further down.
const MAX_RANK: u64 = 100;
/// The rows that are read for each that DISTINCT leaves.
const REPEATS: usize = 20;
const MAX_VALUE_BYTES: usize = 60;

/// The tie that the page's own request has shown.
pub fn at_edge(case: Case<'_>) -> Option<Cause> {
    let Edge { last, next } = case.page.edge.as_ref()?;
    let mut keys = Vec::new();
    for name in case.query.sort_columns()? {
        keys.push(case.page.columns.iter().position(|column| column == name)?);
    }
    tie(last, next, &keys)
}

/// Whether [`by_hidden_keys`] may find anything.
pub fn may_have_hidden_tie(case: Case<'_>) -> bool {
    let Case { query, page, offset, .. } = case;
    query.is_ordered()
        && query.limit() == Some(offset + page.count as u64)
        && query.limit().is_some_and(|limit| limit.saturating_add(query.offset()) <= MAX_RANK)
        && query.sort_columns().is_none()
        && query.is_self_contained()
        && !query.is_volatile()
        && case.is_local()
}

/// The tie in sort keys that are no columns, on data in this process.
pub async fn by_hidden_keys(case: Case<'_>, reader: &Reader) -> Option<Cause> {
    let rank = (case.query.offset() + case.query.limit()?) as usize;
    let rows = tokio::time::timeout(PATIENCE, keyed_rows(case, reader, rank)).await.ok()?.ok()?;
    let [last, next] = rows.get(rank.checked_sub(1)?..=rank)? else { return None };
    let keys = Vec::from_iter(case.query.columns().len()..last.len());
    tie(last, next, &keys)
}

/// The answer's rows up to the one after `rank`, each with its sort keys at its end.
async fn keyed_rows(case: Case<'_>, reader: &Reader, rank: usize) -> Result<Vec<Row>> {
    let query = case.query.clone();
    let limit = (rank + 1) * REPEATS;
    let keyed = cpu::run(move || Ok(query.with_sort_keys(limit))).await?;
    let Some(KeyedQuery { text, is_distinct }) = keyed else { return Ok(Vec::new()) };
    let rows = reader.for_callers_query().rows::<Row>(&Sparql::printed(text), limit).await?.items;
    if !is_distinct {
        return Ok(rows);
    }
    let width = case.query.columns().len();
    Ok(rows.into_iter().unique_by(|row| row[..width].to_vec()).collect())
}

/// `None` unless the rows are alike in their `keys`, and differ in another column.
fn tie(last: &Row, next: &Row, keys: &[usize]) -> Option<Cause> {
    let mut values = Vec::new();
    let mut differ = false;
    for (column, (a, b)) in last.iter().zip(next).enumerate() {
        if !keys.contains(&column) {
            differ |= a != b;
        } else if sort_alike(a.as_ref(), b.as_ref()) {
            values.push(a.as_ref().map_or("no value".into(), lexical));
        } else {
            return None;
        }
    }
    if !differ {
        return None;
    }
    let message = format!(
        "The LIMIT cuts through a tie: the next row sorts like the last one ({}), so which of them \
         you got is chance. Raise the LIMIT to see all that tie, or add a sort key.",
        clip(&values.join(", "), MAX_VALUE_BYTES)
    );
    Some(Cause::new(CauseKind::TieAtLimit, message))
}

fn sort_alike(a: Option<&Term>, b: Option<&Term>) -> bool {
    a == b || a.zip(b).is_some_and(|(a, b)| value_order(a, b) == Some(Ordering::Equal))
}
