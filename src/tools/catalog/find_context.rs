use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::knowledge::{Format, Item};
use super::page;
use super::target::Catalog;
use crate::catalog::search::{Criteria, Facet, Search};
use crate::catalog::{Candidates, Detail, candidate_assets};
use crate::error::{Code, Result};
use crate::text::one_line;
use crate::tools::kit::{About, Request, Tool};

const CONCEPT_TYPES: [&str; 3] = ["glossaryTerm", "metric", "page"];
/// It is the same for every `size`, so that a smaller one gives the start of the same order.
const NEAREST: usize = 60;

pub struct FindContext;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A business question, or its terms.
    query: String,
    /// How many definitions. At most 50. Default: 10.
    size: Option<usize>,
    format: Option<Format>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    format: Format,
    #[serde(flatten)]
    body: Body,
    /// More concepts match than are shown.
    has_more: bool,
    /// The byte budget has left out concepts, or one has more assets than are shown.
    truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'static str>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Body {
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    items: Option<Vec<Item>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    candidate_assets: Option<Vec<CandidateAsset>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CandidateAsset {
    fully_qualified_name: String,
    entity_type: String,
    /// The fully qualified name of the concept that leads to it.
    via: String,
}

struct Concept {
    item: Item,
    fqn: String,
    candidates: Candidates,
}

impl Tool for FindContext {
    type Target = Catalog;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "For a business question, gives the glossary terms and metrics that bear \
                           on it, with their definitions and the assets that each leads to.";
        super::about("find_context", "Find definitions and their assets", description)
    }

    async fn run(
        &self,
        request: &Request,
        Catalog(reader): Catalog,
        Arguments { query, size, format }: Arguments,
    ) -> Result<Output> {
        let criteria = &Criteria {
            facets: vec![(Facet::EntityType, CONCEPT_TYPES.map(String::from).into())],
            needs_approval: true,
            ..Criteria::default()
        };
        let search = Search { criteria, ranks: 0..page::size(size), detail: Detail::Summary };
        let hits = search.by_meaning(&reader, &query, NEAREST, 0.0).await?;
        let references = hits.page.iter().map(|hit| &hit.entity.reference).collect_vec();
        let mut concepts = Vec::new();
        for (hit, candidates) in hits.page.iter().zip(candidate_assets(&reader, &references).await?)
        {
            let fqn = hit.entity.reference.fqn.clone();
            concepts.push(Concept { item: Item::new(&hit.entity), fqn, candidates });
        }

        let format = format.unwrap_or_default();
        let render = |count: usize| Ok(json!(Body::new(&concepts[..count], format)));
        let shown = &concepts[..request.budget.fit(concepts.len(), render)?.count];
        if shown.is_empty() && !concepts.is_empty() {
            let message = "not even one definition fits the byte budget";
            return Err(Code::TooLarge.error(message, "Raise `maxBytes` or `limits.max_bytes`."));
        }
        let with_more = shown.iter().filter(|concept| concept.candidates.is_cut).collect_vec();
        if !with_more.is_empty() {
            request.warn(format!(
                "Not all the assets of {} are shown. To find them all, search for the name.",
                with_more.iter().map(|concept| format!("`{}`", concept.fqn)).join(", "),
            ));
        }
        let mut message = None;
        if concepts.is_empty() {
            message = Some("No glossary term or metric matches. Try other words.");
        }
        Ok(Output {
            format,
            body: Body::new(shown, format),
            has_more: shown.len() < hits.total,
            truncated: shown.len() < concepts.len() || !with_more.is_empty(),
            message,
        })
    }
}

impl Body {
    fn new(concepts: &[Concept], format: Format) -> Self {
        if format == Format::Markdown {
            return Self {
                content: Some(concepts.iter().map(markdown).join("\n")),
                ..Self::default()
            };
        }
        let mut assets = Vec::new();
        for Concept { fqn, candidates, .. } in concepts {
            assets.extend(candidates.assets.iter().map(|asset| CandidateAsset {
                fully_qualified_name: asset.fqn.clone(),
                entity_type: asset.entity_type.to_string(),
                via: fqn.clone(),
            }));
        }
        let items = concepts.iter().map(|concept| concept.item.clone()).collect();
        Self { content: None, items: Some(items), candidate_assets: Some(assets) }
    }
}

fn markdown(Concept { item, candidates, .. }: &Concept) -> String {
    let mut text = item.markdown();
    text += if candidates.assets.is_empty() { "\nIt leads to no asset.\n" } else { "\nAssets:\n" };
    for asset in &candidates.assets {
        text += &format!("- {} ({})\n", one_line(&asset.fqn), asset.entity_type);
    }
    if candidates.is_cut {
        text += "- and more\n";
    }
    text
}
