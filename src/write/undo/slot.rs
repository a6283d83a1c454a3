//! The values that a subject has for a predicate in a graph.

use std::fmt::{self, Write};
use std::hash::Hasher;

use oxrdf::Term;
use siphasher::sip::SipHasher13;

use crate::cpu;
use crate::dataset::copy::{Lookup, Needs, Step};
use crate::graph::{Id, Ids, Quads};

/// A subject, a predicate and a graph.
pub type Key = [Id; 3];

pub struct Slot {
    pub key: Key,
    /// A hash of its values. On a remote store, all blank nodes are alike to it.
    pub fingerprint: u64,
}

impl Slot {
    pub fn key_of([subject, predicate, _, graph]: Ids) -> Key {
        [subject, predicate, graph]
    }

    pub fn read(key: Key, data: &Quads, needs: &Needs) -> Self {
        cpu::checkpoint();
        if needs.is_partial() {
            require(key, data, needs);
        }
        let hash = |[.., value, _]: Ids| {
            let is_unnamed = needs.is_partial() && data.term(value).is_blank_node();
            if is_unnamed { 1 } else { value_hash(value, data) }
        };
        Self { key, fingerprint: statements(key, data).map(hash).fold(0, u64::wrapping_add) }
    }
}

fn require([subject, predicate, graph]: Key, data: &Quads, needs: &Needs) {
    if let Some(quad) = data.quad([subject, predicate, subject, graph])
        && needs.lacks(&Lookup::graph(quad.graph_name))
    {
        needs.require(Lookup::From(quad.subject.into(), Step::along(quad.predicate)));
    }
}

pub fn statements([subject, predicate, graph]: Key, data: &Quads) -> impl Iterator<Item = Ids> {
    data.matching([Some(subject), Some(predicate), None, Some(graph)])
}

/// A hash of a term, which is the same for each spelling that the store may give it. Histories hold
/// these, so it must never change.
pub fn value_hash(id: Id, data: &Quads) -> u64 {
    let term = data.term(id);
    let rewritten = data.rewritten(term);
    let mut text = TextHasher(SipHasher13::new());
    let _ = write!(text, "{}", rewritten.as_ref().map_or(term, Term::as_ref));
    text.0.finish()
}

struct TextHasher(SipHasher13);

impl Write for TextHasher {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.write(text.as_bytes());
        Ok(())
    }
}
