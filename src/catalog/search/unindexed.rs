//! Candidates for what the catalogue's index does not have: columns, and the entities of a store
//! that may not be scanned.

use itertools::Itertools;
use oxrdf::NamedNode;

use super::facets::Criteria;
use crate::catalog::entity_type::EntityType;
use crate::dataset::Reader;
use crate::discovery::{search, search_by_words};
use crate::error::Result;
use crate::sparql::sparql;

const MAX_CANDIDATES: usize = 100;
const COLUMN_CLASS: &str = "https://open-metadata.org/ontology/Column";

#[derive(Clone, Copy)]
pub enum Means {
    Words,
    Meaning { threshold: f32 },
}

/// The best first, each with its score if it was found by meaning, and whether there are more.
pub async fn candidates(
    reader: &Reader,
    text: Option<&str>,
    means: Means,
    criteria: &Criteria,
) -> Result<(Vec<(NamedNode, Option<f32>)>, bool)> {
    let only_columns = criteria.types().iter().map(EntityType::is_column).dedup().eq([true]);
    let class = if only_columns { Some(COLUMN_CLASS) } else { None };
    let limit = MAX_CANDIDATES + 1;
    let mut ranking = Vec::new();
    match (text, means) {
        (None, _) => return first(reader, only_columns).await,
        (Some(text), Means::Words) => {
            let found = search_by_words(reader, text, class, limit).await?;
            ranking.extend(found.into_iter().map(|found| (found.iri, None)));
        }
        (Some(text), Means::Meaning { threshold }) => {
            let found = search(reader, text, class, limit).await?;
            let near = found.into_iter().filter(|found| found.score >= threshold);
            ranking.extend(near.map(|found| (found.iri, Some(found.score))));
        }
    }
    let is_cut = ranking.len() > MAX_CANDIDATES;
    ranking.truncate(MAX_CANDIDATES);
    Ok((ranking, is_cut))
}

/// The entities or the columns that the store gives first.
async fn first(
    reader: &Reader,
    only_columns: bool,
) -> Result<(Vec<(NamedNode, Option<f32>)>, bool)> {
    let pattern = if only_columns {
        sparql!("?s a om:Column")
    } else {
        sparql!("?s om:fullyQualifiedName ?name")
    };
    let query = sparql!("SELECT ?s $group", group = reader.dialect().in_any_graph(&pattern, "g"));
    let rows = reader.rows::<NamedNode>(&query, MAX_CANDIDATES).await?;
    Ok((rows.items.into_iter().sorted().dedup().map(|iri| (iri, None)).collect(), rows.has_more))
}
