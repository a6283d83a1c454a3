//! Bounds how deeply a document nests. The parsers have no bound of their own.

use std::io::{self, Read};

use oxrdf::Term;

use crate::error::{Code, Error, Result};

/// The most brackets or XML elements that may be open at once, in any syntax.
///
/// Published documents stay below 20. The JSON-LD parser's memory grows with the square of the
/// depth, and is some 30 MB at this one.
pub const MAX_DEPTH: usize = 256;

/// Triple terms have a lower bound, because copying or dropping one recurses on any thread's stack.
pub const MAX_TRIPLE_TERM_DEPTH: usize = 32;

/// A document nests deeper than [`MAX_DEPTH`]. It passes through a parser inside an [`io::Error`].
#[derive(Debug, thiserror::Error)]
#[error("the document nests more than {MAX_DEPTH} levels deep")]
pub struct TooDeep;

impl TooDeep {
    pub fn is_inside(error: &io::Error) -> bool {
        error.get_ref().is_some_and(|inner| inner.is::<Self>())
    }
}

impl From<TooDeep> for io::Error {
    fn from(cause: TooDeep) -> Self {
        Self::other(cause)
    }
}

impl From<TooDeep> for Error {
    fn from(cause: TooDeep) -> Self {
        let hint = "Give the inner nodes identifiers, and describe them at the top level.";
        Code::TooLarge.error(cause.to_string(), hint)
    }
}

/// Fails if the term is too deep to leave the large stack that it was parsed on.
pub fn check_triple_term_depth(mut term: &Term) -> Result<()> {
    for _ in 0..=MAX_TRIPLE_TERM_DEPTH {
        let Term::Triple(triple) = term else { return Ok(()) };
        term = &triple.object;
    }
    Err(triple_terms_too_deep())
}

pub fn triple_terms_too_deep() -> Error {
    let message = format!("triple terms nest more than {MAX_TRIPLE_TERM_DEPTH} deep");
    Code::TooLarge.error(message, "Give the inner ones reifiers.")
}

/// Follows the depth of a text in one syntax.
pub trait DepthScanner {
    /// Counts the leading bytes that cannot change the depth, such as the inside of a string.
    fn skippable(&self, bytes: &[u8]) -> usize;

    /// Takes the next byte. Fails if it opens one level too many.
    fn advance(&mut self, byte: u8) -> io::Result<()>;
}

/// A reader that fails where its text gets too deep.
///
/// The text before that place is still handed over, so that the parser reports an earlier syntax
/// error, after which the brackets mean nothing.
pub struct DepthLimited<R, S> {
    input: R,
    scanner: S,
    /// The error for the next read.
    failure: Option<io::Error>,
}

impl<R, S: DepthScanner> DepthLimited<R, S> {
    pub fn new(input: R, scanner: S) -> Self {
        Self { input, scanner, failure: None }
    }

    /// Counts the leading bytes that are within the limit.
    fn scan(&mut self, bytes: &[u8]) -> usize {
        let mut position = 0;
        loop {
            position += self.scanner.skippable(&bytes[position..]);
            let Some(&byte) = bytes.get(position) else { return position };
            if let Err(failure) = self.scanner.advance(byte) {
                self.failure = Some(failure);
                return position;
            }
            position += 1;
        }
    }
}

impl<R: Read, S: DepthScanner> Read for DepthLimited<R, S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.failure.is_none() {
            let count = self.input.read(buffer)?;
            let admitted = self.scan(&buffer[..count]);
            if admitted > 0 {
                return Ok(admitted);
            }
        }
        match self.failure.take() {
            Some(failure) => Err(failure),
            None => Ok(0),
        }
    }
}

/// Counts the bytes before the first of the `stops`, or all of them if there is none.
pub fn count_until(bytes: &[u8], stops: [u8; 2]) -> usize {
    memchr::memchr2(stops[0], stops[1], bytes).unwrap_or(bytes.len())
}
