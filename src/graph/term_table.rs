//! The base of a dictionary: terms in pages, and a table of their ids.

use std::hash::BuildHasher;
use std::mem;
use std::sync::Arc;

use hashbrown::{DefaultHashBuilder, HashTable};
use oxrdf::TermRef;

use super::ids::Id;
use super::term_page::TermPage;

/// It grows a page at a time, so no text is moved twice. A clone shares the full pages.
#[derive(Clone, Default)]
pub struct TermTable {
    full_pages: Vec<Arc<TermPage>>,
    full_page_bytes: usize,
    open_page: TermPage,
    ids: HashTable<Id>,
    hasher: DefaultHashBuilder,
}

impl TermTable {
    #[inline]
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn bytes(&self) -> usize {
        self.full_page_bytes + self.open_page.bytes() + self.ids.allocation_size()
    }

    #[inline]
    pub fn term(&self, id: Id) -> TermRef<'_> {
        term_in(&self.full_pages, &self.open_page, id)
    }

    #[inline]
    pub fn hash(&self, term: TermRef<'_>) -> u64 {
        self.hasher.hash_one(term)
    }

    #[inline]
    pub fn find(&self, hash: u64, term: TermRef<'_>) -> Option<Id> {
        self.ids.find(hash, |id| self.term(*id) == term).copied()
    }

    /// Gives the next id to a term that is not yet in the table.
    pub fn push(&mut self, hash: u64, term: TermRef<'_>) {
        let count = self.len() as Id;
        self.open_page.push(term);
        if self.open_page.len() == TermPage::CAPACITY {
            // A clone has no spare capacity.
            let page = mem::take(&mut self.open_page).clone();
            self.full_page_bytes += page.bytes();
            self.full_pages.push(Arc::new(page));
        }
        let hash_of =
            |id: &Id| self.hasher.hash_one(term_in(&self.full_pages, &self.open_page, *id));
        if self.ids.len() == self.ids.capacity() {
            // The table would grow by reading the terms at random. Reading them in turn is faster.
            self.ids = HashTable::with_capacity(self.ids.len() + 1);
            for id in 0..count {
                self.ids.insert_unique(hash_of(&id), id, hash_of);
            }
        }
        self.ids.insert_unique(hash, count, hash_of);
    }
}

#[inline]
fn term_in<'a>(full_pages: &'a [Arc<TermPage>], open_page: &'a TermPage, id: Id) -> TermRef<'a> {
    let page = full_pages.get(id as usize / TermPage::CAPACITY).map_or(open_page, Arc::as_ref);
    page.term(id as usize % TermPage::CAPACITY)
}
