//! Groups rows, and computes the aggregates of each group.

use oxrdf::Literal;

use super::{Batch, Context, Pipe};
use crate::engine::expression::Expression;
use crate::engine::logical::{Aggregate, Aggregation};
use crate::engine::memory::Memory;
use crate::engine::row_set::RowSet;
use crate::engine::scalar::Accumulator;
use crate::engine::slot::UNBOUND;
use crate::engine::terms::Terms;
use crate::error::Result;
use crate::graph::Id;

/// One aggregate's state in each group.
struct Column<'a> {
    aggregate: &'a Aggregate,
    terms: &'a Terms<'a>,
    /// Each group's count, for COUNT.
    counts: Vec<i64>,
    /// Each group's accumulator, for any other function.
    accumulators: Vec<Accumulator<'a>>,
    heap_bytes: usize,
    memory: Memory,
    /// For DISTINCT: a group's number, followed by values that it has had.
    seen: RowSet,
    key: Vec<Id>,
}

pub async fn aggregate<'a>(
    context: Context<'a>,
    mut pipe: Pipe<'a>,
    Aggregation { keys, aggregates }: &'a Aggregation,
) -> Result<()> {
    let mut groups = RowSet::new(keys.len());
    let mut columns: Vec<_> =
        aggregates.iter().map(|aggregate| Column::new(aggregate, context.terms())).collect();
    // Without GROUP BY there is one group, even if there is no row.
    if keys.is_empty() {
        groups.insert(&[])?;
        for column in &mut columns {
            column.add_group();
        }
    }
    let mut key = Vec::new();
    while let Some(batch) = pipe.next_batch().await? {
        for row in batch.rows() {
            context.work().step()?;
            let known_groups = groups.len();
            key.clear();
            key.extend(keys.iter().map(|slot| row[*slot]));
            let group = if keys.is_empty() { 0 } else { groups.number(&key)? };
            if group == known_groups {
                context.terms().keep(&key);
            }
            for column in &mut columns {
                if group == known_groups {
                    column.add_group();
                }
                column.add(group, row)?;
            }
        }
    }

    let empty = Batch::of_one(context.width(), []);
    for group in 0..groups.len() {
        context.work().step()?;
        let row = pipe.push(empty.row(0));
        for (slot, id) in keys.iter().zip(groups.row(group)) {
            row[*slot] = *id;
        }
        for column in &mut columns {
            row[column.aggregate.target] = column.finish(group)?;
        }
        if pipe.is_full() {
            pipe.flush().await;
        }
    }
    pipe.flush().await;
    Ok(())
}

impl<'a> Column<'a> {
    fn new(aggregate: &'a Aggregate, terms: &'a Terms<'a>) -> Self {
        let values = if aggregate.argument.is_some() { 1 } else { aggregate.visible.len() };
        Self {
            aggregate,
            terms,
            counts: Vec::new(),
            accumulators: Vec::new(),
            heap_bytes: 0,
            memory: Memory::default(),
            seen: RowSet::new(1 + values),
            key: Vec::new(),
        }
    }

    fn add_group(&mut self) {
        match &self.aggregate.accumulator {
            Some(empty) => {
                self.heap_bytes += empty.heap_bytes();
                self.accumulators.push(empty.clone());
            }
            None => self.counts.push(0),
        }
    }

    fn add(&mut self, group: usize, row: &[Id]) -> Result<()> {
        let Aggregate { argument, is_distinct, visible, .. } = self.aggregate;
        let value = match argument {
            None => {
                let is_repeated =
                    *is_distinct && !self.is_new(group, visible.iter().map(|slot| row[*slot]))?;
                return self.count(group, !is_repeated);
            }
            Some(argument) if *is_distinct => {
                let id = argument.id(row, self.terms)?;
                if !self.is_new(group, [id])? {
                    return Ok(());
                }
                self.terms.value(id)
            }
            Some(Expression::Variable(slot)) if self.accumulators.is_empty() => {
                return self.count(group, row[*slot] != UNBOUND);
            }
            Some(argument) => argument.value(row, self.terms)?,
        };
        let Some(accumulator) = self.accumulators.get_mut(group) else {
            return self.count(group, value.is_some());
        };
        let bytes_before = accumulator.heap_bytes();
        accumulator.add(value)?;
        self.heap_bytes = (self.heap_bytes + accumulator.heap_bytes()).saturating_sub(bytes_before);
        self.memory.hold(size_of_val(&self.accumulators[..]) + self.heap_bytes)
    }

    fn count(&mut self, group: usize, is_counted: bool) -> Result<()> {
        self.counts[group] += i64::from(is_counted);
        self.memory.hold(size_of_val(&self.counts[..]))
    }

    fn is_new(&mut self, group: usize, values: impl IntoIterator<Item = Id>) -> Result<bool> {
        self.key.clear();
        self.key.push(group as Id);
        self.key.extend(values);
        self.terms.keep(&self.key[1..]);
        self.seen.insert(&self.key)
    }

    /// The id of a group's result.
    fn finish(&mut self, group: usize) -> Result<Id> {
        let Some(empty) = &self.aggregate.accumulator else {
            return self.terms.id(Literal::from(self.counts[group]));
        };
        match std::mem::replace(&mut self.accumulators[group], empty.clone()).finish()? {
            Some(value) => self.terms.id(value.into_term()),
            None => Ok(UNBOUND),
        }
    }
}
