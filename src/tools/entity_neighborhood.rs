use oxrdf::{NamedNode, Term};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::entity::Entity;
use super::fields::{Extent, cut_list, fit_graph};
use crate::error::{Code, Result};
use crate::explore;
use crate::rdf::{GraphFormat, lexical};
use crate::router::{Access, Call, Tool};
use crate::text::clip;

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
    #[serde(flatten)]
    extent: Extent,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Edge {
    direction: &'static str,
    predicate: String,
    neighbor: String,
    neighbor_label: Option<String>,
}

impl Tool for EntityNeighborhood {
    const NAME: &str = "entity_neighborhood";
    const TITLE: &str = "Walk from an entity";
    const DESCRIPTION: &str = "Returns what lies within depth hops of an entity, in both \
                               directions, as Turtle, and lists its direct edges with their \
                               labels.";
    const ACCESS: Access = Access::Read;
    const HAS_PAYLOAD: bool = true;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(call: &Call, Arguments { entity, depth, limit }: Arguments) -> Result<Output> {
        let entity = entity.iri(call)?.ok_or_else(|| {
            Code::InvalidArgument
                .error("no entity was named", "Give `entityUri`, or `entityId` and `entityType`.")
        })?;
        let (depth, limit) =
            (depth.unwrap_or(2).clamp(1, 3) as usize, limit.unwrap_or(200).clamp(1, 2000) as usize);
        let found = explore::neighborhood(call, &entity, depth, limit).await?;
        if found.triples.is_empty() {
            call.warn(
                "No triple has this IRI as its subject or object. entity_search finds an entity \
                 by its name.",
            );
        }
        if !found.is_whole {
            call.warn(
                "Some branches have more paths than their share of `limit`. A smaller `depth` \
                 gives each a larger share.",
            );
        }
        let iri = |term: &Term| NamedNode::try_from(term.clone()).ok();
        let labels = explore::labels(
            call,
            &found.edges.iter().filter_map(|(.., neighbor)| iri(neighbor)).collect::<Vec<_>>(),
        )
        .await?;
        let edge = |(is_outgoing, predicate, neighbor): (bool, NamedNode, Term)| Edge {
            direction: if is_outgoing { "outgoing" } else { "incoming" },
            predicate: predicate.into_string(),
            neighbor_label: iri(&neighbor)
                .and_then(|iri| labels.get(&iri))
                .map(|label| clip(label, 200).into_owned()),
            // `triples` has a long literal whole.
            neighbor: clip(
                &lexical(&neighbor),
                if neighbor.is_literal() { 200 } else { usize::MAX },
            )
            .into_owned(),
        };
        let mut edges = found.edges.into_iter().map(edge).collect();
        let room = call.budget().at_most(call.budget().bytes * 2 / 5);
        let of_edges = cut_list(room, &mut edges)?;
        let page = fit_graph(
            &call.sharing(of_edges.byte_count.min(room.bytes)).beside(entity.as_str().len()),
            found.triples,
            GraphFormat::Turtle,
        )
        .await?;
        if of_edges.truncated || page.has_more {
            call.warn("Some edges or triples did not fit the byte budget.");
        }
        let extent = Extent {
            truncated: !found.is_whole || of_edges.truncated || page.truncated || page.has_more,
            byte_count: page.byte_count,
        };
        Ok(Output {
            entity_uri: entity.into_string(),
            depth,
            limit,
            triples: page.text,
            edges,
            extent,
        })
    }
}
