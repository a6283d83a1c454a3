//! As much of an answer as one call may return.

use std::collections::{BTreeMap, BTreeSet};

use super::answer::Row;
use super::budget::{Measured, Size};
use super::memo::Memo;
use super::objects::Objects;
use super::overlap::Overlap;
use super::terms::row_weight;

/// Rows of this weight are written in about a tenth of a millisecond.
pub(super) const MAX_QUICK_WEIGHT: usize = 16 << 10;

/// A part of an answer. Its payload is in `text`, `objects` or `rows`, as its shape has it.
#[derive(Debug, Default)]
pub struct Page {
    pub columns: Vec<String>,
    pub text: String,
    pub objects: Objects,
    /// The prefixes that `objects` use.
    pub prefixes: BTreeMap<String, String>,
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
    /// The rows that stood before the page, if the caller can ask for the next one.
    pub overlap: Overlap,
    /// A fingerprint of each row, if the caller can ask for the next page.
    pub fingerprints: Vec<u64>,
    pub warnings: Vec<String>,
    /// If it has just one row, the columns in which that has the value 0.
    pub zero_columns: Vec<String>,
    /// `None` unless a row past the query's LIMIT was read.
    pub edge: Option<Edge>,
    pub memo: Memo,
    pub(super) size: Size,
}

/// The rows on either side of a query's LIMIT.
#[derive(Debug)]
pub struct Edge {
    pub last: Row,
    pub next: Row,
}

impl Measured for Page {
    fn size(&self) -> Size {
        self.size
    }
}

impl Page {
    /// Whether it is written faster than it is handed to a thread.
    pub fn is_quick(&self) -> bool {
        self.weight() <= MAX_QUICK_WEIGHT
    }

    /// Roughly the memory that the page takes.
    pub fn weight(&self) -> usize {
        let prefixes = self.prefixes.iter().map(|(name, namespace)| name.len() + namespace.len());
        size_of::<Self>()
            + prefixes.sum::<usize>()
            + self.edge.as_ref().map_or(0, |edge| row_weight(&edge.last) + row_weight(&edge.next))
            + self.text.len()
            + self.objects.bytes()
            + size_of_val(self.fingerprints.as_slice())
            + self.rows.iter().map(row_weight).sum::<usize>()
    }
}
