//! Follows rules backwards, from a triple pattern to the asserted triples that give it a match.

use indexmap::IndexSet;

use super::schema::Schema;
use crate::graph::{Id, Quads};
use crate::inference::closure::is_resource;
use crate::inference::data_rules::DataRule;
use crate::inference::rule::{Pattern, Slot};

/// The variables that one pattern can have. A rule's own are numbered from here on.
const PATTERN_VARIABLES: usize = 3;
/// No query could hold more derivations than this.
const MAX_DERIVATIONS: usize = 50_000;

/// Each triple that matches `source` entails `goal`. Variables are numbered by their first place in
/// the source.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Derivation {
    pub source: Pattern,
    pub goal: Pattern,
    /// On the way, the source's object is a subject, which no literal can be.
    pub needs_resource: bool,
    /// The source is a chain of any number of triples of a transitive property.
    pub is_chain: bool,
}

pub struct Unfolding {
    /// Each takes at least one rule.
    pub derivations: IndexSet<Derivation>,
    /// No goal follows in any other way, such as from several triples at once.
    pub is_complete: bool,
}

/// The ways in which the `goal` follows from one triple. `terms` knows its ids. `None` if there are
/// too many.
pub fn unfold(schema: &Schema, terms: &Quads, goal: Pattern) -> Option<Unfolding> {
    let mut unfolding = Unfolding { derivations: IndexSet::new(), is_complete: true };
    let mut pending = vec![Derivation::trivial(goal)];
    while let Some(derivation) = pending.pop() {
        crate::cpu::checkpoint();
        let [_, predicate, object] = derivation.source.map(Slot::constant);
        for rule in schema.rules.deriving([predicate, object]) {
            let Some(next) = derivation.through(rule, terms) else { continue };
            // What the schema has settled needs no data, and no RDF triple has a blank predicate.
            let goal = next.goal.map(Slot::constant);
            if matches!(goal, [Some(s), Some(p), Some(o)] if schema.closure.was_derived(&[s, p, o]))
                || goal[1].is_some_and(|id| terms.term(id).is_blank_node())
            {
                continue;
            }
            if rule.is_transitive {
                // Whatever starts a chain starts one of its triples.
                if next.has_both_ends() {
                    unfolding.derivations.insert(Derivation { is_chain: true, ..next });
                }
            } else if rule.body.len() > 1 {
                unfolding.is_complete = false;
            } else if unfolding.derivations.insert(next) {
                pending.push(next);
            }
        }
        if unfolding.derivations.len() > MAX_DERIVATIONS {
            return None;
        }
    }
    Some(unfolding)
}

impl Derivation {
    /// A triple entails itself.
    pub fn trivial(goal: Pattern) -> Self {
        Self { source: goal, goal, needs_resource: false, is_chain: false }.renumbered()
    }

    /// Whether the goal depends on this place of the source.
    fn uses(&self, slot: Slot) -> bool {
        slot.constant().is_some() || self.goal.contains(&slot)
    }

    fn has_both_ends(&self) -> bool {
        let [subject, _, object] = self.source;
        subject == object || (self.uses(subject) && self.uses(object))
    }

    /// The asserted triples from which it gives `fact`. `None` if its goal does not match that.
    pub fn source_of(&self, fact: [Id; 3]) -> Option<[Option<Id>; 3]> {
        let mut unifier = Unifier(vec![None; PATTERN_VARIABLES]);
        unifier.unify(self.goal, fact.map(Slot::Constant))?;
        Some(self.source.map(|slot| unifier.resolve(slot).constant()))
    }

    /// The derivation in which the source is the rule's conclusion. `None` if it cannot be. Its own
    /// source is the rule's body or, if that has several triples, the conclusion itself.
    fn through(&self, rule: &DataRule, terms: &Quads) -> Option<Self> {
        let apart = |pattern: Pattern| {
            pattern.map(|slot| match slot {
                Slot::Variable(number) => Slot::Variable(PATTERN_VARIABLES + number),
                constant => constant,
            })
        };
        let mut unifier = Unifier(vec![None; PATTERN_VARIABLES + rule.variable_count]);
        unifier.unify(self.source, apart(rule.head))?;
        let resolved = |pattern: Pattern| pattern.map(|slot| unifier.resolve(slot));
        let conclusion = resolved(self.source);
        let source = match rule.body[..] {
            [only] => resolved(apart(only)),
            _ => conclusion,
        };

        let mut resources = vec![conclusion[0], source[0]];
        if self.needs_resource {
            resources.push(conclusion[2]);
        }
        let may_be_resource =
            |slot: &Slot| slot.constant().is_none_or(|id| is_resource(terms.term(id)));
        if !resources.iter().chain([&source[1]]).all(may_be_resource) {
            return None;
        }
        let needs_resource = source[2].constant().is_none()
            && !source[..2].contains(&source[2])
            && resources.contains(&source[2]);
        let goal = resolved(self.goal);
        Some(Self { source, goal, needs_resource, is_chain: false }.renumbered())
    }

    fn renumbered(self) -> Self {
        let renumber = |slot: Slot| match self.source.iter().position(|own| *own == slot) {
            Some(position) if slot.constant().is_none() => Slot::Variable(position),
            _ => slot,
        };
        Self { source: self.source.map(renumber), goal: self.goal.map(renumber), ..self }
    }
}

/// What each variable has been made equal to, by its number.
struct Unifier(Vec<Option<Slot>>);

impl Unifier {
    fn resolve(&self, mut slot: Slot) -> Slot {
        while let Slot::Variable(number) = slot
            && let Some(next) = self.0[number]
        {
            slot = next;
        }
        slot
    }

    /// `None` if the patterns have different constants in one place.
    fn unify(&mut self, a: Pattern, b: Pattern) -> Option<()> {
        for pair in a.into_iter().zip(b) {
            match (self.resolve(pair.0), self.resolve(pair.1)) {
                (a, b) if a == b => {}
                (Slot::Variable(number), other) | (other, Slot::Variable(number)) => {
                    self.0[number] = Some(other);
                }
                _ => return None,
            }
        }
        Some(())
    }
}
