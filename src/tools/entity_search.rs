use std::collections::BTreeMap;

use futures_util::future::join_all;
use oxrdf::NamedNode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, EachDataset, Family, Request, Tool};
use super::shared::fields::{Extent, fit_list, rounded_score};
use crate::config::DatasetName;
use crate::dataset::Reader;
use crate::discovery::{self, Found};
use crate::error::Result;
use crate::text::clip;

const MAX_TEXT_BYTES: usize = 200;

pub struct EntitySearch;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A name, a value, or a few words.
    text: String,
    /// Only this class and its subclasses.
    #[serde(rename = "type")]
    class: Option<String>,
    /// At most 100. Default: 10.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    results: Vec<Match>,
    #[serde(flatten)]
    extent: Extent,
}

#[derive(Serialize, JsonSchema)]
struct Match {
    uri: String,
    label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    types: Vec<String>,
    /// What its types stand for, if their IRIs are opaque.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    labels: BTreeMap<String, String>,
    matched: Matched,
    /// From 0 to 1.
    score: f64,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    deprecated: bool,
    dataset: String,
}

/// The text by which it was found.
#[derive(Serialize, JsonSchema)]
struct Matched {
    /// Null if the text is the end of the IRI, or the store's own search has not told.
    predicate: Option<String>,
    text: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    by_meaning: bool,
}

impl Match {
    fn new(found: Found, dataset: &DatasetName) -> Self {
        let clipped = |text: &str| clip(text, MAX_TEXT_BYTES).into_owned();
        Self {
            uri: found.iri.into_string(),
            label: found.label,
            description: found.description.as_deref().map(clipped),
            types: found.types,
            labels: found.type_labels,
            matched: Matched {
                predicate: found.matched.predicate.map(NamedNode::into_string),
                text: clipped(&found.matched.text),
                by_meaning: found.matched.is_by_meaning,
            },
            score: rounded_score(found.score),
            deprecated: found.is_deprecated,
            dataset: dataset.to_string(),
        }
    }
}

impl Tool for EntitySearch {
    type Target = EachDataset;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Finds entities, classes and properties by name, value or description, \
                           best first; typos are forgiven. Never guess an IRI: search for it. \
                           dataset may be * for all.";
        About::new("entity_search", "Find an IRI by name", description)
            .with_payload()
            .in_family(Family::Core)
    }

    async fn run(
        &self,
        request: &Request,
        EachDataset(readers): EachDataset,
        Arguments { text, class, limit }: Arguments,
    ) -> Result<Output> {
        let limit = limit.unwrap_or(10).min(100);
        let outcomes =
            join_all(readers.iter().map(|reader| search(reader, &text, class.as_deref(), limit)))
                .await;
        if let Some(Err(error)) = outcomes.first()
            && outcomes.iter().all(Result::is_err)
        {
            return Err(error.clone());
        }
        let mut all = Vec::new();
        for (reader, outcome) in readers.iter().zip(outcomes) {
            let dataset = &reader.dataset.name;
            match outcome {
                Ok(found) => all.extend(found.into_iter().map(|found| (found, dataset))),
                Err(error) => request.warn(format!("`{dataset}` was not searched: {error}.")),
            }
        }
        all.sort_by(|(a, _), (b, _)| b.score.total_cmp(&a.score));
        let best = all.into_iter().take(limit);
        let mut results = best.map(|(found, dataset)| Match::new(found, dataset)).collect();
        Ok(Output { extent: fit_list(request.budget, &mut results)?, results })
    }
}

/// Searches one dataset, within that dataset's own deadline.
async fn search(
    reader: &Reader,
    text: &str,
    class: Option<&str>,
    limit: usize,
) -> Result<Vec<Found>> {
    let search = async {
        reader.dataset.prepare().await;
        discovery::search(reader, text, class, limit).await
    };
    let outcome = reader.context.deadline.limit(search).await;
    outcome.map_err(|elapsed| reader.dataset.timed_out(elapsed))?
}
