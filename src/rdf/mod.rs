//! RDF and result formats: readers, and writers that keep to a budget. Pure: no I/O of its own and
//! no async.

mod budget;
mod document;
mod entities;
mod flaws;
mod format;
mod graph_writer;
mod json_stream;
mod nesting;
mod overlap;
mod page;
mod plain_xml;
mod prefixes;
mod reach;
mod recognize;
mod regex;
mod reply;
mod results_json;
mod statements;
mod surrogates;
mod table_writer;
mod tag_case;
mod terms;
#[cfg(test)]
mod tests;
mod xml_literal;
pub mod xsd;

use std::ops::ControlFlow;

use oxrdf::{Term, Triple};

use crate::error::Result;
pub use budget::Budget;
pub use document::{ContextLoader, Document, Parsed};
pub(crate) use format::choice;
pub use format::{Choice, GraphFormat, TableFormat};
pub use overlap::{Overlap, Resume, fingerprint};
pub use page::{Collector, Page, Shape, View};
pub use prefixes::{Abbreviations, Prefixes, local_name};
pub use reach::reach;
pub use recognize::{is_open_ended, takes_n_triples};
pub use regex::Regex;
pub use reply::{ReplyError, ReplyFormat, truth};
pub use tag_case::{conventional_tag, with_folded_tag, with_tag};
pub use terms::{
    ESCAPED_IRI, escape_iris, has_scheme, is_foreign, is_nameable, is_roundable, lexical, number,
    relabel, row_as_triple, with_value,
};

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

/// Takes an answer piece by piece, and says when it has enough.
pub trait Sink: Send {
    fn accept(&mut self, item: Item) -> Result<ControlFlow<()>>;

    /// Whether it never blocks, and takes little time over a few items.
    fn is_quick(&self) -> bool {
        false
    }
}
