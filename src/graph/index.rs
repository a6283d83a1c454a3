//! One sorted array of quads, and the searches in it.

use super::ids::{Id, Ids};
use crate::cpu::checkpoint;

/// Up to this many rows are counted through, which is faster than bisecting them.
const SCANNED_ROWS: usize = 8;

/// Quads that are grouped by their id in one position, with the place of each group.
#[derive(Default)]
pub struct Index {
    rows: Vec<Ids>,
    /// Where the group of each [`slot`] starts, and then where the last one ends. Memory runs out
    /// long before four billion quads.
    starts: Vec<u32>,
}

/// An id's place among the groups. The default graph's id wraps around to the first.
#[inline]
fn slot(id: Id) -> usize {
    id.wrapping_add(1) as usize
}

impl Index {
    /// Indexes rows that are grouped by `position` already.
    pub fn of_grouped(rows: Vec<Ids>, position: usize) -> Self {
        let starts = starts(rows.iter(), position);
        Self { rows, starts }
    }

    /// Groups rows by `position` with a counting sort. Within a group they keep their order.
    pub fn grouping<'a>(rows: impl Iterator<Item = &'a Ids> + Clone, position: usize) -> Self {
        checkpoint();
        let mut starts = starts(rows.clone(), position);
        let mut grouped = vec![[0; 4]; starts[starts.len() - 1] as usize];
        rows.for_each(|row| {
            let next_place = &mut starts[slot(row[position])];
            grouped[*next_place as usize] = *row;
            *next_place += 1;
        });
        // Each start has moved on to that of the next group.
        starts.rotate_right(1);
        starts[0] = 0;
        Self { rows: grouped, starts }
    }

    #[inline]
    pub fn rows(&self) -> &[Ids] {
        &self.rows
    }

    pub fn into_rows(self) -> Vec<Ids> {
        self.rows
    }

    /// The rows that have this id in the index's position.
    #[inline]
    pub fn group(&self, id: Id) -> &[Ids] {
        match self.starts.get(slot(id)..) {
            Some([start, end, ..]) => &self.rows[*start as usize..*end as usize],
            _ => &[],
        }
    }

    /// The groups that are not empty.
    pub fn groups(&self) -> impl Iterator<Item = &[Ids]> {
        let bounds = self.starts.windows(2).filter(|bounds| bounds[0] < bounds[1]);
        bounds.map(|bounds| &self.rows[bounds[0] as usize..bounds[1] as usize])
    }

    pub fn bytes(&self) -> usize {
        self.rows.capacity() * size_of::<Ids>() + self.starts.capacity() * size_of::<u32>()
    }
}

fn starts<'a>(rows: impl Iterator<Item = &'a Ids> + Clone, position: usize) -> Vec<u32> {
    let last_slot = rows.clone().map(|row| slot(row[position])).max().unwrap_or(0);
    let mut starts = vec![0; last_slot + 2];
    rows.for_each(|row| starts[slot(row[position]) + 1] += 1);
    let mut total = 0;
    for start in &mut starts {
        total += *start;
        *start = total;
    }
    starts
}

/// Those of the rows that have `id` in the position by which they are sorted.
#[inline]
pub fn narrow(rows: &[Ids], position: usize, id: Id) -> &[Ids] {
    if rows.len() <= SCANNED_ROWS {
        let start = rows.iter().filter(|row| row[position] < id).count();
        let end = rows.iter().filter(|row| row[position] <= id).count();
        return &rows[start..end];
    }
    let rows = &rows[rows.partition_point(|row| row[position] < id)..];
    &rows[..gallop(rows, |row| row[position] == id)]
}

/// [`slice::partition_point`], in a time that follows the answer and not the number of rows.
#[inline]
pub fn gallop(rows: &[Ids], is_before: impl Fn(&Ids) -> bool) -> usize {
    let mut start = 0;
    let mut end = 1;
    while end <= rows.len() && is_before(&rows[end - 1]) {
        start = end;
        end *= 2;
    }
    start + rows[start..rows.len().min(end - 1)].partition_point(is_before)
}
