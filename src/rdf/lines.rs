//! Line numbers for what the parsers report without one.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

use crate::error::Error;

/// Puts `line` in front of an error that has no position of its own. A line of 0 is not known.
pub fn at_line(error: Error, line: u64) -> Error {
    if line == 0 || error.line.is_some() {
        return error;
    }
    error.context(format!("line {line}")).with_line(line)
}

/// A reader that hands over at most one line at a time, so that `line` is where the parser is.
pub struct LineByLine<'a, R> {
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
        if self.is_at_line_start {
            self.line.set(self.line.get() + 1);
        }
        self.is_at_line_start = piece.ends_with(b"\n");
        let length = piece.len();
        buffer[..length].copy_from_slice(piece);
        self.input.consume(length);
        Ok(length)
    }
}
