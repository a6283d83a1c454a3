//! Reads as much of a dataset as some relations follow from, and adds what follows.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use oxrdf::vocab::rdf;
use oxrdf::{NamedNode, Quad, Term};

use super::closure::Closure;
use super::data_rules::DataRules;
use super::engine;
use super::premises::{Part, Premises, add_ontologies, add_typing};
use super::program::Program;
use super::relation::{Relation, Relations};
use super::tables::{self, Table};
use crate::dataset::copy::too_large;
use crate::dataset::{Dataset, Reader};
use crate::error::Result;
use crate::rdf::Prefixes;
use crate::store::{Snapshot, Typing};
use crate::{cpu, federation};

/// Inferred triples that a copy may gain, for each that it may hold.
const GROWTH: usize = 5;

/// A built-in set of rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Regime {
    Rdfs,
    Owl,
}

/// The datasets whose `ontology` files count: those that are queried, and their members.
#[derive(Clone)]
pub struct Ontologies(pub Vec<Arc<Dataset>>);

impl Ontologies {
    /// Whether one of the files has the quad's triple, or has one with the same labels.
    pub fn may_have(&self, quad: &Quad) -> bool {
        let Quad { subject, predicate, object, .. } = quad.clone();
        let terms: [Term; 3] = [subject.into(), predicate.into(), object];
        self.0.iter().any(|dataset| {
            let ontology = Snapshot::new(dataset.inputs.ontology.quads.clone(), true);
            ontology.triples(terms.each_ref().map(Some)).next().is_some()
        })
    }
}

impl Hash for Ontologies {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for dataset in &self.0 {
            dataset.name.hash(state);
        }
    }
}

/// What to infer, and from how much.
#[derive(Clone)]
pub struct Saturation {
    pub regime: Regime,
    pub ontologies: Ontologies,
    /// The triples that must come out whole, beside the schema.
    pub goal: Part,
    pub max_triples: usize,
    pub max_inferred: usize,
}

pub struct Saturated {
    pub premises: Premises,
    /// The relations that the premises hold whole.
    pub relations: Relations,
    pub closure: Closure,
    pub program: Program,
    pub rules: DataRules,
}

pub fn max_inferred(max_triples: usize) -> usize {
    max_triples.saturating_mul(GROWTH)
}

impl Regime {
    fn tables(self) -> &'static [Table] {
        match self {
            Self::Rdfs => &[tables::RDFS],
            Self::Owl => &[tables::RDFS, tables::OWL_RL],
        }
    }

    /// The relations that make up a schema.
    pub fn axioms(self) -> Relations {
        let mut relations = Relations::default();
        for table in self.tables() {
            let predicates = iris(table.predicates).chain(iris(table.list_predicates));
            relations.extend(predicates.map(Relation::of_predicate));
            relations.extend(iris(table.classes).map(Relation::of_class));
        }
        relations
    }

    /// Whether the closure has an axiom with a list.
    fn has_lists(self, closure: &Closure) -> bool {
        let predicates = self.tables().iter().flat_map(|table| iris(table.list_predicates));
        let mut ids = predicates.filter_map(|iri| closure.quads.id(iri.as_ref().into()));
        ids.any(|id| closure.matching([None, Some(id), None]).next().is_some())
    }
}

fn iris(names: &'static str) -> impl Iterator<Item = NamedNode> {
    let prefixes = Prefixes::default();
    names.split_whitespace().filter_map(move |name| prefixes.expand(name))
}

impl Saturation {
    /// Reads the schema, and then the relations from which the goal follows by that schema, until
    /// nothing is missing. Each round reads all of them again, since a blank node's label may hold
    /// only within one reply.
    pub async fn run(&self, reader: &Reader) -> Result<Saturated> {
        let is_whole = self.goal.relations.is_everything();
        let mut part = Part { relations: self.regime.axioms(), has_graphs: false };
        let mut source = reader.clone();
        if is_whole {
            part = Part::whole();
        } else if self.ontologies.0.len() > 1 {
            // The axioms of a union may pass the limit on a caller's join.
            source = reader.through(federation::unite_for_inference(self.ontologies.0.clone()));
        }
        loop {
            let premises = part.read(&source, self.max_triples).await?;
            let typing = reader.dialect().typing.clone();
            let saturation = self.clone();
            let relations = part.relations.clone();
            let round = move || cpu::metered(|| saturation.round(premises, relations, &typing));
            let (saturated, needed) = cpu::run(round).await?;
            if part.covers(&needed) {
                return Ok(saturated);
            }
            if needed.relations.is_everything() && self.goal.relations == Relations::default() {
                // A schema that any triple can add to is as large as the data.
                return Err(too_large(self.max_triples));
            }
            part.relations.extend(needed.relations.iter().cloned());
            part.has_graphs = needed.has_graphs;
        }
    }

    /// Gives all that follows from the premises, and the part of the data that the goal then turns
    /// out to need. Blocks.
    fn round(
        &self,
        premises: Premises,
        relations: Relations,
        typing: &Typing,
    ) -> Result<(Saturated, Part)> {
        let mut quads = premises.quads.clone();
        add_ontologies(&mut quads, &self.ontologies.0);
        add_typing(&mut quads, typing);
        let mut closure = Closure::new(quads, self.max_inferred);
        // These follow from any triple at all, which the premises may lack.
        let [is_a, property] =
            [rdf::TYPE, rdf::PROPERTY].map(|iri| closure.quads.intern(iri.into()));
        if !relations.is_everything() {
            closure.add([is_a, is_a, property])?;
        }
        let program = engine::saturate(&mut closure, self.regime.tables())?;
        if relations.is_everything() {
            let rules = DataRules::default();
            return Ok((Saturated { premises, relations, closure, program, rules }, Part::whole()));
        }
        let mut axioms = self.regime.axioms();
        let rules = DataRules::new(&program, &closure, &axioms);
        if self.regime.has_lists(&closure) {
            axioms.extend([rdf::FIRST, rdf::REST].map(Relation::of_predicate));
        }
        let needed = rules.premises_of(&self.goal.relations, &axioms, &closure);
        let needed = Part { relations: needed, has_graphs: self.goal.has_graphs };
        Ok((Saturated { premises, relations, closure, program, rules }, needed))
    }
}
