//! The links between business concepts, such as glossary terms and metrics, and assets.

use futures_util::future::try_join_all;
use itertools::Itertools;
use oxrdf::NamedNode;

use super::entity::{Detail, Entity, entities};
use super::reference::{Reference, holders, references};
use super::statements::{Pattern, asserted, with_graphs};
use super::vocabulary::Link;
use crate::dataset::Reader;
use crate::error::Result;
use crate::rdf::is_nameable;
use crate::sparql::{Sparql, sparql};

/// The links that are read for one concept.
const MAX_ROWS: usize = 300;
/// The assets that are given for it.
const MAX_ASSETS: usize = 25;

/// The assets that one concept leads to.
pub struct Candidates {
    /// In the order of their names.
    pub assets: Vec<Reference>,
    /// There are more.
    pub is_cut: bool,
}

/// The concepts that one asset leads to.
pub struct Concepts {
    pub entities: Vec<Entity>,
    /// There are more.
    pub is_cut: bool,
}

/// For each concept, the assets that have it as a term or that it applies to. A column stands for
/// its table.
pub async fn candidate_assets(reader: &Reader, concepts: &[&Reference]) -> Result<Vec<Candidates>> {
    try_join_all(concepts.iter().map(|concept| candidates_of(reader, concept))).await
}

async fn candidates_of(reader: &Reader, concept: &Reference) -> Result<Candidates> {
    let iri = &concept.iri;
    let mut patterns = tagging(iri);
    patterns.push(sparql!("$iri om:mappedTo ?other", iri));
    patterns.push(sparql!("$iri om:appliedTo ?other", iri));
    if concept.entity_type.is("metric") {
        patterns.push(sparql!("$iri om:upstream ?other", iri));
    }
    let (linked, is_cut) = linked(reader, iri, patterns).await?;
    let holders = holders(reader, &linked).await?;
    let assets = linked.iter().map(|node| holders.get(node).unwrap_or(node).clone()).collect_vec();
    let mut assets = references(reader, &assets).await?.into_values().collect_vec();
    assets.retain(|asset| asset.is_catalogued && !asset.is_deleted);
    assets.sort_by(|a, b| (&a.fqn, &a.iri).cmp(&(&b.fqn, &b.iri)));
    let is_cut = is_cut || assets.len() > MAX_ASSETS;
    assets.truncate(MAX_ASSETS);
    Ok(Candidates { assets, is_cut })
}

/// The glossary terms of an asset and of its columns, and the metrics that apply to it.
pub async fn concepts_of(reader: &Reader, asset: &Entity) -> Result<Concepts> {
    let iri = &asset.reference.iri;
    let pattern = sparql!("?other om:appliedTo $iri . ?other a om:Metric", iri);
    let (metrics, is_cut) = linked(reader, iri, vec![pattern]).await?;
    let tags = asset.linked(Link::Tag).chain(asset.column_tags());
    let terms = tags.filter(|tag| tag.entity_type.is("glossaryTerm")).map(|term| term.iri.clone());
    let iris = terms.chain(metrics.into_iter().sorted()).unique().collect_vec();
    let mut concepts = entities(reader, &iris, Detail::Summary).await?;
    concepts.retain(|concept| !concept.reference.is_deleted && !concept.is_unapproved());
    Ok(Concepts { entities: concepts, is_cut })
}

/// The first nodes that have the tag or term with this IRI, and whether there are more.
pub(super) async fn nodes_tagged_with(
    reader: &Reader,
    tag: &NamedNode,
) -> Result<(Vec<NamedNode>, bool)> {
    linked(reader, tag, tagging(tag)).await
}

fn tagging(tag: &NamedNode) -> Vec<Sparql> {
    vec![sparql!("?other om:hasGlossaryTerm $tag", tag), sparql!("?other om:hasTag $tag", tag)]
}

/// The first nodes `?other` that one of the patterns links to `iri`, and whether there are more.
async fn linked(
    reader: &Reader,
    iri: &NamedNode,
    patterns: Vec<Sparql>,
) -> Result<(Vec<NamedNode>, bool)> {
    if !is_nameable(iri) {
        return Ok((Vec::new(), false));
    }
    let pattern = Pattern { triple: Sparql::union(patterns), ..Pattern::default() };
    let query = sparql!("SELECT ?other ?g $group", group = with_graphs(reader, &pattern));
    let rows = reader.rows::<(NamedNode, Option<NamedNode>)>(&query, MAX_ROWS).await?;
    Ok((asserted(rows.items).collect(), rows.has_more || rows.truncated))
}
