//! Which statements a query may read, and which a write may change.

use std::hash::BuildHasher;

use itertools::Itertools;
use oxrdf::{NamedNode, NamedNodeRef, TermRef};
use rustc_hash::FxBuildHasher;
use spargebra::algebra::GraphPattern;
use spargebra::term::{GroundTerm, GroundTermPattern, NamedNodePattern, TermPattern};
use spargebra::{GraphUpdateOperation as Operation, Query};

use super::update::CheckedUpdate;
use super::walk::{self, Visitor};
use crate::namespaces::runs_code;

/// Past this many selectors, only their predicates are kept.
const MAX_SELECTORS: usize = 1_000;

/// A set of statements. It may include more than are read or changed, and never fewer.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Reach {
    /// Any statement, and whether a graph exists.
    #[default]
    Everything,
    Only(Vec<Selector>),
}

/// The statements that have a predicate, and perhaps other terms. It holds the terms' hashes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Selector {
    pub predicate: u64,
    /// The subject, the object and the graph. `None` stands for any.
    pub others: [Option<u64>; 3],
}

impl Selector {
    /// `others` are the subject, the object and the graph.
    pub fn new(predicate: TermRef<'_>, others: [Option<TermRef<'_>>; 3]) -> Self {
        let hash = |term: TermRef<'_>| FxBuildHasher.hash_one(term);
        Self { predicate: hash(predicate), others: others.map(|term| term.map(hash)) }
    }
}

impl Reach {
    pub fn new(selectors: impl IntoIterator<Item = Selector>) -> Self {
        let mut selectors: Vec<_> = selectors.into_iter().collect();
        if selectors.len() > MAX_SELECTORS {
            let widened = |selector| Selector { others: [None; 3], ..selector };
            selectors = selectors.into_iter().map(widened).unique().collect();
        }
        if selectors.len() > MAX_SELECTORS { Self::Everything } else { Self::Only(selectors) }
    }

    /// What a query's answer depends on, in a store that answers from its statements alone.
    pub(super) fn of_query(query: &mut Query) -> Self {
        if matches!(query, Query::Describe { .. }) {
            return Self::Everything;
        }
        let mut survey = Survey::default();
        walk::pattern(walk::root(query), &mut survey);
        if survey.reads_anything { Self::Everything } else { Self::new(survey.selectors) }
    }

    /// What an update may change, by its text. It names no graphs, since stores have names of their
    /// own for the default graph and for the union.
    pub fn of_update(update: &CheckedUpdate) -> Self {
        let mut selectors = Vec::new();
        for operation in update.operations() {
            match changed_by(operation) {
                Some(changed) => selectors.extend(changed),
                None => return Self::Everything,
            }
        }
        Self::new(selectors)
    }
}

/// The statements that an operation may change. `None` if they may have any predicate.
fn changed_by(operation: &Operation) -> Option<Vec<Selector>> {
    let mut selectors = Vec::new();
    let mut add = |subject, predicate: NamedNodeRef<'_>, object| {
        selectors.push(Selector::new(predicate.into(), [subject, object, None]));
    };
    match operation {
        Operation::InsertData { data } => {
            for quad in data {
                let subject = Some(quad.subject.as_ref().into());
                add(subject, quad.predicate.as_ref(), Some(quad.object.as_ref()));
            }
        }
        Operation::DeleteData { data } => {
            for quad in data {
                let object = match &quad.object {
                    GroundTerm::NamedNode(iri) => Some(iri.into()),
                    GroundTerm::Literal(literal) => Some(literal.into()),
                    GroundTerm::Triple(_) => None,
                };
                add(Some(quad.subject.as_ref().into()), quad.predicate.as_ref(), object);
            }
        }
        Operation::DeleteInsert { delete, insert, .. } => {
            for quad in delete {
                add(ground_iri(&quad.subject), name(&quad.predicate)?, ground_iri(&quad.object));
            }
            for quad in insert {
                add(iri(&quad.subject), name(&quad.predicate)?, iri(&quad.object));
            }
        }
        Operation::Create { .. } => {}
        Operation::Load { .. } | Operation::Clear { .. } | Operation::Drop { .. } => return None,
    }
    Some(selectors)
}

#[derive(Default)]
struct Survey {
    selectors: Vec<Selector>,
    /// What each GRAPH around the pattern names, the innermost last.
    graphs: Vec<Option<NamedNode>>,
    reads_anything: bool,
}

impl Survey {
    /// A literal may match another of the same value, so only IRIs narrow a pattern.
    fn add(&mut self, predicate: Option<NamedNodeRef<'_>>, ends: [Option<TermRef<'_>>; 2]) {
        // A predicate that runs code is a function of the store's, which may read anything.
        let Some(predicate) = predicate.filter(|iri| !runs_code(iri.as_str())) else {
            self.reads_anything = true;
            return;
        };
        let graph = self.graphs.last().and_then(Option::as_ref).map(TermRef::from);
        self.selectors.push(Selector::new(predicate.into(), [ends[0], ends[1], graph]));
    }
}

impl Visitor for Survey {
    fn enter(&mut self, pattern: &GraphPattern) {
        if let GraphPattern::Graph { name: graph, .. } = pattern {
            self.graphs.push(name(graph).map(NamedNodeRef::into_owned));
        }
    }

    fn pattern(&mut self, pattern: &mut GraphPattern) {
        match pattern {
            GraphPattern::Bgp { patterns } => {
                for triple in patterns {
                    self.add(name(&triple.predicate), [iri(&triple.subject), iri(&triple.object)]);
                }
            }
            GraphPattern::Path { path, .. } => {
                // A path of no steps matches each node of the graph.
                self.reads_anything |= walk::may_be_empty(path);
                for predicate in walk::predicates(path) {
                    self.add(predicate.map(NamedNode::as_ref), [None; 2]);
                }
            }
            GraphPattern::Graph { inner, .. } => {
                self.graphs.pop();
                self.reads_anything |= !walk::always_matches_a_triple(inner);
            }
            GraphPattern::Service { .. } => self.reads_anything = true,
            _ => {}
        }
    }
}

fn name(pattern: &NamedNodePattern) -> Option<NamedNodeRef<'_>> {
    match pattern {
        NamedNodePattern::NamedNode(iri) => Some(iri.as_ref()),
        NamedNodePattern::Variable(_) => None,
    }
}

fn iri(pattern: &TermPattern) -> Option<TermRef<'_>> {
    match pattern {
        TermPattern::NamedNode(iri) => Some(iri.into()),
        _ => None,
    }
}

fn ground_iri(pattern: &GroundTermPattern) -> Option<TermRef<'_>> {
    match pattern {
        GroundTermPattern::NamedNode(iri) => Some(iri.into()),
        _ => None,
    }
}
