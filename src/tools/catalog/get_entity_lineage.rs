use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lineage_edge::LineageEdge;
use super::page::{cursor_at, offset_of};
use super::target::Catalog;
use crate::catalog::lineage::{self, Direction, Edge, Extent, MAX_EDGES, Wanted};
use crate::catalog::{self, EntityType, Reference};
use crate::error::Result;
use crate::rdf::Budget;
use crate::tools::kit::{About, Request, Tool};
use crate::tools::shared::fields::{cut_list, fit_list, shorten_first_to_fit};

const DEFAULT_DEPTH: usize = 3;
const MAX_DEPTH: usize = 10;
/// No edge is smaller, so the budget says how many need their details.
const MIN_EDGE_BYTES: usize = 130;
/// The part of the budget that the names of the unmapped assets may take.
const UNMAPPED_SHARES: usize = 8;

pub struct GetEntityLineage;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Arguments {
    /// Such as table, dashboard or tableColumn.
    entity_type: Option<String>,
    /// The fullyQualifiedName, as a search gave it.
    fqn: String,
    /// At most 10. Default: 3. With 0, nothing upstream.
    upstream_depth: Option<usize>,
    /// Likewise.
    downstream_depth: Option<usize>,
    include_column_lineage: Option<bool>,
    /// Only what this column of the entity flows along.
    column: Option<String>,
    include_sql: Option<bool>,
    /// Only edges that lead to entities of these types.
    entity_types: Option<Vec<String>>,
    exclude_entity_types: Option<Vec<String>>,
    /// Only edges that lead into these services.
    services: Option<Vec<String>>,
    include_deleted: Option<bool>,
    /// The nextCursor of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    root: String,
    root_id: String,
    root_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<String>,
    upstream: Vec<LineageEdge>,
    downstream: Vec<LineageEdge>,
    total_edges: usize,
    returned_edges: usize,
    /// Some of what lies within the depths is on no page up to this one.
    edges_truncated: bool,
    /// That, or `columnUnmappedAssets` is cut.
    truncated: bool,
    has_more: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
    /// Lineage goes on upstream beyond the depth.
    has_more_upstream: bool,
    has_more_downstream: bool,
    /// The edges that `entityTypes`, `excludeEntityTypes` or `services` left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    filtered_edges: Option<usize>,
    /// Edges without column lineage, along which the column may flow too.
    #[serde(skip_serializing_if = "Option::is_none")]
    column_unmapped_edges: Option<usize>,
    /// The first of the entities that those lead to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    column_unmapped_assets: Vec<String>,
}

impl Tool for GetEntityLineage {
    type Target = Catalog;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Gives where a catalogue entity's data comes from and where it goes, \
                           nearest first, by table or by column.";
        let about = super::about("get_entity_lineage", "Follow lineage", description);
        About { takes_zero: true, ..about }
    }

    async fn run(
        &self,
        request: &Request,
        Catalog(reader): Catalog,
        arguments: Arguments,
    ) -> Result<Output> {
        let offset = arguments.cursor.as_deref().map_or(Ok(0), offset_of)?;
        let extent = arguments.extent(request);
        let wanted = Wanted {
            mappings: arguments.include_column_lineage == Some(true),
            sql: arguments.include_sql == Some(true),
        };
        let entity_type = arguments.entity_type.as_deref().map(EntityType::new);
        let named =
            catalog::find(&reader, entity_type.as_ref(), &arguments.fqn, extent.include_deleted)
                .await?;
        let (root, column) =
            lineage::root_and_column(&reader, named, arguments.column.as_deref()).await?;
        let mut lineage = lineage::lineage(&reader, &root, extent).await?;
        let mut unmapped = Vec::new();
        if let Some(column) = &column {
            unmapped = lineage.narrow_to(&reader, &root, column, extent, wanted).await?;
        }
        warn_of_gaps(request, lineage.is_cut, &unmapped);

        let unfiltered_edges = lineage.edges.len();
        arguments.filter(request, &mut lineage.edges);
        let total_edges = lineage.edges.len();
        let filtered_edges = unfiltered_edges - total_edges;
        let mut unmapped_assets =
            unmapped.iter().map(|edge| edge.far().fqn.clone()).unique().collect();
        let share = request.budget.at_most(request.budget.bytes / UNMAPPED_SHARES);
        let of_unmapped = cut_list(share, &mut unmapped_assets)?;
        if of_unmapped.truncated {
            request.warn("Not all of those fit. Without `column`, all edges are shown.");
        }
        let beside = of_unmapped.byte_count.min(share.bytes);
        let budget = request.budget.reserve_envelope_bytes(beside + 2 * root.fqn.len());

        let candidates = lineage.edges.into_iter().skip(offset);
        let mut edges = candidates.take(budget.bytes / MIN_EDGE_BYTES).collect_vec();
        if column.is_none() {
            lineage::add_details(&reader, &mut edges, wanted).await?;
        }
        let page = Page::fit(request, edges, budget)?;
        let returned_edges = page.upstream.len() + page.downstream.len();
        let next = offset.saturating_add(returned_edges);
        let has_more = next < total_edges;
        let truncated = has_more || lineage.is_cut || page.is_shortened;
        Ok(Output {
            root_id: root.id(),
            root_type: root.entity_type.to_string(),
            root: root.fqn,
            upstream: page.upstream,
            downstream: page.downstream,
            total_edges,
            returned_edges,
            edges_truncated: truncated,
            truncated: truncated || of_unmapped.truncated,
            has_more,
            next_cursor: if has_more { Some(cursor_at(next)) } else { None },
            has_more_upstream: lineage.has_more_upstream,
            has_more_downstream: lineage.has_more_downstream,
            filtered_edges: if filtered_edges > 0 { Some(filtered_edges) } else { None },
            column_unmapped_edges: if column.is_some() { Some(unmapped.len()) } else { None },
            column_unmapped_assets: unmapped_assets,
            column,
        })
    }
}

impl Arguments {
    fn extent(&self, request: &Request) -> Extent {
        if self.upstream_depth.max(self.downstream_depth) > Some(MAX_DEPTH) {
            request.warn(format!("Lineage is followed for at most {MAX_DEPTH} hops."));
        }
        let depth = |given: Option<usize>| given.unwrap_or(DEFAULT_DEPTH).min(MAX_DEPTH);
        Extent {
            upstream_depth: depth(self.upstream_depth),
            downstream_depth: depth(self.downstream_depth),
            include_deleted: self.include_deleted == Some(true),
        }
    }

    /// Keeps the edges that are wanted. If none is, a warning says which types there are, since one
    /// may be misspelt.
    fn filter(&self, request: &Request, edges: &mut Vec<Edge>) {
        if !edges.is_empty() && !edges.iter().any(|edge| self.admits(edge.far())) {
            let types =
                edges.iter().map(|edge| edge.far().entity_type.as_str()).unique().join(", ");
            request.warn(format!(
                "The filters leave no edge. The edges lead to these types: {types}."
            ));
        }
        edges.retain(|edge| self.admits(edge.far()));
    }

    /// Whether an edge that leads to this entity is wanted.
    fn admits(&self, far: &Reference) -> bool {
        let is_its_type = |name: &String| EntityType::new(name) == far.entity_type;
        let is_its_service =
            |name: &String| far.service().is_some_and(|own| own.eq_ignore_ascii_case(name.trim()));
        let types = self.entity_types.as_deref().unwrap_or_default();
        let services = self.services.as_deref().unwrap_or_default();
        (types.is_empty() || types.iter().any(is_its_type))
            && (services.is_empty() || services.iter().any(is_its_service))
            && !self.exclude_entity_types.iter().flatten().any(is_its_type)
    }
}

/// The edges that fit the budget.
#[derive(Default)]
struct Page {
    upstream: Vec<LineageEdge>,
    downstream: Vec<LineageEdge>,
    /// The first was too large by itself.
    is_shortened: bool,
}

impl Page {
    fn fit(request: &Request, edges: Vec<Edge>, budget: Budget) -> Result<Self> {
        let directions = edges.iter().map(|edge| edge.direction).collect_vec();
        let mut edges = edges.into_iter().map(LineageEdge::new).collect_vec();
        let is_shortened =
            shorten_first_to_fit(budget, &mut edges, |first| first.shorten(budget.bytes / 5))?;
        if is_shortened {
            request.warn("The first edge is larger than the budget, so it is shortened.");
        }
        fit_list(budget, &mut edges)?;
        let mut page = Self { is_shortened, ..Self::default() };
        for (edge, direction) in edges.into_iter().zip(directions) {
            match direction {
                Direction::Upstream => page.upstream.push(edge),
                Direction::Downstream => page.downstream.push(edge),
            }
        }
        Ok(page)
    }
}

fn warn_of_gaps(request: &Request, is_cut: bool, unmapped: &[Edge]) {
    if is_cut {
        request.warn(format!(
            "Only the nearest {MAX_EDGES} edges of a direction were followed. Lower the depth, and \
             go on from the entities that matter."
        ));
    }
    if !unmapped.is_empty() {
        request.warn(
            "Some edges have no column lineage, so the column may reach `columnUnmappedAssets` \
             and what lies beyond them too.",
        );
    }
}
