//! What a text index takes, and the fields that it keeps that in.

use tantivy::Term;
use tantivy::query::{Query, TermQuery};
use tantivy::schema::{Field, IndexRecordOption};

/// tantivy numbers fields in the order in which they are added.
pub const FIELD_NAMES: [&str; 4] = ["primary", "secondary", "values", "keys"];
pub const PRIMARY: Field = Field::from_field_id(0);
pub const SECONDARY: Field = Field::from_field_id(1);
pub const VALUES: Field = Field::from_field_id(2);
pub const KEYS: Field = Field::from_field_id(3);

/// Words as the caller splits them, and keys to filter by.
#[derive(Default)]
pub struct Document {
    pub primary: Vec<String>,
    /// Words that count for less.
    pub secondary: Vec<String>,
    /// Words that count for more than those, and for less than the primary ones.
    pub values: Vec<String>,
    pub keys: Vec<String>,
}

impl Document {
    pub(super) fn fields(&self) -> [(Field, &[String]); FIELD_NAMES.len()] {
        let Self { primary, secondary, values, keys } = self;
        [(PRIMARY, primary), (SECONDARY, secondary), (VALUES, values), (KEYS, keys)]
    }
}

pub fn term_query(field: Field, word: &str) -> Box<dyn Query> {
    let term = Term::from_field_text(field, word);
    Box::new(TermQuery::new(term, IndexRecordOption::WithFreqs))
}
