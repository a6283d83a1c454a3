//! Writes an answer of any size as it comes, and refuses what its format would change.

use std::borrow::Cow;
use std::io::{self, Write};

use oxrdf::Term;

use super::answer::Row;
use super::choice::Choice;
use super::format::AnswerFormat;
use super::graph_writer::{GraphWriter, GroupedTriples};
use super::iris::{escape_iris, refuse_unwritable_iri};
use super::page::Page;
use super::prefixes::Prefixes;
use super::table_writer::TableWriter;
use super::terms::{has_character_illegal_in_xml, make_xml_safe, row_as_triple};
use super::view::Shape;
use crate::error::{Code, Error, Result};
use crate::text::clip;

/// Takes the rows of a SELECT, or the triples of a graph as rows of three.
pub struct AnswerWriter<W: Write> {
    format: AnswerFormat,
    document: Document<W>,
    /// An IRI has been written with a `\u` escape.
    pub has_escaped_iris: bool,
}

enum Document<W: Write> {
    Table(TableWriter<W>),
    Graph(Box<GraphWriter<W>>),
}

impl<W: Write> AnswerWriter<W> {
    /// Writes what comes before the rows. The prefixes are those that suit the answer's
    /// `first_page`, which is a page of terms.
    pub fn begin(
        format: AnswerFormat,
        first_page: &Page,
        known: &Prefixes,
        output: W,
    ) -> Result<Self> {
        let rows = &first_page.rows;
        let document = match format {
            AnswerFormat::Table(format) => {
                let writer = TableWriter::begin(format, &first_page.columns, rows, known, output);
                Document::Table(writer.map_err(not_written)?)
            }
            AnswerFormat::Graph(format) => {
                let triples = rows.iter().filter_map(|row| row_as_triple(row).ok());
                Document::Graph(Box::new(GraphWriter::begin(format, triples, known, output)?))
            }
        };
        Ok(Self { format, document, has_escaped_iris: false })
    }

    pub fn write(&mut self, row: &Row) -> Result<()> {
        let row = self.writable(row)?;
        match &mut self.document {
            Document::Table(writer) => writer.write(&row).map_err(not_written),
            Document::Graph(writer) => writer.write(row_as_triple(&row)?),
        }
    }

    /// Writes rows that are all at hand. Triples are put together by subject.
    pub fn write_all(&mut self, rows: &[Row]) -> Result<()> {
        if let Document::Table(_) = self.document {
            return rows.iter().try_for_each(|row| self.write(row));
        }
        let rows = rows.iter().map(|row| self.writable(row)).collect::<Result<Vec<_>>>()?;
        let triples = rows.iter().map(|row| row_as_triple(row)).collect::<Result<Vec<_>>>()?;
        if let Document::Graph(writer) = &mut self.document {
            GroupedTriples::new(triples).iter().try_for_each(|triple| writer.write(triple))?;
        }
        Ok(())
    }

    /// Closes the document, and flushes its output.
    pub fn finish(self) -> Result<W> {
        let output = match self.document {
            Document::Table(writer) => writer.finish(),
            Document::Graph(writer) => writer.finish(),
        };
        let mut output = output.map_err(not_written)?;
        output.flush().map_err(not_written)?;
        Ok(output)
    }

    /// The row as its format needs it, with the same meaning.
    fn writable<'a>(&mut self, row: &'a Row) -> Result<Cow<'a, Row>> {
        let mut writable = Cow::Borrowed(row);
        for (column, term) in row.iter().enumerate() {
            if let Some(term) = term
                && let Some(respelt) = self.respell(term)?
            {
                writable.to_mut()[column] = Some(respelt);
            }
        }
        Ok(writable)
    }

    /// `None` if the term can be written as it is.
    fn respell(&mut self, term: &Term) -> Result<Option<Term>> {
        let shape = Shape::from(self.format);
        if shape.has_angle_brackets() {
            let escaped = escape_iris(term);
            self.has_escaped_iris |= escaped.is_some();
            return Ok(escaped);
        }
        if let AnswerFormat::Graph(format) = self.format {
            refuse_unwritable_iri(term, format)?;
        }
        if !shape.is_xml() {
            return Ok(None);
        }
        if has_character_illegal_in_xml(term) {
            let term = term.to_string();
            let name = self.format.name();
            let message = format!("{name} cannot hold a character of {}", clip(&term, 200));
            return Err(
                Code::Unsupported.error(message, "Ask for a format other than XML, such as json.")
            );
        }
        // Only the labels of blank nodes are left to change.
        if !matches!(term, Term::BlankNode(_) | Term::Triple(_)) {
            return Ok(None);
        }
        let mut relabeled = term.clone();
        make_xml_safe(&mut relabeled);
        Ok(Some(relabeled))
    }
}

/// The outputs are memory and channels, which fail only once nobody waits for the answer.
fn not_written(cause: io::Error) -> Error {
    Error::internal(format_args!("the answer could not be written: {cause}"))
}
