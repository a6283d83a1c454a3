//! Finds entities, classes and properties by their names, values and meaning.

mod build;
mod by_store;
mod catch_up;
mod confirm;
mod download;
mod entity;
mod extraction;
mod facts;
mod found;
mod gaps;
mod in_data;
mod in_ontology;
mod index;
mod layers;
pub mod listing;
mod rank;
mod reading;
mod roles;
mod scan;
mod score;
mod table;
#[cfg(test)]
mod tests;
pub(super) mod text_index;
mod usage;
mod wanted;

use futures_util::future::try_join_all;
use oxrdf::NamedNode;

use super::ontology_files::ontology_files;
use crate::cpu;
use crate::dataset::Reader;
use crate::dataset::index::{at_hand, current};
use crate::error::{Code, Result};
use crate::text::clip;
use by_store::{by_index, scored};
pub use found::Found;
use in_data::{Means, has_no_index, warn};
use in_ontology::OntologyIndex;
use index::SearchIndex;
use rank::{rank, sort};
use usage::used_terms;
use wanted::{Wanted, WantedClass};

/// A longer text is no name, and each word costs a search of the dictionary.
const MAX_WORDS: usize = 24;

/// The best matches first.
pub async fn search(
    reader: &Reader,
    text: &str,
    class: Option<&str>,
    limit: usize,
) -> Result<Vec<Found>> {
    best(reader, Wanted { is_by_meaning_too: true, ..Wanted::new(text) }, class, limit).await
}

/// The same, by words alone.
pub async fn search_by_words(
    reader: &Reader,
    text: &str,
    class: Option<&str>,
    limit: usize,
) -> Result<Vec<Found>> {
    best(reader, Wanted::new(text), class, limit).await
}

async fn best(
    reader: &Reader,
    mut wanted: Wanted,
    class: Option<&str>,
    limit: usize,
) -> Result<Vec<Found>> {
    check_word_count("text", wanted.text.words.len())?;
    let parts = searched_parts(reader);
    let means = try_join_all(parts.iter().map(Means::of)).await?;
    let indexes: Vec<_> = means.iter().filter_map(Means::index).collect();
    wanted.used_terms = used_terms(reader, &indexes).await?;
    if let Some(name) = class {
        wanted.class = Some(WantedClass::new(reader, name).await?);
    }
    let searches = means.iter().zip(&parts).map(|(means, part)| means.search(part, &wanted, limit));
    let (in_data, in_ontology) =
        tokio::try_join!(try_join_all(searches), in_ontology(reader, &wanted))?;
    let in_data = in_data.into_iter().flatten().collect();
    let mut found = rank(in_data, in_ontology, wanted.used_terms.as_deref());
    found.truncate(limit);
    match &wanted.class {
        Some(class) if class.hierarchy.is_cut => {
            warn(reader, "has more subclasses than could be read, so `type` may miss some.");
        }
        Some(_) if found.is_empty() => warn(reader, "has no match of that type."),
        _ => {}
    }
    Ok(found)
}

fn check_word_count(argument: &str, count: usize) -> Result<()> {
    if (1..=MAX_WORDS).contains(&count) {
        return Ok(());
    }
    let message = format!("`{argument}` must have 1 to {MAX_WORDS} words");
    Err(Code::InvalidArgument.error(message, "Give a name, or a few words of one."))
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

async fn in_ontology(reader: &Reader, wanted: &Wanted) -> Result<Vec<Found>> {
    if ontology_files(reader).is_empty() {
        return Ok(Vec::new());
    }
    let index = current::<OntologyIndex>(&reader.quietly().allow_cache()).await?;
    index.0.ask(reader, wanted, "ontology").await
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
    let wanted = Wanted::new(&clip(text, 100));
    let found = cpu::run(move || index.search(&wanted, &[])).await.unwrap_or_default();
    let by_name = found.into_iter().filter(|found| !found.matched.is_value);
    by_name.map(|found| found.iri.into_string()).collect()
}
