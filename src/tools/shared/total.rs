//! The number of rows in all the pages of an answer.

use std::sync::Arc;

use super::querying::read;
use crate::dataset::Window;
use crate::error::Result;
use crate::rdf::{Page, Shape, number};
use crate::sparql::CheckedQuery;
use crate::tools::kit::{Queried, Request};
use crate::{cpu, federation};

/// The store is asked only if the page does not tell. If it fails to count, the caller still gets
/// the page, with a warning and no number.
pub async fn total_count(
    request: &Request,
    mut queried: Queried,
    query: &Arc<CheckedQuery>,
    window: Window,
    page: &Page,
) -> Option<u64> {
    if !page.has_more && (page.count > 0 || window.offset == 0) {
        return Some(window.offset + page.count as u64);
    }
    let patience = request.context.deadline.time_left().mul_f32(0.9);
    queried.reader.context = queried.reader.context.with_timeout(patience);
    let cause = match tokio::time::timeout(patience, count(request, queried, query)).await {
        Ok(Ok(total)) => return Some(total),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "the time ran out".to_owned(),
    };
    request.warn(format!("The rows could not be counted, so there is no total_count: {cause}."));
    None
}

async fn count(request: &Request, queried: Queried, query: &Arc<CheckedQuery>) -> Result<u64> {
    let given = query.clone();
    let text = cpu::run_unless(query.is_brief(), move || given.counting()).await?;
    let counting = federation::check(&queried.reader, &queried.union, &text).await?;
    let reading = read(request, queried, &counting, Shape::Terms, None).await?;
    Ok(number(reading.answer.page.rows.first(), 0)?.saturating_sub(query.offset()))
}
