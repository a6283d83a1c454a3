//! Finds entities, classes and properties by their names, values and meaning.

mod build;
mod by_store;
mod catch_up;
mod confirm;
mod download;
mod entity;
mod facts;
mod found;
mod in_data;
mod in_ontology;
mod index;
mod layers;
mod rank;
mod reading;
mod request;
mod roles;
mod scan;
mod score;
mod table;
#[cfg(test)]
mod tests;
pub(super) mod text_index;
mod wanted_class;

use futures_util::future::try_join_all;
use oxrdf::NamedNode;

use super::ontology_files::ontology_files;
use crate::cpu;
use crate::dataset::Reader;
use crate::dataset::index::{at_hand, current};
use crate::error::Result;
use crate::text::clip;
use by_store::{by_index, scored};
pub use found::Found;
use in_data::{has_no_index, warn};
use in_ontology::OntologyIndex;
use index::SearchIndex;
use rank::{rank, sort};
use request::Request;
use score::SearchText;

/// The best matches first.
pub async fn search(
    reader: &Reader,
    text: &str,
    class: Option<&str>,
    limit: usize,
) -> Result<Vec<Found>> {
    let request = Request::new(reader, text, class, limit).await?;
    let parts = searched_parts(reader);
    let in_parts = try_join_all(parts.iter().map(|part| in_data::search(part, &request)));
    let (in_parts, in_ontology) = tokio::try_join!(in_parts, in_ontology(reader, &request))?;
    let mut in_data = Vec::new();
    let mut indexes = Vec::new();
    for candidates in in_parts {
        in_data.extend(candidates.found);
        indexes.extend(candidates.index);
    }
    let mut found = rank(reader, in_data, in_ontology, indexes).await?;
    found.truncate(limit);
    match &request.class {
        Some(class) if class.hierarchy.is_cut => {
            warn(reader, "has more subclasses than could be read, so `type` may miss some.");
        }
        Some(_) if found.is_empty() => warn(reader, "has no match of that `type`."),
        _ => {}
    }
    Ok(found)
}

/// The dataset itself, or the members of a union if one of them is not to be indexed here.
fn searched_parts(reader: &Reader) -> Vec<Reader> {
    let members: Vec<_> =
        reader.dataset.members().iter().map(|member| reader.of(member.clone())).collect();
    if reader.settings().search_query.is_none() && members.iter().any(has_no_index) {
        return members;
    }
    vec![reader.clone()]
}

async fn in_ontology(reader: &Reader, request: &Request) -> Result<Vec<Found>> {
    if ontology_files(reader).is_empty() {
        return Ok(Vec::new());
    }
    let index = current::<OntologyIndex>(&reader.quietly().allow_cache()).await?;
    request.ask(reader, &index.0, "ontology").await
}

/// Whether the dataset has been indexed, and had the IRI then. It sends no request.
pub(super) fn is_indexed(reader: &Reader, iri: &NamedNode) -> bool {
    at_hand::<SearchIndex>(reader).is_some_and(|index| index.layers.contains(iri.as_ref()))
}

/// What the store's own search finds, the best first and without types.
pub(super) async fn ask_store(reader: &Reader, text: &str) -> Result<Vec<Found>> {
    let hits = by_index(reader, text).await?.map(|found| found.hits).unwrap_or_default();
    let mut found = scored(reader, &hits, text);
    sort(&mut found);
    Ok(found)
}

/// IRIs whose names are like `text`, if the dataset has been indexed. It sends no request.
pub(super) async fn similar(reader: &Reader, text: &str) -> Vec<String> {
    let Some(index) = at_hand::<SearchIndex>(reader) else { return Vec::new() };
    let wanted = SearchText::new(&clip(text, 100));
    let found = cpu::run(move || index.search(&wanted, None, &[])).await.unwrap_or_default();
    let by_name = found.into_iter().filter(|found| !found.matched.is_value);
    by_name.map(|found| found.iri.into_string()).collect()
}
