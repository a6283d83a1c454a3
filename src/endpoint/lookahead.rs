//! Reads one row past a query's LIMIT, in the same request, to see whether that cuts through a tie.

use std::sync::Arc;

use crate::cpu;
use crate::error::Result;
use crate::rdf::{Collector, Prefixes, Shape, View};
use crate::sparql::CheckedQuery;

/// The query to ask for a page, and the collector of its answer. If the page reaches the query's
/// LIMIT and shows its sort keys, that query has one more row, which is not given out.
pub async fn collector_with_lookahead(
    query: &Arc<CheckedQuery>,
    view: View,
    prefixes: Prefixes,
) -> Result<(Arc<CheckedQuery>, Collector)> {
    match query.rows_before_possible_tie(view.offset) {
        Some(limit) if limit <= view.limit && view.shape != Shape::Terms => {
            let given = query.clone();
            let longer = cpu::run_unless(query.is_brief(), move || Ok(given.with_next_row()));
            let collector = Collector::new(View { limit, ..view }, prefixes).ending_the_answer();
            Ok((Arc::new(longer.await?), collector))
        }
        _ => Ok((query.clone(), Collector::new(view, prefixes))),
    }
}
