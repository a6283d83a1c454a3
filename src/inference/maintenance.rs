//! Carries a closure past a change to its data, by
//! [delete and rederive](https://doi.org/10.1145/170035.170066). Everything here blocks.
//!
//! All that followed from a removed triple is deleted, and what follows in another way is put back.
//! The rules stay as they are, so a change that reaches the schema needs a new closure.

use std::sync::Arc;

use indexmap::IndexSet;
use oxrdf::vocab::rdfs;
use oxrdf::{NamedNodeRef, TermRef};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::closure::{Closure, Fact, graphs_for, is_resource};
use super::program::{Program, Scratch};
use super::relation::{Relation, Relations};
use crate::graph::{DEFAULT_GRAPH, Id, Ids, Patch, Quads};

/// A new closure costs less once the facts that a change reaches exceed both this number and a
/// share of all facts.
const MIN_REACHED_FACTS: usize = 10_000;
const FACTS_PER_REACHED_FACT: usize = 4;

/// Each class and property is related to itself by these. Such a triple gives no new rule.
const REFLEXIVE: [NamedNodeRef<'_>; 4] = [
    rdfs::SUB_CLASS_OF,
    rdfs::SUB_PROPERTY_OF,
    NamedNodeRef::new_unchecked("http://www.w3.org/2002/07/owl#equivalentClass"),
    NamedNodeRef::new_unchecked("http://www.w3.org/2002/07/owl#equivalentProperty"),
];

type Facts = IndexSet<Fact, FxBuildHasher>;

/// A closure, with what it takes to change it. A clone costs nothing.
#[derive(Clone)]
pub struct Materialized {
    pub quads: Quads,
    pub asserted: Quads,
    /// The first thing found that the ontology rules out.
    pub contradiction: Option<String>,
    pub program: Arc<Program>,
    /// The triples that decide what the rules are, or that rules beside the program read or add.
    pub settled: Arc<Relations>,
    /// The triples that rules beside the program add.
    pub foreign: Arc<Relations>,
}

impl Materialized {
    /// `None` if the closure has to be made anew.
    pub fn after(&self, patch: &Patch) -> Option<Self> {
        let reaches_rules = patch.changed().any(|quad| self.settled.may_have(quad));
        if reaches_rules || (self.contradiction.is_some() && !patch.removed.is_empty()) {
            return None;
        }
        let mut quads = self.quads.clone();
        let [added, removed] = [&patch.added, &patch.removed]
            .map(|list| Vec::from_iter(list.iter().map(|quad| quads.intern_quad(quad.clone()))));
        let mut asserted = self.asserted.clone();
        asserted.adopt_terms(&quads);
        for ids in &removed {
            asserted.remove_ids(*ids);
        }
        for ids in &added {
            asserted.insert_ids(*ids);
        }
        let mut revision = Revision {
            before: self,
            closure: Closure::new(quads, 0),
            asserted,
            reached: added.iter().chain(&removed).map(fact_of).collect(),
            scratch: Scratch::default(),
        };
        revision.closure.contradiction.clone_from(&self.contradiction);
        let deleted = revision.delete(&removed)?;
        revision.rederive(&deleted, &added)?;
        revision.finish(added.iter().chain(&removed).map(|[subject, ..]| *subject).collect())
    }
}

/// A change that is being made. Until the end, it does not matter which graph a fact is in.
struct Revision<'a> {
    before: &'a Materialized,
    closure: Closure,
    /// The asserted quads after the change.
    asserted: Quads,
    /// The facts that have changed, or that follow in one step from one that has.
    reached: Facts,
    scratch: Scratch,
}

impl Revision<'_> {
    /// Deletes all that followed from the removed quads and is not asserted, and gives that.
    fn delete(&mut self, removed: &[Ids]) -> Option<Facts> {
        let mut deleted: Facts =
            removed.iter().map(fact_of).filter(|fact| !has(&self.asserted, *fact)).collect();
        let mut next = 0;
        while let Some(&fact) = deleted.get_index(next) {
            let consequences = self.consequences(fact)?;
            deleted.extend(consequences.into_iter().filter(|fact| !has(&self.asserted, *fact)));
            next += 1;
        }
        for fact in &deleted {
            place(&mut self.closure.quads, *fact, &[]);
        }
        Some(deleted)
    }

    /// Puts back the deleted facts that still follow, and adds all that follows from those and from
    /// the added quads.
    fn rederive(&mut self, deleted: &Facts, added: &[Ids]) -> Option<()> {
        let program = &self.before.program;
        let mut pending: Vec<_> =
            deleted.iter().copied().filter(|fact| program.derives(*fact, &self.closure)).collect();
        pending.extend(added.iter().map(fact_of));
        while let Some(fact) = pending.pop() {
            if !has(&self.closure.quads, fact) {
                place(&mut self.closure.quads, fact, &[DEFAULT_GRAPH]);
                pending.extend(self.consequences(fact)?);
            }
        }
        Some(())
    }

    /// The facts that follow in one step with this one.
    fn consequences(&mut self, fact: Fact) -> Option<Facts> {
        let Self { before, closure, scratch, .. } = self;
        let mut facts = Facts::default();
        let mut contradiction = None;
        before.program.match_from(fact, closure, scratch, &mut |rule, bindings| {
            facts.extend(rule.conclusions(bindings));
            if rule.head.is_empty() {
                contradiction
                    .get_or_insert_with(|| rule.describe_contradiction(&closure.quads, bindings));
            }
        });
        closure.contradiction = closure.contradiction.take().or(contradiction);
        let term = |id: Id| closure.quads.term(id);
        facts.retain(|[subject, predicate, _]| {
            is_resource(term(*subject)) && is_resource(term(*predicate))
        });
        // A finished closure lacks the facts whose predicate is a blank node.
        if facts.iter().any(|[_, predicate, _]| term(*predicate).is_blank_node()) {
            return None;
        }
        self.reached.extend(&facts);
        let max_reached = MIN_REACHED_FACTS.max(before.quads.len() / FACTS_PER_REACHED_FACT);
        if self.reached.len() > max_reached { None } else { Some(facts) }
    }

    /// Puts each fact into the graphs that [`Closure::add`] would. `subjects` are those of the
    /// changed quads.
    fn finish(mut self, subjects: IndexSet<Id>) -> Option<Materialized> {
        let before = self.before;
        let has_changed =
            |fact: &Fact| has(&before.quads, *fact) != has(&self.closure.quads, *fact);
        if self.reached.iter().any(|fact| has_changed(fact) && self.is_of_schema(*fact)) {
            return None;
        }
        let mut homes = FxHashMap::default();
        for subject in subjects {
            let home = graphs_for(subject, &self.asserted);
            if home != graphs_for(subject, &before.asserted) {
                self.reached.extend(self.closure.matching([Some(subject), None, None]));
            }
            homes.insert(subject, home);
        }
        for &fact in &self.reached {
            if !has(&self.closure.quads, fact) {
                continue;
            }
            if self.may_be_among(&before.foreign, fact) {
                return None;
            }
            let home = homes.entry(fact[0]).or_insert_with(|| graphs_for(fact[0], &self.asserted));
            let mut graphs: Vec<_> = graphs_of(&self.asserted, fact).collect();
            let is_at_home = home.iter().all(|graph| graphs.contains(graph));
            if graphs.is_empty() || (!is_at_home && before.program.derives(fact, &self.closure)) {
                graphs.extend_from_slice(home);
            }
            place(&mut self.closure.quads, fact, &graphs);
        }
        let Closure { quads, contradiction, .. } = self.closure;
        Some(Materialized { quads, asserted: self.asserted, contradiction, ..before.clone() })
    }

    fn is_of_schema(&self, fact @ [subject, predicate, object]: Fact) -> bool {
        let is_reflexive = |iri: &NamedNodeRef<'_>| self.term(predicate) == (*iri).into();
        if subject == object && REFLEXIVE.iter().any(is_reflexive) {
            return false;
        }
        self.may_be_among(&self.before.settled, fact)
    }

    fn may_be_among(&self, relations: &Relations, [_, predicate, object]: Fact) -> bool {
        let relation = Relation::of_terms(Some(self.term(predicate)), Some(self.term(object)));
        relation.is_some_and(|relation| relations.overlaps(&relation))
    }

    fn term(&self, id: Id) -> TermRef<'_> {
        self.closure.quads.term(id)
    }
}

fn fact_of([subject, predicate, object, _]: &Ids) -> Fact {
    [*subject, *predicate, *object]
}

fn graphs_of(quads: &Quads, [s, p, o]: Fact) -> impl Iterator<Item = Id> {
    quads.matching([Some(s), Some(p), Some(o), None]).map(|[.., graph]| graph)
}

fn has(quads: &Quads, fact: Fact) -> bool {
    graphs_of(quads, fact).next().is_some()
}

/// Leaves the fact in these graphs, and in no others.
fn place(quads: &mut Quads, fact @ [s, p, o]: Fact, graphs: &[Id]) {
    for graph in Vec::from_iter(graphs_of(quads, fact)) {
        if !graphs.contains(&graph) {
            quads.remove_ids([s, p, o, graph]);
        }
    }
    for graph in graphs {
        quads.insert_ids([s, p, o, *graph]);
    }
}
