//! Matches the atoms of a rule against the facts, by backtracking.

use std::ops::ControlFlow::{self, Continue};

use oxrdf::vocab::rdf;
use rustc_hash::FxHashSet;

use super::closure::Closure;
use super::rule::{Atom, Bindings, Slot};
use crate::graph::Id;
use crate::rdf::lexical;

/// Calls `on_match` for each way to match all the atoms. It restores `atoms` and `bindings`.
pub fn solve(
    closure: &Closure,
    atoms: &mut [Atom],
    bindings: &mut Bindings,
    on_match: &mut dyn FnMut(&Bindings),
) {
    let _ = solve_until(closure, atoms, bindings, &mut |bindings| {
        on_match(bindings);
        Continue(())
    });
}

/// The same, until `on_match` breaks off.
pub fn solve_until(
    closure: &Closure,
    atoms: &mut [Atom],
    bindings: &mut Bindings,
    on_match: &mut dyn FnMut(&Bindings) -> ControlFlow<()>,
) -> ControlFlow<()> {
    crate::cpu::checkpoint();
    // `max_by_key` gives the last of equals, so ties go to the atom that is written first.
    let best = (0..atoms.len()).rev().max_by_key(|index| priority(&atoms[*index], bindings));
    let Some(best) = best else { return on_match(bindings) };
    atoms[..=best].rotate_right(1);
    let atom = atoms[0];
    let flow = match_atom(closure, atom, bindings, &mut |bindings| {
        solve_until(closure, &mut atoms[1..], bindings, on_match)
    });
    atoms[..=best].rotate_left(1);
    flow
}

/// Calls `then` for each way to match one atom.
fn match_atom(
    closure: &Closure,
    atom: Atom,
    bindings: &mut Bindings,
    then: &mut dyn FnMut(&mut Bindings) -> ControlFlow<()>,
) -> ControlFlow<()> {
    match atom {
        Atom::Triple(pattern) => {
            for fact in closure.matching(pattern.map(|slot| slot.value(bindings))) {
                unify(&pattern, &fact, bindings, then)?;
            }
        }
        Atom::Different(a, b) => {
            if a.value(bindings) != b.value(bindings) {
                then(bindings)?;
            }
        }
        Atom::SameText(a, b) => {
            let term = |slot: Slot| Some(closure.quads.term(slot.value(bindings)?).into_owned());
            if term(a).as_ref().map(lexical) == term(b).as_ref().map(lexical) {
                then(bindings)?;
            }
        }
        Atom::Member { list, member } => {
            if let Some(list) = list.value(bindings) {
                for id in list_members(closure, list) {
                    unify(&[member], &[id], bindings, then)?;
                }
            }
        }
    }
    Continue(())
}

/// How cheap an atom is to match next. The cheapest has the highest priority.
fn priority(atom: &Atom, bindings: &Bindings) -> i8 {
    let is_bound = |slot: Slot| slot.value(bindings).is_some();
    match *atom {
        Atom::Triple([subject, predicate, object]) => {
            // A class, which is a constant, has many more instances than a node has neighbours.
            let object_weight = if object.constant().is_some() { 2 } else { 3 };
            4 * i8::from(is_bound(subject))
                + i8::from(is_bound(predicate))
                + object_weight * i8::from(is_bound(object))
        }
        Atom::Different(a, b) | Atom::SameText(a, b) if is_bound(a) && is_bound(b) => 10,
        Atom::Member { list, .. } if is_bound(list) => 2,
        // It has to wait until other atoms have bound its variables.
        _ => -1,
    }
}

/// Calls `then` with the variables among `slots` bound to `terms`, unless a slot already has
/// another value. It leaves `bindings` as they were.
pub fn unify(
    slots: &[Slot],
    terms: &[Id],
    bindings: &mut Bindings,
    then: &mut dyn FnMut(&mut Bindings) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let ([slot, other_slots @ ..], [term, other_terms @ ..]) = (slots, terms) else {
        return then(bindings);
    };
    if let Slot::Variable(number) = *slot
        && bindings[number].is_none()
    {
        bindings[number] = Some(*term);
        let flow = unify(other_slots, other_terms, bindings, then);
        bindings[number] = None;
        return flow;
    }
    if slot.value(bindings) == Some(*term) {
        return unify(other_slots, other_terms, bindings, then);
    }
    Continue(())
}

/// The members of an RDF list. There are none if the list breaks off or runs in a circle.
pub fn list_members(closure: &Closure, head: Id) -> Vec<Id> {
    let first = closure.quads.id(rdf::FIRST.into());
    let rest = closure.quads.id(rdf::REST.into());
    let nil = closure.quads.id(rdf::NIL.into());
    let (Some(first), Some(rest)) = (first, rest) else { return Vec::new() };

    let mut members = Vec::new();
    let mut seen = FxHashSet::default();
    let mut cell = head;
    while Some(cell) != nil {
        if seen.insert(cell)
            && let Some(member) = any_object(closure, cell, first)
            && let Some(next) = any_object(closure, cell, rest)
        {
            members.push(member);
            cell = next;
        } else {
            return Vec::new();
        }
    }
    members
}

fn any_object(closure: &Closure, subject: Id, predicate: Id) -> Option<Id> {
    let [.., object] = closure.matching([Some(subject), Some(predicate), None]).next()?;
    Some(object)
}
