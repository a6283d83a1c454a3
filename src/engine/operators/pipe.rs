//! Batches of rows, and the ends by which an operator takes and gives them.

use async_fn_stream::TryStreamEmitter;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};

use crate::engine::slot::{Slot, UNBOUND, unify};
use crate::error::{Error, Result};
use crate::graph::Id;

/// The room that a batch starts with, at most.
const MAX_RESERVED_CELLS: usize = 8 << 10;

/// How large an operator's batches are. Each is twice the last, up to the bounds.
#[derive(Clone, Copy)]
pub struct Sizes {
    first_rows: usize,
    max_rows: usize,
    max_cells: usize,
}

impl Sizes {
    /// A LIMIT or an ASK causes little work that it does not need, and a full batch stays in the
    /// processor's cache.
    pub const LOCAL: Self = Self { first_rows: 4, max_rows: usize::MAX, max_cells: 8 << 10 };
    /// All of a batch after a row's first match is wasted.
    pub const IN_EXISTS: Self = Self { max_rows: 32, ..Self::LOCAL };
    /// Each batch may cost a round trip.
    pub const SUPPLIED: Self =
        Self { first_rows: 16 << 10, max_rows: 16 << 10, max_cells: 256 << 10 };
}

pub type Rows<'a> = BoxStream<'a, Result<Batch>>;

/// Rows of one width, end to end.
#[derive(Clone)]
pub struct Batch {
    width: usize,
    cells: Vec<Id>,
}

/// An operator's input and its output.
pub struct Pipe<'a> {
    input: Rows<'a>,
    emitter: TryStreamEmitter<Batch, Error>,
    output: Batch,
    /// The number of cells at which the output is full.
    capacity: usize,
    max_capacity: usize,
}

impl Batch {
    pub fn empty(width: usize) -> Self {
        Self { width, cells: Vec::new() }
    }

    /// One row that has only these values.
    pub fn of_one(width: usize, values: impl IntoIterator<Item = (Slot, Id)>) -> Self {
        let mut batch = Self::empty(width);
        batch.push(values);
        batch
    }

    /// Adds a row that has only these values.
    pub fn push(&mut self, values: impl IntoIterator<Item = (Slot, Id)>) {
        let start = self.cells.len();
        self.cells.resize(start + self.width, UNBOUND);
        let row = &mut self.cells[start..];
        for (slot, id) in values {
            row[slot] = id;
        }
    }

    pub fn len(&self) -> usize {
        self.cells.len() / self.width
    }

    pub fn row(&self, number: usize) -> &[Id] {
        &self.cells[number * self.width..][..self.width]
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, Id> {
        self.cells.chunks_exact(self.width)
    }

    /// A copy in which each row has its number in `tag`.
    pub fn tagged(&self, tag: Slot) -> Self {
        let mut tagged = self.clone();
        for (row, number) in tagged.cells.chunks_exact_mut(self.width).zip(0..) {
            row[tag] = number;
        }
        tagged
    }

    /// Takes up to `rows` rows off the start.
    pub fn take_first(&mut self, rows: usize) -> Self {
        let rest = self.cells.split_off(rows.min(self.len()) * self.width);
        Self { width: self.width, cells: std::mem::replace(&mut self.cells, rest) }
    }

    /// Lets `keep` change each row, and drops those for which it returns false.
    pub fn retain(&mut self, mut keep: impl FnMut(&mut [Id]) -> Result<bool>) -> Result<()> {
        let mut kept = 0;
        for start in (0..self.cells.len()).step_by(self.width) {
            let row = start..start + self.width;
            if keep(&mut self.cells[row.clone()])? {
                if kept < start {
                    self.cells.copy_within(row, kept);
                }
                kept += self.width;
            }
        }
        self.cells.truncate(kept);
        Ok(())
    }

    pub fn into_rows<'a>(self) -> Rows<'a> {
        stream::iter([Ok(self)]).boxed()
    }
}

impl<'a> Pipe<'a> {
    pub fn new(
        input: Rows<'a>,
        emitter: TryStreamEmitter<Batch, Error>,
        width: usize,
        sizes: Sizes,
    ) -> Self {
        let max_capacity = sizes.max_rows.min(sizes.max_cells.div_ceil(width)) * width;
        let capacity = max_capacity.min(sizes.first_rows * width);
        Self { input, emitter, output: Batch::empty(width), capacity, max_capacity }
    }

    /// Sends what came of the last batch, and gives the next. It must not be called after `None`.
    pub async fn next_batch(&mut self) -> Result<Option<Batch>> {
        self.flush().await;
        let batch = self.input.try_next().await?;
        if let Some(batch) = &batch {
            self.capacity = batch.cells.len().clamp(self.capacity, self.max_capacity);
        }
        Ok(batch)
    }

    /// Adds a copy of a row to the output, and gives that copy.
    #[inline]
    pub fn push(&mut self, row: &[Id]) -> &mut [Id] {
        let cells = &mut self.output.cells;
        let start = cells.len();
        if start == 0 {
            cells.reserve(self.capacity.min(MAX_RESERVED_CELLS));
        }
        cells.extend_from_slice(row);
        &mut cells[start..]
    }

    /// Adds a row with more values to the output. Returns false, and adds nothing, if the row has
    /// another value in one of their slots.
    #[inline]
    pub fn push_joined(
        &mut self,
        row: &[Id],
        values: impl IntoIterator<Item = (Slot, Id)>,
    ) -> bool {
        let joined = self.push(row);
        let is_compatible = values.into_iter().all(|(slot, id)| unify(joined, slot, id));
        if !is_compatible {
            self.output.cells.truncate(self.output.cells.len() - row.len());
        }
        is_compatible
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.output.cells.len() >= self.capacity
    }

    /// Sends the output, and returns when the next operator wants more.
    pub async fn flush(&mut self) {
        if self.is_full() {
            self.capacity = self.max_capacity.min(2 * self.capacity);
        }
        let cells = std::mem::take(&mut self.output.cells);
        self.send(Batch { width: self.output.width, cells }).await;
    }

    /// Sends a batch that the operator has made by itself.
    pub async fn send(&mut self, batch: Batch) {
        if !batch.cells.is_empty() {
            self.emitter.emit(batch).await;
        }
    }
}
