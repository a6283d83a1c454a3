//! The templates of CONSTRUCT, INSERT and DELETE.

use indexmap::IndexSet;
use oxrdf::{BlankNode, GraphName, NamedOrBlankNode, Quad, Triple};
use spargebra::term::{GraphNamePattern, QuadPattern, TermPattern, TriplePattern};

use super::slot::{Place, Slots};
use super::terms::Terms;
use super::translate::Translator;
use crate::error::Result;
use crate::graph::{DEFAULT_GRAPH, Id, Ids};

/// Quad patterns that are filled in from each row.
#[derive(Default)]
pub struct Template {
    pub quads: Vec<QuadTemplate>,
    labels: IndexSet<BlankNode>,
}

pub struct QuadTemplate([Position; 4]);

enum Position {
    Place(Place),
    /// The row's new blank node with this number.
    BlankNode(usize),
    Triple(Box<[Position; 3]>),
}

impl Template {
    pub fn add_triple(
        &mut self,
        pattern: &TriplePattern,
        translator: &mut Translator<'_>,
    ) -> Result<()> {
        let [s, p, o] = self.positions(pattern, translator)?;
        self.quads.push(QuadTemplate([s, p, o, Position::Place(Place::Constant(DEFAULT_GRAPH))]));
        Ok(())
    }

    pub fn add_quad(
        &mut self,
        pattern: QuadPattern,
        translator: &mut Translator<'_>,
    ) -> Result<()> {
        let QuadPattern { subject, predicate, object, graph_name } = pattern;
        let [s, p, o] =
            self.positions(&TriplePattern { subject, predicate, object }, translator)?;
        let graph = match graph_name {
            GraphNamePattern::DefaultGraph => Position::Place(Place::Constant(DEFAULT_GRAPH)),
            GraphNamePattern::NamedNode(iri) => self.position(&iri.into(), translator)?,
            GraphNamePattern::Variable(variable) => self.position(&variable.into(), translator)?,
        };
        self.quads.push(QuadTemplate([s, p, o, graph]));
        Ok(())
    }

    fn positions(
        &mut self,
        pattern: &TriplePattern,
        translator: &mut Translator<'_>,
    ) -> Result<[Position; 3]> {
        Ok([
            self.position(&pattern.subject, translator)?,
            self.position(&pattern.predicate.clone().into(), translator)?,
            self.position(&pattern.object, translator)?,
        ])
    }

    fn position(
        &mut self,
        term: &TermPattern,
        translator: &mut Translator<'_>,
    ) -> Result<Position> {
        Ok(match term {
            TermPattern::NamedNode(iri) => Position::Place(translator.constant(iri.clone())?),
            TermPattern::Literal(literal) => Position::Place(translator.constant(literal.clone())?),
            TermPattern::Variable(variable) => Position::Place(translator.place_of(variable)?),
            TermPattern::BlankNode(node) => {
                Position::BlankNode(self.labels.insert_full(node.clone()).0)
            }
            TermPattern::Triple(triple) => {
                Position::Triple(Box::new(self.positions(triple, translator)?))
            }
        })
    }

    pub fn has_blank_nodes(&self) -> bool {
        !self.labels.is_empty()
    }

    /// The blank nodes for one row.
    pub fn new_blank_nodes(&self, terms: &Terms<'_>) -> Result<Vec<Id>> {
        self.labels.iter().map(|_| terms.id(BlankNode::default())).collect()
    }
}

impl QuadTemplate {
    pub fn slots(&self) -> Slots {
        let mut slots = Slots::new();
        let mut unvisited: Vec<_> = self.0.iter().collect();
        while let Some(position) = unvisited.pop() {
            match position {
                Position::Place(place) => slots.extend(place.slot()),
                Position::BlankNode(_) => {}
                Position::Triple(positions) => unvisited.extend(positions.iter()),
            }
        }
        slots
    }

    /// `None` if the row lacks one of its variables.
    pub fn fill(&self, row: &[Id], blank_nodes: &[Id], terms: &Terms<'_>) -> Result<Option<Ids>> {
        let mut ids = [0; 4];
        for (id, position) in ids.iter_mut().zip(&self.0) {
            let Some(value) = position.fill(row, blank_nodes, terms)? else { return Ok(None) };
            *id = value;
        }
        Ok(Some(ids))
    }
}

impl Position {
    fn fill(&self, row: &[Id], blank_nodes: &[Id], terms: &Terms<'_>) -> Result<Option<Id>> {
        let positions = match self {
            Self::Place(place) => return Ok(place.value(row)),
            Self::BlankNode(number) => return Ok(Some(blank_nodes[*number])),
            Self::Triple(positions) => positions,
        };
        let mut ids = [0; 3];
        for (id, position) in ids.iter_mut().zip(positions.iter()) {
            let Some(value) = position.fill(row, blank_nodes, terms)? else { return Ok(None) };
            *id = value;
        }
        triple_of(ids, terms).map(|triple| terms.id(triple)).transpose()
    }
}

/// `None` if a term is of a kind that its position does not allow.
pub fn triple_of([s, p, o]: [Id; 3], terms: &Terms<'_>) -> Option<Triple> {
    Triple::from_terms(terms.term(s)?, terms.term(p)?, terms.term(o)?).ok()
}

/// `None` if a term is of a kind that its position does not allow.
pub fn quad_of([s, p, o, g]: Ids, terms: &Terms<'_>) -> Option<Quad> {
    let graph = match g {
        DEFAULT_GRAPH => GraphName::DefaultGraph,
        _ => NamedOrBlankNode::try_from(terms.term(g)?).ok()?.into(),
    };
    Some(triple_of([s, p, o], terms)?.in_graph(graph))
}
