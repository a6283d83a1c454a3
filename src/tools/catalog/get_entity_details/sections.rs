//! What `include` adds to an entity's details.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::catalog::lineage::{self, Direction, Extent};
use crate::catalog::{Entity, concepts_of};
use crate::dataset::Reader;
use crate::error::Result;
use crate::rdf::{Budget, choice};
use crate::text::clip;
use crate::tools::catalog::knowledge::{Format, Item, content};
use crate::tools::shared::fields::cut_list;

/// A list or a text of a section takes at most this part of the budget.
const SHARES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Lineage,
    Context,
    Content,
    Quality,
}

choice!(Section {
    Self::Lineage => ["lineage"],
    Self::Context => ["context"],
    Self::Content => ["content"],
    Self::Quality => ["quality"],
});

#[derive(Default, Serialize, JsonSchema)]
pub struct Sections {
    #[serde(skip_serializing_if = "Option::is_none")]
    lineage: Option<Neighbours>,
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<Knowledge>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<Knowledge>,
    #[serde(skip_serializing_if = "Option::is_none")]
    quality: Option<Unavailable>,
}

/// The entities one hop away, by fully qualified name.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Neighbours {
    upstream: Vec<String>,
    downstream: Vec<String>,
    /// There is more upstream than is shown.
    has_more_upstream: bool,
    has_more_downstream: bool,
    /// Not even all that is one hop away is shown.
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
struct Knowledge {
    format: Format,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    items: Option<Vec<Item>>,
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
struct Unavailable {
    unavailable: &'static str,
}

impl Sections {
    pub async fn read(
        reader: &Reader,
        entity: &Entity,
        wanted: &[Section],
        format: Format,
        budget: Budget,
    ) -> Result<Self> {
        let share = budget.at_most(budget.bytes / SHARES);
        let mut sections = Self::default();
        if wanted.contains(&Section::Lineage) {
            sections.lineage = Some(neighbours(reader, entity, share).await?);
        }
        if wanted.contains(&Section::Context) {
            sections.context = Some(context(reader, entity, format, share).await?);
        }
        if wanted.contains(&Section::Content) {
            let whole = content(entity).unwrap_or_default();
            let truncated = whole.len() > share.bytes;
            let content = Some(clip(&whole, share.bytes).into_owned());
            sections.content = Some(Knowledge { format, content, items: None, truncated });
        }
        if wanted.contains(&Section::Quality) {
            let unavailable = "`quality` is unsupported: OpenMetadata counts test results itself.";
            reader.context.warn(unavailable);
            sections.quality = Some(Unavailable { unavailable });
        }
        Ok(sections)
    }
}

async fn neighbours(reader: &Reader, entity: &Entity, share: Budget) -> Result<Neighbours> {
    let extent = Extent { upstream_depth: 1, downstream_depth: 1, include_deleted: false };
    let (root, column) = lineage::root_and_column(reader, entity.reference.clone(), None).await?;
    let mut lineage = lineage::lineage(reader, &root, extent).await?;
    if let Some(column) = &column {
        lineage.narrow_to(reader, &root, column, extent, Default::default()).await?;
    }
    let names = |direction| {
        let edges = lineage.edges.iter().filter(|edge| edge.direction == direction);
        edges.map(|edge| edge.far().fqn.clone()).collect_vec()
    };
    let mut upstream = names(Direction::Upstream);
    let mut downstream = names(Direction::Downstream);
    let is_upstream_cut = cut_list(share, &mut upstream)?.truncated;
    let is_downstream_cut = cut_list(share, &mut downstream)?.truncated;
    Ok(Neighbours {
        upstream,
        downstream,
        has_more_upstream: lineage.has_more_upstream || is_upstream_cut,
        has_more_downstream: lineage.has_more_downstream || is_downstream_cut,
        truncated: lineage.is_cut || is_upstream_cut || is_downstream_cut,
    })
}

async fn context(
    reader: &Reader,
    entity: &Entity,
    format: Format,
    share: Budget,
) -> Result<Knowledge> {
    let concepts = concepts_of(reader, entity).await?;
    let mut items = concepts.entities.iter().map(Item::new).collect_vec();
    let truncated = cut_list(share, &mut items)?.truncated || concepts.is_cut;
    if format == Format::Json {
        return Ok(Knowledge { format, content: None, items: Some(items), truncated });
    }
    let content = Some(items.iter().map(Item::markdown).join("\n"));
    Ok(Knowledge { format, content, items: None, truncated })
}
