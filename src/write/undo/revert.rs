//! Takes a change back, on as much of the data as that needs.

use std::sync::Arc;

use oxrdf::BlankNode;
use rustc_hash::FxHashMap;

use super::molecule::{self, Molecule};
use super::shape::{blank_nodes, pair_nodes};
use super::slot::{self, Slot, value_hash};
use super::{Scene, Statements, Undo, intern};
use crate::dataset::copy::{Needs, Replay, Transition};
use crate::error::{Code, Error, Remedy, Result};
use crate::graph::{Id, Ids, Quads};
use crate::store::{Change, MAX_MATCHED_STATEMENTS, Snapshot};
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
        self.revert_molecules(&mut scene, &before.quads, &mut after.quads)?;
        Ok(Transition::new(before, after))
    }

    /// Gives the molecules their earlier statements, on the nodes that the store has for them.
    fn revert_molecules(&self, scene: &mut Scene, before: &Quads, after: &mut Quads) -> Result<()> {
        let Scene { slots, molecules, twins } = scene;
        let mut stored_nodes = FxHashMap::default();
        for molecule in &molecules.after {
            let Some(twin) = twins.take(molecule) else {
                if molecule.has_trace_in(before) {
                    return Err(cannot_force(molecule, before));
                }
                continue;
            };
            if !molecules.before.is_empty() && twin.len() <= MAX_MATCHED_STATEMENTS {
                let pairs = pair_nodes(&molecule.statements, &twin, before);
                stored_nodes.extend(pairs.unwrap_or_default());
            }
            for ids in twin {
                after.remove_ids(ids);
            }
        }
        let twins_then = self.fingerprints.iter().skip(slots.len() + molecules.after.len());
        for (molecule, &count) in molecules.before.iter().zip(twins_then) {
            let is_edited =
                molecule.statements.iter().flatten().any(|id| stored_nodes.contains_key(id));
            let is_back = !is_edited && twins.of(molecule).len() as u64 > count;
            if is_back {
                twins.take(molecule);
            } else {
                insert_molecule(&molecule.statements, &mut stored_nodes, after);
            }
        }
        Ok(())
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
                molecule.map(|molecule| describe(molecule, data)).unwrap_or_default()
            }
        }))
    }
}

/// The change that makes a revert's transition in the store.
pub fn to_change(Transition { delta, .. }: Transition, needs: &Needs) -> Change {
    let context = if needs.is_partial() { molecule::context(&delta, needs) } else { Vec::new() };
    let context = context.into_iter().filter_map(|ids| delta.quads.quad(ids)).collect();
    Change::Patch { patch: Arc::new(delta.to_patch()), context }
}

fn describe(molecule: &Molecule, data: &Quads) -> String {
    let first = data.statement(molecule.statements[0]).to_string();
    format!("the blank nodes around `{}`", clip(&first, 300))
}

fn cannot_force(molecule: &Molecule, data: &Quads) -> Error {
    let nodes = describe(molecule, data);
    let message = format!("{nodes} have changed since, and only their statements identify them");
    let hint = "Revert the later changes first, or write an update that corrects the data.";
    Code::Conflict.error(message, hint).with_remedy(Remedy::ListChanges)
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

/// A node that is not among the `stored_nodes` is a new one.
fn insert_molecule(molecule: &[Ids], stored_nodes: &mut FxHashMap<Id, Id>, quads: &mut Quads) {
    for ids in molecule {
        for node in blank_nodes(quads, *ids) {
            stored_nodes.entry(node).or_insert_with(|| quads.intern(BlankNode::default().into()));
        }
        quads.insert_ids(ids.map(|id| stored_nodes.get(&id).copied().unwrap_or(id)));
    }
}
