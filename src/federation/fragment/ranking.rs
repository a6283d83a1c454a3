//! Tells which rows of sorted replies are sure to come before all that have not been read.

use std::cmp::Ordering;

use super::Fragment;
use crate::engine::SortKey;
use crate::federation::request::Reply;
use crate::rdf::Row;

/// The best of the last rows of the replies that go on. Every row before it has been read.
///
/// `None` if no reply goes on, or if a store's order is not the engine's.
pub fn frontier(fragment: &Fragment, replies: &[&Reply]) -> Option<Row> {
    let mut last_rows = Vec::new();
    for reply in replies {
        let rows = &reply.page()?.rows;
        if reply.is_whole {
            continue;
        }
        if !rows.is_sorted_by(|a, b| compare(fragment, a, b).is_le()) {
            return None;
        }
        last_rows.push(rows.last()?);
    }
    last_rows.into_iter().min_by(|a, b| compare(fragment, a, b)).cloned()
}

pub fn compare(fragment: &Fragment, a: &Row, b: &Row) -> Ordering {
    for key in &fragment.order {
        let Some(column) = fragment.column(&key.variable) else { break };
        let order = SortKey::of_term(a[column].as_ref()).cmp(&SortKey::of_term(b[column].as_ref()));
        if order.is_ne() {
            return if key.is_descending { order.reverse() } else { order };
        }
    }
    Ordering::Equal
}
