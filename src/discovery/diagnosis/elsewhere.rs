//! Looks for a term in the caller's other datasets.

use std::time::Duration;

use futures_util::future::join_all;
use oxrdf::{NamedNode, Quad, TermRef};

use super::lexicon::Lexicon;
use crate::config::DatasetName;
use crate::cpu;
use crate::dataset::{Health, Reader, index};
use crate::discovery::describe::occurs;
use crate::discovery::search;
use crate::discovery::vocabulary::Vocabulary;
use crate::error::Result;
use crate::graph::Patch;

/// How long other datasets may take, so that a hung one leaves time for the rest.
const PATIENCE_ELSEWHERE: Duration = Duration::from_millis(500);
const MAX_OTHER_DATASETS: usize = 16;

/// Another of the caller's datasets that is known to have the IRI.
pub async fn other_holder(reader: &Reader, iri: &NamedNode) -> Option<DatasetName> {
    let others = reader.allowlist.datasets().filter(|other| {
        other.name != reader.dataset.name
            && other.members().is_empty()
            && other.health() != Health::Down
    });
    let others: Vec<_> =
        others.take(MAX_OTHER_DATASETS).map(|other| reader.of(other.clone())).collect();
    let probes = others
        .iter()
        .map(|other| tokio::time::timeout(PATIENCE_ELSEWHERE, is_known_to_hold(other, iri)));
    let holder = join_all(probes).await.iter().position(|holds| matches!(holds, Ok(Ok(true))))?;
    Some(others[holder].dataset.name.clone())
}

/// Whether this process knows that a dataset has the IRI. A remote store is not asked: the call did
/// not name it, so it must not learn the IRI.
async fn is_known_to_hold(reader: &Reader, iri: &NamedNode) -> Result<bool> {
    if reader.dialect().is_in_process {
        return occurs(reader, iri).await;
    }
    if search::is_indexed(reader, iri)
        || index::at_hand::<Vocabulary>(reader).is_some_and(|known| known.contains(iri))
    {
        return Ok(true);
    }
    // Indexes take a write only when they are next needed, so its change is looked at here.
    let Some(changes) = index::unseen_changes(reader) else { return Ok(false) };
    let was_in_use = index::latest::<Vocabulary>(reader).is_some_and(|known| known.contains(iri))
        || index::latest::<Lexicon>(reader).is_some_and(|known| known.used.contains(iri));
    let iri = iri.clone();
    cpu::run(move || {
        let by_last_change = changes.iter().rev().find_map(|patch| is_held_after(patch, &iri));
        Ok(by_last_change.unwrap_or(was_in_use))
    })
    .await
}

/// Whether a store is sure to have the IRI after a change. `None` if that does not touch it.
fn is_held_after(patch: &Patch, iri: &NamedNode) -> Option<bool> {
    let has_iri = |quad: &Quad| {
        let Quad { subject, predicate, object, .. } = quad;
        [TermRef::from(subject), predicate.into(), object.into()].contains(&iri.into())
    };
    if patch.added.iter().any(has_iri) {
        return Some(true);
    }
    if patch.removed.iter().any(has_iri) { Some(false) } else { None }
}
