//! Writes the rows of one or more replies as one answer.

use std::collections::{BTreeSet, VecDeque};
use std::ops::ControlFlow::{self, Break, Continue};

use oxrdf::{Term, Triple};

use super::chunks::ChunkWriter;
use crate::error::{Code, Error, Result};
use crate::rdf::{AnswerWriter, Item, Overlap, Row, Sink, fingerprint, is_roundable};
use crate::store::Dialect;

/// How many rows a further reply repeats, to show that it joins up with the one before.
const OVERLAP_ROWS: usize = 20;

pub struct AnswerSink {
    /// `None` once it has been taken to be finished.
    pub writer: Option<AnswerWriter<ChunkWriter>>,
    pub written: u64,
    /// The columns that need all their digits. `None` if the store gives them anyway.
    pub exact_columns: Option<BTreeSet<usize>>,
    /// The reply was stopped at a number that may be rounded, whose column is now an exact one.
    pub needs_more_digits: bool,
    columns: Vec<String>,
    last_rows: VecDeque<Row>,
    /// `None` once the present reply has joined up.
    overlap: Option<Overlap>,
    stable_labels: bool,
    has_blank_nodes: bool,
    /// An earlier reply had blank nodes whose labels mean nothing in the present one.
    had_other_labels: bool,
}

impl AnswerSink {
    pub fn new(
        writer: AnswerWriter<ChunkWriter>,
        columns: Vec<String>,
        exact_columns: Option<BTreeSet<usize>>,
        dialect: &Dialect,
    ) -> Self {
        Self {
            writer: Some(writer),
            written: 0,
            exact_columns,
            needs_more_digits: false,
            columns,
            last_rows: VecDeque::with_capacity(OVERLAP_ROWS),
            overlap: None,
            stable_labels: dialect.stable_labels,
            has_blank_nodes: false,
            had_other_labels: false,
        }
    }

    /// Makes ready for a reply, and gives the offset at which that must start.
    pub fn begin_reply(&mut self) -> u64 {
        let repeated = self.last_rows.len() as u64;
        self.overlap = Some(Overlap::leading(repeated));
        self.needs_more_digits = false;
        self.had_other_labels = self.has_blank_nodes && !self.stable_labels;
        self.written - repeated
    }

    /// Fails unless the reply has begun with the rows that the one before ended with.
    pub fn confirm_overlap(&mut self) -> Result<()> {
        let Some(overlap) = self.overlap.take() else { return Ok(()) };
        if overlap.matches(self.last_rows.iter().map(|row| fingerprint(row, self.stable_labels))) {
            return Ok(());
        }
        Err(replies_differ())
    }

    fn accept_row(&mut self, row: Row) -> Result<ControlFlow<()>> {
        if let Some(overlap) = &mut self.overlap
            && overlap.takes(fingerprint(&row, self.stable_labels))
        {
            return Ok(Continue(()));
        }
        self.confirm_overlap()?;
        if let Some(exact_columns) = &mut self.exact_columns {
            for (column, term) in row.iter().enumerate() {
                if term.as_ref().is_some_and(is_roundable) && exact_columns.insert(column) {
                    self.needs_more_digits = true;
                }
            }
            if self.needs_more_digits {
                return Ok(Break(()));
            }
        }
        if row.iter().flatten().any(Term::is_blank_node) {
            if self.had_other_labels {
                return Err(labels_differ());
            }
            self.has_blank_nodes = true;
        }
        if let Some(writer) = &mut self.writer {
            writer.write(&row)?;
        }
        self.written += 1;
        if self.last_rows.len() == OVERLAP_ROWS {
            self.last_rows.pop_front();
        }
        self.last_rows.push_back(row);
        Ok(Continue(()))
    }
}

impl Sink for AnswerSink {
    fn accept(&mut self, item: Item) -> Result<ControlFlow<()>> {
        match item {
            Item::Row(row) => self.accept_row(row),
            Item::Triple(Triple { subject, predicate, object }) => {
                self.accept_row(vec![Some(subject.into()), Some(predicate.into()), Some(object)])
            }
            Item::Columns(columns) if columns != self.columns => Err(replies_differ()),
            Item::Columns(_) | Item::Boolean(_) => Ok(Continue(())),
        }
    }
}

fn replies_differ() -> Error {
    let message = "the answer took several replies of the store, and they do not join up";
    let hint = "Add an ORDER BY, and try again while nothing is being written.";
    Code::Conflict.error(message, hint)
}

fn labels_differ() -> Error {
    let message = "the answer took several replies of the store, which labels blank nodes anew in \
                   each";
    Code::Unsupported.error(message, "Select no blank nodes, or raise the store's limit on rows.")
}
