//! The table of a hash join.

use futures_util::TryStreamExt;
use itertools::Either;

use super::Context;
use crate::engine::expression::Expression;
use crate::engine::memory::Memory;
use crate::engine::plan::HashJoin;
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
    memory: Memory,
}

struct Chain {
    first: u32,
    last: u32,
}

/// What a row has of a join's key.
pub enum Key {
    Whole,
    Partial,
    /// A value that it must be equal in is an error, so it matches nothing.
    Impossible,
}

impl HashTable {
    pub async fn build(context: Context<'_>, join: &HashJoin) -> Result<Self> {
        let mut table = Self {
            width: join.columns.len(),
            cells: Vec::new(),
            keys: RowSet::new(join.keys.len() + join.equalities.len()),
            chains: Vec::new(),
            next: Vec::new(),
            unkeyed: Vec::new(),
            memory: Memory::default(),
        };
        let values: Vec<_> = join.equalities.iter().map(|equality| &equality.inner).collect();
        let mut key = Vec::new();
        let mut rows = context.open_alone(&join.steps, []);
        while let Some(batch) = rows.try_next().await? {
            for row in batch.rows() {
                context.work().step()?;
                let number = table.next.len() as u32;
                match read_key(context, join, &values, row, &mut key)? {
                    Key::Whole => table.link(&key, number)?,
                    Key::Partial => table.unkeyed.push(number),
                    Key::Impossible => continue,
                }
                table.next.push(END_OF_CHAIN);
                table.cells.extend(join.columns.iter().map(|column| row[*column]));
            }
            table.memory.hold(size_of_val(&table.cells[..]) + table.next.len() * ROW_BYTES)?;
        }
        Ok(table)
    }

    fn link(&mut self, key: &[Id], row: u32) -> Result<()> {
        match self.chains.get_mut(self.keys.number(key)?) {
            Some(chain) => {
                self.next[chain.last as usize] = row;
                chain.last = row;
            }
            None => self.chains.push(Chain { first: row, last: row }),
        }
        Ok(())
    }

    /// The rows that may match one with this key. Without a key, that is all of them.
    pub fn candidates(&self, key: Option<&[Id]>) -> impl Iterator<Item = &[Id]> + use<'_> {
        let numbers = match key {
            Some(key) => {
                let first = self.keys.find(key).map(|number| self.chains[number].first);
                let chain = std::iter::successors(first, |row| match self.next[*row as usize] {
                    END_OF_CHAIN => None,
                    next => Some(next),
                });
                Either::Left(chain.chain(self.unkeyed.iter().copied()))
            }
            None => Either::Right(0..self.next.len() as u32),
        };
        numbers.map(|number| &self.cells[number as usize * self.width..][..self.width])
    }
}

/// Puts a row's values in the join's key columns into `key`, and then a hash of each of `values`.
pub fn read_key(
    context: Context<'_>,
    join: &HashJoin,
    values: &[&Expression],
    row: &[Id],
    key: &mut Vec<Id>,
) -> Result<Key> {
    key.clear();
    key.extend(join.keys.iter().map(|column| row[*column]));
    let mut is_partial = key.contains(&UNBOUND);
    for expression in values {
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
