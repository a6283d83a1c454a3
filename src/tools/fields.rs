//! Result fields that several tools share, with the warnings that go with them.

use oxrdf::{Term, Triple};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::rdf::{Budget, Collector, GraphFormat, Page, Shape, View, choice, lexical};
use crate::router::{Call, Window};
use crate::shacl::Finding;
use crate::text::clip;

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
    pub async fn new(call: &Call, window: Window, count: usize, has_more: bool) -> Self {
        let next_offset = window.offset + count as u64;
        if has_more && window.limit.is_none_or(|limit| (count as u64) < limit) {
            call.warn(format!(
                "There is more than one page can hold. Continue with offset = next_offset \
                 ({next_offset})."
            ));
        }
        if has_more {
            call.bookmark(next_offset).await;
        }
        Self { has_more, next_offset: has_more.then_some(next_offset) }
    }
}

/// Cuts a list to the budget.
pub fn fit_list<T: Serialize>(call: &Call, items: &mut Vec<T>) -> Result<Extent> {
    let extent = cut_list(call.budget(), items)?;
    if extent.truncated && items.is_empty() {
        return Err(Code::TooLarge.error(
            "not even one entry fits the byte budget",
            "Raise `maxBytes` or `limits.max_bytes`.",
        ));
    }
    Ok(extent)
}

pub fn cut_list<T: Serialize>(budget: Budget, items: &mut Vec<T>) -> Result<Extent> {
    let fitted = budget.fit(items.len(), |count| -> Result<Value> {
        serde_json::to_value(&items[..count]).map_err(Error::internal)
    })?;
    let truncated = fitted.count < items.len();
    items.truncate(fitted.count);
    Ok(Extent { truncated, byte_count: fitted.full_bytes })
}

#[derive(Serialize, JsonSchema)]
pub struct Violation {
    message: String,
    path: Option<String>,
    focus_node: String,
    value: Option<String>,
    severity: String,
    component: String,
}

/// As many of the findings as fit the budget.
pub fn violations(budget: Budget, findings: &[Finding]) -> Result<(Vec<Violation>, Extent)> {
    let show = |term: &Term| clip(&lexical(term), budget.bytes / 8).into_owned();
    let violation = |finding: &Finding| Violation {
        message: clip(finding.message(), budget.bytes / 4).into_owned(),
        path: finding.path(),
        focus_node: show(&finding.focus),
        value: finding.value.as_ref().map(show),
        severity: finding.severity.as_str().to_owned(),
        component: finding.component.as_str().to_owned(),
    };
    // None is written in fewer than a hundred bytes.
    let mut listed = findings.iter().take(budget.bytes / 100 + 1).map(violation).collect();
    let extent = cut_list(budget, &mut listed)?;
    Ok((listed, extent))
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

/// Writes as many of the first triples as the budget allows.
pub async fn fit_graph(call: &Call, triples: Vec<Triple>, format: GraphFormat) -> Result<Page> {
    let view = View {
        shape: Shape::Graph(format),
        budget: call.budget(),
        offset: 0,
        limit: usize::MAX,
        paging: None,
    };
    let prefixes = call.prefixes();
    let page = cpu::run(move || Collector::new(view, prefixes).of_triples(triples)).await?;
    page.warnings.iter().for_each(|warning| call.warn(warning));
    Ok(page)
}
