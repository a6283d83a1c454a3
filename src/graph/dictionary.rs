//! Gives each term an id.

use std::mem;
use std::sync::Arc;

use imbl::{OrdMap, Vector};
use oxrdf::{Term, TermRef};

use super::ids::{Id, MAX_TERMS};
use super::term_page::term_bytes;
use super::term_table::TermTable;

/// The layer is folded once its terms reach both this number and a share of the base.
const MIN_FOLDED_TERMS: usize = if cfg!(test) { 4 } else { 256 };
const BASE_TERMS_PER_RECENT_TERM: usize = 32;

/// What a term takes in the layer, beside its text.
const RECENT_TERM_BYTES: usize = 120;

/// Terms exactly as they were given. A clone costs nothing, and gives the same ids.
#[derive(Clone, Default)]
pub struct Dictionary {
    base: Arc<TermTable>,
    /// The terms that came while a clone shared the base.
    recent: Recent,
}

#[derive(Clone, Default)]
struct Recent {
    terms: Vector<Arc<Term>>,
    /// Ids by their terms' hashes. A term whose hash is taken has the next free one.
    ids: OrdMap<u64, Id>,
    bytes: usize,
}

impl Dictionary {
    pub fn len(&self) -> usize {
        self.base.len() + self.recent.terms.len()
    }

    pub fn bytes(&self) -> usize {
        self.base.bytes() + self.recent.bytes
    }

    #[inline]
    pub fn term(&self, id: Id) -> TermRef<'_> {
        match (id as usize).checked_sub(self.base.len()) {
            None => self.base.term(id),
            Some(place) => Term::as_ref(&self.recent.terms[place]),
        }
    }

    #[inline]
    pub fn id(&self, term: TermRef<'_>) -> Option<Id> {
        self.find(self.base.hash(term), term)
    }

    #[inline]
    fn find(&self, mut hash: u64, term: TermRef<'_>) -> Option<Id> {
        if let Some(id) = self.base.find(hash, term) {
            return Some(id);
        }
        loop {
            let id = *self.recent.ids.get(&hash)?;
            if self.term(id) == term {
                return Some(id);
            }
            hash = hash.wrapping_add(1);
        }
    }

    pub fn intern(&mut self, term: TermRef<'_>) -> Id {
        let hash = self.base.hash(term);
        if let Some(id) = self.find(hash, term) {
            return id;
        }
        assert!(self.len() < MAX_TERMS, "a dataset has more terms than there are ids");
        let id = self.len() as Id;

        let max_recent = MIN_FOLDED_TERMS.max(self.base.len() / BASE_TERMS_PER_RECENT_TERM);
        let is_shared = Arc::strong_count(&self.base) > 1;
        if is_shared && self.recent.terms.len() < max_recent {
            self.recent.push(hash, term, id);
        } else {
            self.folded_base().push(hash, term);
        }
        id
    }

    /// A base of its own that has all the terms.
    fn folded_base(&mut self) -> &mut TermTable {
        let base = Arc::make_mut(&mut self.base);
        if !self.recent.terms.is_empty() {
            for term in &mem::take(&mut self.recent).terms {
                let term = Term::as_ref(term);
                base.push(base.hash(term), term);
            }
        }
        base
    }
}

impl Recent {
    fn push(&mut self, mut hash: u64, term: TermRef<'_>, id: Id) {
        while self.ids.contains_key(&hash) {
            hash = hash.wrapping_add(1);
        }
        self.ids.insert(hash, id);
        self.terms.push_back(Arc::new(term.into_owned()));
        self.bytes += RECENT_TERM_BYTES + term_bytes(term);
    }
}
