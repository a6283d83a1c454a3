//! Joins rows with those of a supplier.
//!
//! Where the order of the results is free, the supplier's rows stream past a table of the batch.
//! Otherwise they make the table, and the batch's rows look them up.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task;

use futures_util::future::try_join_all;
use futures_util::stream::{BoxStream, Peekable};
use futures_util::{StreamExt, TryStreamExt};
use indexmap::IndexSet;
use parking_lot::Mutex;

use super::table::HashTable;
use super::{Batch, Context, Pipe};
use crate::engine::plan::{Fetch, Flow, Matching};
use crate::engine::slot::UNBOUND;
use crate::engine::supplier::{Chunk, Demand, Pace, Supply};
use crate::error::{Code, Error, Result};
use crate::graph::Id;
use crate::rdf::Row;
use crate::text::clip;

/// What a fetch keeps for the whole run, since its step may be opened many times.
#[derive(Default)]
pub struct FetchState {
    /// A supply that was begun with the run, and has not been read yet.
    early: Mutex<Option<Early>>,
    /// The rows for the present batch, or for all.
    table: Mutex<Option<Arc<HashTable>>>,
    /// The table has all the supplier's rows.
    is_lasting: AtomicBool,
    /// The sort that follows has as many rows as it wants, so the fetch may stop after this rank.
    is_satisfied: AtomicBool,
}

struct Early {
    is_lasting: bool,
    chunks: Peekable<BoxStream<'static, Result<Chunk>>>,
}

impl FetchState {
    /// A fetch that needs no keys begins at once, unless it may bring many rows in vain.
    pub fn new(fetch: &Fetch) -> Self {
        let supplier = &fetch.supplied.supplier;
        let pace = pace_of(fetch);
        if !fetch.keys.is_empty() || (pace == Pace::All && !supplier.profile().is_small) {
            return Self::default();
        }
        let Supply { is_lasting, chunks } = supplier.clone().supply(Demand { keys: vec![], pace });
        let early = Early { is_lasting, chunks: chunks.peekable() };
        Self { early: Mutex::new(Some(early)), ..Self::default() }
    }

    /// Moves an early supply on, up to its first chunk.
    pub fn poll_early(&self, task: &mut task::Context<'_>) {
        if let Some(early) = &mut *self.early.lock() {
            let _ = Pin::new(&mut early.chunks).poll_peek(task);
        }
    }

    pub fn satisfy(&self) {
        self.is_satisfied.store(true, Relaxed);
    }

    /// The early supply if there is one, and otherwise a new one for the batch's keys.
    fn supply(&self, context: Context<'_>, fetch: &Fetch, batch: &Batch) -> Supply {
        if let Some(Early { is_lasting, chunks }) = self.early.lock().take() {
            return Supply { is_lasting, chunks: chunks.boxed() };
        }
        let mut keys = Vec::new();
        for column in &fetch.keys {
            let slot = fetch.supplied.slots[*column];
            let ids: IndexSet<Id> = batch.rows().map(|row| row[slot]).collect();
            if !ids.contains(&UNBOUND) {
                let values = ids.into_iter().filter_map(|id| context.terms().term(id));
                keys.push((*column, values.collect()));
            }
        }
        fetch.supplied.supplier.clone().supply(Demand { keys, pace: pace_of(fetch) })
    }

    /// Replaces the table with one of the supply's rows.
    async fn fill(&self, context: Context<'_>, fetch: &Fetch, mut supply: Supply) -> Result<()> {
        self.table.lock().take();
        let mut table = HashTable::new(&fetch.matching);
        let mut cells = vec![UNBOUND; context.width()];
        while let Some(chunk) = supply.chunks.try_next().await? {
            for row in chunk.rows {
                read(context, fetch, row, &mut cells)?;
                let added = table.add(context, &fetch.matching, &cells)?;
                if supply.is_lasting {
                    context.terms().keep(added);
                }
            }
        }
        *self.table.lock() = Some(Arc::new(table));
        self.is_lasting.store(supply.is_lasting, Relaxed);
        Ok(())
    }
}

pub async fn fetch(context: Context<'_>, mut pipe: Pipe<'_>, number: usize) -> Result<()> {
    let (fetch, state) = context.fetch(number);
    while let Some(batch) = pipe.next_batch().await? {
        if !fetch.is_requested && !state.is_lasting.load(Relaxed) {
            let supply = state.supply(context, fetch, &batch);
            if fetch.flow != Flow::InOrder && (fetch.is_single || !supply.is_lasting) {
                stream(context, &mut pipe, number, &batch, supply).await?;
                continue;
            }
            state.fill(context, fetch, supply).await?;
        }
        let table = state.table.lock().clone();
        let table = table.ok_or_else(|| Error::internal("a fetch was not requested"))?;
        table.probe(context, &fetch.matching, &batch, &mut pipe).await?;
    }
    Ok(())
}

pub async fn request(context: Context<'_>, mut pipe: Pipe<'_>, numbers: &[usize]) -> Result<()> {
    while let Some(batch) = pipe.next_batch().await? {
        let mut fills = Vec::new();
        for number in numbers {
            let (fetch, state) = context.fetch(*number);
            if !state.is_lasting.load(Relaxed) {
                fills.push(state.fill(context, fetch, state.supply(context, fetch, &batch)));
            }
        }
        try_join_all(fills).await?;
        pipe.send(batch).await;
    }
    Ok(())
}

/// Joins the supply's rows with a table of the batch, as they arrive.
async fn stream(
    context: Context<'_>,
    pipe: &mut Pipe<'_>,
    number: usize,
    batch: &Batch,
    mut supply: Supply,
) -> Result<()> {
    let (fetch, state) = context.fetch(number);
    let terms = context.terms();
    let matching = Matching {
        columns: context.run.plan.layout.slots().collect(),
        keys: fetch.matching.keys.clone(),
        equalities: Vec::new(),
    };
    let mut table = HashTable::new(&matching);
    for row in batch.rows() {
        table.add(context, &matching, row)?;
    }
    let mark = terms.mark();
    let mut cells = vec![UNBOUND; context.width()];
    let mut key = Vec::new();
    while let Some(chunk) = supply.chunks.try_next().await? {
        for row in chunk.rows {
            read(context, fetch, row, &mut cells)?;
            let cells = cells.as_slice();
            for input in table.candidates_for(context, &matching, cells, &mut key)? {
                context.work().step()?;
                let slots = &fetch.supplied.slots;
                pipe.push_joined(input, slots.iter().map(|slot| (*slot, cells[*slot])));
                if pipe.is_full() {
                    pipe.flush().await;
                }
            }
        }
        pipe.flush().await;
        terms.release(mark);
        if chunk.ends_rank && state.is_satisfied.load(Relaxed) {
            break;
        }
    }
    Ok(())
}

/// Puts the ids of a supplier's row into their slots.
fn read(context: Context<'_>, fetch: &Fetch, row: Row, cells: &mut [Id]) -> Result<()> {
    context.work().step()?;
    for (slot, term) in fetch.supplied.slots.iter().zip(row) {
        cells[*slot] = match term.map(|term| context.terms().id(term)) {
            None => UNBOUND,
            Some(Err(error)) if error.code == Code::TooLarge => {
                let source = fetch.supplied.supplier.describe();
                return Err(error.context(format!("at the {}", clip(&source, 300))));
            }
            Some(id) => id?,
        };
    }
    Ok(())
}

fn pace_of(fetch: &Fetch) -> Pace {
    match fetch.flow {
        Flow::Free(pace) if !fetch.is_requested => pace,
        _ => Pace::All,
    }
}
