//! The table of a hash join.

use itertools::Either;

use super::{Batch, Context, Pipe};
use crate::engine::expression::Expression;
use crate::engine::memory::Memory;
use crate::engine::plan::{Equality, Matching};
use crate::engine::row_set::RowSet;
use crate::engine::slot::UNBOUND;
use crate::error::Result;
use crate::graph::Id;

/// What a row takes beside its cells.
const ROW_BYTES: usize = 12;
const END_OF_CHAIN: u32 = u32::MAX;

pub struct HashTable {
    width: usize,
    cells: Vec<Id>,
    keys: RowSet,
    /// For each key, the rows that have it.
    chains: Vec<Chain>,
    /// For each row, the next one of its chain.
    next: Vec<u32>,
    /// The rows that lack a part of their key, and so may match any row.
    unkeyed: Vec<u32>,
    /// The key of the row that is being added.
    key: Vec<Id>,
    memory: Memory,
}

struct Chain {
    first: u32,
    last: u32,
}

/// What a row has of a join's key.
enum Key {
    Whole,
    Partial,
    /// A value that it must be equal in is an error, so it matches nothing.
    Impossible,
}

impl HashTable {
    pub fn new(matching: &Matching) -> Self {
        Self {
            width: matching.columns.len(),
            cells: Vec::new(),
            keys: RowSet::new(matching.keys.len() + matching.equalities.len()),
            chains: Vec::new(),
            next: Vec::new(),
            unkeyed: Vec::new(),
            key: Vec::new(),
            memory: Memory::default(),
        }
    }

    /// Adds a row's columns, and gives them. It does not keep their terms.
    pub fn add(&mut self, context: Context<'_>, matching: &Matching, row: &[Id]) -> Result<&[Id]> {
        context.work().step()?;
        let number = self.next.len() as u32;
        match read_key(context, matching, |equality| &equality.inner, row, &mut self.key)? {
            Key::Whole => self.link(number)?,
            Key::Partial => self.unkeyed.push(number),
            Key::Impossible => return Ok(&[]),
        }
        self.next.push(END_OF_CHAIN);
        self.cells.extend(matching.columns.iter().map(|column| row[*column]));
        self.memory.hold(size_of_val(&self.cells[..]) + self.next.len() * ROW_BYTES)?;
        Ok(&self.cells[number as usize * self.width..])
    }

    /// Joins each row of a batch with the table's.
    pub async fn probe(
        &self,
        context: Context<'_>,
        matching: &Matching,
        batch: &Batch,
        pipe: &mut Pipe<'_>,
    ) -> Result<()> {
        let mut key = Vec::new();
        for row in batch.rows() {
            context.work().step()?;
            for candidate in self.candidates_for(context, matching, row, &mut key)? {
                if !context.wants(row) {
                    break;
                }
                context.work().step()?;
                let values = matching.columns.iter().copied().zip(candidate.iter().copied());
                pipe.push_joined(row, values);
                if pipe.is_full() {
                    pipe.flush().await;
                }
            }
        }
        Ok(())
    }

    /// The table's rows that may match another. `key` is room to work in.
    pub fn candidates_for(
        &self,
        context: Context<'_>,
        matching: &Matching,
        row: &[Id],
        key: &mut Vec<Id>,
    ) -> Result<impl Iterator<Item = &[Id]> + use<'_>> {
        let numbers = match read_key(context, matching, |equality| &equality.outer, row, key)? {
            Key::Whole => {
                let first = self.keys.find(key).map(|number| self.chains[number].first);
                let chain = std::iter::successors(first, |row| match self.next[*row as usize] {
                    END_OF_CHAIN => None,
                    next => Some(next),
                });
                Either::Left(chain.chain(self.unkeyed.iter().copied()))
            }
            Key::Partial => Either::Right(0..self.next.len() as u32),
            Key::Impossible => Either::Right(0..0),
        };
        Ok(numbers.map(|number| &self.cells[number as usize * self.width..][..self.width]))
    }

    fn link(&mut self, row: u32) -> Result<()> {
        match self.chains.get_mut(self.keys.number(&self.key)?) {
            Some(chain) => {
                self.next[chain.last as usize] = row;
                chain.last = row;
            }
            None => self.chains.push(Chain { first: row, last: row }),
        }
        Ok(())
    }
}

/// Puts a row's values in the join's key columns into `key`, and then a hash of its `side` of each
/// equality.
fn read_key(
    context: Context<'_>,
    matching: &Matching,
    side: fn(&Equality) -> &Expression,
    row: &[Id],
    key: &mut Vec<Id>,
) -> Result<Key> {
    key.clear();
    key.extend(matching.keys.iter().map(|column| row[*column]));
    let mut is_partial = key.contains(&UNBOUND);
    for expression in matching.equalities.iter().map(side) {
        let Some(value) = expression.value(row, context.terms())? else {
            return Ok(Key::Impossible);
        };
        match value.equality_hash() {
            Some(hash) => key.push(hash as Id),
            None => is_partial = true,
        }
    }
    Ok(if is_partial { Key::Partial } else { Key::Whole })
}
