//! Result fields that several tools share, with the warnings that go with them.

use oxrdf::Triple;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::rdf::{Collector, GraphFormat, Page, Shape, View};
use crate::router::{Call, Window};

#[derive(Serialize, JsonSchema, Clone, Copy)]
#[serde(rename_all = "camelCase")]
pub struct Extent {
    pub truncated: bool,
    pub byte_count: usize,
}

impl Extent {
    pub fn of(page: &Page) -> Self {
        Self { truncated: page.truncated, byte_count: page.byte_count }
    }

    /// For a tool without paging, where whatever is left out is a cut.
    pub fn of_whole(call: &Call, page: &Page, advice: &str) -> Self {
        if page.has_more {
            call.warn(format!("The answer is cut after {} results. {advice}", page.count));
        }
        Self { truncated: page.truncated || page.has_more, byte_count: page.byte_count }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Paging {
    has_more: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<u64>,
}

impl Paging {
    /// For a page of `count` results.
    pub fn new(call: &Call, window: Window, count: usize, has_more: bool) -> Self {
        let next_offset = window.offset + count as u64;
        if has_more && window.limit.is_none_or(|limit| (count as u64) < limit) {
            call.warn(format!(
                "There is more than one page can hold. Continue with offset = next_offset ({next_offset})."
            ));
        }
        Self { has_more, next_offset: has_more.then_some(next_offset) }
    }
}

/// Cuts a list to the budget.
pub fn fit_list<T: Serialize>(call: &Call, items: &mut Vec<T>) -> Result<Extent> {
    let fitted = call.budget().fit(items.len(), |count| -> Result<Value> {
        serde_json::to_value(&items[..count]).map_err(Error::internal)
    })?;
    if fitted.count == 0 && !items.is_empty() {
        return Err(
            Code::TooLarge.error("not even one entry fits the byte budget", "Raise `maxBytes` or `limits.max_bytes`.")
        );
    }
    let truncated = fitted.count < items.len();
    items.truncate(fitted.count);
    Ok(Extent { truncated, byte_count: fitted.full_bytes })
}

/// Writes as many of the first triples as the budget allows.
pub async fn fit_graph(call: &Call, triples: Vec<Triple>, format: GraphFormat) -> Result<Page> {
    let view =
        View { shape: Shape::Graph(format), budget: call.budget(), offset: 0, limit: usize::MAX, pageable: false };
    let prefixes = call.dataset().map(|dataset| dataset.prefixes().clone()).unwrap_or_default();
    let page = cpu::run(move || Collector::new(view, prefixes).of_triples(triples)).await?;
    page.warnings.iter().for_each(|warning| call.warn(warning));
    Ok(page)
}
