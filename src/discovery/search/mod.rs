//! Finds entities, classes and properties by name.

mod build;
mod by_store;
mod catch_up;
mod confirm;
mod entity;
mod facts;
mod found;
mod index;
mod layers;
mod roles;
mod scan;
#[cfg(test)]
mod tests;
pub(super) mod text_index;

use futures_util::future::try_join_all;
use itertools::Itertools;
use oxrdf::{NamedNode, Term};

use super::class_name::ClassName;
use super::labels::{labels_of_opaque, types};
use crate::cpu;
use crate::dataset::Reader;
use crate::dataset::index::{Refreshed, at_hand, refreshed};
use crate::error::{Code, Error, Result};
use crate::rdf::lexical;
use crate::store::IndexUse;
use crate::text::clip;
use by_store::{by_index, by_whole_label, scored};
use entity::SearchText;
pub use found::Found;
use index::SearchIndex;
use roles::MAX_PREDICATES;

/// A longer text is no name, and each word costs a search of the dictionary.
const MAX_WORDS: usize = 24;

/// Matches in no order.
struct Candidates {
    found: Vec<Found>,
    /// They have their types, and are all of the class that was asked for.
    has_types: bool,
}

/// The best matches first.
pub async fn search(
    reader: &Reader,
    text: &str,
    class: Option<&str>,
    limit: usize,
) -> Result<Vec<Found>> {
    let class = class.map(|name| ClassName::new(name, reader.dataset.prefixes()));
    if !(1..=MAX_WORDS).contains(&SearchText::new(text).words.len()) {
        let message = format!("`text` must have 1 to {MAX_WORDS} words");
        return Err(Code::InvalidArgument.error(message, "Give a name, or a few words of one."));
    }
    let parts = searched_parts(reader);
    let searches = parts.iter().map(|part| best(part, text, class.as_ref(), limit));
    let mut found: Vec<_> = try_join_all(searches).await?.into_iter().flatten().collect();
    sort(&mut found);
    if found.is_empty() && class.is_some() {
        warn(
            reader,
            "has no match of that `type`. It must be an entity's own class, not one above it.",
        );
    }
    Ok(found.into_iter().unique_by(|found| found.iri.clone()).take(limit).collect())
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

fn has_no_index(reader: &Reader) -> bool {
    reader.dialect().forbids_scans || reader.store_search_use() == IndexUse::Always
}

fn sort(found: &mut [Found]) {
    found.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.iri.cmp(&b.iri)));
}

async fn best(
    reader: &Reader,
    text: &str,
    class: Option<&ClassName>,
    limit: usize,
) -> Result<Vec<Found>> {
    let Candidates { mut found, has_types } = candidates(reader, text, class, limit).await?;
    sort(&mut found);
    if !has_types {
        if class.is_none() {
            found.truncate(limit);
        }
        add_types(reader, &mut found).await?;
        if let Some(class) = class {
            found.retain(|found| {
                found.types.iter().any(|own| class.covers(own))
                    || found.type_labels.values().any(|label| class.is_label(label))
            });
        }
    }
    found.truncate(limit);
    Ok(found)
}

async fn candidates(
    reader: &Reader,
    text: &str,
    class: Option<&ClassName>,
    limit: usize,
) -> Result<Candidates> {
    if has_no_index(reader) {
        if class.is_some() {
            warn(reader, "is searched by its store, and `type` chooses only among its first hits.");
        }
        return Ok(Candidates { found: from_lookup(reader, text).await?, has_types: false });
    }
    match refreshed(reader).await {
        Ok(Some(index)) => from_index(reader, index, text, class.cloned(), limit).await,
        Ok(None) => from_scan(reader, text, "is still being indexed").await,
        Err(error) if only_keeps_from_indexing(&error) => {
            from_scan(reader, text, &format!("has no index, as {error}")).await
        }
        Err(error) => Err(error),
    }
}

/// What the store's own search finds, or else what has the text as its whole label.
async fn from_lookup(reader: &Reader, text: &str) -> Result<Vec<Found>> {
    let is_trusted = reader.store_search_use() == IndexUse::Always;
    let hits = match by_index(reader, text).await {
        Ok(Some(hits)) if is_trusted || !hits.hits.is_empty() => hits,
        Err(error) if is_trusted || error.code != Code::StoreError => return Err(error),
        _ => {
            warn(
                reader,
                "may not be scanned, and no text index has found the words, so only whole labels \
                 were looked up. The operator can set `text_index` or `search_query`.",
            );
            by_whole_label(reader, text).await?
        }
    };
    if hits.has_more {
        warn(reader, "has more matches than were ranked. More words narrow them down.");
    }
    Ok(scored(&hits.hits, text))
}

/// Whether the data is too large to copy, or kept changing while it was copied.
fn only_keeps_from_indexing(error: &Error) -> bool {
    error.code == Code::TooLarge || (error.code == Code::StoreError && error.retryable)
}

async fn from_index(
    reader: &Reader,
    Refreshed { index, is_expired }: Refreshed<SearchIndex>,
    text: &str,
    class: Option<ClassName>,
    limit: usize,
) -> Result<Candidates> {
    if index.gaps.names || index.gaps.descriptions {
        warn(
            reader,
            "has more names or descriptions than `limits.max_copy_triples`, so not all were \
             searched.",
        );
    }
    if index.roles.is_cut {
        let warning = format!(
            "has names and descriptions under more than {MAX_PREDICATES} predicates, so not all \
             were searched. The operator can add one to `label_predicates`."
        );
        warn(reader, &warning);
    }
    let searched = index.clone();
    let wanted = SearchText::new(text);
    let mut found = cpu::run(move || searched.search(&wanted, class.as_ref())).await?;
    if !is_expired {
        return Ok(Candidates { found, has_types: !index.gaps.types });
    }
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    let enough = if index.gaps.types { usize::MAX } else { limit };
    let roles = &index.roles.by_name;
    found = confirm::confirm(reader, &found, roles, &SearchText::new(text), enough).await?;
    if found.is_empty() {
        // The index lacks what has been added since.
        found = scan::scan(reader, text).await?;
    }
    Ok(Candidates { found, has_types: false })
}

async fn from_scan(reader: &Reader, text: &str, reason: &str) -> Result<Candidates> {
    let warning = format!(
        "{reason}, so the store was searched instead: only for labels, with no allowance for \
         typos or accents, and perhaps not all of them."
    );
    warn(reader, &warning);
    Ok(Candidates { found: scan::scan(reader, text).await?, has_types: false })
}

async fn add_types(reader: &Reader, found: &mut [Found]) -> Result<()> {
    let iris: Vec<_> = found.iter().map(|found| NamedNode::new_unchecked(&found.iri)).collect();
    let types = types(reader, &iris).await?;
    let classes = iris.iter().filter_map(|iri| types.get(iri)).flatten();
    let classes: Vec<_> = classes.filter_map(|class| class.clone().try_into().ok()).collect();
    let labels = labels_of_opaque(reader, &classes).await?;
    for (found, iri) in found.iter_mut().zip(&iris) {
        for class in types.get(iri).into_iter().flatten() {
            found.types.push(lexical(class).into_owned());
            if let Term::NamedNode(class) = class
                && let Some(label) = labels.get(class)
            {
                found.type_labels.insert(class.as_str().to_owned(), label.clone());
            }
        }
    }
    Ok(())
}

/// One call may search several datasets, so a warning starts with this one's name.
fn warn(reader: &Reader, rest: &str) {
    reader.context.warn(format!("`{}` {rest}", reader.dataset.name));
}

/// Whether the dataset has been indexed, and had the IRI then. It sends no request.
pub(super) fn is_indexed(reader: &Reader, iri: &NamedNode) -> bool {
    at_hand::<SearchIndex>(reader).is_some_and(|index| index.layers.get(iri.as_str()).is_some())
}

/// What the store's own search finds, the best first and without types.
pub(super) async fn ask_store(reader: &Reader, text: &str) -> Result<Vec<Found>> {
    let hits = by_index(reader, text).await?.map(|found| found.hits).unwrap_or_default();
    let mut found = scored(&hits, text);
    sort(&mut found);
    Ok(found)
}

/// IRIs whose names are like `text`, if the dataset has been indexed. It sends no request.
pub(super) async fn similar(reader: &Reader, text: &str) -> Vec<String> {
    let Some(index) = at_hand::<SearchIndex>(reader) else { return Vec::new() };
    let wanted = SearchText::new(&clip(text, 100));
    let found = cpu::run(move || index.search(&wanted, None)).await.unwrap_or_default();
    found.into_iter().map(|found| found.iri).collect()
}
