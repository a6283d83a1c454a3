//! Turns a reply's bindings by name into rows by position.

use std::ops::ControlFlow;

use indexmap::IndexSet;
use oxrdf::Term;

use super::answer::{Item, Row};
use super::reply_error::ReplyError;

/// Takes each item of a reply, and gives `Break` when it has enough.
pub type Emit<'a> = &'a mut dyn FnMut(Item) -> Result<ControlFlow<()>, ReplyError>;

/// The bound variables of one row, with their values.
pub type Bindings = Vec<(String, Term)>;

/// A reply's variables, in the order of the columns.
pub struct Columns(IndexSet<String>);

impl Columns {
    /// Emits the columns: the `expected` ones of the query in their order, then any other `names`.
    pub fn announce(
        names: Vec<String>,
        expected: &[String],
        emit: Emit<'_>,
    ) -> Result<Self, ReplyError> {
        let columns: IndexSet<_> = expected.iter().cloned().chain(names).collect();
        // No sink has enough before it has seen a row.
        let _flow = emit(Item::Columns(columns.iter().cloned().collect()))?;
        Ok(Self(columns))
    }

    /// A binding of a variable that is no column is left out.
    pub fn row(&self, bindings: Bindings) -> Row {
        let mut row = self.empty_row();
        let mut next = 0;
        for (name, term) in bindings {
            if let Some(position) = self.position(name.as_bytes(), next) {
                row[position] = Some(term);
                next = position + 1;
            }
        }
        row
    }

    pub fn empty_row(&self) -> Row {
        vec![None; self.0.len()]
    }

    /// Most stores bind in the order of the columns, so trying the `likely` one spares the hashing.
    pub fn position(&self, name: &[u8], likely: usize) -> Option<usize> {
        if self.0.get_index(likely).is_some_and(|column| column.as_bytes() == name) {
            return Some(likely);
        }
        self.0.get_index_of(str::from_utf8(name).ok()?)
    }
}
