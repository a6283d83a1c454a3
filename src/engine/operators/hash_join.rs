//! Joins rows with a table, from the start or once lookups have proved wasteful.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use futures_util::TryStreamExt;

use super::table::HashTable;
use super::{Batch, Context, Pipe};
use crate::engine::plan::{HashJoin, Step};
use crate::engine::row_set::RowSet;
use crate::error::{Code, Result};

/// The steps that lookups may take for each row that goes in or comes out, without any waste.
const STEPS_PER_ROW: u64 = 8;
/// A table may cost this many times what has been wasted. If it costs more, the next attempt waits
/// until the waste has grown as many times.
const ATTEMPT_FACTOR: u64 = 4;

/// What a join keeps for the whole run, since its step may be opened many times.
#[derive(Default)]
pub struct JoinState {
    table: OnceLock<HashTable>,
    waste: AtomicU64,
    /// The waste at which the table is tried again.
    next_attempt: AtomicU64,
}

pub async fn join<'a>(context: Context<'a>, mut pipe: Pipe<'a>, join: &'a HashJoin) -> Result<()> {
    let state = &context.run.joins[join.number];
    while let Some(batch) = pipe.next_batch().await? {
        if !join.passed.is_empty() {
            let table = build(context, join, passed_values(context, join, &batch)?).await?;
            table.probe(context, &join.matching, &batch, &mut pipe).await?;
            continue;
        }
        let table = match state.table.get() {
            Some(table) => table,
            None => {
                let table = build(context, join, Batch::of_one(context.width(), [])).await?;
                state.table.get_or_init(|| table)
            }
        };
        table.probe(context, &join.matching, &batch, &mut pipe).await?;
    }
    Ok(())
}

/// A row for each combination of values that the batch has in the slots that are passed.
fn passed_values(context: Context<'_>, join: &HashJoin, batch: &Batch) -> Result<Batch> {
    let mut seen = RowSet::new(join.passed.len());
    let mut passed = Batch::empty(context.width());
    for row in batch.rows() {
        let values: Vec<_> = join.passed.iter().map(|slot| row[*slot]).collect();
        if seen.insert(&values)? {
            passed.push(join.passed.iter().copied().zip(values));
        }
    }
    Ok(passed)
}

/// A table of the rows that the join's steps make of a batch.
async fn build(context: Context<'_>, join: &HashJoin, start: Batch) -> Result<HashTable> {
    let mut table = HashTable::new(&join.matching);
    let mut rows = Context { progress: None, ..context }.open(&join.steps, start);
    while let Some(batch) = rows.try_next().await? {
        for row in batch.rows() {
            context.terms().keep(table.add(context, &join.matching, row)?);
        }
    }
    Ok(table)
}

pub async fn adaptive<'a>(
    context: Context<'a>,
    mut pipe: Pipe<'a>,
    lookups: &'a [Step],
    join: &'a HashJoin,
    patience: u64,
) -> Result<()> {
    let state = &context.run.joins[join.number];
    // The waste is known only between two portions, so the first are small.
    let mut portion_rows: usize = 1;
    while let Some(mut batch) = pipe.next_batch().await? {
        while batch.len() > 0 {
            if state.table.get().is_none() && state.waste.load(Relaxed) > patience {
                state.attempt_table(context, join).await?;
            }
            if let Some(table) = state.table.get() {
                table.probe(context, &join.matching, &batch, &mut pipe).await?;
                break;
            }
            let portion = batch.take_first(portion_rows);
            portion_rows = portion_rows.saturating_mul(4);
            let waste = look_up(context, &mut pipe, lookups, join, portion).await?;
            state.waste.fetch_add(waste, Relaxed);
        }
    }
    Ok(())
}

impl JoinState {
    /// Builds the table, unless that turns out to take too much time or memory.
    async fn attempt_table(&self, context: Context<'_>, join: &HashJoin) -> Result<()> {
        let waste = self.waste.load(Relaxed);
        if waste < self.next_attempt.load(Relaxed) {
            return Ok(());
        }
        let budget = waste.saturating_mul(ATTEMPT_FACTOR);
        let start = Batch::of_one(context.width(), []);
        match context.work().attempt(budget, build(context, join, start)).await {
            Ok(Some(table)) => drop(self.table.set(table)),
            Ok(None) => self.next_attempt.store(budget, Relaxed),
            Err(error) if error.code == Code::TooLarge => {
                self.next_attempt.store(u64::MAX, Relaxed)
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// Sends what the lookups make of a batch, and gives the steps that they wasted.
async fn look_up<'a>(
    context: Context<'a>,
    pipe: &mut Pipe<'a>,
    lookups: &'a [Step],
    join: &HashJoin,
    batch: Batch,
) -> Result<u64> {
    let mut useful_rows = batch.len();
    let mut steps = 0;
    let mut rows = context.open(lookups, batch);
    loop {
        let before = context.work().steps();
        let next = rows.try_next().await?;
        steps += context.work().steps() - before;
        let Some(result) = next else { break };
        // An equality would have kept most of these rows from being made.
        if join.matching.equalities.is_empty() {
            useful_rows += result.len();
        }
        pipe.send(result).await;
    }
    Ok(steps.saturating_sub(STEPS_PER_ROW * useful_rows as u64))
}
