//! A set of rules, indexed by the facts that they take and give.

use std::ops::ControlFlow::{Break, Continue};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::closure::{Closure, Fact};
use super::matching::{solve, solve_until, unify};
use super::rule::{Atom, Bindings, Pattern, Rule};
use crate::graph::Id;

/// Roughly what a rule takes, with its places in the indexes.
const RULE_BYTES: usize = 500;

#[derive(Default)]
pub struct Program {
    /// A rule's place here is its number.
    rules: IndexSet<Rule, FxBuildHasher>,
    bodies: Places,
    heads: Places,
}

/// Buffers that many matches share. A match leaves every variable unbound.
#[derive(Default)]
pub struct Scratch {
    atoms: Vec<Atom>,
    bindings: Vec<Option<Id>>,
}

impl Program {
    /// Adds a rule, unless it is there already.
    pub fn insert(&mut self, rule: Rule) {
        let (number, is_new) = self.rules.insert_full(rule);
        if is_new {
            let rule = &self.rules[number];
            self.bodies.insert(number, rule.body.iter().map(Atom::pattern));
            self.heads.insert(number, rule.head.iter().copied().map(Some));
        }
    }

    /// Its rules, in the order in which they were added.
    pub fn rules(&self) -> impl ExactSizeIterator<Item = &Rule> {
        self.rules.iter()
    }

    pub fn bytes(&self) -> usize {
        self.rules.len() * RULE_BYTES
    }

    /// Calls `on_match` for each match of a rule's body that has this fact in it.
    pub fn match_from(
        &self,
        fact: Fact,
        closure: &Closure,
        Scratch { atoms, bindings }: &mut Scratch,
        on_match: &mut dyn FnMut(&Rule, &Bindings),
    ) {
        for place in self.bodies.of(fact) {
            let rule = &self.rules[place.rule];
            atoms.clone_from(&rule.body);
            bindings.resize(rule.variable_count, None);
            let Some(pattern) = atoms.remove(place.pattern).pattern() else { continue };
            let _ = unify(&pattern, &fact, bindings, &mut |bindings| {
                solve(closure, atoms, bindings, &mut |bindings| on_match(rule, bindings));
                Continue(())
            });
        }
    }

    /// Whether some rule gives the fact in one step.
    pub fn derives(&self, fact: Fact, closure: &Closure) -> bool {
        self.heads.of(fact).any(|place| {
            let rule = &self.rules[place.rule];
            let mut atoms = rule.body.clone();
            let mut bindings = vec![None; rule.variable_count];
            let flow = unify(&rule.head[place.pattern], &fact, &mut bindings, &mut |bindings| {
                solve_until(closure, &mut atoms, bindings, &mut |_| Break(()))
            });
            flow.is_break()
        })
    }
}

/// A triple pattern of a rule, as the number of the rule and its place in the body or the head.
struct Place {
    rule: usize,
    pattern: usize,
}

/// Places, under their patterns' constant predicate and object. The object counts only where the
/// predicate is constant too.
#[derive(Default)]
struct Places(FxHashMap<(Option<Id>, Option<Id>), Vec<Place>>);

impl Places {
    fn insert(&mut self, rule: usize, patterns: impl Iterator<Item = Option<Pattern>>) {
        for (number, pattern) in patterns.enumerate() {
            let Some([_, predicate, object]) = pattern else { continue };
            let key = match predicate.constant() {
                Some(predicate) => (Some(predicate), object.constant()),
                None => (None, None),
            };
            self.0.entry(key).or_default().push(Place { rule, pattern: number });
        }
    }

    /// The places whose patterns the fact may match.
    fn of(&self, [_, predicate, object]: Fact) -> impl Iterator<Item = &Place> {
        let keys = [(Some(predicate), Some(object)), (Some(predicate), None), (None, None)];
        keys.into_iter().filter_map(|key| self.0.get(&key)).flatten()
    }
}
