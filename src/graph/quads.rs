//! An RDF dataset in memory that keeps every term exactly as it was given.

use std::fmt;
use std::sync::Arc;

use imbl::ordset::DiffItem;
use imbl::{OrdSet, Vector};
use oxrdf::{GraphName, Quad, Term, Triple};

use spareval::ExpressionTerm;

use crate::cpu::checkpoint;
use crate::rdf::xsd::is_long_number;
use crate::rdf::{escape_iris, lexical, with_folded_tag};

/// What a store does to the text of numbers, booleans and times.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Literals {
    #[default]
    AsGiven,
    /// It may rewrite `1.50` to `1.5`.
    Unknown,
    /// It does, and makes each derived integer an `xsd:integer`.
    Canonical,
    /// It may, and cannot tell which integer type a number was written with.
    UntypedIntegers,
}

/// A term's place in the dictionary. Ids follow the order of arrival, so iteration order is
/// repeatable.
pub type Id = u32;

/// Subject, predicate, object and graph.
pub type Ids = [Id; 4];

/// The graph id of the default graph. No term has it.
pub const DEFAULT_GRAPH: Id = Id::MAX;

/// The order of the positions in each index. With the graph last, the copies of a triple that
/// several graphs hold are adjacent, which makes their union cheap.
const ORDERS: [[usize; 4]; 4] = [[0, 1, 2, 3], [1, 2, 0, 3], [2, 0, 1, 3], [3, 0, 1, 2]];

/// What a quad takes in the indexes, and a term in the dictionary beside its text.
const QUAD_BYTES: usize = 120;
const TERM_BYTES: usize = 160;

/// Its collections are persistent: a clone is a snapshot that costs nothing, and no writer ever
/// waits for a reader.
#[derive(Clone, Default)]
pub struct Quads {
    terms: Vector<Arc<Term>>,
    ids: imbl::HashMap<Arc<Term>, Id>,
    indexes: [OrdSet<Ids>; 4],
    /// The length of all the terms' texts.
    text_bytes: usize,
    /// Named graphs, empty ones too.
    graphs: OrdSet<Id>,
    /// Quads removed since the dictionary was built. Their terms stay in it.
    removals: usize,
    /// The dictionary has a number with more digits than the evaluator holds.
    has_long_numbers: bool,
    /// Lets a change that is tried on a copy treat literals as the store will.
    pub literals: Literals,
}

impl Quads {
    pub fn len(&self) -> usize {
        self.indexes[0].len()
    }

    pub fn has_long_numbers(&self) -> bool {
        self.has_long_numbers
    }

    pub fn id(&self, term: &Term) -> Option<Id> {
        self.ids
            .get(term)
            .or_else(|| self.ids.get(&with_folded_tag(term).or_else(|| self.rewritten(term))?))
            .copied()
    }

    /// The form to which the store may rewrite a term.
    fn rewritten(&self, term: &Term) -> Option<Term> {
        if self.literals == Literals::AsGiven || !term.is_literal() {
            return None;
        }
        Some(ExpressionTerm::from(term.clone()).into())
    }

    /// The term with an id that this dataset gave out.
    pub fn term(&self, id: Id) -> &Term {
        &self.terms[id as usize]
    }

    pub fn intern(&mut self, term: Term) -> Id {
        if let Some(id) = self.id(&term) {
            return id;
        }
        // Memory runs out long before four billion terms.
        let id = self.terms.len() as Id;
        let mut term = with_folded_tag(&term).unwrap_or(term);
        if let Term::Literal(literal) = &term {
            self.has_long_numbers |= is_long_number(literal);
        }
        if self.literals == Literals::Canonical {
            term = self.rewritten(&term).unwrap_or(term);
        }
        let term = Arc::new(term);
        self.text_bytes += lexical(&term).len();
        self.terms.push_back(term.clone());
        self.ids.insert(term, id);
        id
    }

    pub fn intern_triple(&mut self, Triple { subject, predicate, object }: Triple) -> [Id; 3] {
        [subject.into(), predicate.into(), object].map(|term| self.intern(term))
    }

    pub fn intern_graph(&mut self, graph: GraphName) -> Id {
        graph_term(graph).map_or(DEFAULT_GRAPH, |term| self.intern(term))
    }

    /// Tells whether the quad is new.
    pub fn insert(&mut self, quad: Quad) -> bool {
        let Quad { subject, predicate, object, graph_name } = quad;
        let ids = [
            self.intern(subject.into()),
            self.intern(predicate.into()),
            self.intern(object),
            self.intern_graph(graph_name),
        ];
        self.insert_ids(ids)
    }

    pub fn insert_ids(&mut self, ids: Ids) -> bool {
        checkpoint();
        for (index, order) in self.indexes.iter_mut().zip(ORDERS) {
            if index.insert(order.map(|position| ids[position])).is_some() {
                return false;
            }
        }
        self.create_graph(ids[3]);
        true
    }

    pub fn remove(&mut self, quad: Quad) {
        let graph = graph_term(quad.graph_name).map_or(Some(DEFAULT_GRAPH), |term| self.id(&term));
        if let [Some(s), Some(p), Some(o), Some(g)] = [
            self.id(&quad.subject.into()),
            self.id(&quad.predicate.into()),
            self.id(&quad.object),
            graph,
        ] {
            self.remove_ids([s, p, o, g]);
        }
    }

    pub fn remove_ids(&mut self, ids: Ids) {
        checkpoint();
        for (index, order) in self.indexes.iter_mut().zip(ORDERS) {
            if index.remove(&order.map(|position| ids[position])).is_none() {
                return;
            }
        }
        self.removals += 1;
    }

    pub fn create_graph(&mut self, graph: Id) {
        if graph != DEFAULT_GRAPH && !self.has_graph(graph) {
            self.graphs.insert(graph);
        }
    }

    /// Empties a graph and, with `drop`, forgets it.
    pub fn clear_graph(&mut self, graph: Id, drop: bool) {
        let before = self.clone();
        for ids in before.matching([None, None, None, Some(graph)]) {
            self.remove_ids(ids);
        }
        if drop {
            self.graphs.remove(&graph);
        }
    }

    /// The quads that came and went since `earlier`, from which this descends.
    pub(super) fn difference(&self, earlier: &Self) -> (Vec<Ids>, Vec<Ids>) {
        let mut added = Vec::new();
        let mut removed = Vec::new();
        for change in earlier.indexes[0].diff(&self.indexes[0]) {
            match change {
                DiffItem::Add(ids) => added.push(*ids),
                DiffItem::Remove(ids) => removed.push(*ids),
            }
        }
        (added, removed)
    }

    /// An estimate of the memory that it takes, if it shares none with another.
    pub fn bytes(&self) -> usize {
        self.len() * QUAD_BYTES + self.terms.len() * TERM_BYTES + self.text_bytes
    }

    /// The same data, with a new dictionary once most of the old one may be unused.
    pub fn compacted(self) -> Self {
        if self.removals <= self.len().max(10_000) {
            return self;
        }
        let mut compact = Self::default();
        let copy = |compact: &mut Self, id| {
            if id == DEFAULT_GRAPH { id } else { compact.intern(self.term(id).clone()) }
        };
        for ids in self.matching([None; 4]) {
            let ids = ids.map(|id| copy(&mut compact, id));
            compact.insert_ids(ids);
        }
        for graph in self.named_graphs() {
            let graph = copy(&mut compact, graph);
            compact.create_graph(graph);
        }
        compact
    }

    /// A quad in N-Quads, without the final dot.
    pub fn statement(&self, [s, p, o, g]: Ids) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            for (place, id) in
                [s, p, o, g].into_iter().filter(|id| *id != DEFAULT_GRAPH).enumerate()
            {
                let term = self.term(id);
                write!(
                    f,
                    "{}{}",
                    if place == 0 { "" } else { " " },
                    escape_iris(term).as_ref().unwrap_or(term)
                )?;
            }
            Ok(())
        })
    }

    /// Each predicate that is in use, found without reading its triples.
    pub fn predicates(&self) -> impl Iterator<Item = Id> + '_ {
        let first_from = |low: Id| self.indexes[1].range([low, 0, 0, 0]..).next().map(|key| key[0]);
        std::iter::successors(first_from(0), move |predicate| first_from(predicate + 1))
    }

    pub fn named_graphs(&self) -> impl Iterator<Item = Id> + '_ {
        self.graphs.iter().copied()
    }

    pub fn has_graph(&self, graph: Id) -> bool {
        self.graphs.contains(&graph)
    }

    /// The quads that have the given ids in the given positions.
    pub fn matching(&self, pattern: [Option<Id>; 4]) -> impl Iterator<Item = Ids> + '_ {
        let index = match pattern.map(|id| id.is_some()) {
            [false, false, false, true] | [true, false, false, true] | [true, true, _, true] => 3,
            [_, false, true, _] => 2,
            [false, true, _, _] => 1,
            _ => 0,
        };
        let order = ORDERS[index];
        let mut low = [Id::MIN; 4];
        let mut high = [Id::MAX; 4];
        for (place, id) in order.iter().map_while(|&position| pattern[position]).enumerate() {
            low[place] = id;
            high[place] = id;
        }
        let restore = move |key: &Ids| {
            let mut ids = [0; 4];
            for (position, id) in order.into_iter().zip(key) {
                ids[position] = *id;
            }
            ids
        };
        self.indexes[index]
            .range(low..=high)
            .map(restore)
            .filter(move |ids| pattern[3].is_none_or(|graph| graph == ids[3]))
    }
}

impl FromIterator<Triple> for Quads {
    fn from_iter<T: IntoIterator<Item = Triple>>(triples: T) -> Self {
        let mut quads = Self::default();
        for triple in triples {
            quads.insert(triple.in_graph(GraphName::DefaultGraph));
        }
        quads
    }
}

fn graph_term(graph: GraphName) -> Option<Term> {
    match graph {
        GraphName::NamedNode(iri) => Some(iri.into()),
        GraphName::BlankNode(node) => Some(node.into()),
        GraphName::DefaultGraph => None,
    }
}
