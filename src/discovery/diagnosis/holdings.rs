//! What this process knows of the terms in some datasets, without asking a store.

use std::sync::Arc;

use itertools::Itertools;
use oxrdf::NamedNode;

use super::case::Case;
use super::lexicon::Lexicon;
use super::pattern::as_variable;
use super::place::Place;
use crate::dataset::{Dataset, Derived, index};
use crate::error::Result;
use crate::graph::{Id, Quads};
use crate::rdf::reach;
use crate::store::Dialect;

/// The terms of one store that are compared with an unknown one.
const MAX_CANDIDATES: usize = 10_000;

#[derive(Default)]
pub struct Holdings {
    /// The data of the stores that are in this process.
    data: Vec<Quads>,
    /// What is known of the other stores.
    pub lexicons: Vec<Derived<Lexicon>>,
    ontologies: Vec<Quads>,
    shapes: Vec<Quads>,
}

/// The lexicons of all the case's remote stores. `None` if one is missing, cut or out of date.
pub fn lexicons(case: Case<'_>) -> Option<Vec<Derived<Lexicon>>> {
    let is_remote = |store: &&Arc<Dataset>| !store.dialect().is_in_process;
    let whole = |dataset: &Arc<Dataset>| {
        let lexicon = index::unexpired::<Lexicon>(&case.reader.of(dataset.clone()))?;
        if lexicon.covers(case.query.graphs()) { Some(lexicon) } else { None }
    };
    let mut lexicons = Vec::new();
    for dataset in case.datasets() {
        let mut remote = dataset.stores().iter().filter(is_remote).peekable();
        if remote.peek().is_some()
            && !dataset.members().is_empty()
            && let Some(of_union) = whole(dataset)
        {
            lexicons.push(of_union);
            continue;
        }
        for store in remote {
            lexicons.push(whole(store)?);
        }
    }
    Some(lexicons)
}

impl Holdings {
    pub async fn of(case: Case<'_>, lexicons: Vec<Derived<Lexicon>>) -> Result<Self> {
        let mut holdings = Self { lexicons, ..Self::default() };
        for store in case.stores().filter(|store| store.dialect().is_in_process) {
            let snapshot = case.reader.of(store.clone()).snapshot().await?;
            holdings.data.extend(snapshot.map(|snapshot| snapshot.quads));
        }
        for dataset in case.datasets().iter().chain(case.stores()).unique_by(|own| &own.name) {
            if !dataset.settings.ontology.is_empty() {
                holdings.ontologies.push(dataset.inputs.ontology.quads.clone());
            }
            if !dataset.settings.shapes.is_empty() {
                holdings.shapes.push(dataset.inputs.shapes.quads.clone());
            }
        }
        Ok(holdings)
    }

    /// Whether the operator's files name the IRI, so that it is no mistake to ask for it.
    pub fn declares(&self, iri: &NamedNode) -> bool {
        self.ontologies.iter().chain(&self.shapes).any(|quads| has(quads, iri))
    }

    /// Whether it is certain that nothing uses or declares the IRI.
    pub fn lacks(&self, iri: &NamedNode, place: &Place) -> bool {
        // A lexicon has no entities.
        let is_term = !matches!(place, Place::Node(_));
        self.lexicons.iter().all(|lexicon| is_term && !lexicon.contains(iri))
            && !self.data.iter().any(|quads| has(quads, iri))
            && !self.declares(iri)
    }

    /// The IRIs that could stand in the place. Blocks.
    pub fn candidates(&self, place: &Place, dialect: &Dialect) -> Vec<String> {
        let mut candidates = Vec::new();
        for lexicon in &self.lexicons {
            candidates.extend(lexicon.candidates(place).map(|iri| iri.as_str().to_owned()));
        }
        for quads in &self.data {
            let iris = ids_in(quads, place, dialect).into_iter().filter_map(|id| iri(quads, id));
            candidates.extend(iris.map(NamedNode::into_string));
        }
        candidates
    }

    /// Whether the data in this process or an ontology has a class directly below this one.
    pub fn has_subclass(&self, class: &NamedNode, dialect: &Dialect) -> bool {
        let predicates = dialect.subclass_predicates();
        let mut sources = self.data.iter().chain(&self.ontologies).cartesian_product(&predicates);
        sources.any(|(quads, predicate)| subjects(quads, predicate, class).next().is_some())
    }

    /// The classes below one that have instances in this process, the nearest first. Blocks.
    pub fn subclasses_in_use(&self, class: &NamedNode, dialect: &Dialect) -> Vec<NamedNode> {
        let subclass_predicates = dialect.subclass_predicates();
        let children = |parent: &NamedNode| {
            let mut children = Vec::new();
            for quads in self.data.iter().chain(&self.ontologies) {
                for predicate in &subclass_predicates {
                    let ids = subjects(quads, predicate, parent);
                    children.extend(ids.filter_map(|id| iri(quads, id)));
                }
            }
            children
        };
        let type_predicates = dialect.type_predicates();
        let is_in_use = |class: &NamedNode| {
            let mut sources = self.data.iter().cartesian_product(&type_predicates);
            sources.any(|(quads, predicate)| subjects(quads, predicate, class).next().is_some())
        };
        reach([class.clone()], children).into_iter().skip(1).filter(is_in_use).collect()
    }
}

/// Whether any statement has the IRI, in any place. The dictionary keeps those that have gone.
fn has(quads: &Quads, iri: &NamedNode) -> bool {
    let id = quads.id(iri.into());
    let patterns = [[None, id, None, None], [id, None, None, None], [None, None, id, None]];
    id.is_some() && patterns.into_iter().any(|pattern| quads.matching(pattern).next().is_some())
}

fn iri(quads: &Quads, id: Id) -> Option<NamedNode> {
    quads.term(id).into_owned().try_into().ok()
}

fn subjects<'a>(
    quads: &'a Quads,
    predicate: &NamedNode,
    object: &NamedNode,
) -> impl Iterator<Item = Id> + use<'a> {
    let ids = quads.id(predicate.into()).zip(quads.id(object.into()));
    let matches = ids.map(|(p, o)| quads.matching([None, Some(p), Some(o), None]));
    matches.into_iter().flatten().map(|[subject, ..]| subject)
}

fn ids_in(quads: &Quads, place: &Place, dialect: &Dialect) -> Vec<Id> {
    let (predicates, is_subject) = match place {
        Place::Predicate => return quads.predicates().take(MAX_CANDIDATES).collect(),
        Place::Class => {
            ([dialect.type_predicates(), dialect.subclass_predicates()].concat(), false)
        }
        Place::Node(pattern) => {
            (pattern.predicates(), as_variable(&pattern.subject) == Some(&Place::variable()))
        }
    };
    let mut ids = Vec::new();
    for predicate in predicates.iter().filter_map(|predicate| quads.id(predicate.into())) {
        if is_subject {
            let matches = quads.matching([None, Some(predicate), None, None]);
            ids.extend(matches.map(|[subject, ..]| subject).take(MAX_CANDIDATES));
        } else {
            ids.extend(quads.objects_of(predicate).take(MAX_CANDIDATES));
        }
    }
    ids
}
