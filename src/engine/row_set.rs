//! A set of short rows of ids.

use std::hash::Hasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxHasher;

use super::memory::Memory;
use crate::error::Result;
use crate::graph::Id;

/// A table cannot be stopped while it grows. So from [`SHARDING_LEN`] rows on, there are many.
const SHARDS: usize = 64;
const SHARDING_LEN: usize = 4096;
/// The most that a row takes in its table.
const ENTRY_BYTES: usize = 12;

/// Rows of one length, numbered in the order of their arrival. It reserves its own memory.
pub struct RowSet {
    width: usize,
    len: usize,
    cells: Vec<Id>,
    /// The rows' numbers, in one table or in [`SHARDS`].
    shards: Vec<HashTable<u32>>,
    memory: Memory,
}

impl RowSet {
    pub fn new(width: usize) -> Self {
        let shards = vec![HashTable::new()];
        Self { width, len: 0, cells: Vec::new(), shards, memory: Memory::default() }
    }

    pub fn clear(&mut self) {
        if self.shards.len() > 1 {
            *self = Self::new(self.width);
        }
        self.len = 0;
        self.cells.clear();
        self.shards[0].clear();
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn row(&self, number: usize) -> &[Id] {
        row_at(&self.cells, self.width, number as u32)
    }

    pub fn rows(&self) -> impl Iterator<Item = &[Id]> {
        (0..self.len).map(|number| self.row(number))
    }

    /// Tells whether the row is new.
    pub fn insert(&mut self, row: &[Id]) -> Result<bool> {
        let next = self.len;
        Ok(self.number(row)? == next)
    }

    /// The row's number. A new row is added.
    pub fn number(&mut self, row: &[Id]) -> Result<usize> {
        if self.len == SHARDING_LEN && self.shards.len() == 1 {
            self.split();
        }
        let stored = |number: &u32| row_at(&self.cells, self.width, *number);
        let hash = hash_of(row);
        let shard = self.shard_of(hash);
        let entry = self.shards[shard].entry(
            hash,
            |number| stored(number).iter().eq(row),
            |number| hash_of(stored(number)),
        );
        match entry {
            Entry::Occupied(found) => Ok(*found.get() as usize),
            Entry::Vacant(vacant) => {
                self.memory.hold((self.len + 1) * (size_of_val(row) + ENTRY_BYTES))?;
                vacant.insert(self.len as u32);
                self.cells.extend_from_slice(row);
                self.len += 1;
                Ok(self.len - 1)
            }
        }
    }

    /// `None` if the set lacks the row.
    pub fn find(&self, row: &[Id]) -> Option<usize> {
        let hash = hash_of(row);
        let is_row = |number: &u32| self.row(*number as usize).iter().eq(row);
        self.shards[self.shard_of(hash)].find(hash, is_row).map(|number| *number as usize)
    }

    /// A table uses a hash's lowest and highest bits, so these are from the middle.
    fn shard_of(&self, hash: u64) -> usize {
        (hash >> 40) as usize & (self.shards.len() - 1)
    }

    fn split(&mut self) {
        self.shards = vec![HashTable::new(); SHARDS];
        let hash_at = |number: &u32| hash_of(row_at(&self.cells, self.width, *number));
        for number in 0..self.len as u32 {
            let hash = hash_at(&number);
            let shard = self.shard_of(hash);
            self.shards[shard].insert_unique(hash, number, hash_at);
        }
    }
}

fn row_at(cells: &[Id], width: usize, number: u32) -> &[Id] {
    &cells[number as usize * width..][..width]
}

fn hash_of(row: &[Id]) -> u64 {
    let mut hasher = FxHasher::default();
    for id in row {
        hasher.write_u32(*id);
    }
    hasher.finish()
}
