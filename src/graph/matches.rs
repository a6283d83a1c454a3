//! The quads that match a pattern.

use std::slice;

use super::changes::Cursor;
use super::ids::Ids;
use super::index::gallop;

/// Rows of the base, merged with the changes to them. Between two changes it walks a slice.
#[derive(Clone, Default)]
pub struct Matches<'a> {
    /// The rows before the next change.
    run: slice::Iter<'a, Ids>,
    /// The other rows.
    rest: &'a [Ids],
    next_change: Option<Cursor<'a>>,
}

impl<'a> Matches<'a> {
    /// The rows and the changes must be in the same order.
    #[inline]
    pub(super) fn new(rows: &'a [Ids], next_change: Option<Cursor<'a>>) -> Self {
        let run_len = match &next_change {
            Some(change) => gallop(rows, |row| change.is_after(*row)),
            None => rows.len(),
        };
        let (run, rest) = rows.split_at(run_len);
        Self { run: run.iter(), rest, next_change }
    }

    fn next_after_run(&mut self) -> Option<Ids> {
        while let Some(change) = self.next_change {
            let ids = change.ids();
            let is_removal = self.rest.first() == Some(&ids);
            *self = Self::new(&self.rest[usize::from(is_removal)..], change.following());
            if !is_removal {
                return Some(ids);
            }
            if let Some(row) = self.run.next() {
                return Some(*row);
            }
        }
        None
    }
}

impl Iterator for Matches<'_> {
    type Item = Ids;

    #[inline]
    fn next(&mut self) -> Option<Ids> {
        match self.run.next() {
            Some(row) => Some(*row),
            None if self.next_change.is_none() => None,
            None => self.next_after_run(),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.run.len();
        (len, if self.next_change.is_none() { Some(len) } else { None })
    }
}
