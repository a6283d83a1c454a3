//! Gives each query form the items that it should have, whatever the store sent.

use oxrdf::Term;

use crate::rdf::{Item, ReplyError, lexical, parse_boolean, row_as_triple};
use crate::sparql::Form;

/// Adapts and counts the items of one reply.
pub struct FormAdapter {
    form: Form,
    /// The rows or triples passed on so far.
    pub count: u64,
    /// The answer to an ASK. It is held back until the reply has proved whole.
    pub is_true: bool,
}

impl FormAdapter {
    pub fn new(form: Form) -> Self {
        Self { form, count: 0, is_true: false }
    }

    /// The item to pass on, if there is one. Fails if it cannot be part of an answer of this form.
    pub fn adapt(&mut self, item: Item) -> Result<Option<Item>, ReplyError> {
        let item = match (self.form, item) {
            (Form::Ask, item) => {
                self.note_ask_item(item)?;
                return Ok(None);
            }
            (Form::Select, columns @ Item::Columns(_)) => return Ok(Some(columns)),
            (Form::Select, row @ Item::Row(_)) => row,
            (Form::Construct | Form::Describe, triple @ Item::Triple(_)) => triple,
            // Virtuoso may answer CONSTRUCT with a table of three columns.
            (Form::Construct | Form::Describe, Item::Columns(columns)) if columns.len() == 3 => {
                return Ok(None);
            }
            (Form::Construct | Form::Describe, Item::Row(row)) => {
                Item::Triple(row_as_triple(&row)?.into_owned())
            }
            _ => return Err(self.mismatch()),
        };
        self.count += 1;
        Ok(Some(item))
    }

    fn note_ask_item(&mut self, item: Item) -> Result<(), ReplyError> {
        match item {
            Item::Boolean(value) => self.is_true = value,
            // Some Virtuosos answer ASK with a table, which is empty for false.
            Item::Columns(columns) if columns.is_empty() || columns == ["__ASK_RETVAL"] => {}
            Item::Row(row) => self.is_true = row_as_boolean(&row).ok_or_else(|| self.mismatch())?,
            _ => return Err(self.mismatch()),
        }
        Ok(())
    }

    fn mismatch(&self) -> ReplyError {
        ReplyError::Malformed(format!("it is not an answer to {}", self.form))
    }
}

fn row_as_boolean(row: &[Option<Term>]) -> Option<bool> {
    let term = row.first()?.as_ref()?;
    parse_boolean(&lexical(term))
}
