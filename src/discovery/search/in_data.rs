//! Searches the data of one dataset, by the best means that it allows.

use oxrdf::{NamedNode, Term};

use super::by_store::{by_index, by_whole_label, scored};
use super::confirm::confirm;
use super::found::Found;
use super::index::SearchIndex;
use super::rank::sort;
use super::request::Request;
use super::roles::MAX_PREDICATES;
use super::scan::scan;
use crate::dataset::Reader;
use crate::dataset::index::{Refreshed, refreshed};
use crate::discovery::labels::{labels_of_opaque, types};
use crate::error::{Code, Error, Result};
use crate::rdf::lexical;
use crate::store::IndexUse;

/// Matches in no order.
pub struct Candidates {
    pub found: Vec<Found>,
    /// The index that gave them, if any did.
    pub index: Option<SearchIndex>,
    /// They have their types, and are all of the class that was asked for.
    has_types: bool,
}

impl Candidates {
    fn untyped(found: Vec<Found>) -> Self {
        Self { found, index: None, has_types: false }
    }
}

pub fn has_no_index(reader: &Reader) -> bool {
    reader.dialect().forbids_scans || reader.store_search_use() == IndexUse::Always
}

/// Matches of the wanted class, with their types.
pub async fn search(reader: &Reader, request: &Request) -> Result<Candidates> {
    let mut candidates = candidates(reader, request).await?;
    if candidates.has_types {
        return Ok(candidates);
    }
    let found = &mut candidates.found;
    sort(found);
    if request.class.is_none() {
        found.truncate(request.limit);
    }
    add_types(reader, found).await?;
    if let Some(class) = &request.class {
        found.retain(|found| {
            found.types.iter().any(|own| class.admits(&NamedNode::new_unchecked(own)))
                || found.type_labels.values().any(|label| class.name.is_label(label))
        });
    }
    Ok(candidates)
}

async fn candidates(reader: &Reader, request: &Request) -> Result<Candidates> {
    let text = &request.text;
    if has_no_index(reader) {
        if request.class.is_some() {
            warn(reader, "is searched by its store, and `type` chooses only among its first hits.");
        }
        return from_lookup(reader, text).await.map(Candidates::untyped);
    }
    let reason = match refreshed(reader).await {
        Ok(Some(index)) => return from_index(reader, index, request).await,
        Ok(None) => "is still being indexed".into(),
        Err(error) if only_keeps_from_indexing(&error) => format!("has no index, as {error}"),
        Err(error) => return Err(error),
    };
    let warning = format!(
        "{reason}, so the store was searched instead: only for labels, with no allowance for \
         typos or accents, and perhaps not all of them."
    );
    warn(reader, &warning);
    scan(reader, text).await.map(Candidates::untyped)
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
    Ok(scored(reader, &hits.hits, text))
}

/// Whether the data is too large to copy, or kept changing while it was copied.
fn only_keeps_from_indexing(error: &Error) -> bool {
    error.code == Code::TooLarge || (error.code == Code::StoreError && error.retryable)
}

async fn from_index(
    reader: &Reader,
    Refreshed { index, is_expired }: Refreshed<SearchIndex>,
    request: &Request,
) -> Result<Candidates> {
    warn_of_gaps(reader, &index);
    let mut found = request.ask(reader, &index, "entities").await?;
    let mut has_types = !index.gaps.types;
    if is_expired {
        sort(&mut found);
        let enough = if has_types { request.limit } else { usize::MAX };
        found = confirm(reader, found, &index, &request.words, enough).await?;
        has_types = request.class.is_none() && !found.is_empty();
        if found.is_empty() {
            // The index lacks what has been added since.
            found = scan(reader, &request.text).await?;
        }
    }
    Ok(Candidates { found, index: Some(index.value.clone()), has_types })
}

fn warn_of_gaps(reader: &Reader, index: &SearchIndex) {
    if index.gaps.names || index.gaps.descriptions {
        warn(
            reader,
            "has more names or descriptions than `limits.max_copy_triples`, so not all were \
             searched.",
        );
    }
    if index.gaps.values {
        warn(
            reader,
            "has more short values than `limits.max_copy_triples`, or did not give them within \
             `timeout_s`, so values were not searched.",
        );
    }
    if index.roles.is_cut {
        let warning = format!(
            "has names and descriptions under more than {MAX_PREDICATES} predicates, so some were \
             searched only if they are short. The operator can add one to `label_predicates`."
        );
        warn(reader, &warning);
    }
}

async fn add_types(reader: &Reader, found: &mut [Found]) -> Result<()> {
    let iris: Vec<_> = found.iter().map(|found| found.iri.clone()).collect();
    let types = types(reader, &iris).await?;
    let classes = iris.iter().filter_map(|iri| types.get(iri)).flatten();
    let classes: Vec<_> = classes.filter_map(|class| class.clone().try_into().ok()).collect();
    let labels = labels_of_opaque(reader, &classes).await?;
    for found in found {
        found.types.clear();
        for class in types.get(&found.iri).into_iter().flatten() {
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
pub fn warn(reader: &Reader, rest: &str) {
    reader.context.warn(format!("`{}` {rest}", reader.dataset.name));
}
