//! Turns any XML into the plain kind that the RDF/XML parser reads rightly.
//!
//! That parser keeps [line ends](https://www.w3.org/TR/xml/#sec-line-ends) and
//! [white space in attributes](https://www.w3.org/TR/xml/#AVNormalize) as they are, loses or refuses text around CDATA and
//! comments, refuses an empty `xml:lang`, takes a document that stops half-way for whole, and gives
//! no positions. It also [misreads XML literals](super::xml_literal).

use std::cell::Cell;
use std::io::{self, BufReader, Cursor, Read};

use oxrdf::Term;
use oxrdf::vocab::rdf;
use quick_xml::Reader;
use quick_xml::events::Event;

use super::entities::Entities;
use super::xml_literal::{Scopes, Tag, XmlLiteral, invalid};
use crate::error::Result;

const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
/// Stands in for an empty `xml:lang` until [`restore`].
const NO_LANGUAGE: &str = "x-none-given";

/// Hands over one tag at a time, so that `line` is where the parser is.
pub struct PlainXml<'a, R> {
    events: Reader<BufReader<R>>,
    event: Vec<u8>,
    piece: Cursor<Vec<u8>>,
    entities: Entities,
    scopes: Scopes,
    /// The `rdf:parseType="Literal"` that is being read.
    literal: Option<XmlLiteral>,
    line: &'a Cell<u64>,
}

impl<'a, R: Read> PlainXml<'a, R> {
    /// References to entities may add up to `most_expanded` bytes.
    pub fn new(input: R, most_expanded: usize, line: &'a Cell<u64>) -> Self {
        line.set(1);
        Self {
            events: Reader::from_reader(BufReader::new(input)),
            event: Vec::new(),
            piece: Cursor::default(),
            entities: Entities::new(most_expanded),
            scopes: Scopes::default(),
            literal: None,
            line,
        }
    }

    /// The next tag, with all the text before it in one run. It is empty at the end.
    fn next_piece(&mut self) -> io::Result<String> {
        let mut text = String::new();
        let tag = loop {
            self.event.clear();
            let event =
                self.events.read_event_into(&mut self.event).map_err(|cause| match cause {
                    quick_xml::Error::Io(cause) => io::Error::new(cause.kind(), cause),
                    cause => io::Error::other(invalid(cause)),
                })?;
            let inside = with_line_feeds(&event, self.line).map_err(io::Error::other)?;
            if let Some(literal) = &mut self.literal {
                match event {
                    Event::Text(_) => literal.push(&inside.replace('>', "&gt;")),
                    Event::CData(_) => literal.push(&quick_xml::escape::partial_escape(inside)),
                    Event::Comment(_) => {
                        literal.push(&format!("<!--{}-->", inside.replace('&', "&amp;")))
                    }
                    Event::PI(_) => literal.push(&format!("<?{}?>", inside.replace('&', "&amp;"))),
                    Event::Start(_) | Event::Empty(_) => {
                        let tag = Tag::parse(&inside.replace(['\n', '\t'], " "))
                            .map_err(io::Error::other)?;
                        let name = tag.name.clone();
                        self.scopes.0.push(tag.declarations.clone());
                        literal.open(tag, &self.scopes).map_err(io::Error::other)?;
                        if matches!(event, Event::Empty(_)) {
                            self.scopes.0.pop();
                            literal.close(&name);
                        }
                    }
                    Event::End(_) if literal.is_nested() => {
                        self.scopes.0.pop();
                        literal.close(&inside);
                    }
                    Event::End(_) => {
                        self.scopes.0.pop();
                        text = self.literal.take().unwrap_or_default().into_escaped();
                        break format!("</{inside}>");
                    }
                    _ => return Err(io::Error::other(invalid("it ends too early"))),
                }
                continue;
            }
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
                Event::Empty(_) => {
                    let start = self.open(&inside).map_err(io::Error::other)?;
                    self.scopes.0.pop();
                    self.literal = None;
                    break format!("{}/>", &start[..start.len() - 1]);
                }
                Event::Start(_) => break self.open(&inside).map_err(io::Error::other)?,
                Event::End(_) => {
                    self.scopes.0.pop();
                    break format!("</{inside}>");
                }
                Event::Eof if !self.scopes.0.is_empty() => {
                    return Err(io::Error::other(invalid("it ends too early")));
                }
                Event::Eof => break String::new(),
            }
        };
        text += &tag;
        self.entities.expand(&text).map_err(io::Error::other)?;
        Ok(text)
    }

    /// Enters an element, and gives its start tag. One that holds an XML literal gets that as its
    /// datatype.
    fn open(&mut self, inside: &str) -> Result<String> {
        let inside = plain_tag(inside);
        if !inside.contains("xmlns") && !inside.contains("parseType") {
            self.scopes.0.push(Vec::new());
            return Ok(format!("<{inside}>"));
        }
        let mut tag = Tag::parse(&inside)?;
        self.scopes.0.push(tag.declarations.clone());
        for (key, value) in &mut tag.attributes {
            // A namespace that is written with an entity can only be known by its usual prefix.
            let is_rdf =
                |prefix: &str| prefix == "rdf" || self.scopes.namespace(prefix) == Some(RDF);
            if let Some(prefix) = key.strip_suffix(":parseType").filter(|prefix| is_rdf(prefix))
                && value == "Literal"
            {
                *key = format!("{prefix}:datatype");
                *value = rdf::XML_LITERAL.as_str().into();
                self.literal = Some(XmlLiteral::default());
            }
        }
        Ok(tag.write())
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
    let text = str::from_utf8(bytes)
        .map_err(|_| invalid("it is not in UTF-8, or in the encoding that it declares"))?;
    let text = if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.to_owned()
    };
    line.set(line.get() + text.matches('\n').count() as u64);
    Ok(text)
}

fn plain_tag(inside: &str) -> String {
    let tag = inside.replace(['\n', '\t'], " ");
    let Some(empty) =
        [" xml:lang=\"\"", " xml:lang=''"].into_iter().find(|empty| tag.contains(empty))
    else {
        return tag;
    };
    tag.replace(empty, &format!(" xml:lang={0}{NO_LANGUAGE}{0}", &empty[empty.len() - 1..]))
}

/// Takes out of a parsed term what [`PlainXml`] put in.
pub fn restore(term: &mut Term) {
    match term {
        Term::Literal(text) if text.language() == Some(NO_LANGUAGE) => *text = text.value().into(),
        Term::Triple(triple) => restore(&mut triple.object),
        _ => {}
    }
}
