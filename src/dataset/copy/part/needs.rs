//! What a computation on a part looked for, and could not be sure to find.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use oxrdf::{NamedOrBlankNode, Quad, Term};
use rustc_hash::FxBuildHasher;

use super::held::Held;
use crate::dataset::copy::lookup::{Lookup, Step};

/// A computation tells it of each lookup on which its result depends. Its clones share those. The
/// default is for data that is all there.
#[derive(Clone, Default)]
pub struct Needs(Option<Rc<Ledger>>);

struct Ledger {
    held: Arc<Held>,
    missing: RefCell<IndexSet<Lookup, FxBuildHasher>>,
    /// How many of those were required before the computation began to guess.
    certain: Cell<Option<usize>>,
}

/// The lookups that a run lacked.
#[derive(Default)]
pub(super) struct Missing {
    pub lookups: Vec<Lookup>,
    /// How many of them, from the start, are sure to be needed.
    pub certain: usize,
}

impl Needs {
    pub(super) fn beyond(held: Arc<Held>) -> Self {
        Self(Some(Rc::new(Ledger { held, missing: RefCell::default(), certain: Cell::new(None) })))
    }

    /// Whether the data is a part of a store's, and so may lack something.
    pub fn is_partial(&self) -> bool {
        self.0.is_some()
    }

    /// Says that what follows builds on the results so far. If those lacked anything they may be
    /// wrong, and further lookups are only guesses, which are fetched if they are small.
    pub fn end_stage(&self) {
        let Some(ledger) = &self.0 else { return };
        let count = ledger.missing.borrow().len();
        if count > 0 && ledger.certain.get().is_none() {
            ledger.certain.set(Some(count));
        }
    }

    /// Whether some of the lookup's triples may be missing.
    pub fn lacks(&self, lookup: &Lookup) -> bool {
        self.0.as_ref().is_some_and(|ledger| !ledger.held.covers(lookup))
    }

    pub fn require(&self, lookup: Lookup) {
        if let Some(ledger) = &self.0
            && !ledger.held.covers(&lookup)
        {
            ledger.missing.borrow_mut().insert(lookup);
        }
    }

    /// Requires the quad, if the store has it. A literal may be stored in another spelling, so all
    /// the values of its subject and predicate are required.
    pub fn require_quad(&self, quad: &Quad) {
        let Some(ledger) = &self.0 else { return };
        if !self.lacks(&Lookup::graph(quad.graph_name.clone())) {
            return;
        }
        let step = Step::along(quad.predicate.clone());
        match (&quad.subject, &quad.object) {
            (NamedOrBlankNode::NamedNode(subject), Term::NamedNode(object)) => {
                self.require(Lookup::Triple([subject, &quad.predicate, object].map(Clone::clone)));
            }
            (_, object @ Term::BlankNode(_))
                if ledger.held.covers(&Lookup::From(object.clone(), step.reversed())) => {}
            (subject, _) => self.require(Lookup::From(subject.clone().into(), step)),
        }
    }

    pub(super) fn take_missing(&self) -> Missing {
        let Some(ledger) = &self.0 else { return Missing::default() };
        let lookups = Vec::from_iter(ledger.missing.take());
        Missing { certain: ledger.certain.get().unwrap_or(lookups.len()), lookups }
    }
}
