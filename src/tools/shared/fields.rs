//! Result fields that several tools share, with the warnings that go with them.

use oxrdf::Triple;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cpu;
use crate::dataset::{Trail, Window};
use crate::error::{Code, Error, Result};
use crate::rdf::{Budget, Collector, GraphFormat, Page, Prefixes, Shape, View, choice};
use crate::text::clip;
use crate::tools::kit::Request;

/// How much of an argument a result repeats.
const MAX_ECHO_BYTES: usize = 500;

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
    pub fn of_whole(request: &Request, page: &Page, advice: &str) -> Self {
        if page.has_more {
            request.warn(format!("The answer is cut after {} results. {advice}", page.count));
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
    pub async fn new(
        request: &Request,
        window: Window,
        count: usize,
        has_more: bool,
        trail: Option<Trail>,
    ) -> Self {
        if !has_more {
            return Self { has_more, next_offset: None };
        }
        let next_offset = window.offset + count as u64;
        if window.limit.is_none_or(|limit| (count as u64) < limit) {
            request.warn(format!(
                "There is more than one page can hold. Continue with offset = next_offset \
                 ({next_offset})."
            ));
        }
        if let Some(trail) = trail {
            trail.bookmark(next_offset).await;
        }
        Self { has_more, next_offset: Some(next_offset) }
    }
}

/// An argument as a result repeats it. A long one is shortened, and ends in `…`.
pub fn echo(argument: &str) -> String {
    clip(argument, MAX_ECHO_BYTES).into_owned()
}

/// A search's score as a result shows it, with three decimals.
pub fn rounded_score(score: f32) -> f64 {
    (f64::from(score) * 1000.0).round() / 1000.0
}

/// Cuts a list to the budget, and fails if that leaves nothing of it.
pub fn fit_list<T: Serialize>(budget: Budget, items: &mut Vec<T>) -> Result<Extent> {
    let extent = cut_list(budget, items)?;
    if extent.truncated && items.is_empty() {
        let message = "not even one entry fits the byte budget";
        return Err(Code::TooLarge.error(message, "Raise `maxBytes` or `limits.max_bytes`."));
    }
    Ok(extent)
}

/// Cuts a list to the budget, even if that leaves nothing of it.
pub fn cut_list<T: Serialize>(budget: Budget, items: &mut Vec<T>) -> Result<Extent> {
    let render = |count| serde_json::to_value(&items[..count]).map_err(Error::internal);
    let fitted = budget.fit(items.len(), render)?;
    let truncated = fitted.count < items.len();
    items.truncate(fitted.count);
    Ok(Extent { truncated, byte_count: fitted.full_bytes })
}

/// Shortens a list's first item if that is over the budget by itself, and tells whether it was.
pub fn shorten_first_to_fit<T: Serialize>(
    budget: Budget,
    items: &mut [T],
    shorten: impl FnOnce(&mut T),
) -> Result<bool> {
    let Some(first) = items.first_mut() else { return Ok(false) };
    let is_too_large = cut_list(budget, &mut vec![&*first])?.truncated;
    if is_too_large {
        shorten(first);
    }
    Ok(is_too_large)
}

/// Writes as many of the first triples as the budget allows.
pub async fn fit_graph(
    request: &Request,
    budget: Budget,
    triples: Vec<Triple>,
    format: GraphFormat,
    prefixes: Prefixes,
) -> Result<Page> {
    let view =
        View { shape: Shape::Graph(format), budget, offset: 0, limit: usize::MAX, paging: None };
    let page = cpu::run(move || Collector::new(view, prefixes).of_triples(triples)).await?;
    request.context.warn_all(&page.warnings);
    Ok(page)
}

/// A graph's format, in the spelling of the tools whose arguments are in camel case.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Format(pub GraphFormat);

choice!(Format {
    Self(GraphFormat::Turtle) => ["turtle", "ttl", "text/turtle"],
    Self(GraphFormat::JsonLd) => ["jsonld", "application/ld+json", "json"],
    Self(GraphFormat::NTriples) => ["ntriples", "nt", "application/n-triples"],
    Self(GraphFormat::RdfXml) => ["rdfxml", "rdf", "xml", "application/rdf+xml"],
});

impl Format {
    pub fn media_type(self) -> &'static str {
        oxrdfio::RdfFormat::from(self.0).media_type()
    }
}
