//! Collects an answer until its window is full or its budget is spent.

use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow::{self, Break, Continue};
use std::{mem, slice};

use oxrdf::{Term, Triple};

use super::answer::{Item, Row, Sink};
use super::budget::Budget;
use super::iris::{ESCAPED_IRI, escape_iris};
use super::objects::Objects;
use super::overlap::{Overlap, fingerprint};
use super::page::{Edge, MAX_QUICK_WEIGHT, Page};
use super::page_writer::PageWriter;
use super::prefixes::Prefixes;
use super::terms::{is_roundable, make_xml_safe, row_weight, shorten};
use super::view::{Shape, View};
use crate::cpu::{Pool, Reservation};
use crate::error::{Code, Result};

/// The most that is held for one page, in budgets. Prefixes can make a payload much smaller than
/// its terms.
const MAX_HELD_BUDGETS: usize = 100;

/// Memory is reserved in steps of this size, and not at all for less.
const RESERVATION_STEP: usize = 1 << 20;

/// Values are not shortened again once they are down to this length.
const MIN_VALUE_BYTES: usize = 16;

const SHORTENED_ROW: &str = "A row is too large for the byte budget, so its long values are \
                             shortened and end in `…`. Read them in parts with SUBSTR.";
const REPLACED_CHARACTERS: &str =
    "Control characters, which XML cannot hold, were replaced by U+FFFD.";

/// The [`Sink`] that makes a [`Page`].
pub struct Collector {
    view: View,
    writer: PageWriter,
    rows: Vec<Row>,
    seen_triples: HashSet<Triple>,
    /// Roughly the memory that `rows` take.
    weight: usize,
    reservation: Reservation,
    /// The weight at which to measure the page again.
    next_measured_weight: usize,
    /// The bytes that were cut from values which could never fit.
    lost_bytes: usize,
    /// The rows that came when the page was already full.
    surplus_rows: usize,
    /// The answer ends with the window, so a further row is only there to be compared.
    ends_the_answer: bool,
    next_row: Option<Row>,
    is_budget_spent: bool,
    has_replaced_characters: bool,
    has_escaped_iris: bool,
    roundable_columns: BTreeSet<usize>,
    overlap: Overlap,
    fingerprints: Vec<u64>,
}

impl Sink for Collector {
    fn accept(&mut self, item: Item) -> Result<ControlFlow<()>> {
        match item {
            Item::Columns(columns) => self.writer.columns = columns,
            Item::Boolean(value) => self.writer.boolean = Some(value),
            Item::Row(row) => return self.accept_row(row),
            Item::Triple(triple) => return self.accept_triple(triple),
        }
        Ok(Continue(()))
    }

    fn is_quick(&self) -> bool {
        self.weight <= MAX_QUICK_WEIGHT
    }
}

impl Collector {
    pub fn new(view: View, prefixes: Prefixes) -> Self {
        Self {
            view,
            writer: PageWriter::new(view.shape, prefixes),
            rows: Vec::new(),
            seen_triples: HashSet::new(),
            weight: 0,
            reservation: Pool::shared().open(),
            next_measured_weight: view.budget.bytes,
            lost_bytes: 0,
            surplus_rows: 0,
            ends_the_answer: false,
            next_row: None,
            is_budget_spent: false,
            has_replaced_characters: false,
            has_escaped_iris: false,
            roundable_columns: BTreeSet::new(),
            overlap: Overlap::leading(view.overlap_rows()),
            fingerprints: Vec::new(),
        }
    }

    /// Leaves out the rows that earlier pages had. It is for an answer in no fixed order, which is
    /// read from its start.
    pub fn skipping(self, delivered: impl IntoIterator<Item = u64>) -> Self {
        Self { overlap: Overlap::scattered(delivered), ..self }
    }

    /// Takes the row after the window for the page's [`Edge`], and not for a sign of more.
    pub fn ending_the_answer(self) -> Self {
        Self { ends_the_answer: true, ..self }
    }

    /// The page for triples that are at hand.
    pub fn of_triples(mut self, triples: Vec<Triple>) -> Result<Page> {
        for triple in triples {
            if self.accept_triple(triple)?.is_break() {
                break;
            }
        }
        self.finish()
    }

    /// The page of as many rows as fit. Fails if not even one does, with its values shortened.
    pub fn finish(&mut self) -> Result<Page> {
        let budget = self.view.budget.reserve_envelope_bytes(self.writer.column_list_bytes());
        // A row that lost bytes on arrival is the last, and may only be shown as the first.
        let mut candidates = self.rows.len();
        if self.lost_bytes > 0 && candidates > 1 {
            candidates -= 1;
        }
        let fitted = budget.fit(candidates, |count| self.writer.render(&self.rows[..count]))?;
        let mut page = fitted.payload;
        let mut is_shortened = self.lost_bytes > 0 && self.rows.len() == 1;
        if !budget.admits(page.size) || (fitted.count == 0 && !self.rows.is_empty()) {
            page = self.shorten_first_row(budget)?;
            is_shortened = true;
        }

        let has_unshown_rows = page.count < self.rows.len();
        let has_surplus = self.surplus_rows > 0;
        page.has_more = has_unshown_rows || has_surplus;
        page.truncated = has_unshown_rows || is_shortened || (self.is_budget_spent && has_surplus);
        page.byte_count = if self.is_budget_spent && page.truncated {
            (fitted.full_bytes + self.lost_bytes).max(budget.bytes + 1)
        } else {
            fitted.full_bytes
        };
        page.warnings = self.warnings(is_shortened);
        self.hand_over(&mut page)?;
        Ok(page)
    }

    fn accept_triple(&mut self, triple: Triple) -> Result<ControlFlow<()>> {
        if !self.seen_triples.insert(triple.clone()) {
            return Ok(Continue(()));
        }
        let Triple { subject, predicate, object } = triple;
        self.accept_row(vec![Some(subject.into()), Some(predicate.into()), Some(object)])
    }

    fn accept_row(&mut self, mut row: Row) -> Result<ControlFlow<()>> {
        for (column, term) in row.iter().enumerate() {
            if term.as_ref().is_some_and(is_roundable) {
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
        if self.ends_the_answer && self.rows.len() == self.view.limit {
            return Ok(self.keep_next_row(row));
        }
        if self.is_budget_spent || self.rows.len() == self.view.limit {
            return Ok(self.count_surplus_row());
        }
        for term in row.iter_mut().flatten() {
            self.make_writable(term);
        }
        self.weight += row_weight(&row);
        if self.weight > self.reservation.bytes().max(RESERVATION_STEP) {
            self.reservation.resize(self.weight + RESERVATION_STEP)?;
        }
        self.rows.push(row);
        if self.weight > self.next_measured_weight || self.lost_bytes > 0 {
            return self.measure();
        }
        Ok(Continue(()))
    }

    /// Stores are asked for one row more than the window. Reading on to their end keeps the
    /// connection.
    fn count_surplus_row(&mut self) -> ControlFlow<()> {
        self.surplus_rows += 1;
        if self.is_budget_spent || self.surplus_rows > 1 { Break(()) } else { Continue(()) }
    }

    fn keep_next_row(&mut self, mut row: Row) -> ControlFlow<()> {
        if self.next_row.is_some() {
            return Break(());
        }
        for term in row.iter_mut().flatten() {
            shorten(term, self.view.budget.bytes);
        }
        self.next_row = Some(row);
        Continue(())
    }

    /// Takes out of a term what the budget or the format could never hold.
    fn make_writable(&mut self, term: &mut Term) {
        self.lost_bytes += shorten(term, self.view.budget.bytes);
        if self.view.shape.has_angle_brackets()
            && let Some(escaped) = escape_iris(&*term)
        {
            *term = escaped;
            self.has_escaped_iris = true;
        }
        if self.view.shape.is_xml() {
            self.has_replaced_characters |= make_xml_safe(term);
        }
    }

    /// Renders the rows so far, to see whether the budget is spent and when to look again.
    fn measure(&mut self) -> Result<ControlFlow<()>> {
        let budget = self.view.budget.bytes;
        let size = self.writer.render(&self.rows)?.size.bytes.max(1);
        let overflows = size > budget || self.lost_bytes > 0;
        self.is_budget_spent = overflows || self.weight > budget.saturating_mul(MAX_HELD_BUDGETS);
        // Unless a row is sure to be cut, only the next one can tell whether there is more.
        if overflows && self.rows.len() > 1 {
            return Ok(Break(()));
        }
        // Aim a little past the point at which the budget should be reached.
        let weight_at_budget = self.weight.saturating_mul(budget) / size;
        self.next_measured_weight = (weight_at_budget + self.weight / 8).min(self.weight * 8);
        Ok(Continue(()))
    }

    /// The page of the first row alone, with its values cut until it fits.
    fn shorten_first_row(&mut self, budget: Budget) -> Result<Page> {
        let mut max_value_bytes = budget.bytes;
        while max_value_bytes > MIN_VALUE_BYTES
            && let Some(mut row) = self.rows.first().cloned()
        {
            max_value_bytes = max_value_bytes * 3 / 4;
            for term in row.iter_mut().flatten() {
                shorten(term, max_value_bytes);
            }
            let page = self.writer.render(slice::from_ref(&row))?;
            if budget.admits(page.size) {
                self.rows[0] = row;
                return Ok(page);
            }
        }
        let hint = "Select fewer variables, or raise `maxBytes` or `limits.max_bytes`.";
        Err(Code::TooLarge.error("not even one row fits the byte budget", hint))
    }

    fn warnings(&self, is_shortened: bool) -> Vec<String> {
        let mut warnings = Vec::new();
        if is_shortened {
            warnings.push(SHORTENED_ROW.into());
        }
        if self.has_replaced_characters {
            warnings.push(REPLACED_CHARACTERS.into());
        }
        if self.has_escaped_iris {
            warnings.push(ESCAPED_IRI.into());
        }
        warnings
    }

    /// Moves the rows that the page shows, and what is known about them, into it.
    fn hand_over(&mut self, page: &mut Page) -> Result<()> {
        let shown = &self.rows[..page.count];
        page.has_blank_nodes = shown.iter().flatten().flatten().any(Term::is_blank_node);
        page.roundable_columns = mem::take(&mut self.roundable_columns);
        page.overlap = mem::take(&mut self.overlap);
        page.fingerprints = self.fingerprints.iter().take(page.count).copied().collect();
        page.columns = mem::take(&mut self.writer.columns);
        if let [row] = shown {
            for (column, term) in page.columns.iter().zip(row) {
                if matches!(term, Some(Term::Literal(literal)) if literal.value() == "0") {
                    page.zero_columns.push(column.clone());
                }
            }
        }
        if let (Some(last), Some(next)) = (shown.last(), self.next_row.take())
            && !page.truncated
        {
            page.edge = Some(Edge { last: last.clone(), next });
        }
        match self.view.shape {
            Shape::Terms => page.rows = self.rows.drain(..page.count).collect(),
            Shape::Objects => page.objects = Objects::write(&page.columns, shown)?,
            Shape::CompactObjects | Shape::Table(_) | Shape::Graph(_) => {}
        }
        Ok(())
    }
}
