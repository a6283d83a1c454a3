//! Bounds how deeply triple terms nest. The parsers have no bound, and copying or dropping a term
//! recurses.

use std::io::{self, Read};

use oxrdf::Term;

use crate::error::{Code, Error};

/// Far more than data has, and far less than a stack holds.
pub const MAX_NESTING: usize = 32;

/// Refuses a term that may not leave the deep stack that it was parsed on.
pub fn check_nesting(mut term: &Term) -> Result<(), Error> {
    for _ in 0..=MAX_NESTING {
        let Term::Triple(triple) = term else { return Ok(()) };
        term = &triple.object;
    }
    Err(too_deep())
}

fn too_deep() -> Error {
    Code::TooLarge.error(
        format!("triple terms nest more than {MAX_NESTING} deep"),
        "Give the inner ones reifiers.",
    )
}

/// Fails before a parser of Turtle, or of its relatives, can build a term that even its own stack
/// does not hold.
///
/// Only objects nest, so such a term ends in a run of `)>>`, with nothing between them but white
/// space and comments.
pub struct Shallow<R> {
    input: R,
    closings: usize,
    /// The `>` that the closing under way still lacks.
    lacking: u8,
    in_comment: bool,
}

impl<R> Shallow<R> {
    /// A string may hold such a run too, so only one that endangers the parser counts.
    const MAX_CLOSINGS: usize = 10_000;

    pub fn new(input: R) -> Self {
        Self { input, closings: 0, lacking: 0, in_comment: false }
    }

    fn see(&mut self, byte: u8) {
        let lacking = std::mem::take(&mut self.lacking);
        match byte {
            b')' => self.lacking = 2,
            b'>' if lacking > 0 => {
                self.lacking = lacking - 1;
                self.closings += usize::from(lacking == 1);
            }
            b'\n' | b'\r' => self.in_comment = false,
            // This `#` may be inside a string, so closings count in what seems to be a comment too.
            b'#' => self.in_comment = self.closings > 0,
            _ if self.in_comment || byte.is_ascii_whitespace() => {}
            _ => self.closings = 0,
        }
    }
}

impl<R: Read> Read for Shallow<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        let bytes = &buffer[..count];
        if self.closings > 0 || self.lacking > 0 || bytes.contains(&b')') {
            for byte in bytes {
                self.see(*byte);
                if self.closings > Self::MAX_CLOSINGS {
                    return Err(io::Error::other(too_deep()));
                }
            }
        }
        Ok(count)
    }
}
