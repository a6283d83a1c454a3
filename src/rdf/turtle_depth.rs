//! Follows the depth of Turtle and its relatives: N-Triples, N-Quads, TriG and N3.
//!
//! It knows just enough of the [grammar](https://www.w3.org/TR/rdf12-turtle/#sec-grammar-grammar)
//! to tell a bracket from the content of a string, an IRI or a comment.

use std::io;

use oxrdfio::RdfFormat;

use super::nesting::{
    DepthScanner, MAX_DEPTH, MAX_TRIPLE_TERM_DEPTH, TooDeep, count_until, triple_terms_too_deep,
};

pub struct TurtleDepth {
    is_n3: bool,
    state: State,
    /// The open `[`, `(`, `{`, `{|`, `<<` and `<<(`.
    depth: usize,
    /// The open `<<(` alone.
    triple_terms: usize,
}

#[derive(Clone, Copy)]
enum State {
    /// Outside any string, IRI or comment.
    Markup,
    /// After the `\` of a local name such as `ex:a\(b`.
    NameEscape,
    AfterLessThan,
    AfterTwoLessThans,
    AfterGreaterThan,
    Iri,
    Comment,
    AfterQuote(u8),
    /// After an empty string, or two thirds of a long string's start.
    AfterTwoQuotes(u8),
    /// Inside a string, which ends after `missing` more quotes in a row.
    String {
        delimiter: Delimiter,
        missing: u8,
    },
    StringEscape(Delimiter),
}

/// What a string starts and ends with: one quote, or three.
#[derive(Clone, Copy)]
struct Delimiter {
    quote: u8,
    length: u8,
}

impl Delimiter {
    fn inside(self) -> State {
        State::String { delimiter: self, missing: self.length }
    }
}

impl TurtleDepth {
    pub fn new(format: RdfFormat) -> Self {
        Self { is_n3: format == RdfFormat::N3, state: State::Markup, depth: 0, triple_terms: 0 }
    }

    fn next_state(&mut self, byte: u8) -> io::Result<State> {
        Ok(match self.state {
            State::NameEscape => State::Markup,
            State::AfterLessThan => match byte {
                b'<' => {
                    self.open()?;
                    State::AfterTwoLessThans
                }
                b'>' => State::Markup,
                // N3 has the operators `<=` and `<-`.
                b'=' | b'-' if self.is_n3 => State::Markup,
                _ => State::Iri,
            },
            State::AfterTwoLessThans if byte == b'(' => {
                self.open_triple_term()?;
                State::Markup
            }
            State::AfterGreaterThan if byte == b'>' => {
                self.close();
                State::Markup
            }
            State::Iri if byte == b'>' => State::Markup,
            State::Comment if is_line_end(byte) => State::Markup,
            State::Iri | State::Comment => self.state,
            State::AfterQuote(quote) if byte == quote => State::AfterTwoQuotes(quote),
            State::AfterQuote(quote) => in_string(Delimiter { quote, length: 1 }, 1, byte),
            State::AfterTwoQuotes(quote) if byte == quote => {
                Delimiter { quote, length: 3 }.inside()
            }
            State::String { delimiter, missing } => in_string(delimiter, missing, byte),
            State::StringEscape(delimiter) => delimiter.inside(),
            State::Markup
            | State::AfterTwoLessThans
            | State::AfterGreaterThan
            | State::AfterTwoQuotes(_) => self.in_markup(byte)?,
        })
    }

    fn in_markup(&mut self, byte: u8) -> io::Result<State> {
        match byte {
            b'<' => return Ok(State::AfterLessThan),
            b'>' => return Ok(State::AfterGreaterThan),
            b'"' | b'\'' => return Ok(State::AfterQuote(byte)),
            b'#' => return Ok(State::Comment),
            b'\\' => return Ok(State::NameEscape),
            b'[' | b'(' | b'{' => self.open()?,
            // A triple term holds no collection, so this starts `)>>`, whose `>>` closes the level.
            b')' if self.triple_terms > 0 => self.triple_terms -= 1,
            b']' | b')' | b'}' => self.close(),
            _ => {}
        }
        Ok(State::Markup)
    }

    fn open(&mut self) -> Result<(), TooDeep> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(TooDeep) } else { Ok(()) }
    }

    fn open_triple_term(&mut self) -> io::Result<()> {
        self.triple_terms += 1;
        if self.triple_terms > MAX_TRIPLE_TERM_DEPTH {
            return Err(io::Error::other(triple_terms_too_deep()));
        }
        Ok(())
    }

    fn close(&mut self) {
        self.depth = self.depth.saturating_sub(1);
    }
}

impl DepthScanner for TurtleDepth {
    fn skippable(&self, bytes: &[u8]) -> usize {
        match self.state {
            State::Iri => count_until(bytes, [b'>'; 2]),
            State::Comment => count_until(bytes, [b'\n', b'\r']),
            State::String { delimiter, missing } if missing == delimiter.length => {
                count_until(bytes, [delimiter.quote, b'\\'])
            }
            _ => 0,
        }
    }

    fn advance(&mut self, byte: u8) -> io::Result<()> {
        self.state = self.next_state(byte)?;
        Ok(())
    }
}

fn in_string(delimiter: Delimiter, missing: u8, byte: u8) -> State {
    if byte == b'\\' {
        State::StringEscape(delimiter)
    } else if byte != delimiter.quote {
        delimiter.inside()
    } else if missing > 1 {
        State::String { delimiter, missing: missing - 1 }
    } else {
        State::Markup
    }
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}
