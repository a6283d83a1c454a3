use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::{Extent, Paging, cut_list, fit_list};
use crate::error::Result;
use crate::explore::{self, Tagged};
use crate::router::{Access, Call, Tool, Window};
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
    fn shorten(&mut self, most: usize) {
        let others = [&mut self.entity_type, &mut self.fully_qualified_name, &mut self.label]
            .into_iter()
            .flatten();
        others.chain([&mut self.entity]).for_each(|text| *text = clip(text, most).into_owned());
    }
}

impl Tool for FindByTag {
    const NAME: &str = "find_by_tag";
    const TITLE: &str = "Find entities by tag";
    const DESCRIPTION: &str = "Lists the entities that were given a tag or glossary term, by \
                               name. For tags that only follow from rules, call sparql_query with \
                               inferenceLevel custom.";
    const ACCESS: Access = Access::Read;
    const HAS_PAYLOAD: bool = true;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(
        call: &Call,
        Arguments { tag_fqn, entity_type, limit, offset }: Arguments,
    ) -> Result<Output> {
        let (limit, offset) =
            (limit.unwrap_or(50).clamp(1, 500) as u64, offset.unwrap_or(0).max(0) as u64);
        let window = Window { offset, limit: Some(limit) };
        let (tagged, has_more) =
            explore::find_by_tag(call, &tag_fqn, entity_type.as_deref(), window).await?;
        let found = |Tagged { entity, class, name, label }| Found {
            entity,
            entity_type: class,
            fully_qualified_name: name,
            label,
        };
        let mut results: Vec<_> = tagged.into_iter().map(found).collect();
        let echo = |text: &str| clip(text, 500).into_owned();
        let (tag_fqn, entity_type_filter) = (echo(&tag_fqn), entity_type.as_deref().map(echo));
        let call = &call.beside(tag_fqn.len());
        let is_shortened = cut_list(call.budget(), &mut Vec::from_iter(results.first()))?.truncated;
        if is_shortened {
            results[0].shorten(call.budget().bytes / 8);
            call.warn(
                "The first result is larger than the budget, so its long values are shortened.",
            );
        }
        let extent = fit_list(call, &mut results)?;
        let paging = Paging::new(call, window, results.len(), has_more || extent.truncated).await;
        Ok(Output {
            tag_fqn,
            entity_type_filter,
            limit,
            offset,
            returned_count: results.len(),
            results,
            paging,
            extent: Extent { truncated: extent.truncated || is_shortened, ..extent },
        })
    }
}
