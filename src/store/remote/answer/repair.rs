//! Undoes, on the way to a sink, what a store does to values.

use std::ops::ControlFlow;
use std::sync::Arc;

use oxrdf::{Literal, Term};
use parking_lot::Mutex;

use crate::error::Result;
use crate::rdf::{Item, Sink};
use crate::store::remote::vendor::virtuoso;

/// A sink that repairs each literal and passes the item on.
pub struct RepairingSink {
    pub inner: Arc<Mutex<dyn Sink>>,
    pub repair: fn(&mut Literal),
    /// The columns whose numbers need all their digits. For each, in order, the rows end in a
    /// `more_digits_column`, which is not passed on.
    pub exact_columns: Vec<usize>,
}

impl RepairingSink {
    fn repair_row(&self, row: &mut Vec<Option<Term>>) -> Result<()> {
        let added = row.split_off(row.len().saturating_sub(self.exact_columns.len()));
        for (&column, more_digits) in self.exact_columns.iter().zip(added) {
            if let Some(Some(term)) = row.get_mut(column) {
                virtuoso::restore_digits(term, more_digits.as_ref())?;
            }
        }
        for term in row.iter_mut().flatten() {
            self.repair_term(term);
        }
        Ok(())
    }

    fn repair_term(&self, term: &mut Term) {
        if let Term::Literal(literal) = term {
            (self.repair)(literal);
        }
    }
}

impl Sink for RepairingSink {
    fn accept(&mut self, mut item: Item) -> Result<ControlFlow<()>> {
        match &mut item {
            Item::Columns(columns) => {
                columns.truncate(columns.len().saturating_sub(self.exact_columns.len()));
            }
            Item::Row(row) => self.repair_row(row)?,
            Item::Triple(triple) => self.repair_term(&mut triple.object),
            Item::Boolean(_) => {}
        }
        self.inner.lock().accept(item)
    }

    fn is_quick(&self) -> bool {
        self.inner.lock().is_quick()
    }
}
