//! Cuts Turtle and its relatives into pieces, at lines that seem to end a statement.

use std::io::{self, Cursor, Read};
use std::mem;

use memchr::{memchr_iter, memrchr_iter};

/// A text is no longer cut once a piece would be this many times as large as was asked for.
const MAX_OVERSIZE: usize = 16;

/// Yields the pieces of a text, for as long as it finds places to cut. It leaves the last one to
/// [`Self::into_rest`].
pub struct Pieces<R> {
    input: R,
    piece_bytes: usize,
    /// What was read after the last cut.
    uncut: Vec<u8>,
    /// Why the input could not be read further.
    failure: Option<io::Error>,
}

impl<R: Read> Pieces<R> {
    pub fn new(input: R, piece_bytes: usize) -> Self {
        Self { input, piece_bytes, uncut: Vec::new(), failure: None }
    }

    /// The text after the last piece. It fails where the input did.
    pub fn into_rest(self) -> impl Read {
        Cursor::new(self.uncut).chain(Failure(self.failure)).chain(self.input)
    }
}

impl<R: Read> Iterator for Pieces<R> {
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        while self.failure.is_none() && self.uncut.len() < MAX_OVERSIZE * self.piece_bytes {
            self.uncut.reserve_exact(self.piece_bytes);
            match self.input.by_ref().take(self.piece_bytes as u64).read_to_end(&mut self.uncut) {
                Ok(count) if count < self.piece_bytes => return None,
                Ok(_) => {}
                Err(failure) => self.failure = Some(failure),
            }
            if let Some(cut) = last_cut(&self.uncut) {
                let rest = self.uncut.split_off(cut);
                return Some(mem::replace(&mut self.uncut, rest));
            }
        }
        None
    }
}

/// The end of the last line that ends in a dot. A dot right after a word is passed over, since that
/// is more often a sentence in a long string.
fn last_cut(text: &[u8]) -> Option<usize> {
    let is_cut = |cut: &usize| match text[..*cut].trim_ascii_end() {
        [.., before, b'.'] => matches!(before, b' ' | b'\t' | b'>' | b'"' | b']'),
        _ => false,
    };
    // Passing over blank lines at once keeps the search linear.
    let ends = memrchr_iter(b'\n', text).filter(|end| !is_blank_line_end(text, *end));
    ends.map(|end| end + 1).find(is_cut)
}

fn is_blank_line_end(text: &[u8], end: usize) -> bool {
    let mut line = text[..end].iter().rev().take_while(|byte| **byte != b'\n');
    line.all(u8::is_ascii_whitespace)
}

/// The lines of a piece, as the parsers count them: a carriage return ends one too.
pub fn count_lines(piece: &[u8]) -> u64 {
    let lone_returns = memchr_iter(b'\r', piece).filter(|at| piece.get(at + 1) != Some(&b'\n'));
    (memchr_iter(b'\n', piece).count() + lone_returns.count()) as u64
}

/// An empty text, which first gives its error if it has one.
struct Failure(Option<io::Error>);

impl Read for Failure {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
