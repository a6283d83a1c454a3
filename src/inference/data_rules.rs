//! What a schema says follows from a triple of the data.
//!
//! Once the schema is known, the atoms of a rule that match it can be settled. rdfs9 becomes one
//! rule for each pair of a class and its superclass. Most rules then have one triple in their body.

use std::collections::BTreeMap;

use oxrdf::NamedNodeRef;

use super::closure::Closure;
use super::matching::solve;
use super::program::Program;
use super::relation::{Relation, Relations};
use super::rule::{Atom, Pattern, Rule, Slot};
use crate::graph::{Id, Quads};
use crate::rdf::reach;

pub const SAME_AS: NamedNodeRef<'_> =
    NamedNodeRef::new_unchecked("http://www.w3.org/2002/07/owl#sameAs");

/// The rules that can find a contradiction even if the schema is empty.
const BUILT_IN_CONSTRAINTS: [&str; 2] = ["eq-diff1", "cls-nothing2"];

pub struct DataRule {
    pub body: Vec<Pattern>,
    pub head: Pattern,
    pub variable_count: usize,
    /// It joins two triples of its head's predicate end to end.
    pub is_transitive: bool,
}

/// The rules, without those for `owl:sameAs`, which can change any triple.
#[derive(Default)]
pub struct DataRules {
    by_head: BTreeMap<(Id, Option<Id>), Vec<DataRule>>,
    /// The schema rules some data out.
    pub has_constraints: bool,
}

/// The triples that have a predicate and an object. `None` stands for any.
type Goal = [Option<Id>; 2];

impl DataRules {
    /// Settles the atoms of the rules that belong to the `schema`, which the closure holds whole.
    pub fn new(program: &Program, closure: &Closure, schema: &Relations) -> Self {
        let mut all = Self::default();
        for rule in program.rules() {
            if rule.head.is_empty() {
                all.has_constraints |= !BUILT_IN_CONSTRAINTS.contains(&rule.name);
            } else if !rule.name.starts_with("eq-") {
                all.add(rule, closure, schema);
            }
        }
        all
    }

    fn add(&mut self, rule: &Rule, closure: &Closure, schema: &Relations) {
        let mut body: Vec<_> = rule.body.iter().filter_map(Atom::pattern).collect();
        let mut settled = Vec::new();
        // A body of one triple stays, since the data makes each of its classes its own subclass.
        if body.len() > 1 {
            let is_schema = |pattern: &mut Pattern| is_among(pattern, schema, &closure.quads);
            settled.extend(body.extract_if(.., is_schema).map(Atom::Triple));
        }
        if body.is_empty() {
            return;
        }
        solve(closure, &mut settled, &mut vec![None; rule.variable_count], &mut |bindings| {
            let fill = |pattern: &Pattern| pattern.map(|slot| slot.filled(bindings));
            let body: Vec<_> = body.iter().map(fill).collect();
            for head in rule.head.iter().map(fill) {
                let Slot::Constant(predicate) = head[1] else { continue };
                if !body.contains(&head) {
                    let settled_rule = DataRule {
                        body: body.clone(),
                        head,
                        variable_count: rule.variable_count,
                        is_transitive: rule.name == "prp-trp",
                    };
                    let key = (predicate, head[2].constant());
                    self.by_head.entry(key).or_default().push(settled_rule);
                }
            }
        });
    }

    /// The rules whose heads may have this predicate and this object.
    pub fn deriving(&self, [predicate, object]: Goal) -> Vec<&DataRule> {
        let lists: Vec<_> = match (predicate, object) {
            (None, _) => self.by_head.values().collect(),
            (Some(predicate), None) => {
                let range = self.by_head.range((predicate, None)..=(predicate, Some(Id::MAX)));
                range.map(|(_, rules)| rules).collect()
            }
            (Some(predicate), Some(_)) => {
                let keys = [(predicate, None), (predicate, object)];
                keys.iter().filter_map(|key| self.by_head.get(key)).collect()
            }
        };
        lists.into_iter().flatten().collect()
    }

    /// The asserted relations from which every triple of the `goals` and of the `schema` follows.
    pub fn premises_of(
        &self,
        goals: &Relations,
        schema: &Relations,
        closure: &Closure,
    ) -> Relations {
        let mut terms = closure.quads.clone();
        let mut premises = Relations::default();
        // That a class or a property is related to itself adds nothing to a schema.
        for (relations, with_loops) in [(goals, true), (schema, false)] {
            let start = relations.iter().map(|relation| goal_of(relation, &mut terms));
            let reached = reach(start, |goal| self.steps_back(*goal, with_loops, closure));
            for goal in reached {
                let [predicate, object] = goal.map(|id| id.map(|id| terms.term(id)));
                premises.extend(Relation::of_terms(predicate, object));
            }
        }
        premises
    }

    /// What a goal follows from in one step.
    fn steps_back(&self, goal: Goal, with_loops: bool, closure: &Closure) -> Vec<Goal> {
        let mut steps = Vec::new();
        for rule in self.deriving(goal) {
            let [subject, _, object] = rule.head;
            if subject == object && subject.constant().is_none() && !with_loops {
                continue;
            }
            let value = |slot: Slot| match slot {
                Slot::Constant(id) => Some(id),
                Slot::Variable(_) if slot == object => goal[1],
                Slot::Variable(_) => None,
            };
            steps.extend(
                rule.body.iter().map(|[_, predicate, own]| [value(*predicate), value(*own)]),
            );
        }
        let Some(same_as) = closure.quads.id(SAME_AS.into()) else { return steps };
        for (position, term) in goal.into_iter().enumerate() {
            let Some(term) = term else { continue };
            for [.., alias] in closure.matching([Some(term), Some(same_as), None]) {
                let mut step = goal;
                step[position] = Some(alias);
                steps.push(step);
            }
        }
        steps
    }

    /// An estimate of the memory that they hold.
    pub fn bytes(&self) -> usize {
        let count: usize = self.by_head.values().map(Vec::len).sum();
        count * (size_of::<DataRule>() + 2 * size_of::<Pattern>())
    }
}

/// Whether all the matches of a pattern belong to the `relations`.
pub fn is_among(pattern: &Pattern, relations: &Relations, terms: &Quads) -> bool {
    let [_, predicate, object] = pattern.map(|slot| slot.constant().map(|id| terms.term(id)));
    Relation::of_terms(predicate, object).is_some_and(|relation| relations.covers(&relation))
}

fn goal_of(relation: &Relation, terms: &mut Quads) -> Goal {
    [&relation.predicate, &relation.object].map(|iri| Some(terms.intern(iri.clone()?.into())))
}
