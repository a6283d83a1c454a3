//! Searches the data of one dataset, by the best means that it allows.

use oxrdf::{NamedNode, Term};

use super::by_store::{by_index, by_whole_label, scored};
use super::confirm::confirm;
use super::found::Found;
use super::index::SearchIndex;
use super::rank::{sort, standing};
use super::roles::MAX_PREDICATES;
use super::scan::scan;
use super::wanted::Wanted;
use crate::dataset::Reader;
use crate::dataset::index::{Refreshed, refreshed};
use crate::discovery::labels::{labels_of_opaque, types};
use crate::error::{Code, Error, Result};
use crate::rdf::lexical;
use crate::store::IndexUse;

/// How a dataset can be searched now.
pub enum Means {
    Index(Refreshed<SearchIndex>),
    /// By its store's own search, or for whole labels.
    Lookup,
    /// By a scan of its labels, with the reason.
    Scan(String),
}

/// Matches in no order.
struct Candidates {
    found: Vec<Found>,
    /// They have their types, and are all of the class that was asked for.
    has_types: bool,
}

/// Whether the dataset is never indexed here, and is searched by its store.
pub fn has_no_index(reader: &Reader) -> bool {
    reader.dialect().forbids_scans || reader.store_search_use() == IndexUse::Always
}

impl Means {
    pub async fn of(reader: &Reader) -> Result<Self> {
        if has_no_index(reader) {
            return Ok(Self::Lookup);
        }
        match refreshed(reader).await {
            Ok(Some(index)) => Ok(Self::Index(index)),
            Ok(None) => Ok(Self::Scan("is still being indexed".into())),
            Err(error) if only_keeps_from_indexing(&error) => {
                Ok(Self::Scan(format!("has no index, as {error}")))
            }
            Err(error) => Err(error),
        }
    }

    pub fn index(&self) -> Option<&SearchIndex> {
        match self {
            Self::Index(refreshed) => Some(&refreshed.index),
            Self::Lookup | Self::Scan(_) => None,
        }
    }

    /// Matches of the wanted class, with their types. The best `limit` are among them.
    pub async fn search(
        &self,
        reader: &Reader,
        wanted: &Wanted,
        limit: usize,
    ) -> Result<Vec<Found>> {
        let Candidates { mut found, has_types } = self.candidates(reader, wanted, limit).await?;
        if has_types {
            return Ok(found);
        }
        sort(&mut found);
        if wanted.class.is_none() {
            found.truncate(limit);
        }
        add_types(reader, &mut found).await?;
        if let Some(class) = &wanted.class {
            found.retain(|found| {
                found.types.iter().any(|own| class.admits(&NamedNode::new_unchecked(own)))
                    || found.type_labels.values().any(|label| class.name.is_label(label))
            });
        }
        Ok(found)
    }

    async fn candidates(
        &self,
        reader: &Reader,
        wanted: &Wanted,
        limit: usize,
    ) -> Result<Candidates> {
        let text = &wanted.text.given;
        let found = match self {
            Self::Index(index) => return from_index(reader, index, wanted, limit).await,
            Self::Lookup => {
                if wanted.class.is_some() {
                    let warning =
                        "is searched by its store, and `type` chooses only among its first hits.";
                    warn(reader, warning);
                }
                from_lookup(reader, text).await?
            }
            Self::Scan(reason) => {
                let warning = format!(
                    "{reason}, so the store was searched instead: only for labels, with no \
                     allowance for typos or accents, and perhaps not all of them."
                );
                warn(reader, &warning);
                scan(reader, text).await?
            }
        };
        Ok(Candidates { found, has_types: false })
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
    Ok(scored(reader, &hits.hits, text))
}

/// Whether the data is too large to copy, or kept changing while it was copied.
fn only_keeps_from_indexing(error: &Error) -> bool {
    error.code == Code::TooLarge || (error.code == Code::StoreError && error.retryable)
}

async fn from_index(
    reader: &Reader,
    Refreshed { index, is_expired }: &Refreshed<SearchIndex>,
    wanted: &Wanted,
    limit: usize,
) -> Result<Candidates> {
    warn_of_gaps(reader, index);
    let mut found = index.ask(reader, wanted, "entities").await?;
    if !is_expired {
        return Ok(Candidates { found, has_types: !index.gaps.types });
    }
    let standing = |found: &Found| standing(found, wanted.used_terms.as_deref());
    found.sort_by(|a, b| standing(b).total_cmp(&standing(a)));
    let enough = if index.gaps.types { usize::MAX } else { limit };
    found = confirm(reader, found, index, &wanted.text, enough).await?;
    if found.is_empty() {
        // The index lacks what has been added since.
        return Ok(Candidates { found: scan(reader, &wanted.text.given).await?, has_types: false });
    }
    Ok(Candidates { found, has_types: wanted.class.is_none() })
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

/// Warns with the dataset's name and then the `rest`, since one call may search several datasets.
pub fn warn(reader: &Reader, rest: &str) {
    reader.context.warn(format!("`{}` {rest}", reader.dataset.name));
}
