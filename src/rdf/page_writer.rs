//! Renders rows as a page's payload, and measures it.

use oxrdf::Term;

use super::answer::Row;
use super::budget::{Measured, Size};
use super::compact::CompactRows;
use super::format::GraphFormat;
use super::iris::refuse_unwritable_iri;
use super::objects::Objects;
use super::page::Page;
use super::prefixes::Prefixes;
use super::terms::{lexical, row_as_triple, row_weight};
use super::view::Shape;
use crate::error::Result;
use crate::text::json_len;

/// All that a payload depends on, but for its rows.
pub struct PageWriter {
    pub shape: Shape,
    pub prefixes: Prefixes,
    pub columns: Vec<String>,
    /// The answer, if the query is an ASK.
    pub boolean: Option<bool>,
}

impl PageWriter {
    pub fn new(shape: Shape, prefixes: Prefixes) -> Self {
        Self { shape, prefixes, columns: Vec::new(), boolean: None }
    }

    /// A page with the payload and the size of these rows. Plain objects and terms are only
    /// measured.
    pub fn render(&self, rows: &[Row]) -> Result<Page> {
        let boolean = self.boolean.unwrap_or_default();
        let mut page = Page { count: rows.len(), boolean, ..Page::default() };
        match self.shape {
            Shape::Terms => page.size.bytes = rows.iter().map(row_weight).sum(),
            Shape::Objects => page.size = self.size_as_objects(rows),
            Shape::CompactObjects => {
                let CompactRows { rows, prefixes } = CompactRows::new(rows, &self.prefixes);
                page.objects = Objects::write(&self.columns, &rows)?;
                let bytes = page.objects.bytes() + serde_json::json!(prefixes).size().bytes;
                page.size = Size { bytes, in_json: bytes };
                page.prefixes = prefixes;
            }
            Shape::Table(format) => {
                page.text = match self.boolean {
                    Some(value) => format.write_boolean(value)?,
                    None => format.write(&self.columns, rows, &self.prefixes)?,
                };
                page.size = page.text.size();
            }
            Shape::Graph(format) => {
                page.text = self.write_graph(format, rows)?;
                page.size = page.text.size();
            }
        }
        Ok(page)
    }

    /// The size of the column names in a JSON array.
    pub fn column_list_bytes(&self) -> usize {
        self.columns.iter().map(|name| json_len(name) + "\"\",".len()).sum()
    }

    fn write_graph(&self, format: GraphFormat, rows: &[Row]) -> Result<String> {
        if matches!(format, GraphFormat::JsonLd | GraphFormat::RdfXml) {
            for term in rows.iter().flatten().flatten() {
                refuse_unwritable_iri(term, format)?;
            }
        }
        let triples = rows.iter().map(row_as_triple).collect::<Result<Vec<_>>>()?;
        format.write(triples, &self.prefixes)
    }

    fn size_as_objects(&self, rows: &[Row]) -> Size {
        let keys: usize = self.columns.iter().map(|name| json_len(name) + "\"\":".len()).sum();
        let object_frame = "{}".len() + keys + commas_between(self.columns.len());
        let values: usize = rows.iter().flatten().map(|term| value_bytes(term.as_ref())).sum();
        let bytes = "[]".len() + commas_between(rows.len()) + rows.len() * object_frame + values;
        Size { bytes, in_json: bytes }
    }
}

fn commas_between(members: usize) -> usize {
    members.saturating_sub(1)
}

/// The size of a term as a value in a JSON object.
fn value_bytes(term: Option<&Term>) -> usize {
    match term {
        Some(term) => json_len(&lexical(term)) + "\"\"".len(),
        None => "null".len(),
    }
}
