//! Applies rule tables until nothing new follows.
//!
//! A rule is matched against everything once, when it is made. After that it is only matched from
//! each new fact.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::closure::{Closure, Fact};
use super::rule::{Bindings, Rule, Template, solve, unify};
use crate::error::Result;
use crate::graph::Id;
use crate::text::clip;

pub fn saturate(closure: &mut Closure, tables: &[&'static str]) -> Result<()> {
    let lines = tables.iter().flat_map(|table| table.lines()).filter(|line| !line.is_empty());
    let templates =
        lines.map(|line| Template::parse(line, &mut closure.quads)).collect::<Result<Vec<_>>>()?;
    let mut rules = IndexSet::<Rule, FxBuildHasher>::default();
    // Each body atom, as the numbers of its rule and of itself, under its constant predicate and
    // object.
    let mut triggers = FxHashMap::<(Option<Id>, Option<Id>), Vec<(usize, usize)>>::default();
    let mut found = Found::default();
    loop {
        let known = rules.len();
        templates
            .iter()
            .for_each(|template| template.instantiate(closure, |rule| _ = rules.insert(rule)));
        if rules.len() == known {
            return Ok(());
        }
        for (number, rule) in rules.iter().enumerate().skip(known) {
            for (place, [_, p, o]) in rule
                .body
                .iter()
                .enumerate()
                .filter_map(|(place, atom)| Some((place, atom.pattern()?)))
            {
                triggers
                    .entry((p.term(), p.term().and(o.term())))
                    .or_default()
                    .push((number, place));
            }
            solve(
                closure,
                &mut rule.body.clone(),
                &mut vec![None; rule.variables],
                &mut |bindings| found.note(closure, rule, bindings),
            );
            found.add_to(closure)?;
        }
        let (mut atoms, mut bindings) = (Vec::new(), Vec::new());
        while let Some(fact @ [_, p, o]) = found.pending.pop() {
            for (number, place) in [(Some(p), Some(o)), (Some(p), None), (None, None)]
                .iter()
                .filter_map(|key| triggers.get(key))
                .flatten()
            {
                let rule = &rules[*number];
                atoms.clone_from(&rule.body);
                bindings.resize(rule.variables, None);
                let Some(pattern) = atoms.remove(*place).pattern() else { continue };
                unify(&pattern, &fact, &mut bindings, &mut |bindings| {
                    solve(closure, &mut atoms, bindings, &mut |bindings| {
                        found.note(closure, rule, bindings)
                    })
                });
            }
            found.add_to(closure)?;
        }
    }
}

#[derive(Default)]
struct Found {
    /// Facts to add, once the match that reads the indexes is over.
    fresh: IndexSet<Fact, FxBuildHasher>,
    /// Facts that were added, and have not yet been tried against the rules.
    pending: Vec<Fact>,
    contradiction: Option<String>,
}

impl Found {
    fn note(&mut self, closure: &Closure, rule: &Rule, bindings: &Bindings) {
        for pattern in &rule.head {
            if let [Some(s), Some(p), Some(o)] = pattern.map(|slot| slot.value(bindings))
                && !closure.was_given(&[s, p, o])
            {
                self.fresh.insert([s, p, o]);
            }
        }
        if rule.head.is_empty() && self.contradiction.is_none() {
            let terms = |pattern: [_; 3]| {
                pattern.map(|slot: super::rule::Slot| {
                    slot.value(bindings)
                        .map(|id| closure.quads.term(id).to_string())
                        .unwrap_or_default()
                })
            };
            let facts: Vec<_> = rule
                .body
                .iter()
                .filter_map(|atom| Some(terms(atom.pattern()?).join(" ")))
                .collect();
            self.contradiction =
                Some(format!("rule {} forbids {}", rule.name, clip(&facts.join(" with "), 400)));
        }
    }

    fn add_to(&mut self, closure: &mut Closure) -> Result<()> {
        // Taken, not drained: emptying a table that once was large costs its whole size each time.
        for fact in std::mem::take(&mut self.fresh) {
            self.pending.extend(closure.add(fact)?.then_some(fact));
        }
        if closure.contradiction.is_none() {
            closure.contradiction.clone_from(&self.contradiction);
        }
        Ok(())
    }
}
