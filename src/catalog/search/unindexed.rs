//! Candidates for what the catalogue's index does not have: columns, and the entities of a store
//! that may not be scanned.

use itertools::Itertools;
use oxrdf::NamedNode;

use super::facets::Criteria;
use crate::catalog::concepts::nodes_tagged_with;
use crate::catalog::entity_type::EntityType;
use crate::catalog::lookup::all_named;
use crate::dataset::Reader;
use crate::discovery::{search, search_by_words};
use crate::error::Result;
use crate::sparql::{Sparql, sparql};

const MAX_CANDIDATES: usize = 100;

#[derive(Clone, Copy)]
pub enum Means {
    Words,
    Meaning { threshold: f32 },
}

/// Entities' IRIs, the best first, each with its score if it was found by meaning.
pub type Ranking = Vec<(NamedNode, Option<f32>)>;

/// The first entities that may match, and whether there are more. The criteria are yet to be
/// applied to them.
pub async fn candidates(
    reader: &Reader,
    text: Option<&str>,
    means: Means,
    criteria: &Criteria,
) -> Result<(Ranking, bool)> {
    let types = criteria.types();
    let Some(text) = text else { return first_entities(reader, &types).await };
    let only_columns = !types.is_empty() && types.iter().all(EntityType::is_column);
    let class = if only_columns { EntityType::column().class() } else { None };
    let class = class.as_ref().map(NamedNode::as_str);
    let limit = MAX_CANDIDATES + 1;
    let mut ranking = Ranking::new();
    let mut is_cut = false;
    match means {
        Means::Words => {
            // The general index knows nothing of an entity's tags.
            for named in all_named(reader, text).await? {
                let (tagged, has_more) = nodes_tagged_with(reader, &named.iri).await?;
                ranking.push((named.iri, None));
                ranking.extend(tagged.into_iter().sorted().map(|iri| (iri, None)));
                is_cut |= has_more;
            }
            // Its warning that nothing matches would be untrue beside those.
            let reader = if ranking.is_empty() { reader } else { &reader.quietly() };
            let found = search_by_words(reader, text, class, limit).await?;
            ranking.extend(found.into_iter().map(|found| (found.iri, None)));
        }
        Means::Meaning { threshold } => {
            let found = search(reader, text, class, limit).await?;
            let near = found.into_iter().filter(|found| found.score >= threshold);
            ranking.extend(near.map(|found| (found.iri, Some(found.score))));
        }
    }
    let mut ranking = ranking.into_iter().unique_by(|(iri, _)| iri.clone()).collect_vec();
    is_cut |= ranking.len() > MAX_CANDIDATES;
    ranking.truncate(MAX_CANDIDATES);
    Ok((ranking, is_cut))
}

/// The entities that the store gives first: those of the types' classes, or else any.
async fn first_entities(reader: &Reader, types: &[EntityType]) -> Result<(Ranking, bool)> {
    let classes = types.iter().filter_map(EntityType::class);
    let mut patterns = classes.map(|class| sparql!("?s a $class", class)).collect_vec();
    if patterns.is_empty() {
        patterns.push(sparql!("?s om:fullyQualifiedName ?name"));
    }
    let group = reader.dialect().in_any_graph(&Sparql::union(patterns), "g");
    let rows =
        reader.rows::<NamedNode>(&sparql!("SELECT ?s $group", group), MAX_CANDIDATES).await?;
    Ok((rows.items.into_iter().sorted().dedup().map(|iri| (iri, None)).collect(), rows.has_more))
}
