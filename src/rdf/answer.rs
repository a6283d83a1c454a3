//! A query's answer, as it streams from a store to whatever uses it.

use std::ops::ControlFlow;

use oxrdf::{Term, Triple};

use crate::error::Result;

/// One value for each column, where it is bound.
pub type Row = Vec<Option<Term>>;

/// A piece of a query's answer. Rows come after their columns.
#[derive(Debug)]
pub enum Item {
    Columns(Vec<String>),
    Row(Row),
    Triple(Triple),
    Boolean(bool),
}

/// Takes an answer piece by piece.
pub trait Sink: Send {
    /// Gives `Break` when it has enough.
    fn accept(&mut self, item: Item) -> Result<ControlFlow<()>>;

    /// Whether it never blocks, and takes little time over a few items.
    fn is_quick(&self) -> bool {
        false
    }
}
