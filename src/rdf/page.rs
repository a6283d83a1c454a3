//! Collects as much of an answer as one call may return.

use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow::{self, Break, Continue};

use oxrdf::{Term, Triple};
use serde_json::{Map, Value};

use super::budget::{Measured, Size};
use super::{
    Budget, Choice, GraphFormat, Item, Overlap, Prefixes, Resume, Row, Sink, TableFormat,
    fingerprint, terms,
};
use crate::error::Remedy;
use crate::error::{Code, Result};
use crate::text::{clip, json_len};

/// Prefixes can make an answer much smaller than its terms. This much, in budgets, is the most that
/// is held for one.
const MAX_HELD: usize = 100;

/// Rows of this weight are written in about a tenth of a millisecond.
const QUICK_WEIGHT: usize = 16 << 10;

/// Which part of an answer a caller wants, and in what form.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct View {
    pub shape: Shape,
    pub budget: Budget,
    pub offset: u64,
    pub limit: usize,
    /// Set if the caller can ask for the next page, with which this one then has to join up.
    pub paging: Option<Resume>,
}

impl View {
    /// The first row to read and the number of rows: the overlap, the page, and one that tells
    /// whether there are more.
    pub fn rows_to_read(&self) -> (u64, u64) {
        let overlap = self.paging.map_or(0, |resume| resume.overlap);
        (self.offset - overlap, (self.limit as u64).saturating_add(overlap).saturating_add(1))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    /// One JSON object for each row.
    Objects,
    Table(TableFormat),
    /// Triples, or rows whose first three columns are one.
    Graph(GraphFormat),
    /// Rows as they came, for further work.
    Terms,
}

impl Shape {
    fn has_angle_brackets(self) -> bool {
        matches!(
            self,
            Self::Table(TableFormat::Tsv | TableFormat::Compact)
                | Self::Graph(GraphFormat::Turtle | GraphFormat::NTriples)
        )
    }
}

/// A part of an answer. It is in `text`, or for objects and terms in `rows`.
#[derive(Debug, Default)]
pub struct Page {
    pub columns: Vec<String>,
    pub text: String,
    pub rows: Vec<Row>,
    pub boolean: bool,
    /// Rows or triples in the payload.
    pub count: usize,
    /// The answer goes on after this page.
    pub has_more: bool,
    /// The page holds less than its window asked for.
    pub truncated: bool,
    pub byte_count: usize,
    pub has_blank_nodes: bool,
    /// The columns that hold a kind of value which some stores round.
    pub roundable_columns: BTreeSet<usize>,
    /// Of a page that can be followed: what stood before it, and a fingerprint of each of its
    /// rows.
    pub overlap: Overlap,
    pub fingerprints: Vec<u64>,
    pub warnings: Vec<String>,
    size: Size,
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
            + size_of_val(self.fingerprints.as_slice())
            + self.rows.iter().map(row_weight).sum::<usize>()
    }

    /// Each row as a JSON object.
    pub fn objects(&self) -> Vec<Value> {
        // A copy of a map needs no hashing.
        let blank: Map<_, _> =
            self.columns.iter().map(|name| (name.clone(), Value::Null)).collect();
        let object = |row: &Row| {
            let mut object = blank.clone();
            object
                .values_mut()
                .zip(row)
                .for_each(|(value, term)| *value = term.as_ref().map(terms::lexical).into());
            Value::Object(object)
        };
        self.rows.iter().map(object).collect()
    }
}

/// The [`Sink`] that makes a [`Page`].
pub struct Collector {
    view: View,
    prefixes: Prefixes,
    columns: Vec<String>,
    rows: Vec<Row>,
    boolean: Option<bool>,
    seen: HashSet<Triple>,
    weight: usize,
    /// The weight at which to measure the page again.
    next_measure: usize,
    /// Bytes cut from values that could never fit.
    lost_bytes: usize,
    beyond_window: usize,
    /// The budget is spent.
    stopped: bool,
    replaced_characters: bool,
    escaped_iris: bool,
    roundable_columns: BTreeSet<usize>,
    overlap: Overlap,
    fingerprints: Vec<u64>,
}

impl Sink for Collector {
    fn accept(&mut self, item: Item) -> Result<ControlFlow<()>> {
        match item {
            Item::Columns(columns) => self.columns = columns,
            Item::Boolean(value) => self.boolean = Some(value),
            Item::Row(row) => return self.push(row),
            Item::Triple(triple) if self.seen.insert(triple.clone()) => {
                return self.push(vec![
                    Some(triple.subject.into()),
                    Some(triple.predicate.into()),
                    Some(triple.object),
                ]);
            }
            Item::Triple(_) => {}
        }
        Ok(Continue(()))
    }

    fn is_quick(&self) -> bool {
        self.weight <= QUICK_WEIGHT
    }
}

impl Collector {
    pub fn new(view: View, prefixes: Prefixes) -> Self {
        Self {
            view,
            prefixes,
            columns: Vec::new(),
            rows: Vec::new(),
            boolean: None,
            seen: HashSet::new(),
            weight: 0,
            next_measure: view.budget.bytes,
            lost_bytes: 0,
            beyond_window: 0,
            stopped: false,
            replaced_characters: false,
            escaped_iris: false,
            roundable_columns: BTreeSet::new(),
            overlap: Overlap::leading(view.paging.map_or(0, |resume| resume.overlap)),
            fingerprints: Vec::new(),
        }
    }

    /// For an answer in no fixed order, which is read from its start: leaves out the rows that
    /// earlier pages had.
    pub fn skipping(self, delivered: impl IntoIterator<Item = u64>) -> Self {
        Self { overlap: Overlap::scattered(delivered), ..self }
    }

    /// The page for triples that are at hand.
    pub fn of_triples(mut self, triples: Vec<Triple>) -> Result<Page> {
        for triple in triples {
            if self.accept(Item::Triple(triple))?.is_break() {
                break;
            }
        }
        self.finish()
    }

    fn push(&mut self, mut row: Row) -> Result<ControlFlow<()>> {
        for (column, term) in row.iter().enumerate() {
            if term.as_ref().is_some_and(terms::is_roundable) {
                self.roundable_columns.insert(column);
            }
        }
        if let Some(resume) = self.view.paging {
            let fingerprint = fingerprint(&row, resume.stable_labels);
            if self.overlap.takes(fingerprint) {
                return Ok(Continue(()));
            }
            self.fingerprints.push(fingerprint);
        }
        if self.stopped || self.rows.len() == self.view.limit {
            // Stores are asked for one row more than the window. Reading on to their end keeps the
            // connection.
            self.beyond_window += 1;
            return Ok(if self.stopped || self.beyond_window > 1 {
                Break(())
            } else {
                Continue(())
            });
        }
        let budget = self.view.budget.bytes;
        for term in row.iter_mut().flatten() {
            self.lost_bytes += terms::shorten(term, budget);
            if self.view.shape.has_angle_brackets()
                && let Some(escaped) = terms::escape_iris(term)
            {
                *term = escaped;
                self.escaped_iris = true;
            }
            if matches!(
                self.view.shape,
                Shape::Table(TableFormat::Xml) | Shape::Graph(GraphFormat::RdfXml)
            ) {
                self.replaced_characters |= terms::make_xml_safe(term);
            }
        }
        self.weight += row_weight(&row);
        self.rows.push(row);
        if self.weight > self.next_measure || self.lost_bytes > 0 {
            let size = self.render(&self.rows)?.size.bytes.max(1);
            let overflows = size > budget || self.lost_bytes > 0;
            self.stopped = overflows || self.weight > budget.saturating_mul(MAX_HELD);
            // Unless a row is sure to be cut, only the next one can tell whether there is more.
            if overflows && self.rows.len() > 1 {
                return Ok(Break(()));
            }
            // Aim a little past the point at which the budget should be reached.
            self.next_measure =
                (self.weight.saturating_mul(budget) / size + self.weight / 8).min(self.weight * 8);
        }
        Ok(Continue(()))
    }

    pub fn finish(&mut self) -> Result<Page> {
        let budget = self
            .view
            .budget
            .reserve_envelope_bytes(self.columns.iter().map(|name| json_len(name) + 3).sum());
        // A row that lost bytes on arrival is the last, and may only be shown as the first.
        let whole_rows = self.rows.len() - usize::from(self.lost_bytes > 0 && self.rows.len() > 1);
        let fitted = budget.fit(whole_rows, |count| self.render(&self.rows[..count]))?;
        let mut page = fitted.payload;
        let mut shortened = self.lost_bytes > 0 && self.rows.len() == 1;
        if !budget.admits(page.size) || (fitted.count == 0 && !self.rows.is_empty()) {
            page = self.shortened_first_row(budget)?;
            shortened = true;
        }
        if shortened {
            page.warnings.push(
                "A row is too large for the byte budget, so its long values are shortened and end \
                 in `…`. Read them in parts with SUBSTR."
                    .into(),
            );
        }
        if self.replaced_characters {
            page.warnings
                .push("Control characters, which XML cannot hold, were replaced by U+FFFD.".into());
        }
        if self.escaped_iris {
            page.warnings.push(terms::ESCAPED_IRI.into());
        }
        let cut = page.count < self.rows.len();
        page.truncated = cut || shortened || (self.stopped && self.beyond_window > 0);
        page.byte_count = if self.stopped && page.truncated {
            (fitted.full_bytes + self.lost_bytes).max(budget.bytes + 1)
        } else {
            fitted.full_bytes
        };
        page.has_more = cut || self.beyond_window > 0;
        page.has_blank_nodes =
            self.rows[..page.count].iter().flatten().flatten().any(Term::is_blank_node);
        page.roundable_columns = std::mem::take(&mut self.roundable_columns);
        page.overlap = std::mem::take(&mut self.overlap);
        page.fingerprints = self.fingerprints.iter().take(page.count).copied().collect();
        page.columns = std::mem::take(&mut self.columns);
        if matches!(self.view.shape, Shape::Terms | Shape::Objects) {
            page.rows = self.rows.drain(..page.count).collect();
        }
        Ok(page)
    }

    fn shortened_first_row(&mut self, budget: Budget) -> Result<Page> {
        let mut longest = budget.bytes;
        while let Some(mut row) = self.rows.first().filter(|_| longest > 16).cloned() {
            longest = longest * 3 / 4;
            row.iter_mut().flatten().for_each(|term| _ = terms::shorten(term, longest));
            let page = self.render(std::slice::from_ref(&row))?;
            if budget.admits(page.size) {
                self.rows[0] = row;
                return Ok(page);
            }
        }
        Err(Code::TooLarge.error(
            "not even one row fits the byte budget",
            "Select fewer variables, or raise `maxBytes` or `limits.max_bytes`.",
        ))
    }

    fn render(&self, rows: &[Row]) -> Result<Page> {
        let page = Page {
            count: rows.len(),
            boolean: self.boolean.unwrap_or_default(),
            ..Page::default()
        };
        let text = match (self.view.shape, self.boolean) {
            (Shape::Terms, _) => {
                return Ok(Page {
                    size: Size { bytes: rows.iter().map(row_weight).sum(), in_json: 0 },
                    ..page
                });
            }
            (Shape::Objects, _) => return Ok(Page { size: self.size_as_objects(rows), ..page }),
            (Shape::Table(format), Some(value)) => format.write_boolean(value)?,
            (Shape::Table(format), None) => format.write(&self.columns, rows, &self.prefixes)?,
            (Shape::Graph(format), _) => {
                if matches!(format, GraphFormat::JsonLd | GraphFormat::RdfXml) {
                    rows.iter()
                        .flatten()
                        .flatten()
                        .try_for_each(|term| refuse_unwritable(term, format))?;
                }
                format.write(
                    rows.iter().map(terms::row_as_triple).collect::<Result<Vec<_>>>()?,
                    &self.prefixes,
                )?
            }
        };
        Ok(Page { size: text.size(), text, ..page })
    }

    fn size_as_objects(&self, rows: &[Row]) -> Size {
        let names: usize = self.columns.iter().map(|name| "\"\":".len() + json_len(name)).sum();
        let frame = "{}".len() + names + self.columns.len().saturating_sub(1);
        let value = |term: &Option<Term>| {
            term.as_ref().map_or("null".len(), |term| json_len(&terms::lexical(term)) + 2)
        };
        let values: usize = rows.iter().flatten().map(value).sum();
        let bytes = "[]".len() + rows.len().saturating_sub(1) + rows.len() * frame + values;
        Size { bytes, in_json: bytes }
    }
}

/// A reader of these formats drops or refuses a node whose IRI holds a space, and they have no
/// escape for one.
fn refuse_unwritable(term: &Term, format: GraphFormat) -> Result<()> {
    if terms::escape_iris(term).is_none() {
        return Ok(());
    }
    Err(Code::Unsupported
        .error(
            format!(
                "{} cannot carry {}, whose IRI is not valid",
                format.name(),
                clip(&term.to_string(), 200)
            ),
            "Ask for turtle, or for rows.",
        )
        .with_remedy(Remedy::Select))
}

fn row_weight(row: &Row) -> usize {
    size_of::<Row>()
        + row
            .iter()
            .map(|term| term.as_ref().map_or(size_of_val(term), terms::weight))
            .sum::<usize>()
}
