//! Terms that are not valid but whose meaning is clear, such as an IRI with two `#`. Published
//! files have them.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

use oxilangtag::LanguageTag;
use oxrdf::vocab::rdf;
use oxrdf::{GraphNameRef, NamedNodeRef, Quad, TermRef, TripleRef};

use crate::error::{Code, Error, Result};
use crate::text::clip;

/// Flaws of one document that are described. The others are only counted.
const MAX_DESCRIBED: usize = 5;

/// The flaws of one document, each as the error that a strict reading gives.
#[derive(Debug, Default, Clone)]
pub struct Flaws {
    first: Vec<Error>,
    count: usize,
}

impl Flaws {
    /// Notes the flaws of a statement that ends at `line`, which is 0 if it is not known. What can
    /// only be a slip of syntax, such as an IRI that lacks its `>`, is an error.
    pub(super) fn inspect(&mut self, quad: &Quad, line: u64) -> Result<()> {
        let triple = TripleRef::from(quad.as_ref());
        let graph = if let GraphNameRef::NamedNode(graph) = quad.graph_name.as_ref() {
            Some(graph.into())
        } else {
            None
        };
        let mut pending: Vec<TermRef<'_>> = graph.into_iter().chain(terms(triple)).collect();
        while let Some(term) = pending.pop() {
            let flaw = match term {
                TermRef::NamedNode(iri) => iri_flaw(iri),
                TermRef::Literal(literal) => match literal.language() {
                    Some(tag) => tag_flaw(tag),
                    None if [rdf::LANG_STRING, rdf::DIR_LANG_STRING]
                        .contains(&literal.datatype()) =>
                    {
                        Err(invalid(format!(
                            "{} has no language tag",
                            clip(&literal.to_string(), 200)
                        )))
                    }
                    None => iri_flaw(literal.datatype()),
                },
                TermRef::BlankNode(_) => Ok(None),
                TermRef::Triple(inner) => {
                    pending.extend(terms(inner.as_ref()));
                    Ok(None)
                }
            };
            if let Some(flaw) = flaw.map_err(|error| at_line(error, line))? {
                self.count += 1;
                if self.first.len() < MAX_DESCRIBED {
                    self.first.push(at_line(invalid(flaw), line));
                }
            }
        }
        Ok(())
    }

    /// Adds what stopped the strict reading, unless it is a flaw that is known. A repeated `rdf:ID`
    /// shows in no term.
    pub(super) fn include(&mut self, strict_error: Error) {
        let is_about_term =
            ["IRI", "language", "subtag"].iter().any(|word| strict_error.message.contains(word));
        if self.first.is_empty() || !is_about_term {
            self.first.insert(0, strict_error);
            self.count += 1;
        }
    }

    /// Fails with the first flaw, if there is any.
    pub(super) fn refuse(&self) -> Result<()> {
        self.first.first().cloned().map_or(Ok(()), Err)
    }

    /// One line for each flaw that is described, and one for the rest.
    pub fn describe(&self, document: &str) -> Vec<String> {
        let mut lines: Vec<_> =
            self.first.iter().map(|flaw| format!("{document}: {flaw}")).collect();
        if self.count > self.first.len() {
            lines.push(format!("{document}: {} more flawed terms", self.count - self.first.len()));
        }
        lines
    }
}

fn terms(triple: TripleRef<'_>) -> [TermRef<'_>; 3] {
    [triple.object, triple.predicate.into(), triple.subject.into()]
}

/// A tag that Turtle's grammar does not take, such as `en_US`, could be neither exported nor
/// persisted.
fn tag_flaw(tag: &str) -> Result<Option<String>> {
    let Err(cause) = LanguageTag::parse(tag) else { return Ok(None) };
    let flaw = format!("the language tag `{}` is not valid: {cause}", clip(tag, 60));
    let mut subtags = tag.split('-');
    let is_writable = subtags.next().is_some_and(|first| {
        !first.is_empty() && first.bytes().all(|byte| byte.is_ascii_alphabetic())
    }) && subtags.all(|subtag| {
        !subtag.is_empty() && subtag.bytes().all(|byte| byte.is_ascii_alphanumeric())
    });
    if is_writable { Ok(Some(flaw)) } else { Err(invalid(flaw)) }
}

fn iri_flaw(iri: NamedNodeRef<'_>) -> Result<Option<String>> {
    let Err(cause) = oxiri::Iri::parse(iri.as_str()) else { return Ok(None) };
    let flaw = format!("the IRI <{}> is not valid: {cause}", clip(iri.as_str(), 200));
    if iri.as_str().contains(['<', '\n']) { Err(invalid(flaw)) } else { Ok(Some(flaw)) }
}

fn invalid(what: String) -> Error {
    Code::SyntaxError.error(what, "Correct the IRI or language tag.")
}

/// Puts `line` in front of an error that has no position of its own. A line of 0 is not known.
pub(super) fn at_line(error: Error, line: u64) -> Error {
    if line == 0 || error.line.is_some() {
        return error;
    }
    error.context(format!("line {line}")).with_line(line)
}

/// Hands over at most one line at a time, so that `line` is where the parser is.
pub(super) struct LineByLine<'a, R> {
    input: R,
    line: &'a Cell<u64>,
    is_at_line_start: bool,
}

impl<'a, R> LineByLine<'a, R> {
    pub fn new(input: R, line: &'a Cell<u64>) -> Self {
        Self { input, line, is_at_line_start: true }
    }
}

impl<R: BufRead> Read for LineByLine<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let available = self.input.fill_buf()?;
        let available = &available[..available.len().min(buffer.len())];
        let Some(piece) = available.split_inclusive(|byte| *byte == b'\n').next() else {
            return Ok(0);
        };
        self.line.set(self.line.get() + u64::from(self.is_at_line_start));
        self.is_at_line_start = piece.ends_with(b"\n");
        let length = piece.len();
        buffer[..length].copy_from_slice(piece);
        self.input.consume(length);
        Ok(length)
    }
}
