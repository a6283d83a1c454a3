//! As much of an answer as one call may return.

use std::collections::BTreeSet;

use super::answer::Row;
use super::budget::{Measured, Size};
use super::objects::Objects;
use super::overlap::Overlap;
use super::terms::row_weight;

/// A part of an answer. Its payload is in `text`, `objects` or `rows`, as its shape has it.
#[derive(Debug, Default)]
pub struct Page {
    pub columns: Vec<String>,
    pub text: String,
    pub objects: Objects,
    pub rows: Vec<Row>,
    pub boolean: bool,
    /// The number of rows or triples in the payload.
    pub count: usize,
    /// Whether the answer goes on after this page.
    pub has_more: bool,
    /// Whether the page holds less than its window asked for.
    pub truncated: bool,
    /// The size of the window's payload before it was cut, as far as that was read.
    pub byte_count: usize,
    pub has_blank_nodes: bool,
    /// The columns that hold a kind of value which some stores round.
    pub roundable_columns: BTreeSet<usize>,
    /// The rows that stood before the page, if it can be followed.
    pub overlap: Overlap,
    /// A fingerprint of each row, if the page can be followed.
    pub fingerprints: Vec<u64>,
    pub warnings: Vec<String>,
    pub(super) size: Size,
}

impl Measured for Page {
    fn size(&self) -> Size {
        self.size
    }
}

impl Page {
    /// Roughly the memory that the page takes.
    pub fn weight(&self) -> usize {
        size_of::<Self>()
            + self.text.len()
            + self.objects.bytes()
            + size_of_val(self.fingerprints.as_slice())
            + self.rows.iter().map(row_weight).sum::<usize>()
    }
}
