//! Turns any XML into the plain kind that the RDF/XML parser reads rightly. That parser:
//!
//! - keeps [line ends](https://www.w3.org/TR/xml/#sec-line-ends) and [white space in attributes](https://www.w3.org/TR/xml/#AVNormalize)
//!   as they are;
//! - loses or refuses text around CDATA and comments;
//! - refuses an empty `xml:lang`;
//! - takes a document that stops half-way for whole;
//! - gives no positions;
//! - [misreads XML literals](super::xml_literal).

use std::cell::Cell;
use std::io::{self, BufReader, Cursor, Read};

use oxrdf::Term;
use oxrdf::vocab::rdf;
use quick_xml::Reader;
use quick_xml::escape::partial_escape;
use quick_xml::events::Event;

use super::entities::Entities;
use super::nesting::{MAX_DEPTH, TooDeep};
use super::xml_literal::XmlLiteral;
use super::xml_tag::{Declarations, Scopes, Tag, invalid_xml};
use crate::error::{Error, Result};
use crate::namespaces::RDF;

/// Stands in for an empty `xml:lang` until [`restore_empty_language`].
const NO_LANGUAGE: &str = "x-none-given";

/// A reader that hands over one tag at a time, so that `line` is where the parser is.
pub struct PlainXml<'a, R> {
    events: Reader<BufReader<R>>,
    event_buffer: Vec<u8>,
    rewriter: Rewriter,
    /// What is being handed over.
    piece: Cursor<Vec<u8>>,
    line: &'a Cell<u64>,
}

impl<'a, R: Read> PlainXml<'a, R> {
    /// References to entities may add up to `max_expanded_bytes`.
    pub fn new(input: R, max_expanded_bytes: usize, line: &'a Cell<u64>) -> Self {
        line.set(1);
        Self {
            events: Reader::from_reader(BufReader::new(input)),
            event_buffer: Vec::new(),
            rewriter: Rewriter::new(max_expanded_bytes),
            piece: Cursor::default(),
            line,
        }
    }

    /// The next tag, with all the text before it in one run. It is empty at the end.
    fn next_piece(&mut self) -> io::Result<String> {
        loop {
            self.event_buffer.clear();
            let event = self.events.read_event_into(&mut self.event_buffer).map_err(read_error)?;
            let opens_element = matches!(event, Event::Start(_) | Event::Empty(_));
            if opens_element && self.rewriter.scopes.depth() >= MAX_DEPTH {
                return Err(TooDeep.into());
            }
            let inside = with_line_feeds(&event).map_err(io::Error::other)?;
            self.line.set(self.line.get() + inside.matches('\n').count() as u64);
            if let Some(piece) = self.rewriter.accept(&event, &inside).map_err(io::Error::other)? {
                return Ok(piece);
            }
        }
    }
}

impl<R: Read> Read for PlainXml<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.piece.position() == self.piece.get_ref().len() as u64 {
            self.piece = Cursor::new(self.next_piece()?.into_bytes());
        }
        self.piece.read(buffer)
    }
}

/// Writes a document's events again, as plain XML.
struct Rewriter {
    /// The text since the last tag.
    text: String,
    entities: Entities,
    scopes: Scopes,
    /// The `rdf:parseType="Literal"` that is being read.
    literal: Option<XmlLiteral>,
}

impl Rewriter {
    fn new(max_expanded_bytes: usize) -> Self {
        Self {
            text: String::new(),
            entities: Entities::new(max_expanded_bytes),
            scopes: Scopes::default(),
            literal: None,
        }
    }

    /// Takes an event, whose content is `inside`. Gives the piece that it ends, if it ends one.
    fn accept(&mut self, event: &Event<'_>, inside: &str) -> Result<Option<String>> {
        if let Some(literal) = &mut self.literal
            && (literal.has_open_element() || !matches!(event, Event::End(_)))
        {
            add_to_literal(literal, &mut self.scopes, event, inside)?;
            return Ok(None);
        }
        let tag = match event {
            Event::Text(_) => {
                self.text += inside;
                return Ok(None);
            }
            Event::CData(_) => {
                self.text += &partial_escape(inside);
                return Ok(None);
            }
            Event::Comment(_) | Event::PI(_) => return Ok(None),
            Event::DocType(_) => {
                // Declaring counts the references in it, so they are not counted again.
                let doctype = self.entities.declare(inside)?;
                let text = self.take_text()?;
                return Ok(Some(format!("{text}<!DOCTYPE {doctype}>")));
            }
            Event::Decl(_) => format!("<?{inside}?>"),
            Event::Start(_) => format!("<{}>", self.open(inside)?),
            Event::Empty(_) => {
                let inside = self.open(inside)?;
                self.close();
                format!("<{inside}/>")
            }
            Event::End(_) => {
                self.close();
                format!("</{inside}>")
            }
            Event::Eof if self.scopes.depth() > 0 => return Err(ends_early()),
            Event::Eof => String::new(),
        };
        self.text += &tag;
        self.take_text().map(Some)
    }

    /// Fails if the entities in the text expand to too much.
    fn take_text(&mut self) -> Result<String> {
        self.entities.expand(&self.text)?;
        Ok(std::mem::take(&mut self.text))
    }

    /// Enters an element, and gives the inside of its start tag. One that holds an XML literal gets
    /// that as its datatype.
    fn open(&mut self, inside: &str) -> Result<String> {
        let inside = with_language_stand_in(with_spaces(inside));
        if !inside.contains("xmlns") && !inside.contains("parseType") {
            self.scopes.enter(Declarations::new());
            return Ok(inside);
        }
        let mut tag = Tag::parse(&inside)?;
        self.scopes.enter(tag.declarations.clone());
        for (key, value) in &mut tag.attributes {
            if let Some(prefix) = key.strip_suffix(":parseType")
                && self.is_rdf_prefix(prefix)
                && value == "Literal"
            {
                *key = format!("{prefix}:datatype");
                *value = rdf::XML_LITERAL.as_str().into();
                self.literal = Some(XmlLiteral::default());
            }
        }
        Ok(tag.to_string())
    }

    /// Leaves an element. If it holds an XML literal, that becomes its text.
    fn close(&mut self) {
        self.scopes.leave();
        if let Some(literal) = self.literal.take() {
            self.text += &literal.into_escaped();
        }
    }

    /// A namespace that is written with an entity can only be known by its usual prefix.
    fn is_rdf_prefix(&self, prefix: &str) -> bool {
        prefix == "rdf" || self.scopes.namespace(prefix) == Some(RDF)
    }
}

fn add_to_literal(
    literal: &mut XmlLiteral,
    scopes: &mut Scopes,
    event: &Event<'_>,
    inside: &str,
) -> Result<()> {
    match event {
        Event::Text(_) => literal.push(&inside.replace('>', "&gt;")),
        Event::CData(_) => literal.push(&partial_escape(inside)),
        Event::Comment(_) => literal.push(&format!("<!--{}-->", inside.replace('&', "&amp;"))),
        Event::PI(_) => literal.push(&format!("<?{}?>", inside.replace('&', "&amp;"))),
        Event::Start(_) | Event::Empty(_) => {
            let tag = Tag::parse(&with_spaces(inside))?;
            let name = tag.name.clone();
            scopes.enter(tag.declarations.clone());
            literal.open(tag, scopes)?;
            if matches!(event, Event::Empty(_)) {
                scopes.leave();
                literal.close(&name);
            }
        }
        Event::End(_) => {
            scopes.leave();
            literal.close(inside);
        }
        Event::Decl(_) | Event::DocType(_) | Event::Eof => return Err(ends_early()),
    }
    Ok(())
}

/// The text with each line end as a line feed.
fn with_line_feeds(bytes: &[u8]) -> Result<String> {
    let Ok(text) = str::from_utf8(bytes) else {
        return Err(invalid_xml("it is not in UTF-8, or in the encoding that it declares"));
    };
    if !text.contains('\r') {
        return Ok(text.to_owned());
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The inside of a tag with each white space character as a space.
fn with_spaces(inside: &str) -> String {
    inside.replace(['\n', '\t'], " ")
}

/// The inside of a tag with [`NO_LANGUAGE`] in place of an empty `xml:lang`.
fn with_language_stand_in(inside: String) -> String {
    for (empty, quote) in [(" xml:lang=\"\"", '"'), (" xml:lang=''", '\'')] {
        if inside.contains(empty) {
            return inside.replace(empty, &format!(" xml:lang={quote}{NO_LANGUAGE}{quote}"));
        }
    }
    inside
}

/// Takes the stand-in for an empty `xml:lang` out of a parsed term.
pub fn restore_empty_language(term: &mut Term) {
    match term {
        Term::Literal(text) if text.language() == Some(NO_LANGUAGE) => *text = text.value().into(),
        Term::Triple(triple) => restore_empty_language(&mut triple.object),
        _ => {}
    }
}

fn read_error(cause: quick_xml::Error) -> io::Error {
    match cause {
        quick_xml::Error::Io(cause) => io::Error::new(cause.kind(), cause),
        cause => io::Error::other(invalid_xml(cause)),
    }
}

fn ends_early() -> Error {
    invalid_xml("it ends too early")
}
