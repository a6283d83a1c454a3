//! Reads an RDF document as people save it, under any name.

use std::cell::Cell;
use std::io::{self, BufReader, Read};

use indexmap::IndexSet;
use oxrdf::{Quad, Triple};
use oxrdfio::{RdfFormat, RdfParseError, RdfParser};

use super::recognize;
use super::statements::statements;
use crate::encoding::{declare_utf8, decode};
use crate::error::{Code, Error, Result};
use crate::text::clip;

/// What the XML entities of a caller's document may expand to.
const MOST_EXPANDED: usize = 256 << 20;

/// What is known about a document before it is read.
#[derive(Debug, Default, Clone)]
pub struct Document {
    /// The format that its sender named. Otherwise the content and `name` decide.
    pub format: Option<RdfFormat>,
    /// A file name or URL.
    pub name: String,
    pub base: Option<String>,
}

impl Document {
    /// Gives each statement to `take`. Blank nodes keep their labels, and JSON-LD contexts are never fetched.
    pub fn read(&self, input: impl Read, take: impl FnMut(Quad) -> Result<()>) -> Result<()> {
        let (head, text) = decode(input).map_err(unreadable)?;
        self.parse(&head, BufReader::with_capacity(1 << 16, text), usize::MAX, take)
    }

    /// Fails if [`Self::read`] would not take this line of N-Quads.
    pub fn check_line(line: &str) -> Result<()> {
        let xml_line = Cell::default();
        match statements(RdfFormat::NQuads.into(), line.as_bytes(), 0, &xml_line).find_map(Result::err) {
            Some(RdfParseError::Io(cause)) => Err(unreadable(cause)),
            Some(RdfParseError::Syntax(cause)) => Err(Code::InvalidArgument
                .error(format!("`{}` is not valid RDF: {cause}", clip(line, 200)), "Correct the term.")),
            None => Ok(()),
        }
    }

    fn parse(
        &self,
        head: &[u8],
        text: impl Read,
        most_expanded: usize,
        mut take: impl FnMut(Quad) -> Result<()>,
    ) -> Result<()> {
        recognize::refuse_foreign(head)?;
        let format = self.format.unwrap_or_else(|| recognize::format(head, &self.name));
        let mut parser = RdfParser::from_format(format);
        if let Some(base) = &self.base {
            parser = parser.with_base_iri(base).unwrap_or_else(|_| RdfParser::from_format(format));
        }
        // A strict JSON-LD parser drops a node whose IRI is not valid, without a word.
        let is_json = matches!(format, RdfFormat::JsonLd { .. });
        let parser = if is_json { parser.lenient() } else { parser };
        let xml_line = Cell::default();
        for quad in statements(parser, text, most_expanded, &xml_line) {
            crate::cpu::checkpoint();
            let quad = quad.map_err(|error| match (self.explain(error, format), xml_line.get()) {
                (error, 0) => error,
                (error, line) => error.context(format!("line {line}")).with("line", line),
            })?;
            // A key that the context does not map is no statement.
            if is_json && !quad.predicate.as_str().contains(':') {
                continue;
            }
            if let Some(Err(cause)) = is_json.then(|| format!("{quad} .").parse::<Quad>()) {
                return Err(Code::SyntaxError.error(
                    format!("invalid JSON-LD: {cause}, in {}", clip(&quad.to_string(), 300)),
                    "Correct the IRI or language tag.",
                ));
            }
            take(quad)?;
        }
        Ok(())
    }

    /// The distinct triples of a caller's document, which may unpack to at most `max_bytes`.
    pub fn triples(&self, input: impl Read, max_bytes: usize) -> Result<Vec<Triple>> {
        let (mut bytes, (head, text)) = (Vec::new(), decode(input).map_err(unreadable)?);
        text.take(max_bytes as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        if bytes.len() > max_bytes {
            return Err(Self::too_large(max_bytes));
        }
        let mut triples = IndexSet::new();
        let take = |quad: Quad| {
            if !quad.graph_name.is_default_graph() {
                let message = format!("the document names the graph {}, and only triples can go here", quad.graph_name);
                return Err(Code::InvalidArgument.error(message, "Send each graph by itself, as Turtle or N-Triples."));
            }
            triples.insert(Triple::from(quad));
            Ok(())
        };
        crate::cpu::metered(|| self.parse(&head, bytes.as_slice(), MOST_EXPANDED, take))?;
        Ok(triples.into_iter().collect())
    }

    /// The same for a document that came as text, and so has no encoding of its own.
    pub fn inline(&self, text: &str) -> Result<Vec<Triple>> {
        let mut bytes = text.as_bytes().to_vec();
        declare_utf8(&mut bytes);
        self.triples(bytes.as_slice(), bytes.len())
    }

    pub fn too_large(max_bytes: usize) -> Error {
        Code::TooLarge.error(format!("the document is larger than {max_bytes} bytes"), "Split it, or ask the operator to raise `limits.max_content_bytes`, of which a fetched document may have ten times.")
    }

    fn explain(&self, error: RdfParseError, format: RdfFormat) -> Error {
        let cause = match error {
            RdfParseError::Io(cause) => return unreadable(cause),
            RdfParseError::Syntax(cause) => cause,
        };
        let (name, text) =
            (if format == RdfFormat::TriG { "Turtle or TriG" } else { format.name() }, cause.to_string());
        let hint = match self.format {
            _ if text.contains("LoadDocumentCallback") || text.contains("remote context") => {
                "Remote JSON-LD contexts are never fetched. Put the context inside the document.".to_owned()
            }
            Some(_) => format!("It is read as {name}, in UTF-8. Correct it, or convert it to that."),
            None if format == RdfFormat::TriG && !self.name.is_empty() => {
                format!("Correct the {name}, in UTF-8. If it is N-Quads, end its name in .nq.")
            }
            None => format!("Correct the {name}, in UTF-8."),
        };
        match cause.location() {
            Some(range) => {
                let (line, column) = (range.start.line + 1, range.start.column + 1);
                // The parsers start with the position, in several wordings.
                let what = text.split_once(": ").map_or(text.as_str(), |(_, what)| what);
                let message = format!("line {line}, column {column}: invalid {name}: {}", clip(what, 300));
                Code::SyntaxError.error(message, hint).with("line", line).with("column", column)
            }
            None => Code::SyntaxError.error(format!("invalid {name}: {}", clip(&text, 300)), hint),
        }
    }
}

fn unreadable(cause: io::Error) -> Error {
    cause.downcast::<Error>().unwrap_or_else(|cause| {
        Code::InvalidArgument.error(format!("cannot be read: {cause}"), "Check that the file is whole and readable.")
    })
}
