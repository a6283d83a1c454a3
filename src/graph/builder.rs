//! Makes [`Quads`] in bulk.

use std::mem;
use std::sync::Arc;

use oxrdf::{GraphNameRef, QuadRef, TermRef, Triple};

use super::base::Base;
use super::dictionary::Dictionary;
use super::ids::{DEFAULT_GRAPH, Id, Ids, SUBJECT};
use super::index::Index;
use super::order::Order;
use super::quads::{Quads, graph_term};
use crate::cpu::checkpoint;
use crate::rdf::with_folded_tag;

/// A chunk is large enough for the allocator to give it back to the system as soon as it is freed.
const CHUNK_ROWS: usize = if cfg!(test) { 16 } else { 1 << 16 };

/// Collects quads, and sorts them once at the end. It gives the ids that inserting them one by one
/// would give. A clone shares most of its memory.
#[derive(Clone, Default)]
pub struct Builder {
    dictionary: Dictionary,
    /// Rows are kept in chunks, since one growing array would need room for a second copy.
    full_chunks: Vec<Arc<Vec<Ids>>>,
    open_chunk: Vec<Ids>,
}

impl Builder {
    pub fn insert(&mut self, quad: QuadRef<'_>) {
        let ids = [
            self.intern(quad.subject.into()),
            self.intern(quad.predicate.into()),
            self.intern(quad.object),
            graph_term(quad.graph_name).map_or(DEFAULT_GRAPH, |term| self.intern(term)),
        ];
        self.insert_ids(ids);
    }

    fn intern(&mut self, term: TermRef<'_>) -> Id {
        match with_folded_tag(term) {
            Some(folded) => self.dictionary.intern(folded.as_ref()),
            None => self.dictionary.intern(term),
        }
    }

    fn insert_ids(&mut self, ids: Ids) {
        checkpoint();
        self.open_chunk.push(ids);
        if self.open_chunk.len() == CHUNK_ROWS {
            let chunk = mem::replace(&mut self.open_chunk, Vec::with_capacity(CHUNK_ROWS));
            self.full_chunks.push(Arc::new(chunk));
        }
    }

    /// Roughly the memory that the finished quads will take, if they are all in one graph.
    pub fn bytes(&self) -> usize {
        let rows = self.full_chunks.len() * CHUNK_ROWS + self.open_chunk.len();
        self.dictionary.bytes() + rows * Order::ALL.len() * size_of::<Ids>()
    }

    pub fn finish(self) -> Quads {
        let Self { dictionary, full_chunks, open_chunk } = self;
        let unsorted = full_chunks.iter().flat_map(|chunk| chunk.iter()).chain(&open_chunk);
        let mut rows = Index::grouping(unsorted, SUBJECT).into_rows();
        drop(full_chunks);
        for group in rows.chunk_by_mut(|a, b| a[SUBJECT] == b[SUBJECT]) {
            group.sort_unstable();
        }
        rows.dedup();
        Quads::new(dictionary, Base::new(rows))
    }
}

impl FromIterator<Triple> for Quads {
    fn from_iter<T: IntoIterator<Item = Triple>>(triples: T) -> Self {
        let mut builder = Builder::default();
        for triple in triples {
            builder.insert(triple.as_ref().in_graph(GraphNameRef::DefaultGraph));
        }
        builder.finish()
    }
}
