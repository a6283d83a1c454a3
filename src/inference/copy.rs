//! A part of a dataset with what follows from it, as a derived index.

use std::collections::BTreeSet;
use std::sync::Arc;

use oxrdf::Triple;
use oxrdf::vocab::rdf;

use super::closure::Closure;
use super::custom::Rules;
use super::data_rules::SAME_AS;
use super::maintenance::Materialized;
use super::premises::{Part, add_ontologies};
use super::program::Program;
use super::reads::Reads;
use super::relation::{Relation, Relations};
use super::saturation::{Ontologies, Regime, Saturation, max_inferred};
use crate::cpu;
use crate::dataset::copy::{CopiedChanges, copied_changes};
use crate::dataset::{Derived, LocalCopy, Reader, Recipe, Update};
use crate::error::Result;
use crate::graph::{Patch, Quads};
use crate::sparql::CheckedQuery;
use crate::store::Snapshot;

/// What a copy is to answer.
#[derive(Clone, Hash)]
pub struct Demand {
    /// `None` for the dataset's own rules.
    pub regime: Option<Regime>,
    pub ontologies: Ontologies,
    pub goal: Part,
}

pub struct Inferred {
    pub copy: LocalCopy,
    pub closure: Materialized,
    /// What was read of the data.
    premises: Part,
    /// Whether the closure had facts that the copy lacks, because they are not RDF.
    was_generalized: bool,
    /// What it holds beyond any embedded data, with which it shares the rest.
    bytes: usize,
}

/// What a closure was made by. See [`Materialized`].
#[derive(Default)]
struct Reasoning {
    program: Program,
    settled: Relations,
    foreign: Relations,
}

/// The triples that a query can see. Needs a deep stack.
pub fn goal_of(query: &CheckedQuery) -> Part {
    let Some(algebra) = query.algebra() else { return Part::whole() };
    let relations = Reads::of(algebra).relations;
    if relations.is_everything() {
        return Part::whole();
    }
    Part { relations, has_graphs: query.graphs().reads_named() || query.graphs().has_own_dataset }
}

impl Recipe for Demand {
    type Index = Inferred;

    const NAME: &'static str = "inference";

    async fn build(&self, reader: &Reader) -> Result<Inferred> {
        let (premises, closure, reasoning) = match self.regime {
            Some(regime) => self.by_tables(regime, reader).await?,
            None => self.by_own_rules(reader).await?,
        };
        let shared = shared_data(&premises, reader).await?;
        cpu::run(move || {
            let was_generalized = closure.has_generalized_facts();
            let closure = Materialized {
                asserted: closure.asserted().clone(),
                contradiction: closure.contradiction.clone(),
                quads: closure.finish(),
                program: Arc::new(reasoning.program),
                settled: Arc::new(reasoning.settled),
                foreign: Arc::new(reasoning.foreign),
            };
            Ok(Inferred { was_generalized, ..Inferred::new(closure, premises, shared.as_ref()) })
        })
        .await
    }

    async fn after(
        &self,
        old: Derived<Inferred>,
        patch: Arc<Patch>,
        reader: &Reader,
    ) -> Result<Update<Inferred>> {
        let Part { relations, has_graphs } = &old.premises;
        // Any triple may change which graphs describe a subject.
        if *has_graphs && !relations.is_everything() {
            return Ok(Update::Rebuild);
        }
        if !has_graphs && !patch.changed().any(|quad| relations.may_have(quad)) {
            return Ok(Update::Same);
        }
        if old.was_generalized {
            return Ok(Update::Rebuild);
        }
        let changes = copied_changes(reader, patch).await?;
        let shared = shared_data(&old.premises, reader).await?;
        let max_inferred = max_inferred(reader.limits().max_copy_triples);
        let ontologies = self.ontologies.clone();
        cpu::run(move || {
            let patch = old.patch_for_premises(changes);
            if patch.removed.iter().any(|quad| ontologies.may_have(quad)) {
                return Ok(Update::Rebuild);
            }
            let Some(mut new) = cpu::metered(|| old.closure.after(&patch)) else {
                return Ok(Update::Rebuild);
            };
            if new.quads.len() > new.asserted.len() + max_inferred {
                return Ok(Update::Rebuild);
            }
            copy_empty_graphs(shared.as_ref(), &mut new.quads);
            Ok(Update::New(Inferred::new(new, old.premises.clone(), shared.as_ref())))
        })
        .await
    }

    fn bytes(inferred: &Inferred) -> usize {
        inferred.bytes
    }
}

/// The embedded data with which a copy of these premises shares its memory. `None` if it shares
/// with none.
async fn shared_data(premises: &Part, reader: &Reader) -> Result<Option<Snapshot>> {
    if !premises.relations.is_everything() {
        return Ok(None);
    }
    reader.snapshot().await
}

/// Makes a copy's empty graphs those of the embedded data, since a patch says nothing of them.
fn copy_empty_graphs(data: Option<&Snapshot>, copy: &mut Quads) {
    for graph in copy.empty_graphs() {
        copy.clear_graph(graph, true);
    }
    let Some(data) = data else { return };
    for graph in data.quads.empty_graphs().into_iter().filter(|graph| data.is_in_union(*graph)) {
        let id = copy.intern(data.quads.term(graph).into_owned());
        copy.create_graph(id);
    }
}

impl Demand {
    /// The part that was read, its closure under a built-in regime, and what that was made by.
    async fn by_tables(
        &self,
        regime: Regime,
        reader: &Reader,
    ) -> Result<(Part, Closure, Reasoning)> {
        let mut goal = self.goal.clone();
        let mut settled = regime.axioms();
        if regime == Regime::Owl {
            goal.relations.insert(Relation::of_predicate(SAME_AS));
            settled.extend([SAME_AS, rdf::FIRST, rdf::REST].map(Relation::of_predicate));
        }
        let has_graphs = goal.has_graphs;
        let max_triples = reader.limits().max_copy_triples;
        let saturation = Saturation {
            regime,
            ontologies: self.ontologies.clone(),
            goal,
            max_triples,
            max_inferred: max_inferred(max_triples),
        };
        let saturated = saturation.run(reader).await?;
        let premises = Part { relations: saturated.relations, has_graphs };
        let reasoning = Reasoning { program: saturated.program, settled, ..Reasoning::default() };
        Ok((premises, saturated.closure, reasoning))
    }

    /// The same, under the dataset's own rules.
    async fn by_own_rules(&self, reader: &Reader) -> Result<(Part, Closure, Reasoning)> {
        let dataset = reader.dataset.clone();
        // The rules' text is parsed here, because they may use the prefixes of the data's files.
        let read_rules = move || Rules::read(&dataset.settings.rules, dataset.prefixes().clone());
        let rules = cpu::run(read_rules).await?;
        let chosen: BTreeSet<_> = rules.leading_to(&self.goal.relations);
        let mut part = self.goal.clone();
        let mut reasoning = Reasoning::default();
        for rule in chosen.iter().map(|number| rules.get(*number)) {
            part.relations.extend(rule.reads.iter().cloned());
            part.has_graphs |= rule.reads_graphs;
            reasoning.settled.extend(rule.reads.iter().chain(rule.adds.iter()).cloned());
            reasoning.foreign.extend(rule.adds.iter().cloned());
        }
        // The rules read only what they need of data that is at hand.
        if reader.dialect().is_in_process {
            part = Part::whole();
        }
        let max_triples = reader.limits().max_copy_triples;
        let premises = part.read(reader, max_triples).await?;
        let ontologies = self.ontologies.clone();
        cpu::run(move || {
            let mut quads = premises.quads.clone();
            add_ontologies(&mut quads, &ontologies.0);
            let mut closure = Closure::new(quads, max_inferred(max_triples));
            cpu::metered(|| rules.apply(&chosen, &mut closure))?;
            Ok((part, closure, reasoning))
        })
        .await
    }
}

impl Inferred {
    fn new(closure: Materialized, premises: Part, shared: Option<&Snapshot>) -> Self {
        let Materialized { quads, asserted, program, .. } = &closure;
        let quad_bytes = match shared {
            Some(data) => quads.bytes_beyond(&data.quads) + asserted.bytes_beyond(&data.quads),
            None => quads.bytes() + asserted.bytes_beyond(quads),
        };
        Self {
            copy: LocalCopy::new(Snapshot::new(quads.clone(), true)),
            bytes: quad_bytes + program.bytes(),
            closure,
            premises,
            was_generalized: false,
        }
    }

    /// What a change does to its premises. Where those are only some relations, no query sees their
    /// graphs, and a triple may be there once more than in the store.
    fn patch_for_premises(&self, CopiedChanges { mut patch, lost }: CopiedChanges) -> Patch {
        let relations = &self.premises.relations;
        if relations.is_everything() {
            return patch;
        }
        let asserted = &self.closure.asserted;
        let mut removed = Vec::new();
        for Triple { subject, predicate, object } in lost {
            let ids =
                [subject.into(), predicate.into(), object].map(|term| asserted.id(term.as_ref()));
            if let [Some(s), Some(p), Some(o)] = ids {
                let quads = asserted.matching([Some(s), Some(p), Some(o), None]);
                removed.extend(quads.filter_map(|ids| asserted.quad(ids)));
            }
        }
        patch.added.retain(|quad| relations.may_have(quad));
        Patch { removed, added: patch.added }
    }
}
