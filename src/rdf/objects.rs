//! Writes rows as a JSON array with one object for each.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

use super::answer::Row;
use super::terms::lexical;
use crate::error::{Error, Result};

/// Rows that have been written as JSON. Serializing them again only copies that text.
#[derive(Debug, Clone, Default)]
pub struct Objects(Option<Arc<Box<RawValue>>>);

struct Object<'a> {
    columns: &'a [String],
    row: &'a Row,
}

impl Objects {
    pub(super) fn write(columns: &[String], rows: &[Row]) -> Result<Self> {
        let objects: Vec<_> = rows.iter().map(|row| Object { columns, row }).collect();
        let json = to_raw_value(&objects).map_err(Error::internal)?;
        Ok(Self(Some(Arc::new(json))))
    }

    pub(super) fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |json| json.get().len())
    }
}

impl Serialize for Objects {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match &self.0 {
            Some(json) => json.serialize(serializer),
            None => serializer.collect_seq(std::iter::empty::<()>()),
        }
    }
}

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let value = |column| self.row.get(column).and_then(Option::as_ref).map(lexical);
        let columns = self.columns.iter().enumerate();
        serializer.collect_map(columns.map(|(column, name)| (name, value(column))))
    }
}
