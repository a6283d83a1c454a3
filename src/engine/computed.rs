//! The terms of an evaluation that its data lacks.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use oxrdf::{Term, TermRef};
use rustc_hash::FxBuildHasher;

use super::memory::Memory;
use crate::error::Result;

/// What a term takes beside its text.
const TERM_BYTES: usize = size_of::<Entry>() + 48;

/// Numbered terms. One that nothing has kept can be released, and its number used again.
#[derive(Default)]
pub struct Computed {
    entries: Vec<Option<Entry>>,
    numbers: HashTable<u32>,
    vacant: Vec<u32>,
    /// The terms that no release has looked at, in the order of their arrival.
    recent: Vec<u32>,
    bytes: usize,
    memory: Memory,
}

struct Entry {
    term: Term,
    is_kept: bool,
}

/// A moment in the arrival of terms.
#[derive(Clone, Copy)]
pub struct Mark(usize);

impl Computed {
    /// Fails if the term is new, and the pool has no room for it.
    pub fn number(&mut self, term: Term) -> Result<u32> {
        let hash = FxBuildHasher.hash_one(Some(&term));
        if let Some(known) = self.numbers.find(hash, |number| self.term(*number) == Some(&term)) {
            return Ok(*known);
        }
        self.bytes += TERM_BYTES + text_bytes(term.as_ref());
        self.memory.hold(self.bytes)?;
        let number = self.vacant.pop().unwrap_or_else(|| {
            self.entries.push(None);
            self.entries.len() as u32 - 1
        });
        self.entries[number as usize] = Some(Entry { term, is_kept: false });
        let rehash = |number: &u32| FxBuildHasher.hash_one(term_at(&self.entries, *number));
        self.numbers.insert_unique(hash, number, rehash);
        self.recent.push(number);
        Ok(number)
    }

    pub fn term(&self, number: u32) -> Option<&Term> {
        term_at(&self.entries, number)
    }

    pub fn keep(&mut self, number: u32) {
        if let Some(Some(entry)) = self.entries.get_mut(number as usize) {
            entry.is_kept = true;
        }
    }

    pub fn mark(&self) -> Mark {
        Mark(self.recent.len())
    }

    /// Forgets the terms that have arrived since the mark, unless they are kept.
    pub fn release(&mut self, Mark(start): Mark) {
        for number in self.recent.drain(start.min(self.recent.len())..) {
            let Some(entry) = self.entries[number as usize].take_if(|entry| !entry.is_kept) else {
                continue;
            };
            let hash = FxBuildHasher.hash_one(Some(&entry.term));
            if let Ok(found) = self.numbers.find_entry(hash, |other| *other == number) {
                found.remove();
            }
            self.bytes -= TERM_BYTES + text_bytes(entry.term.as_ref());
            self.vacant.push(number);
        }
    }
}

fn term_at(entries: &[Option<Entry>], number: u32) -> Option<&Term> {
    Some(&entries.get(number as usize)?.as_ref()?.term)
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
