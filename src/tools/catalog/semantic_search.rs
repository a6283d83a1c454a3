use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::page::{Page, Window};
use super::summary::Summary;
use super::target::Catalog;
use crate::catalog::Detail;
use crate::catalog::search::{Criteria, Facet, Search};
use crate::error::{Code, Error, Result};
use crate::rdf::Choice;
use crate::text::clip;
use crate::tools::kit::{About, Request, Tool};
use crate::tools::shared::fields::echo;

const DEFAULT_NEAREST: usize = 100;
const MAX_NEAREST: usize = 10_000;

pub struct SemanticSearch;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Arguments {
    /// What you are looking for, in plain words.
    query: String,
    /// Lists of allowed values, such as {"entityType": ["table"], "tier": ["Tier.Tier1"]}. Also
    /// tags, owners, domains, service, database, databaseSchema and certification.
    #[schemars(with = "Option<BTreeMap<String, Vec<String>>>")]
    filters: Option<BTreeMap<String, Option<Values>>>,
    #[serde(flatten)]
    window: Window,
    /// How many of the nearest entities are ranked. Default: 100.
    k: Option<usize>,
    /// The least similarityScore, from 0 to 1.
    threshold: Option<f32>,
    include_deleted: Option<bool>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a list of strings")]
enum Values {
    One(String),
    Several(Vec<String>),
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    query: String,
    #[serde(flatten)]
    page: Page,
}

impl Tool for SemanticSearch {
    type Target = Catalog;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Finds a data catalogue's entities by meaning, for when you do not know \
                           their names. Filters keep it to a type, tag, owner, domain or tier.";
        super::about("semantic_search", "Search the catalogue by meaning", description)
    }

    async fn run(
        &self,
        request: &Request,
        Catalog(reader): Catalog,
        Arguments { query, filters, window, k, threshold, include_deleted }: Arguments,
    ) -> Result<Output> {
        let threshold = threshold.unwrap_or(0.0);
        if !(0.0..=1.0).contains(&threshold) {
            let message = "`threshold` must be from 0 to 1";
            return Err(Code::InvalidArgument.error(message, "Try 0.5, or leave it out."));
        }
        let criteria = &Criteria {
            facets: facets(filters.unwrap_or_default())?,
            include_deleted: include_deleted == Some(true),
            ..Criteria::default()
        };
        let search = Search { criteria, ranks: window.ranks()?, detail: Detail::Summary };
        if request.allowlist.embedder().is_none() {
            request.warn(
                "No sentence model is configured, so this search went by words. The operator can \
                 add `[embeddings]`.",
            );
        }
        let nearest = k.unwrap_or(DEFAULT_NEAREST).min(MAX_NEAREST);
        let hits = search.by_meaning(&reader, &query, nearest, threshold).await?;
        let query = echo(&query);
        let budget = request.budget.reserve_envelope_bytes(query.len());
        let page =
            Page::new(&hits, hits.page.iter().map(Summary::new).collect(), &search.ranks, budget)?;
        if page.ends_early() {
            request.warn("Only the nearest entities were ranked. Raise `k`, or add `filters`.");
        }
        Ok(Output { query, page })
    }
}

/// An empty list narrows nothing.
fn facets(filters: BTreeMap<String, Option<Values>>) -> Result<Vec<(Facet, Vec<String>)>> {
    let mut facets = Vec::new();
    for (name, values) in filters {
        let facet = Facet::parse(&name).ok_or_else(|| unknown_filter(&name))?;
        let mut values = match values {
            Some(Values::One(value)) => vec![value],
            Some(Values::Several(values)) => values,
            None => Vec::new(),
        };
        values.retain(|value| !value.trim().is_empty());
        if !values.is_empty() {
            facets.push((facet, values));
        }
    }
    Ok(facets)
}

fn unknown_filter(name: &str) -> Error {
    let is_custom = name.starts_with("customProperties");
    let code = if is_custom { Code::Unsupported } else { Code::InvalidArgument };
    let message = format!("there is no filter `{}`", clip(name, 60));
    code.error(message, format!("The filters are: {}.", Facet::names().join(", ")))
}
