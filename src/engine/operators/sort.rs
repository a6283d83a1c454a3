//! ORDER BY. With a limit, it keeps only about as many rows as it will give.

use std::cmp::Ordering;

use itertools::Itertools;

use super::{Batch, Context, Pipe};
use crate::engine::logical::Selection;
use crate::engine::memory::Memory;
use crate::engine::row_set::RowSet;
use crate::engine::scalar::SortKey;
use crate::error::Result;
use crate::graph::Id;

/// A sort cannot be stopped, so runs of this many rows are sorted and then merged.
const RUN_ROWS: usize = 8 << 10;
/// The buffer is cut down once it has twice the rows that are wanted, and this many more.
const SPARE_ROWS: usize = 64;

/// Rows and their sort keys, in the order of their arrival. That order breaks ties.
struct Buffer<'a> {
    context: Context<'a>,
    selection: &'a Selection,
    len: usize,
    keys: Vec<SortKey<'a>>,
    cells: Vec<Id>,
    bytes: usize,
    memory: Memory,
    /// The last of the wanted rows so far. A new row matters only if it sorts before that one.
    last_wanted: Option<usize>,
}

pub async fn sort<'a>(
    context: Context<'a>,
    mut pipe: Pipe<'a>,
    selection: &'a Selection,
    ranked: Option<usize>,
) -> Result<()> {
    let wanted = selection.limit.map_or(usize::MAX, |limit| selection.offset.saturating_add(limit));
    let mut buffer = Buffer::new(context, selection);
    while let Some(batch) = pipe.next_batch().await? {
        for row in batch.rows() {
            context.work().step()?;
            buffer.offer(row)?;
            if buffer.len >= wanted.saturating_mul(2).saturating_add(SPARE_ROWS) {
                buffer = buffer.cut_to(wanted)?;
            }
        }
        if let Some(number) = ranked
            && buffer.first(wanted)?.len() == wanted
        {
            let (_, state) = context.fetch(number);
            state.satisfy();
        }
    }

    let empty = Batch::of_one(context.width(), []);
    for number in buffer.first(wanted)? {
        context.work().step()?;
        let cells = buffer.cells_of(number as usize).iter().copied();
        pipe.push_joined(empty.row(0), selection.columns.iter().copied().zip(cells));
        if pipe.is_full() {
            pipe.flush().await;
        }
    }
    pipe.flush().await;
    Ok(())
}

impl<'a> Buffer<'a> {
    fn new(context: Context<'a>, selection: &'a Selection) -> Self {
        Self {
            context,
            selection,
            len: 0,
            keys: Vec::new(),
            cells: Vec::new(),
            bytes: 0,
            memory: Memory::default(),
            last_wanted: None,
        }
    }

    /// Adds a row, unless it comes too late in the order. Its first key mostly shows that.
    fn offer(&mut self, row: &[Id]) -> Result<()> {
        let mut rival = self.last_wanted;
        let start = self.keys.len();
        for (position, condition) in self.selection.order.iter().enumerate() {
            let key = SortKey::new(condition.key.value(row, self.context.terms())?);
            if let Some(number) = rival {
                match self.compare_keys(position, &key, &self.keys_of(number)[position]) {
                    Ordering::Less => rival = None,
                    Ordering::Equal => {}
                    Ordering::Greater => break,
                }
            }
            self.keys.push(key);
        }
        if rival.is_some() {
            self.keys.truncate(start);
            return Ok(());
        }
        self.cells.extend(self.selection.columns.iter().map(|column| row[*column]));
        self.context.terms().keep(self.cells_of(self.len));
        self.count_last_row()
    }

    /// Adds the row that was pushed last to the length, and reserves its memory.
    fn count_last_row(&mut self) -> Result<()> {
        let keys = self.keys_of(self.len);
        let heap_bytes: usize = keys.iter().map(SortKey::heap_bytes).sum();
        // Sorting takes two lists of the rows' numbers.
        let row_bytes = size_of_val(self.cells_of(self.len)) + 2 * size_of::<u32>();
        self.bytes += size_of_val(keys) + heap_bytes + row_bytes;
        self.len += 1;
        self.memory.hold(self.bytes)
    }

    /// A buffer with only the first `wanted` rows.
    fn cut_to(self, wanted: usize) -> Result<Self> {
        let mut cut = Self::new(self.context, self.selection);
        for number in self.first(wanted)? {
            self.context.work().step()?;
            cut.keys.extend_from_slice(self.keys_of(number as usize));
            cut.cells.extend_from_slice(self.cells_of(number as usize));
            cut.count_last_row()?;
        }
        if cut.len == wanted {
            cut.last_wanted = wanted.checked_sub(1);
        }
        Ok(cut)
    }

    /// The numbers of the first `wanted` rows, in order. With DISTINCT no two of them are alike.
    fn first(&self, wanted: usize) -> Result<Vec<u32>> {
        let compare = |a: &u32, b: &u32| self.compare_rows(*a as usize, *b as usize).then(a.cmp(b));
        let mut numbers: Vec<u32> = (0..self.len as u32).collect();
        for run in numbers.chunks_mut(RUN_ROWS) {
            crate::cpu::check()?;
            run.sort_by(compare);
        }
        let mut seen = RowSet::new(self.selection.columns.len());
        let mut first = Vec::new();
        for number in numbers.chunks(RUN_ROWS).kmerge_by(|a, b| compare(a, b).is_lt()) {
            self.context.work().step()?;
            if first.len() == wanted {
                break;
            }
            if !self.selection.is_distinct || seen.insert(self.cells_of(*number as usize))? {
                first.push(*number);
            }
        }
        Ok(first)
    }

    fn compare_rows(&self, a: usize, b: usize) -> Ordering {
        let pairs = self.keys_of(a).iter().zip(self.keys_of(b)).enumerate();
        let mut orders = pairs.map(|(position, (a, b))| self.compare_keys(position, a, b));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    fn compare_keys(&self, position: usize, a: &SortKey<'a>, b: &SortKey<'a>) -> Ordering {
        if self.selection.order[position].is_descending { b.cmp(a) } else { a.cmp(b) }
    }

    fn keys_of(&self, number: usize) -> &[SortKey<'a>] {
        let width = self.selection.order.len();
        &self.keys[number * width..][..width]
    }

    fn cells_of(&self, number: usize) -> &[Id] {
        let width = self.selection.columns.len();
        &self.cells[number * width..][..width]
    }
}
