//! An RDF dataset in memory that keeps every term exactly as it was given, and the ways to change
//! it.

use std::fmt;
use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use oxrdf::{GraphName, GraphNameRef, NamedOrBlankNode, Quad, Term, TermRef, Triple};
use spareval::ExpressionTerm;

use super::base::Base;
use super::changes::Changes;
use super::dictionary::Dictionary;
use super::ids::{DEFAULT_GRAPH, GRAPH, Id, Ids};
use super::statistics::Drift;
use super::term_page::term_bytes;
use crate::cpu::checkpoint;
use crate::rdf::{escape_iris, with_folded_tag};

/// What a graph takes in `graphs` and `graph_lens`.
const GRAPH_BYTES: usize = 48;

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

/// A clone is a snapshot that costs nothing, so no writer ever waits for a reader. Only
/// [`Self::compacted`] changes a term's id.
#[derive(Clone, Default)]
pub struct Quads {
    pub(super) dictionary: Dictionary,
    pub(super) base: Arc<Base>,
    pub(super) changes: Changes,
    pub(super) drift: Drift,
    pub(super) len: usize,
    /// Named graphs, empty ones too.
    pub(super) graphs: OrdSet<Id>,
    /// The number of quads in each graph that has any.
    pub(super) graph_lens: OrdMap<Id, usize>,
    /// An upper bound on the size of the terms that are not in use.
    pub(super) suspect_bytes: usize,
    /// Lets a change that is tried on a copy treat literals as the store will.
    pub literals: Literals,
}

impl Quads {
    /// Every term of the dictionary must be in use.
    pub(super) fn new(dictionary: Dictionary, base: Base) -> Self {
        let mut quads = Self { dictionary, len: base.len(), ..Self::default() };
        for rows in base.graphs() {
            quads.create_graph(rows[0][GRAPH]);
            quads.graph_lens.insert(rows[0][GRAPH], rows.len());
        }
        Self { base: Arc::new(base), ..quads }
    }

    /// The number of terms, used or not. Every id is below it.
    pub fn term_count(&self) -> usize {
        self.dictionary.len()
    }

    /// The term with an id that this dataset gave out.
    #[inline]
    pub fn term(&self, id: Id) -> TermRef<'_> {
        self.dictionary.term(id)
    }

    /// The id of a term, or of the form in which it is stored.
    pub fn id(&self, term: TermRef<'_>) -> Option<Id> {
        if let Some(id) = self.dictionary.id(term) {
            return Some(id);
        }
        let stored = with_folded_tag(term).or_else(|| self.rewritten(term))?;
        self.dictionary.id(stored.as_ref())
    }

    /// The form to which the store may rewrite a term. `None` if it keeps the term as it is.
    pub fn rewritten(&self, term: TermRef<'_>) -> Option<Term> {
        if self.literals == Literals::AsGiven || !(term.is_literal() || term.is_triple()) {
            return None;
        }
        Some(ExpressionTerm::from(term.into_owned()).into())
    }

    /// The id of a term, which is added if it is new.
    pub fn intern(&mut self, term: Term) -> Id {
        if let Some(id) = self.id(term.as_ref()) {
            return id;
        }
        let mut term = with_folded_tag(&term).unwrap_or(term);
        if self.literals == Literals::Canonical {
            term = self.rewritten(term.as_ref()).unwrap_or(term);
        }
        self.suspect_bytes += term_bytes(term.as_ref());
        self.dictionary.intern(term.as_ref())
    }

    pub fn intern_triple(&mut self, Triple { subject, predicate, object }: Triple) -> [Id; 3] {
        [subject.into(), predicate.into(), object].map(|term| self.intern(term))
    }

    pub(super) fn intern_graph(&mut self, graph: GraphName) -> Id {
        graph_term(graph.as_ref()).map_or(DEFAULT_GRAPH, |term| self.intern(term.into_owned()))
    }

    pub fn intern_quad(&mut self, quad: Quad) -> Ids {
        let Quad { subject, predicate, object, graph_name } = quad;
        let [subject, predicate, object] =
            self.intern_triple(Triple { subject, predicate, object });
        [subject, predicate, object, self.intern_graph(graph_name)]
    }

    /// Takes over the terms of data that descends from this.
    pub fn adopt_terms(&mut self, descendant: &Self) {
        self.dictionary = descendant.dictionary.clone();
    }

    pub fn contains(&self, ids: Ids) -> bool {
        self.base.contains(ids) != self.changes.contains(ids)
    }

    /// Tells whether the quad is new.
    pub fn insert(&mut self, quad: Quad) -> bool {
        let ids = self.intern_quad(quad);
        self.insert_ids(ids)
    }

    /// Tells whether the quad is new.
    pub fn insert_ids(&mut self, ids: Ids) -> bool {
        checkpoint();
        let is_changed = self.changes.contains(ids);
        if self.base.contains(ids) != is_changed {
            return false;
        }
        self.changes.toggle(ids, is_changed);
        self.drift.note_insertion(ids);
        self.len += 1;
        match self.graph_lens.get_mut(&ids[GRAPH]) {
            Some(len) => *len += 1,
            None => {
                self.graph_lens.insert(ids[GRAPH], 1);
                self.create_graph(ids[GRAPH]);
            }
        }
        self.fold_if_due();
        true
    }

    pub fn remove(&mut self, quad: Quad) {
        let quad = quad.as_ref();
        if let [Some(s), Some(p), Some(o), Some(g)] = [
            self.id(quad.subject.into()),
            self.id(quad.predicate.into()),
            self.id(quad.object),
            graph_term(quad.graph_name).map_or(Some(DEFAULT_GRAPH), |term| self.id(term)),
        ] {
            self.remove_ids([s, p, o, g]);
        }
    }

    pub fn remove_ids(&mut self, ids: Ids) {
        checkpoint();
        let is_changed = self.changes.contains(ids);
        if self.base.contains(ids) == is_changed {
            return;
        }
        self.changes.toggle(ids, is_changed);
        self.drift.note_removal(ids);
        self.len -= 1;
        match self.graph_lens.get_mut(&ids[GRAPH]) {
            Some(len) if *len > 1 => *len -= 1,
            _ => _ = self.graph_lens.remove(&ids[GRAPH]),
        }
        for id in &ids[..GRAPH] {
            self.suspect_bytes += term_bytes(self.term(*id));
        }
        self.fold_if_due();
    }

    pub fn create_graph(&mut self, graph: Id) {
        if graph != DEFAULT_GRAPH && !self.has_graph(graph) {
            self.graphs.insert(graph);
        }
    }

    /// Empties a graph and, with `drop`, forgets it.
    pub fn clear_graph(&mut self, graph: Id, drop: bool) {
        if self.is_worth_folding(self.graph_len(graph)) {
            self.fold_without(graph);
        }
        let before = self.clone();
        for ids in before.matching([None, None, None, Some(graph)]) {
            self.remove_ids(ids);
        }
        if drop && self.graphs.remove(&graph).is_some() {
            self.suspect_bytes += term_bytes(self.term(graph));
        }
    }

    /// The memory that it takes, if it shares none with another.
    pub fn bytes(&self) -> usize {
        self.dictionary.bytes()
            + self.base.bytes()
            + self.changes.bytes()
            + self.drift.bytes()
            + self.graphs.len() * GRAPH_BYTES
    }

    /// The memory that it takes beside `earlier`, from which it descends.
    pub fn bytes_beyond(&self, earlier: &Self) -> usize {
        let mut shared_bytes = earlier.dictionary.bytes();
        if Arc::ptr_eq(&self.base, &earlier.base) {
            shared_bytes += self.base.bytes();
        }
        self.bytes().saturating_sub(shared_bytes)
    }

    /// The quad with ids that this dataset gave out. `None` if a term is of a kind that its
    /// position does not allow.
    pub fn quad(&self, ids: Ids) -> Option<Quad> {
        let [subject, predicate, object] = [0, 1, 2].map(|at| self.term(ids[at]).into_owned());
        let graph = match ids[GRAPH] {
            DEFAULT_GRAPH => GraphName::DefaultGraph,
            graph => NamedOrBlankNode::try_from(self.term(graph).into_owned()).ok()?.into(),
        };
        Some(Triple::from_terms(subject, predicate, object).ok()?.in_graph(graph))
    }

    /// A quad in N-Quads, without the final dot.
    pub fn statement(&self, ids: Ids) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let mut separator = "";
            for id in ids.into_iter().filter(|id| *id != DEFAULT_GRAPH) {
                let term = self.term(id);
                let escaped = escape_iris(term);
                write!(f, "{separator}{}", escaped.as_ref().map_or(term, Term::as_ref))?;
                separator = " ";
            }
            Ok(())
        })
    }
}

/// `None` for the default graph.
pub(super) fn graph_term(graph: GraphNameRef<'_>) -> Option<TermRef<'_>> {
    match graph {
        GraphNameRef::NamedNode(iri) => Some(iri.into()),
        GraphNameRef::BlankNode(node) => Some(node.into()),
        GraphNameRef::DefaultGraph => None,
    }
}
