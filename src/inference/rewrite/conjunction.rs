//! Rewrites triple patterns and paths that are joined with each other.
//!
//! A union of many classes or properties looks large to any planner, so the order is chosen here.
//! It starts at the narrowest pattern. One whose variables are all bound by then becomes a test.

use std::collections::HashSet;

use oxrdf::Variable;
use oxrdf::vocab::rdf;
use spargebra::algebra::GraphPattern;
use spargebra::term::TermPattern;

use super::atom::Atom;
use super::build::{distinct, filtered, join};
use super::layout::Layout;
use super::scope::{Notes, Omission, Scope};
use super::ways::Blank;

/// How many matches a pattern is likely to have, fewest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Breadth {
    Check,
    OfSubject,
    OfBoundObject,
    OfConstantObject,
    OfClass,
    OfPredicate,
    Unbounded,
}

pub fn is_conjunction(pattern: &GraphPattern) -> bool {
    match pattern {
        GraphPattern::Bgp { .. } | GraphPattern::Path { .. } => true,
        GraphPattern::Join { left, right } => is_conjunction(left) && is_conjunction(right),
        _ => false,
    }
}

/// Rewrites a conjunction in place, and tells whether it may now give a solution more than once.
/// `None` if it cannot be rewritten.
pub fn rewrite_conjunction(
    pattern: &mut GraphPattern,
    scope: &Scope,
    notes: &mut Notes,
) -> Option<bool> {
    let mut atoms = Vec::new();
    collect(pattern, scope, notes, &mut atoms)?;
    note_losses(&atoms, scope, notes);
    let is_inferred = atoms.iter().any(Atom::is_inferred);
    let is_at_hand = matches!(scope.target.layout, Layout::DefaultGraph { .. } | Layout::Merged(_));
    if is_at_hand && scope.graphs.is_empty() && !atoms.iter().any(|atom| atom.repeats(scope)) {
        return Some(false);
    }
    notes.is_changed = true;

    let is_lateral = scope.target.needs_lateral && (is_inferred || !is_at_hand);
    let mut steps = GraphPattern::default();
    let mut bound = HashSet::new();
    let mut repeats = false;
    while let Some(atom) = take_narrowest(&mut atoms, &(&bound | &scope.expected)) {
        let is_bound = atom.variables.iter().all(|variable| bound.contains(variable));
        if is_bound && (atom.is_inferred() || atom.variables.is_empty()) {
            let test = atom.test(&scope.giving(&bound), notes)?;
            steps = filtered(steps, [test]);
            continue;
        }
        let is_first = steps == GraphPattern::default();
        if is_first && atom.is_inferred() && scope.expected.is_empty() {
            // The other patterns are then looked up once for each of its matches.
            steps = distinct(atom.pattern(scope, notes)?, atom.variables.clone());
        } else if is_lateral && !is_first {
            let right = atom.pattern(&scope.giving(&bound), notes)?;
            steps = GraphPattern::Lateral { left: Box::new(steps), right: Box::new(right) };
            repeats |= atom.repeats(scope);
        } else {
            let joined = Scope { expected: &bound | &scope.expected, ..scope.clone() };
            steps = join([steps, atom.pattern(&joined, notes)?]);
            repeats |= atom.repeats(scope);
        }
        bound.extend(atom.variables);
    }
    *pattern = steps;
    Some(repeats)
}

fn collect(
    pattern: &GraphPattern,
    scope: &Scope,
    notes: &mut Notes,
    atoms: &mut Vec<Atom>,
) -> Option<()> {
    match pattern {
        GraphPattern::Bgp { patterns } => {
            for triple in patterns {
                atoms.push(Atom::of_triple(triple.clone(), scope, notes)?);
            }
        }
        GraphPattern::Path { subject, path, object } => {
            atoms.push(Atom::of_path(subject.clone(), path.clone(), object.clone(), scope, notes)?);
        }
        GraphPattern::Join { left, right } => {
            collect(left, scope, notes, atoms)?;
            collect(right, scope, notes, atoms)?;
        }
        _ => return None,
    }
    Some(())
}

/// Notes an omission for a match with a blank node of the schema, unless the query would drop that
/// match anyway.
fn note_losses(atoms: &[Atom], scope: &Scope, notes: &mut Notes) {
    let mut stored = HashSet::new();
    for atom in atoms {
        if atom.predicate.is_some() && atom.ways.lost.is_empty() {
            stored.extend(&atom.variables);
        }
        notes.from_schema.extend(atom.ways.assigned().cloned());
    }
    let is_dropped = |blank: &Blank| {
        scope.named.contains(&blank.variable)
            || (blank.is_of_file && stored.contains(&blank.variable))
    };
    let mut lost = atoms.iter().flat_map(|atom| &atom.ways.lost);
    if lost.any(|blanks| !blanks.iter().any(is_dropped)) {
        notes.omit(Omission::Unnamed);
    }
}

/// Of equally narrow ones, it takes the first that was written.
fn take_narrowest(atoms: &mut Vec<Atom>, bound: &HashSet<Variable>) -> Option<Atom> {
    let position = (0..atoms.len()).min_by_key(|position| breadth(&atoms[*position], bound))?;
    Some(atoms.remove(position))
}

fn breadth(atom: &Atom, bound: &HashSet<Variable>) -> Breadth {
    let is_known = |end: &TermPattern| match end {
        TermPattern::Variable(variable) => bound.contains(variable),
        _ => true,
    };
    if is_known(&atom.subject) {
        return if is_known(&atom.object) { Breadth::Check } else { Breadth::OfSubject };
    }
    match (&atom.predicate, &atom.object) {
        (Some(_), object) if !is_known(object) => Breadth::OfPredicate,
        (None, object) if !is_known(object) => Breadth::Unbounded,
        (Some(predicate), _) if *predicate == rdf::TYPE => Breadth::OfClass,
        (_, TermPattern::Variable(_)) => Breadth::OfBoundObject,
        _ => Breadth::OfConstantObject,
    }
}
