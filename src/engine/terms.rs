//! The terms of one evaluation: those of the data, and those that the query names or computes.

use crate::rdf::check_triple_term_depth;
use indexmap::IndexSet;
use oxrdf::{NamedNode, Term, TermRef};
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use spargebra::term::GroundTerm;

use super::memory::Memory;
use super::scalar::Value;
use super::slot::UNBOUND;
use crate::error::Result;
use crate::graph::{Id, Quads};

/// The data's ids are below this.
const FIRST_COMPUTED: Id = 1 << 31;
/// What a computed term takes beside its text.
const TERM_BYTES: usize = size_of::<Term>() + 48;

/// No valid IRI starts with this, because it holds a space.
const WRAPPED: &str = "sparqlmux: ";

/// Each term has one id, so terms are joined and grouped by their ids alone.
pub struct Terms<'a> {
    quads: &'a Quads,
    computed: Mutex<Computed>,
}

#[derive(Default)]
struct Computed {
    terms: IndexSet<Term, FxBuildHasher>,
    bytes: usize,
    memory: Memory,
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
        let bytes = TERM_BYTES + text_bytes(term.as_ref());
        let computed = &mut *self.computed.lock();
        let (number, is_new) = computed.terms.insert_full(term);
        if is_new {
            computed.bytes += bytes;
            computed.memory.hold(computed.bytes)?;
        }
        Ok(FIRST_COMPUTED + number as Id)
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
            FIRST_COMPUTED.. => {
                self.computed.lock().terms.get_index((id - FIRST_COMPUTED) as usize).cloned()
            }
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

fn text_bytes(term: TermRef<'_>) -> usize {
    match term {
        TermRef::NamedNode(iri) => iri.as_str().len(),
        TermRef::BlankNode(node) => node.as_str().len(),
        TermRef::Literal(literal) => literal.value().len() + literal.datatype().as_str().len(),
        TermRef::Triple(triple) => {
            let subject = text_bytes(triple.subject.as_ref().into());
            let object = text_bytes(triple.object.as_ref());
            2 * TERM_BYTES + subject + triple.predicate.as_str().len() + object
        }
    }
}
