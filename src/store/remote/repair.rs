//! Undoes, on the way to a sink, what a store does to values.

use std::ops::ControlFlow;
use std::sync::Arc;

use oxrdf::{Literal, Term};
use parking_lot::Mutex;

use super::virtuoso;
use crate::error::Result;
use crate::rdf::{Item, Sink};

pub struct Repairing {
    pub sink: Arc<Mutex<dyn Sink>>,
    pub repair: fn(&mut Literal),
    /// For each of these columns, in order, the rows end in one more that holds
    /// [`virtuoso::more_digits`].
    pub exact_columns: Vec<usize>,
}

impl Repairing {
    fn term(&self, term: &mut Term) {
        if let Term::Literal(literal) = term {
            (self.repair)(literal);
        }
    }
}

impl Sink for Repairing {
    fn accept(&mut self, mut item: Item) -> Result<ControlFlow<()>> {
        match &mut item {
            Item::Columns(columns) => {
                columns.truncate(columns.len().saturating_sub(self.exact_columns.len()))
            }
            Item::Row(row) => {
                let digits = row.split_off(row.len().saturating_sub(self.exact_columns.len()));
                for (column, more) in self.exact_columns.iter().zip(digits) {
                    if let Some(Some(term)) = row.get_mut(*column) {
                        virtuoso::complete(
                            term,
                            &more.unwrap_or_else(|| Literal::from("").into()),
                        )?;
                    }
                }
                row.iter_mut().flatten().for_each(|term| self.term(term));
            }
            Item::Triple(triple) => self.term(&mut triple.object),
            Item::Boolean(_) => {}
        }
        self.sink.lock().accept(item)
    }

    fn is_quick(&self) -> bool {
        self.sink.lock().is_quick()
    }
}
