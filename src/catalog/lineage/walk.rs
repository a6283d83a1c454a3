//! Follows lineage from entities, one hop at a time.

use std::collections::HashSet;

use itertools::Itertools;
use oxrdf::NamedNode;

use super::edge::Direction;
use crate::catalog::statements::{Pattern, asserted, with_graphs};
use crate::dataset::Reader;
use crate::dataset::copy::rows_about;
use crate::error::Result;
use crate::sparql::sparql;

/// The edges that are followed in each direction.
pub const MAX_EDGES: usize = 5_000;

pub struct Step {
    pub near: NamedNode,
    pub far: NamedNode,
    pub depth: usize,
}

#[derive(Default)]
pub struct Walk {
    pub steps: Vec<Step>,
    /// There are edges beyond the depth, or beyond [`MAX_EDGES`].
    pub goes_on: bool,
    /// It stopped at [`MAX_EDGES`].
    pub is_cut: bool,
}

/// Each edge once, at the least depth at which it is reached. An entity is left only once, so a
/// cycle ends with the edge that closes it.
pub async fn walk(
    reader: &Reader,
    root: &NamedNode,
    direction: Direction,
    max_depth: usize,
    include_deleted: bool,
) -> Result<Walk> {
    let mut walk = Walk::default();
    let mut seen = HashSet::from([root.clone()]);
    let mut frontier = vec![root.clone()];
    for depth in 1..=max_depth {
        let pairs = hop(reader, &std::mem::take(&mut frontier), direction, include_deleted).await?;
        for (near, far) in pairs {
            if walk.steps.len() == MAX_EDGES {
                return Ok(Walk { goes_on: true, is_cut: true, ..walk });
            }
            if seen.insert(far.clone()) {
                frontier.push(far.clone());
            }
            walk.steps.push(Step { near, far, depth });
        }
    }
    walk.goes_on = !hop(reader, &frontier, direction, include_deleted).await?.is_empty();
    Ok(walk)
}

/// Each of the nodes with each of its neighbours, in order.
pub async fn hop(
    reader: &Reader,
    nodes: &[NamedNode],
    direction: Direction,
    include_deleted: bool,
) -> Result<Vec<(NamedNode, NamedNode)>> {
    // `om:UPSTREAM` is what earlier versions wrote, and leads from the source to the output.
    let path = match direction {
        Direction::Upstream => {
            sparql!("om:upstream | prov:wasDerivedFrom | ^om:downstream | ^om:UPSTREAM")
        }
        Direction::Downstream => {
            sparql!("om:downstream | om:UPSTREAM | ^om:upstream | ^prov:wasDerivedFrom")
        }
    };
    let mut only_live = None;
    if !include_deleted {
        let deleted = reader.dialect().in_any_graph(&sparql!("?far om:isDeleted true"), "any");
        only_live = Some(sparql!("FILTER NOT EXISTS $deleted", deleted));
    }
    let group = |batch: &[&NamedNode]| {
        let pattern = Pattern {
            start: sparql!("VALUES ?near { $batch }", batch),
            triple: sparql!("?near ($path) ?far", path),
            ..Pattern::default()
        };
        sparql!("{ $edges $only_live }", edges = with_graphs(reader, &pattern), only_live)
    };
    let rows: Vec<(NamedNode, NamedNode, Option<NamedNode>)> =
        rows_about(reader, nodes, &sparql!("?near ?far ?g"), group).await?;
    Ok(asserted(rows.into_iter().map(|(near, far, graph)| ((near, far), graph))).sorted().collect())
}
