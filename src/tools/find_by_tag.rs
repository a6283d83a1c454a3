use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Request, Tool};
use super::shared::fields::{Extent, Paging, echo, fit_list, shorten_first_to_fit};
use crate::catalog::{self, Tagged, TaggedEntities};
use crate::dataset::{Reader, Window};
use crate::error::Result;
use crate::text::clip;

pub struct FindByTag;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Arguments {
    /// The whole name of a tag or glossary term, such as PII.Sensitive.
    tag_fqn: String,
    /// Only this class, such as table.
    entity_type: Option<String>,
    /// At most 500. Default: 50.
    limit: Option<i64>,
    offset: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    tag_fqn: String,
    entity_type_filter: Option<String>,
    limit: u64,
    offset: u64,
    results: Vec<Found>,
    returned_count: usize,
    #[serde(flatten)]
    paging: Paging,
    #[serde(flatten)]
    extent: Extent,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Found {
    entity: String,
    entity_type: Option<String>,
    fully_qualified_name: Option<String>,
    label: Option<String>,
}

impl Found {
    fn new(Tagged { entity, class, name, label }: Tagged) -> Self {
        Self { entity, entity_type: class, fully_qualified_name: name, label }
    }

    fn shorten(&mut self, max_bytes: usize) {
        let optional = [&mut self.entity_type, &mut self.fully_qualified_name, &mut self.label];
        for text in optional.into_iter().flatten().chain([&mut self.entity]) {
            *text = clip(text, max_bytes).into_owned();
        }
    }
}

impl Tool for FindByTag {
    type Target = Reader;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Lists the entities that were given a tag or glossary term. For tags \
                           that follow from rules, use sparql_query with inferenceLevel custom.";
        About::new("find_by_tag", "Find entities by tag", description).with_payload()
    }

    async fn run(
        &self,
        request: &Request,
        reader: Reader,
        Arguments { tag_fqn, entity_type, limit, offset }: Arguments,
    ) -> Result<Output> {
        let limit = limit.unwrap_or(50).clamp(1, 500) as u64;
        let offset = offset.unwrap_or(0).max(0) as u64;
        let window = Window { offset, limit: Some(limit) };
        let TaggedEntities { window: tagged, is_cut } =
            catalog::tagged_entities(&reader, &tag_fqn, entity_type.as_deref(), window).await?;
        let mut results: Vec<_> = tagged.items.into_iter().map(Found::new).collect();
        let tag_fqn = echo(&tag_fqn);
        let entity_type_filter = entity_type.as_deref().map(echo);
        let echoed_bytes = tag_fqn.len() + entity_type_filter.as_ref().map_or(0, String::len);
        let budget = request.budget.reserve_envelope_bytes(echoed_bytes);
        let is_shortened =
            shorten_first_to_fit(budget, &mut results, |first| first.shorten(budget.bytes / 8))?;
        if is_shortened {
            request.warn(
                "The first result is larger than the budget, so its long values are shortened.",
            );
        }
        let extent = fit_list(budget, &mut results)?;
        let has_more = tagged.has_more || extent.truncated;
        let paging = Paging::new(request, window, results.len(), has_more, tagged.trail).await;
        Ok(Output {
            tag_fqn,
            entity_type_filter,
            limit,
            offset,
            returned_count: results.len(),
            results,
            paging,
            extent: Extent { truncated: extent.truncated || is_shortened || is_cut, ..extent },
        })
    }
}
