//! Reads a store's reply, in the format that its Content-Type names.

use std::cell::Cell;
use std::io::{BufRead, BufReader, Read};
use std::ops::ControlFlow::{self, Break, Continue};

use oxrdfio::RdfFormat;

use super::answer::Item;
use super::columns::Emit;
use super::format::{is_open_ended, media_type_essence};
use super::reply_error::ReplyError;
use super::statements::{ParseOptions, Statements, parser_for};
use super::{results_json, results_xml};
use crate::encoding::UTF8_BOM;

/// XML entities may expand to far more than any page that a caller is given.
const PARSE_OPTIONS: ParseOptions =
    ParseOptions { max_expanded_bytes: 16 << 20, keeps_tag_case: true };

#[derive(Debug, Clone, Copy)]
pub enum ReplyFormat {
    Json,
    Xml,
    Graph(RdfFormat),
}

impl ReplyFormat {
    /// The format that a media type names. `None` if it cannot be the answer.
    ///
    /// CSV and TSV are left out: CSV loses the kinds of terms, and neither shows that it is whole.
    pub fn from_media_type(media_type: &str, wants_graph: bool) -> Option<Self> {
        let essence = media_type_essence(media_type);
        match essence.as_str() {
            "application/sparql-results+json" => Some(Self::Json),
            "application/sparql-results+xml" => Some(Self::Xml),
            _ if wants_graph => graph_format(&essence).map(Self::Graph),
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
            Self::Xml => results_xml::read(input, columns, emit),
            Self::Graph(format) => read_graph(format, input, base, emit),
        }
    }

    /// Whether a document that is cut between two statements still parses.
    pub fn is_open_ended(self) -> bool {
        matches!(self, Self::Graph(format) if is_open_ended(format))
    }

    /// The text that a whole document ends with. `None` unless the parser would do without it.
    pub fn closing(self) -> Option<&'static str> {
        match self {
            Self::Xml => Some("sparql>"),
            Self::Graph(RdfFormat::RdfXml) => Some("RDF>"),
            _ => None,
        }
    }
}

fn graph_format(essence: &str) -> Option<RdfFormat> {
    match essence {
        // Any JSON object is valid JSON-LD, a store's error report too.
        "application/json" | "text/json" => None,
        // It is N-Triples' old type, and some servers give it to any text. Turtle's parser reads
        // both.
        "text/plain" => Some(RdfFormat::Turtle),
        _ => RdfFormat::from_media_type(essence),
    }
}

fn read_graph(
    format: RdfFormat,
    input: impl Read,
    base: &str,
    emit: Emit<'_>,
) -> Result<ControlFlow<()>, ReplyError> {
    let parser = parser_for(format, Some(base)).lenient();
    let mut input = BufReader::new(input);
    if input.fill_buf()?.starts_with(UTF8_BOM) {
        input.consume(UTF8_BOM.len());
    }
    for quad in Statements::new(parser, input, PARSE_OPTIONS, &Cell::default()) {
        if emit(Item::Triple(quad?.into()))?.is_break() {
            return Ok(Break(()));
        }
    }
    Ok(Continue(()))
}
