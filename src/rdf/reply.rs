//! Reads a store's reply, in the format that its Content-Type names.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, BufRead, Read};
use std::ops::ControlFlow::{self, Break, Continue};

use oxrdf::Term;
use oxrdfio::{RdfFormat, RdfParseError, RdfParser};
use sparesults::{
    QueryResultsFormat, QueryResultsParseError, QueryResultsParser, ReaderQueryResultsParserOutput,
};

use super::nesting::check_nesting;
use super::statements::Statements;
use super::{Item, results_json};
use crate::error::Error;

/// What the XML entities of a reply may expand to: far more than those of any page that a caller is
/// given.
const MAX_EXPANDED: usize = 16 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

#[derive(Debug, Clone, Copy)]
pub enum ReplyFormat {
    Json,
    Xml,
    Graph(RdfFormat),
}

#[derive(Debug, thiserror::Error)]
pub enum ReplyError {
    #[error("{0}")]
    Malformed(String),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Sink(#[from] Error),
}

pub(super) type Emit<'a> = &'a mut dyn FnMut(Item) -> Result<ControlFlow<()>, ReplyError>;

impl ReplyFormat {
    /// CSV and TSV are left out: CSV loses the kinds of terms, and neither shows that it is
    /// complete.
    pub fn from_media_type(media_type: &str, wants_graph: bool) -> Option<Self> {
        let essence = media_type.split(';').next()?.trim().to_ascii_lowercase();
        match essence.as_str() {
            "application/sparql-results+json" => Some(Self::Json),
            "application/sparql-results+xml" => Some(Self::Xml),
            "text/html" | "application/xhtml+xml" => None,
            // Any JSON object is valid JSON-LD, a store's error report too.
            "application/json" | "text/json" if wants_graph => None,
            // It is N-Triples' old type, and some servers give it to any text. Turtle's parser
            // reads both.
            "text/plain" if wants_graph => Some(Self::Graph(RdfFormat::Turtle)),
            _ if wants_graph => RdfFormat::from_media_type(&essence).map(Self::Graph),
            "application/json" | "text/json" => Some(Self::Json),
            "application/xml" | "text/xml" => Some(Self::Xml),
            _ => None,
        }
    }

    /// Reads until `emit` has enough, or to the end of a document that closes properly.
    pub fn read(
        self,
        input: impl Read,
        base: &str,
        columns: &[String],
        emit: Emit<'_>,
    ) -> Result<ControlFlow<()>, ReplyError> {
        match self {
            Self::Json => results_json::read(input, columns, emit),
            Self::Xml => read_xml(input, columns, emit),
            Self::Graph(format) => read_graph(format, input, base, emit),
        }
    }

    /// Whether a document that is cut between two statements still parses.
    pub fn is_open_ended(self) -> bool {
        matches!(self, Self::Graph(format) if !matches!(format, RdfFormat::RdfXml | RdfFormat::JsonLd { .. }))
    }

    /// The text that a whole document ends with, where the parser does not insist on it.
    pub fn closing(self) -> Option<&'static str> {
        match self {
            Self::Xml => Some("sparql>"),
            Self::Graph(RdfFormat::RdfXml) => Some("RDF>"),
            _ => None,
        }
    }
}

fn read_graph(
    format: RdfFormat,
    input: impl Read,
    base: &str,
    emit: Emit<'_>,
) -> Result<ControlFlow<()>, ReplyError> {
    let parser = || RdfParser::from_format(format).lenient();
    let parser = parser().with_base_iri(base).unwrap_or_else(|_| parser());
    let mut input = io::BufReader::new(input);
    if input.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        input.consume(BYTE_ORDER_MARK.len());
    }
    for quad in Statements::new(parser, input, MAX_EXPANDED, true, &Cell::default()) {
        if emit(Item::Triple(quad?.into()))?.is_break() {
            return Ok(Break(()));
        }
    }
    Ok(Continue(()))
}

fn read_xml(
    input: impl Read,
    expected: &[String],
    emit: Emit<'_>,
) -> Result<ControlFlow<()>, ReplyError> {
    match QueryResultsParser::from_format(QueryResultsFormat::Xml).for_reader(input)? {
        ReaderQueryResultsParserOutput::Boolean(value) => emit(Item::Boolean(value)),
        ReaderQueryResultsParserOutput::Solutions(solutions) => {
            let names =
                solutions.variables().iter().map(|variable| variable.as_str().to_owned()).collect();
            let columns = Columns::announce(names, expected, emit)?;
            for solution in solutions {
                let solution = solution?;
                solution.iter().try_for_each(|(_, term)| check_nesting(term))?;
                let bindings = solution
                    .iter()
                    .map(|(name, term)| (name.as_str().to_owned(), term.clone()))
                    .collect();
                if emit(columns.row(bindings))?.is_break() {
                    return Ok(Break(()));
                }
            }
            Ok(Continue(()))
        }
    }
}

/// The position of each of a reply's variables.
pub(super) struct Columns(HashMap<String, usize>);

impl Columns {
    /// Emits the columns: those of the query in its order, then any that the store added.
    pub fn announce(
        names: Vec<String>,
        expected: &[String],
        emit: Emit<'_>,
    ) -> Result<Self, ReplyError> {
        let (mut order, mut positions) = (Vec::new(), HashMap::new());
        for name in expected.iter().cloned().chain(names) {
            positions.entry(name).or_insert_with_key(|name| {
                order.push(name.clone());
                order.len() - 1
            });
        }
        let _ = emit(Item::Columns(order))?;
        Ok(Self(positions))
    }

    pub fn row(&self, bindings: Vec<(String, Term)>) -> Item {
        let mut row = vec![None; self.0.len()];
        for (name, term) in bindings {
            if let Some(&position) = self.0.get(&name) {
                row[position] = Some(term);
            }
        }
        Item::Row(row)
    }
}

/// Virtuoso writes booleans as 1 and 0.
pub fn truth(text: &str) -> Option<bool> {
    match text {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}

impl From<RdfParseError> for ReplyError {
    fn from(error: RdfParseError) -> Self {
        match error {
            RdfParseError::Io(cause) => cause.into(),
            RdfParseError::Syntax(cause) => Self::Malformed(cause.to_string()),
        }
    }
}

impl From<QueryResultsParseError> for ReplyError {
    fn from(error: QueryResultsParseError) -> Self {
        match error {
            QueryResultsParseError::Io(cause) => cause.into(),
            QueryResultsParseError::Syntax(cause) => Self::Malformed(cause.to_string()),
        }
    }
}
