//! Which part of an answer a caller wants, and in what form.

use super::budget::Budget;
use super::format::{AnswerFormat, GraphFormat, TableFormat};
use super::overlap::Resume;

/// A window on an answer, with the form and the size that it is to have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct View {
    pub shape: Shape,
    pub budget: Budget,
    pub offset: u64,
    pub limit: usize,
    /// Set if the caller can ask for the next page, with which this one then has to join up.
    pub paging: Option<Resume>,
}

impl View {
    /// The first row to read and the number of rows: the overlap, the page, and one that tells
    /// whether there are more.
    pub fn rows_to_read(&self) -> (u64, u64) {
        let first = self.offset - self.overlap_rows();
        let count = (self.limit as u64).saturating_add(self.overlap_rows()).saturating_add(1);
        (first, count)
    }

    /// How many rows before the window are read again.
    pub(super) fn overlap_rows(&self) -> u64 {
        self.paging.map_or(0, |resume| resume.overlap)
    }
}

/// The form of a page's payload.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    /// One JSON object for each row.
    Objects,
    /// The same, with prefixed names for IRIs.
    CompactObjects,
    Table(TableFormat),
    /// Triples, or rows whose first three columns are one.
    Graph(GraphFormat),
    /// Rows as they came, for further work.
    Terms,
}

impl From<AnswerFormat> for Shape {
    fn from(format: AnswerFormat) -> Self {
        match format {
            AnswerFormat::Table(format) => Self::Table(format),
            AnswerFormat::Graph(format) => Self::Graph(format),
        }
    }
}

impl Shape {
    /// Whether it writes prefixed names.
    pub fn has_prefixes(self) -> bool {
        matches!(self, Self::CompactObjects | Self::Table(TableFormat::Compact) | Self::Graph(_))
    }

    /// Whether it writes IRIs between `<` and `>`.
    pub(super) fn has_angle_brackets(self) -> bool {
        matches!(
            self,
            Self::Table(TableFormat::Tsv | TableFormat::Compact)
                | Self::Graph(GraphFormat::Turtle | GraphFormat::NTriples)
        )
    }

    pub(super) fn is_xml(self) -> bool {
        matches!(self, Self::Table(TableFormat::Xml) | Self::Graph(GraphFormat::RdfXml))
    }
}
