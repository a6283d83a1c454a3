//! Builds the search index from a dataset's labels, names, values, descriptions and types.

use std::sync::Arc;

use super::catch_up::catch_up;
use super::download::{Download, nodes, texts, types, values};
use super::extraction::Extraction;
use super::facts::Facts;
use super::gaps::{Gaps, too_many_labels};
use super::index::SearchIndex;
use super::layers::Layers;
use super::reading::Reading;
use super::roles::Roles;
use crate::cpu::{self, Pool, Reserved};
use crate::dataset::copy::Gather;
use crate::dataset::{Derived, Index, Reader, Update, index};
use crate::discovery::naming::Role;
use crate::discovery::vocabulary::Vocabulary;
use crate::error::Result;
use crate::graph::Patch;
use crate::store::Snapshot;

impl Index for SearchIndex {
    const NAME: &'static str = "search";

    /// Fails with `too_large` if the labels alone do not fit `limits.max_copy_triples`.
    async fn build(reader: &Reader) -> Result<Self> {
        let vocabulary = index::current::<Vocabulary>(reader).await?;
        let mut roles = Roles::choose(reader.settings(), &vocabulary.predicates);
        let (facts, gaps) = match reader.snapshot().await? {
            Some(data) => extracted(reader, data, roles.clone()).await?,
            None => downloaded(reader, &roles).await?,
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

async fn extracted(
    reader: &Reader,
    data: Snapshot,
    roles: Roles,
) -> Result<(Reserved<Facts>, Gaps)> {
    let type_predicates = reader.dialect().type_predicates();
    let max_triples = reader.limits().max_copy_triples;
    cpu::run(move || {
        let reading = Reading { data: &data, roles: &roles, type_predicates: &type_predicates };
        let extraction = Extraction::new(reading);
        let gaps = extraction.gaps(max_triples)?;
        let facts = cpu::metered(|| extraction.facts(gaps));
        let mut reservation = Pool::shared().open();
        reservation.resize(facts.bytes())?;
        Ok((Reserved { value: facts, reservation }, gaps))
    })
    .await
}

async fn downloaded(reader: &Reader, roles: &Roles) -> Result<(Reserved<Facts>, Gaps)> {
    let labels = roles.predicates(|role| matches!(role, Role::Label(_)));
    let names = roles.predicates(|role| (Role::Name..=Role::Code).contains(&role));
    let descriptions = roles.predicates(|role| role == Role::Description);

    let mut facts = texts(reader, &labels).await?.ok_or_else(too_many_labels)?;
    facts = cpu::run(move || Ok(without_repeats(facts))).await?;
    if facts.triples.len() > reader.limits().max_copy_triples {
        return Err(too_many_labels());
    }
    let gaps = Gaps {
        names: !merge(texts(reader, &names).await?, &mut facts).await?,
        descriptions: !merge(texts(reader, &descriptions).await?, &mut facts).await?,
        types: !merge(types(reader).await?, &mut facts).await?,
        bare_nodes: !merge(nodes(reader).await?, &mut facts).await?,
        values: !merge(values(reader, roles).await?, &mut facts).await?,
    };
    Ok((facts, gaps))
}

/// A store whose default graph is the union gives each triple twice. Blocks.
fn without_repeats(mut facts: Reserved<Facts>) -> Reserved<Facts> {
    facts.value.triples.sort_unstable();
    facts.value.triples.dedup();
    facts
}

/// Adds a download to the facts, and tells whether there was one.
async fn merge(download: Download, facts: &mut Reserved<Facts>) -> Result<bool> {
    let Some(Reserved { value: more, reservation }) = download else { return Ok(false) };
    let known = std::mem::take(&mut facts.value);
    facts.value = cpu::run(move || Ok(known.merged(more))).await?;
    drop(reservation);
    facts.reservation.resize(facts.value.bytes())?;
    Ok(true)
}
