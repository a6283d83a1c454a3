//! Builds the search index from a dataset's labels, names, values, descriptions and types.

use std::sync::Arc;

use super::catch_up::catch_up;
use super::download::{Download, nodes, texts, types, values};
use super::facts::Facts;
use super::index::{Gaps, SearchIndex};
use super::layers::Layers;
use super::roles::Roles;
use crate::cpu::{self, Reserved};
use crate::dataset::copy::Gather;
use crate::dataset::{Derived, Index, Reader, Update, index};
use crate::discovery::naming::Role;
use crate::discovery::vocabulary::Vocabulary;
use crate::error::{Code, Error, Result};
use crate::graph::Patch;

impl Index for SearchIndex {
    const NAME: &'static str = "search";

    /// Fails with `too_large` if the labels alone do not fit `limits.max_copy_triples`.
    async fn build(reader: &Reader) -> Result<Self> {
        let vocabulary = index::current::<Vocabulary>(reader).await?;
        let mut roles = Roles::choose(reader.settings(), &vocabulary.predicates);
        let labels = roles.predicates(|role| matches!(role, Role::Label(_)));
        let names = roles.predicates(|role| (Role::Name..=Role::Code).contains(&role));
        let descriptions = roles.predicates(|role| role == Role::Description);

        let mut facts = texts(reader, &labels).await?.ok_or_else(too_many_labels)?;
        facts = cpu::run(move || Ok(without_repeats(facts))).await?;
        if facts.triples.len() > reader.limits().max_copy_triples {
            return Err(too_many_labels());
        }
        let gaps = Gaps {
            names: is_gap(texts(reader, &names).await?, &mut facts).await?,
            descriptions: is_gap(texts(reader, &descriptions).await?, &mut facts).await?,
            types: is_gap(types(reader).await?, &mut facts).await?,
            bare_nodes: is_gap(nodes(reader).await?, &mut facts).await?,
            values: is_gap(values(reader, &roles).await?, &mut facts).await?,
        };
        let languages = reader.settings().languages.clone();
        cpu::run(move || {
            let Reserved { value: mut facts, reservation: _held } = facts;
            for term in vocabulary.predicates.iter().chain(&vocabulary.classes) {
                facts.add_node(term.as_ref());
            }
            for predicate in roles.predicates(|role| role == Role::Code) {
                let sharing = facts.sharing(predicate.as_ref());
                roles.codes.insert(predicate, sharing);
            }
            let layers = Layers::of(facts, &roles)?;
            let predicates = Arc::new(vocabulary.predicates.clone());
            Ok(Self { layers, roles, predicates, languages, gaps })
        })
        .await
    }

    async fn after(old: Derived<Self>, patch: Arc<Patch>, reader: &Reader) -> Result<Update<Self>> {
        catch_up(old.value.clone(), &patch, reader).await
    }

    fn bytes(&self) -> usize {
        self.layers.bytes()
    }
}

fn too_many_labels() -> Error {
    Code::TooLarge.error(
        "it has more labels than `limits.max_copy_triples`",
        "Ask the operator to raise that limit.",
    )
}

/// A store whose default graph is the union gives each triple twice. Blocks.
fn without_repeats(mut facts: Reserved<Facts>) -> Reserved<Facts> {
    facts.value.triples.sort_unstable();
    facts.value.triples.dedup();
    facts
}

/// Adds a download to the facts, or tells that there is none.
async fn is_gap(download: Download, facts: &mut Reserved<Facts>) -> Result<bool> {
    let Some(Reserved { value: more, reservation }) = download else { return Ok(true) };
    let known = std::mem::take(&mut facts.value);
    facts.value = cpu::run(move || Ok(known.merged(more))).await?;
    drop(reservation);
    facts.reservation.resize(facts.value.bytes())?;
    Ok(false)
}
