//! Reads an RDF document as people save it: gzipped or not, in UTF-8 or UTF-16, under any name.

use std::io::{self, BufReader, Cursor, Read};

use flate2::read::MultiGzDecoder;
use indexmap::IndexSet;
use oxrdf::{Quad, Triple};
use oxrdfio::{RdfFormat, RdfParseError, RdfParser};

use super::GraphFormat;
use crate::error::{Code, Error, Result};
use crate::text::clip;

/// Enough to get past a licence header to the first statement.
const HEAD_BYTES: u64 = 8192;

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
    pub fn read<'a>(&self, input: impl Read + 'a, mut take: impl FnMut(Quad) -> Result<()>) -> Result<()> {
        let (head, input) = decode(input).map_err(unreadable)?;
        let format = self.format.unwrap_or_else(|| self.detect(&head));
        let mut parser = RdfParser::from_format(format);
        if let Some(base) = &self.base {
            parser = parser.with_base_iri(base).unwrap_or_else(|_| RdfParser::from_format(format));
        }
        // A strict JSON-LD parser drops a node whose IRI is not valid, without a word.
        let is_json = matches!(format, RdfFormat::JsonLd { .. });
        let parser = if is_json { parser.lenient() } else { parser };
        for quad in parser.for_reader(BufReader::with_capacity(1 << 16, input)) {
            crate::cpu::checkpoint();
            let quad = quad.map_err(|error| explain(error, format))?;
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
        let mut bytes = Vec::new();
        decode(input)
            .and_then(|(_, text)| text.take(max_bytes as u64 + 1).read_to_end(&mut bytes))
            .map_err(unreadable)?;
        if bytes.len() > max_bytes {
            return Err(Self::too_large(max_bytes));
        }
        super::entities::check(&String::from_utf8_lossy(&bytes))?;
        let mut triples = IndexSet::new();
        let take = |quad: Quad| {
            if !quad.graph_name.is_default_graph() {
                let message = format!("the document names the graph {}, and only triples can go here", quad.graph_name);
                return Err(Code::InvalidArgument.error(message, "Send each graph by itself, as Turtle or N-Triples."));
            }
            triples.insert(Triple::from(quad));
            Ok(())
        };
        crate::cpu::metered(|| self.read(bytes.as_slice(), take))?;
        Ok(triples.into_iter().collect())
    }

    pub fn too_large(max_bytes: usize) -> Error {
        Code::TooLarge.error(format!("the document is larger than {max_bytes} bytes"), "Split it, or ask the operator to raise `limits.max_content_bytes`, of which a fetched document may have ten times.")
    }

    /// XML and JSON show in the first characters. The name decides within the Turtle family.
    fn detect(&self, head: &str) -> RdfFormat {
        let head = head.trim_start();
        let first_word = head.split(|c: char| c.is_whitespace()).next().unwrap_or_default();
        let name = self.name.to_ascii_lowercase();
        let extension = name.trim_end_matches(".gz").rsplit('.').next().unwrap_or_default();
        let opens_object = |text: &str| text.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'));
        if head.starts_with("<?xml")
            || head.starts_with("<!")
            || (first_word.starts_with('<') && !first_word.contains('>'))
        {
            RdfFormat::RdfXml
        } else if opens_object(head.trim_start_matches(['[', ' ', '\t', '\r', '\n']))
            || matches!(extension, "jsonld" | "json")
        {
            GraphFormat::JsonLd.into()
        } else if matches!(extension, "nq" | "nquads") {
            RdfFormat::NQuads
        } else {
            // It reads Turtle and N-Triples too.
            RdfFormat::TriG
        }
    }
}

/// The start of the text, and a reader of the whole of it in UTF-8.
fn decode<'a>(input: impl Read + 'a) -> io::Result<(String, impl Read + 'a)> {
    let (head, rest) = split_head(input)?;
    let is_gzip = head.starts_with(&[0x1f, 0x8b]);
    let bytes = Cursor::new(head).chain(rest);
    let bytes: Box<dyn Read + 'a> = if is_gzip { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
    let text = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    let (mut head, rest) = split_head(text)?;
    // The XML parser would believe a declaration that the transcoding has made false.
    if head.starts_with(b"<?xml")
        && let Some(at) = head.windows(6).take(64).position(|word| word.eq_ignore_ascii_case(b"utf-16"))
    {
        head.splice(at..at + 6, *b"utf-8");
    }
    Ok((String::from_utf8_lossy(&head).into_owned(), Cursor::new(head).chain(rest)))
}

fn split_head<R: Read>(mut input: R) -> io::Result<(Vec<u8>, R)> {
    let mut head = Vec::new();
    input.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok((head, input))
}

fn unreadable(cause: io::Error) -> Error {
    cause.downcast::<Error>().unwrap_or_else(|cause| {
        Code::InvalidArgument.error(format!("cannot be read: {cause}"), "Check that the file is whole and readable.")
    })
}

fn explain(error: RdfParseError, format: RdfFormat) -> Error {
    let cause = match error {
        RdfParseError::Io(cause) => return unreadable(cause),
        RdfParseError::Syntax(cause) => cause,
    };
    let format = if format == RdfFormat::TriG { "Turtle or TriG" } else { format.name() };
    let text = cause.to_string();
    let hint = if text.contains("LoadDocumentCallback") || text.contains("remote context") {
        "Remote JSON-LD contexts are never fetched. Put the context inside the document.".to_owned()
    } else {
        format!(
            "Correct the {format}, in UTF-8. If it is another format, name that or, for N-Quads, end the file's name in .nq."
        )
    };
    match cause.location() {
        Some(range) => {
            let (line, column) = (range.start.line + 1, range.start.column + 1);
            // The parsers start with the position, in several wordings.
            let what = text.split_once(": ").map_or(text.as_str(), |(_, what)| what);
            let message = format!("line {line}, column {column}: invalid {format}: {}", clip(what, 300));
            Code::SyntaxError.error(message, hint).with("line", line).with("column", column)
        }
        None => Code::SyntaxError.error(format!("invalid {format}: {}", clip(&text, 300)), hint),
    }
}
