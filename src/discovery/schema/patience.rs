//! Work that an answer can do without.

use tokio::time::timeout;

use crate::dataset::{FromRow, Reader};
use crate::error::Result;
use crate::sparql::Sparql;

/// The part of the time that is left which such work may take.
const SHARE: u32 = 5;

/// `None` if the store fails, or takes more than a fifth of the time that is left.
pub async fn rows_if_quick<T: FromRow>(
    reader: &Reader,
    query: &Sparql,
    limit: usize,
) -> Option<Vec<T>> {
    let patience = reader.context.deadline.time_left() / SHARE;
    // The store is told the shorter time too.
    let reader = reader.with_context(reader.context.with_timeout(patience));
    let rows = reader.context.deadline.limit(reader.rows(query, limit)).await;
    Some(rows.ok()?.ok()?.items)
}

/// The same, for any work.
pub async fn if_quick<T>(reader: &Reader, work: impl Future<Output = Result<T>>) -> Option<T> {
    timeout(reader.context.deadline.time_left() / SHARE, work).await.ok()?.ok()
}
