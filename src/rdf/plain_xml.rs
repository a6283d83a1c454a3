//! Turns any XML into the plain kind that the RDF/XML parser reads rightly.
//!
//! That parser keeps [line ends](https://www.w3.org/TR/xml/#sec-line-ends) and
//! [white space in attributes](https://www.w3.org/TR/xml/#AVNormalize) as they are, loses or refuses text around CDATA and
//! comments, refuses an empty `xml:lang`, takes a document that stops half-way for whole, and gives no positions.

use std::cell::Cell;
use std::io::{self, BufReader, Cursor, Read};

use oxrdf::vocab::rdf;
use oxrdf::{Literal, Term};
use quick_xml::Reader;
use quick_xml::events::Event;

use super::entities::Entities;
use crate::error::{Code, Error, Result};

/// Stands in for an empty `xml:lang` until [`restore`].
const NO_LANGUAGE: &str = "x-none-given";

/// Hands over one tag at a time, so that `line` is where the parser is.
pub struct PlainXml<'a, R> {
    events: Reader<BufReader<R>>,
    event: Vec<u8>,
    piece: Cursor<Vec<u8>>,
    entities: Entities,
    open_elements: usize,
    line: &'a Cell<u64>,
}

impl<'a, R: Read> PlainXml<'a, R> {
    /// References to entities may add up to `most_expanded` bytes.
    pub fn new(input: R, most_expanded: usize, line: &'a Cell<u64>) -> Self {
        line.set(1);
        let (events, entities) = (Reader::from_reader(BufReader::new(input)), Entities::new(most_expanded));
        Self { events, event: Vec::new(), piece: Cursor::default(), entities, open_elements: 0, line }
    }

    /// The next tag, with all the text before it in one run. It is empty at the end.
    fn next_piece(&mut self) -> io::Result<String> {
        let mut text = String::new();
        let tag = loop {
            self.event.clear();
            let event = self.events.read_event_into(&mut self.event).map_err(|cause| match cause {
                quick_xml::Error::Io(cause) => io::Error::new(cause.kind(), cause),
                cause => io::Error::other(invalid(cause)),
            })?;
            let inside = with_line_feeds(&event, self.line).map_err(io::Error::other)?;
            match event {
                Event::Text(_) => text += &inside,
                Event::CData(_) => text += &quick_xml::escape::partial_escape(inside),
                Event::Comment(_) | Event::PI(_) => {}
                Event::Decl(_) => break format!("<?{inside}?>"),
                Event::DocType(_) => {
                    let doctype = self.entities.declare(&inside).map_err(io::Error::other)?;
                    self.entities.expand(&text).map_err(io::Error::other)?;
                    return Ok(format!("{text}<!DOCTYPE {doctype}>"));
                }
                Event::Empty(_) => break format!("<{}/>", plain_tag(&inside)),
                Event::Start(_) => {
                    self.open_elements += 1;
                    break format!("<{}>", plain_tag(&inside));
                }
                Event::End(_) => {
                    self.open_elements = self.open_elements.saturating_sub(1);
                    break format!("</{inside}>");
                }
                Event::Eof if self.open_elements > 0 => return Err(io::Error::other(invalid("it ends too early"))),
                Event::Eof => break String::new(),
            }
        };
        text += &tag;
        self.entities.expand(&text).map_err(io::Error::other)?;
        Ok(text)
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

/// Counts the lines too.
fn with_line_feeds(bytes: &[u8], line: &Cell<u64>) -> Result<String> {
    let text = str::from_utf8(bytes).map_err(|_| invalid("it is not in UTF-8, or in the encoding that it declares"))?;
    let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() };
    line.set(line.get() + text.matches('\n').count() as u64);
    Ok(text)
}

fn plain_tag(inside: &str) -> String {
    let tag = inside.replace(['\n', '\t'], " ");
    let Some(empty) = [" xml:lang=\"\"", " xml:lang=''"].into_iter().find(|empty| tag.contains(empty)) else {
        return tag;
    };
    tag.replace(empty, &format!(" xml:lang={0}{NO_LANGUAGE}{0}", &empty[empty.len() - 1..]))
}

/// Takes out of a parsed term what [`PlainXml`] put in.
pub fn restore(term: &mut Term) {
    match term {
        Term::Literal(text) if text.language() == Some(NO_LANGUAGE) => *text = text.value().into(),
        Term::Literal(xml) if xml.datatype() == rdf::XML_LITERAL => {
            *xml = Literal::new_typed_literal(xml.value().replace(NO_LANGUAGE, ""), rdf::XML_LITERAL);
        }
        Term::Triple(triple) => restore(&mut triple.object),
        _ => {}
    }
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Code::SyntaxError.error(format!("invalid RDF/XML: {cause}"), "Correct the XML.")
}
