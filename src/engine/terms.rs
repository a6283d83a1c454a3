//! The terms of one evaluation: those of the data, and those that the query names or computes.

use oxrdf::{NamedNode, Term};
use parking_lot::Mutex;
use spargebra::term::GroundTerm;

use super::computed::{Computed, Mark};
use super::scalar::Value;
use super::slot::UNBOUND;
use crate::error::Result;
use crate::graph::{Id, MAX_TERMS, Quads};
use crate::rdf::check_triple_term_depth;

/// The data's ids are below this.
const FIRST_COMPUTED: Id = MAX_TERMS as Id;

/// The start of the IRIs that [`as_constant`] makes. No valid IRI has it, because of the space.
const WRAPPED: &str = "sparqlmux: ";

/// Each term has one id, so terms are joined and grouped by their ids alone.
///
/// A term that the data lacks has its id only until the step that drives the rows has
/// [released](Self::release) it. So whatever holds an id past its batch must [keep](Self::keep) it.
pub struct Terms<'a> {
    quads: &'a Quads,
    computed: Mutex<Computed>,
}

impl<'a> Terms<'a> {
    pub fn new(quads: &'a Quads) -> Self {
        Self { quads, computed: Mutex::default() }
    }

    /// Fails if the term is new and the pool has no room for it, or if it nests too deeply.
    pub fn id(&self, term: impl Into<Term>) -> Result<Id> {
        let term = term.into();
        if let Some(id) = self.quads.id(term.as_ref()) {
            return Ok(id);
        }
        check_triple_term_depth(&term)?;
        Ok(FIRST_COMPUTED + self.computed.lock().number(term)?)
    }

    /// Makes these ids last until the evaluation ends.
    #[inline]
    pub fn keep(&self, ids: &[Id]) {
        for id in ids.iter().filter(|id| (FIRST_COMPUTED..UNBOUND).contains(id)) {
            self.computed.lock().keep(id - FIRST_COMPUTED);
        }
    }

    pub fn mark(&self) -> Mark {
        self.computed.lock().mark()
    }

    /// Frees the terms that are newer than the mark. No row under way may have one.
    pub fn release(&self, mark: Mark) {
        self.computed.lock().release(mark);
    }

    /// The id of a term that a query names, which may come from [`as_constant`].
    pub fn id_of_constant(&self, term: impl Into<Term>) -> Result<Id> {
        let term = term.into();
        if let Term::NamedNode(iri) = &term
            && let Some(text) = iri.as_str().strip_prefix(WRAPPED)
            && let Ok(wrapped) = text.parse::<Term>()
        {
            return self.id(wrapped);
        }
        self.id(term)
    }

    /// `None` for [`UNBOUND`].
    #[inline]
    pub fn value(&self, id: Id) -> Option<Value<'a>> {
        if id < FIRST_COMPUTED {
            return Some(self.quads.term(id).into());
        }
        self.term(id).map(Value::from)
    }

    /// `None` for [`UNBOUND`].
    pub fn term(&self, id: Id) -> Option<Term> {
        match id {
            UNBOUND => None,
            FIRST_COMPUTED.. => self.computed.lock().term(id - FIRST_COMPUTED).cloned(),
            _ => Some(self.quads.term(id).into_owned()),
        }
    }
}

/// A term as algebra can hold it. A query cannot name a blank node, so that is wrapped in an IRI.
pub fn as_constant(term: &Term) -> GroundTerm {
    match term {
        Term::NamedNode(iri) => iri.clone().into(),
        Term::Literal(literal) => literal.clone().into(),
        other => NamedNode::new_unchecked(format!("{WRAPPED}{other}")).into(),
    }
}
