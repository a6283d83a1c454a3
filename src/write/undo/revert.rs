//! Takes a change back, on as much of the data as that needs.

use std::sync::Arc;

use oxrdf::{BlankNode, Quad};
use rustc_hash::FxHashMap;

use super::molecule::blank_nodes;
use super::slot::{self, Slot, value_hash};
use super::{Scene, Statements, Undo, intern};
use crate::dataset::copy::{Needs, Replay, Transition};
use crate::error::{Code, Error, Remedy, Result};
use crate::graph::{Id, Ids, Quads};
use crate::store::Snapshot;
use crate::text::clip;

/// What to do if the data around a change is no longer as that left it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Force {
    No,
    /// Remove what is left of its additions, and put back its removals.
    Yes,
}

impl Undo {
    pub fn into_replay(self, force: Force) -> Replay {
        Arc::new(move |before, needs| self.revert(before, needs, force))
    }

    fn revert(&self, mut before: Snapshot, needs: &Needs, force: Force) -> Result<Transition> {
        let statements = self.statements.map(|quads| intern(quads, &mut before.quads));
        let mut scene = Scene::of(&statements, &before.quads, needs);
        needs.end_stage();
        if force == Force::No {
            self.check_for_conflict(&scene, &before.quads)?;
        }
        let mut after = before.clone();
        revert_by_value(&statements, &scene.slots, &before.quads, needs, &mut after.quads);
        for molecule in &scene.molecules.after {
            for ids in scene.twins.take(molecule).unwrap_or_default() {
                after.quads.remove_ids(ids);
            }
        }
        for molecule in &scene.molecules.before {
            insert_with_new_nodes(&molecule.statements, &mut after.quads);
        }
        Ok(Transition::new(before, after))
    }

    fn check_for_conflict(&self, scene: &Scene, data: &Quads) -> Result<()> {
        let present = scene.fingerprints();
        if present == self.fingerprints {
            return Ok(());
        }
        let place = present.iter().zip(&self.fingerprints).take_while(|(a, b)| a == b).count();
        let show = |id: Id| clip(&data.term(id).to_string(), 200).into_owned();
        Err(conflict(match scene.slots.get(place) {
            Some(Slot { key: [subject, predicate, _], .. }) => {
                format!("the values of {} for {}", show(*subject), show(*predicate))
            }
            None => {
                let molecule = scene.molecules.iter().nth(place - scene.slots.len());
                let first = molecule.and_then(|molecule| data.quad(molecule.statements[0]));
                let first = first.as_ref().map(Quad::to_string).unwrap_or_default();
                format!("the blank nodes around `{}`", clip(&first, 300))
            }
        }))
    }
}

fn conflict(what: String) -> Error {
    let hint =
        "Revert the later changes first, or pass `force: true` to revert this one over them.";
    let error = Code::Conflict.error(format!("{what} have changed since"), hint);
    error.with_remedy(Remedy::ListChanges)
}

/// Reverts the statements that can be named. The store may spell their values otherwise.
fn revert_by_value(
    statements: &Statements<Ids>,
    slots: &[Slot],
    before: &Quads,
    needs: &Needs,
    after: &mut Quads,
) {
    let value_of = |ids @ [.., value, _]: Ids| (Slot::key_of(ids), value_hash(value, before));
    let mut stored = FxHashMap::default();
    if needs.is_partial() {
        let all = slots.iter().flat_map(|slot| slot::statements(slot.key, before));
        stored.extend(all.map(|ids| (value_of(ids), ids)));
    }
    let as_stored = |ids: Ids| match stored.get(&value_of(ids)) {
        Some(stored) if !before.contains(ids) => *stored,
        _ => ids,
    };
    let can_be_named = |ids: &&Ids| !needs.is_partial() || blank_nodes(before, **ids).is_empty();
    for ids in statements.added.iter().filter(can_be_named) {
        after.remove_ids(as_stored(*ids));
    }
    for ids in statements.removed.iter().filter(can_be_named) {
        let is_back = after.contains(as_stored(*ids));
        if !is_back {
            after.insert_ids(*ids);
        }
    }
}

fn insert_with_new_nodes(molecule: &[Ids], quads: &mut Quads) {
    let mut new_nodes = FxHashMap::default();
    for ids in molecule {
        for node in blank_nodes(quads, *ids) {
            new_nodes.entry(node).or_insert_with(|| quads.intern(BlankNode::default().into()));
        }
        quads.insert_ids(ids.map(|id| new_nodes.get(&id).copied().unwrap_or(id)));
    }
}
