//! Finds entities, classes and properties by name.

mod confirm;
mod entity;
mod index;
mod scan;
pub(super) mod text_index;
pub(super) mod words;

use oxrdf::NamedNode;
use oxrdf::vocab::rdf;

use super::kind::Kind;
use super::labels::values;
use crate::config::Iri;
use crate::cpu;
use crate::error::{Code, Result};
use crate::rdf::lexical;
use crate::router::Call;
use entity::{Entity, Wanted};
use index::{Index, MAX_PREDICATES};

const KEY: &str = "search index";

/// A longer text is no name, and each word costs a search of the dictionary.
const MAX_WORDS: usize = 24;

pub struct Found {
    pub iri: String,
    pub label: Option<String>,
    pub types: Vec<String>,
    pub score: f32,
}

impl Found {
    fn new(entity: &Entity, score: f32) -> Self {
        Self {
            iri: entity.iri.to_string(),
            label: entity.label().map(Into::into),
            types: Vec::new(),
            score,
        }
    }
}

/// The best matches first.
pub async fn search(
    call: &Call,
    text: &str,
    kind: Option<&str>,
    limit: usize,
) -> Result<Vec<Found>> {
    let dataset = call.dataset()?;
    dataset.prepare().await;
    let (kind, wanted) = (kind.map(|kind| Kind::new(kind, dataset.prefixes())), Wanted::new(text));
    if wanted.words.is_empty() || wanted.words.len() > MAX_WORDS {
        return Err(Code::InvalidArgument.error(
            format!("`text` must have 1 to {MAX_WORDS} words"),
            "Give a name, or a few words of one.",
        ));
    }
    let warn = |text: &str| call.warn(format!("`{}` {text}", dataset.name));
    let built = call.refreshed(KEY, Index::build).await?;
    let is_expired = built.as_ref().is_some_and(|built| built.is_expired);
    let index = built.map(|built| built.value);
    let (mut found, has_types) = match index.clone().filter(|index| index.is_some()) {
        Some(index) => {
            let kind = kind.clone();
            let (found, index) = cpu::run(move || {
                Ok((
                    index
                        .as_ref()
                        .as_ref()
                        .map(|index| index.search(&wanted, kind.as_ref()))
                        .transpose()?,
                    index,
                ))
            })
            .await?;
            let lacks = |what: fn(&Index) -> bool| index.as_ref().as_ref().is_some_and(what);
            if lacks(|index| index.lacks_texts) {
                warn(
                    "has more names or descriptions than `limits.max_copy_triples`, so not all \
                     were searched.",
                );
            }
            if lacks(|index| index.lacks_predicates) {
                warn(&format!(
                    "has names and descriptions under more than {MAX_PREDICATES} predicates, so \
                     not all were searched. The operator can add one to `label_predicates`."
                ));
            }
            let mut found = found.unwrap_or_default();
            match index.as_ref() {
                Some(index) if is_expired => {
                    found.sort_by(|a, b| b.score.total_cmp(&a.score));
                    let enough = if index.lacks_types { usize::MAX } else { limit };
                    let confirmed =
                        confirm::confirm(call, &found, &index.roles, &Wanted::new(text), enough)
                            .await?;
                    // The index lacks what has been added since.
                    (
                        if confirmed.is_empty() {
                            scan::scan(call, text).await?
                        } else {
                            confirmed
                        },
                        false,
                    )
                }
                _ => (found, !lacks(|index| index.lacks_types)),
            }
        }
        None => {
            let why = if index.is_some() {
                "has more labels than `limits.max_copy_triples`"
            } else {
                "is still being indexed"
            };
            warn(&format!(
                "{why}, so the store was searched instead: only for labels, with no allowance for \
                 typos or accents, and perhaps not all of them."
            ));
            (scan::scan(call, text).await?, false)
        }
    };
    found.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.iri.cmp(&b.iri)));
    if !has_types {
        found.truncate(if kind.is_some() { usize::MAX } else { limit });
        let iris: Vec<_> = found.iter().map(|found| NamedNode::new_unchecked(&found.iri)).collect();
        let types = values(call, &iris, &[Iri(rdf::TYPE.into())]).await?;
        for (found, iri) in found.iter_mut().zip(&iris) {
            found.types = types
                .get(iri)
                .into_iter()
                .flatten()
                .map(|class| lexical(class).into_owned())
                .collect();
        }
        found.retain(|found| {
            kind.as_ref().is_none_or(|kind| found.types.iter().any(|class| kind.covers(class)))
        });
    }
    if found.is_empty() && kind.is_some() {
        warn("has no match of that `type`. It must be an entity's own class, not one above it.");
    }
    found.truncate(limit);
    Ok(found)
}

/// Whether the dataset has been indexed, and had the IRI then. It sends no request.
pub(super) async fn is_indexed(call: &Call, iri: &NamedNode) -> bool {
    let Some(index) = call.already_derived::<Option<Index>>(KEY) else { return false };
    let iri = iri.clone();
    cpu::run(move || Ok(index.as_ref().as_ref().is_some_and(|index| index.has(iri.as_str()))))
        .await
        .unwrap_or(false)
}

/// IRIs whose names are like `text`, if the dataset has been indexed.
pub(super) async fn similar(call: &Call, text: &str) -> Vec<String> {
    let (Some(index), wanted) =
        (call.already_derived::<Option<Index>>(KEY), Wanted::new(&crate::text::clip(text, 100)))
    else {
        return Vec::new();
    };
    let found = cpu::run(move || {
        index.as_ref().as_ref().map(|index| index.search(&wanted, None)).transpose()
    })
    .await;
    found.ok().flatten().unwrap_or_default().into_iter().map(|found| found.iri).collect()
}
