//! Where an entity's data comes from, and where it goes.

mod column;
mod details;
mod edge;
mod walk;

use std::collections::HashMap;

use itertools::Itertools;
use oxrdf::NamedNode;

use super::entity_type::EntityType;
use super::lookup::find;
use super::reference::{Reference, holder_of, references};
use crate::dataset::Reader;
use crate::error::{Code, Result};
pub use details::{Wanted, add_details};
use edge::is_inside;
pub use edge::{Direction, Edge, Mapping};
pub use walk::MAX_EDGES;
use walk::{Step, hop, walk};

/// How far lineage is followed.
#[derive(Clone, Copy)]
pub struct Extent {
    pub upstream_depth: usize,
    pub downstream_depth: usize,
    pub include_deleted: bool,
}

pub struct Lineage {
    /// The nearest first. They have no details yet.
    pub edges: Vec<Edge>,
    /// There is more upstream than was followed.
    pub has_more_upstream: bool,
    pub has_more_downstream: bool,
    /// A direction has more than [`MAX_EDGES`] within its depth.
    pub is_cut: bool,
}

pub async fn lineage(reader: &Reader, root: &Reference, extent: Extent) -> Result<Lineage> {
    let Extent { upstream_depth, downstream_depth, include_deleted } = extent;
    let (upstream, downstream) = tokio::try_join!(
        walk(reader, &root.iri, Direction::Upstream, upstream_depth, include_deleted),
        walk(reader, &root.iri, Direction::Downstream, downstream_depth, include_deleted),
    )?;
    let reached = upstream.steps.iter().chain(&downstream.steps).map(|step| step.far.clone());
    let mut names = references(reader, &reached.collect_vec()).await?;
    names.insert(root.iri.clone(), root.clone());

    let mut edges = Vec::new();
    for (direction, walk) in
        [(Direction::Upstream, &upstream), (Direction::Downstream, &downstream)]
    {
        for Step { near, far, depth } in &walk.steps {
            let (from, to) = match direction {
                Direction::Upstream => (far, near),
                Direction::Downstream => (near, far),
            };
            edges.push(Edge {
                direction,
                depth: *depth,
                from: names[from].clone(),
                to: names[to].clone(),
                details: Default::default(),
            });
        }
    }
    sort(&mut edges);
    Ok(Lineage {
        edges,
        has_more_upstream: upstream.goes_on,
        has_more_downstream: downstream.goes_on,
        is_cut: upstream.is_cut || downstream.is_cut,
    })
}

impl Lineage {
    /// Keeps what one of the root's columns flows along, with details and mappings. Gives the edges
    /// of which that cannot be told, since they have no mappings.
    pub async fn narrow_to(
        &mut self,
        reader: &Reader,
        root: &Reference,
        column: &str,
        extent: Extent,
        wanted: Wanted,
    ) -> Result<Vec<Edge>> {
        add_details(reader, &mut self.edges, Wanted { mappings: true, ..wanted }).await?;
        let all = std::mem::take(&mut self.edges);
        let mut unmapped = Vec::new();
        for (direction, depth, has_more) in [
            (Direction::Upstream, extent.upstream_depth, &mut self.has_more_upstream),
            (Direction::Downstream, extent.downstream_depth, &mut self.has_more_downstream),
        ] {
            let edges =
                all.iter().filter(|edge| edge.direction == direction).cloned().collect_vec();
            let narrowed = column::narrow(&edges, root, column, depth);
            let could_go_on = |kept: &Edge| {
                kept.depth == depth && edges.iter().any(|edge| edge.near().iri == kept.far().iri)
            };
            let goes_on = *has_more || narrowed.edges.iter().any(could_go_on);
            *has_more = self.is_cut || (narrowed.reached_depth && goes_on);
            self.edges.extend(narrowed.edges);
            unmapped.extend(narrowed.unmapped);
        }
        sort(&mut self.edges);
        Ok(unmapped)
    }
}

fn sort(edges: &mut [Edge]) {
    edges.sort_by_cached_key(|edge| {
        (edge.depth, edge.direction, edge.from.fqn.clone(), edge.to.fqn.clone())
    });
}

/// The entity whose lineage is wanted, and the fully qualified name of the column that it is kept
/// to. A column's own lineage is that of its table, kept to it.
pub async fn root_and_column(
    reader: &Reader,
    named: Reference,
    column: Option<&str>,
) -> Result<(Reference, Option<String>)> {
    if named.entity_type.is_column() {
        if column.is_some() {
            let message = "`fqn` names a column, and so does `column`";
            return Err(Code::InvalidArgument.error(message, "Leave `column` out."));
        }
        let Some(table) = holder_of(reader, &named).await? else {
            let message = "the graph does not say which table that column is in";
            return Err(Code::NotFound.error(message, "Give the table as `fqn`, with `column`."));
        };
        return Ok((table, Some(named.fqn)));
    }
    let Some(column) = column.map(str::trim) else { return Ok((named, None)) };
    let mut fqn = column.to_owned();
    if !is_inside(column, &named.fqn) {
        fqn = format!("{}.{column}", named.fqn);
    }
    let column_type = EntityType::column();
    let mut found = find(reader, Some(&column_type), &fqn, true).await;
    if is_not_found(&found) && column.contains('.') {
        // A name that holds a dot stands in quotes.
        let quoted = format!("{}.\"{column}\"", named.fqn);
        let found_quoted = find(reader, Some(&column_type), &quoted, true).await;
        if !is_not_found(&found_quoted) {
            found = found_quoted;
        }
    }
    Ok((named, Some(found.map_err(|error| error.context("`column`"))?.fqn)))
}

fn is_not_found(outcome: &Result<Reference>) -> bool {
    outcome.as_ref().is_err_and(|error| error.code == Code::NotFound)
}

/// For each of the entities, those that it is made from directly.
pub async fn sources(
    reader: &Reader,
    entities: &[NamedNode],
) -> Result<HashMap<NamedNode, Vec<Reference>>> {
    let pairs = hop(reader, entities, Direction::Upstream, false).await?;
    let names = references(reader, &pairs.iter().map(|(_, far)| far.clone()).collect_vec()).await?;
    Ok(pairs.into_iter().map(|(near, far)| (near, names[&far].clone())).into_group_map())
}
