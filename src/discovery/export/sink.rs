//! Writes rows of triples to an export's scratch file.

use std::collections::VecDeque;
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{BufWriter, Write};
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::PathBuf;

use oxrdf::{BlankNode, Term, Triple};

use crate::error::{Code, Result};
use crate::fetch::Export;
use crate::rdf::{Item, Overlap, Row, Sink, escape_iris, fingerprint, relabel, row_as_triple};
use crate::store::{Dialect, ValueLimits};
use crate::text::clip;

/// The last triples of an export, by which the next page is tied to it.
const LAST_ROWS: usize = 20;

pub struct FileSink {
    file: Export,
    scratch: BufWriter<File>,
    value_limits: Option<ValueLimits>,
    stable_labels: bool,
    label_prefix: String,
    limit: u64,
    pub overlap: Overlap,
    pub tally: Tally,
}

/// What has passed through the sink.
#[derive(Default)]
pub struct Tally {
    /// The rows of the overlap, and those that were written.
    pub read: u64,
    pub written: u64,
    /// The fingerprints of the last rows that were written.
    pub last_rows: VecDeque<u64>,
    pub has_more: bool,
    pub has_blank_nodes: bool,
    pub has_escapes: bool,
}

impl FileSink {
    pub fn new(file: Export, dialect: &Dialect, limit: Option<u64>, overlap: u64) -> Result<Self> {
        Ok(Self {
            scratch: BufWriter::new(file.scratch()?),
            file,
            value_limits: dialect.value_limits,
            stable_labels: dialect.stable_labels,
            label_prefix: String::new(),
            limit: limit.unwrap_or(u64::MAX),
            overlap: Overlap::leading(overlap),
            tally: Tally::default(),
        })
    }

    /// Keeps the blank nodes that follow apart from those of any other scope.
    pub fn set_label_scope(&mut self, scope: &str) {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(scope);
        self.label_prefix = format!("x{:08x}", hash as u32);
    }

    /// Puts what was written into the real file, and gives its path and the bytes. Blocks.
    pub fn commit(&mut self) -> Result<(PathBuf, u64)> {
        self.scratch.flush().map_err(|cause| self.file.failed(&cause))?;
        let bytes = self.file.commit(self.scratch.get_ref())?;
        Ok((self.file.path().to_owned(), bytes))
    }

    fn write(&mut self, mut row: Row) -> Result<()> {
        for term in row.iter_mut().flatten() {
            if let Some(escaped) = escape_iris(&*term) {
                *term = escaped;
                self.tally.has_escapes = true;
            }
        }
        let mut triple = row_as_triple(&row)?.into_owned();
        self.refuse_damaged(&triple)?;
        relabel(&mut triple, &mut |node| {
            self.tally.has_blank_nodes = true;
            BlankNode::new_unchecked(format!("{}-{}", self.label_prefix, node.as_str()))
        });
        writeln!(self.scratch, "{triple} .").map_err(|cause| self.file.failed(&cause))?;
        self.tally.written += 1;
        Ok(())
    }

    fn refuse_damaged(&self, triple: &Triple) -> Result<()> {
        if let Term::Literal(value) = &triple.object
            && self.value_limits.is_some_and(|limits| (limits.is_damaged)(value))
        {
            let shown = triple.to_string();
            let message = format!(
                "the store cannot give back the value that it shows as {}",
                clip(&shown, 400)
            );
            let hint = "Nothing was exported, since restoring it would change that value. Use the \
                        store's own backup.";
            return Err(Code::Unsupported.error(message, hint));
        }
        Ok(())
    }
}

impl Sink for FileSink {
    fn accept(&mut self, item: Item) -> Result<ControlFlow<()>> {
        let Item::Row(row) = item else { return Ok(Continue(())) };
        let fingerprint = fingerprint(&row, self.stable_labels);
        if !self.overlap.takes(fingerprint) {
            if self.tally.written == self.limit {
                self.tally.has_more = true;
                return Ok(Break(()));
            }
            self.write(row)?;
            if self.tally.last_rows.len() == LAST_ROWS {
                self.tally.last_rows.pop_front();
            }
            self.tally.last_rows.push_back(fingerprint);
        }
        self.tally.read += 1;
        Ok(Continue(()))
    }
}
