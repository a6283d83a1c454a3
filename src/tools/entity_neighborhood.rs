use std::collections::BTreeMap;

use oxrdf::{NamedNode, Term};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Request, Tool};
use super::shared::entity::{self, Entity, UNKNOWN_ENTITY};
use super::shared::fields::{Extent, cut_list, echo, fit_graph};
use super::shared::labels::{Legend, iris_of};
use crate::dataset::Reader;
use crate::discovery::{self, Direction, Labels};
use crate::error::Result;
use crate::rdf::{GraphFormat, lexical};
use crate::text::clip;

/// How much of a label or a literal an edge shows. `triples` has them whole.
const MAX_TEXT_BYTES: usize = 200;

pub struct EntityNeighborhood;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    #[serde(flatten)]
    entity: Entity,
    /// Hops, 1 to 3. Default: 2.
    depth: Option<i64>,
    /// Paths, at most 2000. Default: 200.
    limit: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    entity_uri: String,
    depth: usize,
    limit: usize,
    triples: String,
    edges: Vec<Edge>,
    /// What the opaque IRIs in the triples stand for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    labels: BTreeMap<String, String>,
    #[serde(flatten)]
    extent: Extent,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Edge {
    direction: &'static str,
    predicate: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    predicate_label: Option<String>,
    neighbor: String,
    neighbor_label: Option<String>,
}

impl Tool for EntityNeighborhood {
    type Target = Reader;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Returns what lies within depth hops of an entity, both ways, as \
                           Turtle, and its direct edges with labels.";
        About::new("entity_neighborhood", "Walk from an entity", description).with_payload()
    }

    async fn run(
        &self,
        request: &Request,
        reader: Reader,
        Arguments { entity, depth, limit }: Arguments,
    ) -> Result<Output> {
        let entity =
            entity.iri(&reader).await?.ok_or_else(|| entity::invalid("no entity was named"))?;
        let depth = depth.unwrap_or(2).clamp(1, 3) as usize;
        let limit = limit.unwrap_or(200).clamp(1, 2000) as usize;
        let found = discovery::neighborhood(&reader, &entity, depth, limit).await?;
        if found.triples.is_empty() {
            request.warn(UNKNOWN_ENTITY);
        }
        if !found.is_whole {
            request.warn(
                "Some branches have more paths than their share of `limit`. A smaller `depth` \
                 gives each a larger share.",
            );
        }
        let iris = iris_of(&found.triples);
        let labels = discovery::labels_of_opaque(&reader, &iris).await?;
        let prefixes = reader.dataset.prefixes().clone();
        let legend = Legend::new(&iris, &labels, &prefixes, request.budget);
        let mut edges = labeled_edges(&reader, found.edges, &labels).await?;

        // The edges get up to two fifths of the budget, and the triples the rest.
        let entity_uri = echo(entity.as_str());
        let budget = legend.rest_of(request.budget);
        let room_for_edges = budget.bytes * 2 / 5;
        let of_edges = cut_list(budget.at_most(room_for_edges), &mut edges)?;
        let spent = of_edges.byte_count.min(room_for_edges);
        let rest =
            budget.at_most(budget.bytes - spent).reserve_envelope_bytes(spent + entity_uri.len());
        let page = fit_graph(request, rest, found.triples, GraphFormat::Turtle, prefixes).await?;
        if of_edges.truncated || page.has_more {
            request.warn("Some edges or triples did not fit the byte budget.");
        }
        let extent = Extent {
            truncated: !found.is_whole || of_edges.truncated || page.truncated || page.has_more,
            byte_count: page.byte_count,
        };
        Ok(Output {
            entity_uri,
            depth,
            limit,
            triples: page.text,
            edges,
            labels: legend.entries,
            extent,
        })
    }
}

/// Any neighbor gets its label, but a predicate only if it is among the `opaque_labels`.
async fn labeled_edges(
    reader: &Reader,
    edges: Vec<discovery::Edge>,
    opaque_labels: &Labels,
) -> Result<Vec<Edge>> {
    let mut unlabeled: Vec<NamedNode> = Vec::new();
    for edge in &edges {
        if let Term::NamedNode(neighbor) = &edge.neighbor
            && !opaque_labels.contains_key(neighbor)
        {
            unlabeled.push(neighbor.clone());
        }
    }
    let mut labels = opaque_labels.clone();
    labels.extend(discovery::labels(reader, &unlabeled).await?);
    Ok(edges.into_iter().map(|edge| Edge::new(edge, opaque_labels, &labels)).collect())
}

impl Edge {
    fn new(edge: discovery::Edge, predicate_labels: &Labels, neighbor_labels: &Labels) -> Self {
        let direction = match edge.direction {
            Direction::Outgoing => "outgoing",
            Direction::Incoming => "incoming",
        };
        let show = |label: &String| clip(label, MAX_TEXT_BYTES).into_owned();
        let predicate_label = predicate_labels.get(&edge.predicate).map(show);
        let mut neighbor = lexical(&edge.neighbor).into_owned();
        let mut neighbor_label = None;
        match &edge.neighbor {
            Term::NamedNode(iri) => neighbor_label = neighbor_labels.get(iri).map(show),
            Term::Literal(_) => neighbor = clip(&neighbor, MAX_TEXT_BYTES).into_owned(),
            _ => {}
        }
        Self {
            direction,
            predicate: edge.predicate.into_string(),
            predicate_label,
            neighbor,
            neighbor_label,
        }
    }
}
