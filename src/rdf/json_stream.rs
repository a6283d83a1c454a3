//! Walks a JSON document of any size, and hands one value at a time to serde_json, which is fast
//! only on a slice.

use std::io::Read;
use std::mem;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Deserializer;

use super::reply_error::ReplyError;
use crate::encoding::UTF8_BOM;

const MIN_READ_BYTES: usize = 8 << 10;
const MAX_READ_BYTES: usize = 2 << 20;

type Result<T> = std::result::Result<T, ReplyError>;

pub struct JsonStream<R> {
    input: R,
    buffer: Vec<u8>,
    /// Where the unread part of `buffer` starts.
    start: usize,
    /// Where that part ends. The rest is room for the next read.
    end: usize,
    /// Whether the last thing read was an opening bracket, so that no comma is due.
    is_at_first_member: bool,
}

impl<R: Read> JsonStream<R> {
    pub fn new(input: R) -> Self {
        Self { input, buffer: Vec::new(), start: 0, end: 0, is_at_first_member: false }
    }

    pub fn skip_byte_order_mark(&mut self) -> Result<()> {
        for byte in UTF8_BOM {
            self.take(*byte)?;
        }
        Ok(())
    }

    /// Enters an object or an array.
    pub fn open(&mut self, bracket: u8) -> Result<()> {
        self.is_at_first_member = true;
        self.expect(bracket)
    }

    /// Tells whether the object or array has another member, and leaves it if not.
    pub fn has_next(&mut self, closing_bracket: u8) -> Result<bool> {
        let is_first = mem::take(&mut self.is_at_first_member);
        if self.take(closing_bracket)? {
            return Ok(false);
        }
        if !is_first {
            self.expect(b',')?;
        }
        Ok(true)
    }

    /// The next key of the current object. `None` at its end.
    pub fn key(&mut self) -> Result<Option<String>> {
        if !self.has_next(b'}')? {
            return Ok(None);
        }
        let key = self.value()?;
        self.expect(b':')?;
        Ok(Some(key))
    }

    /// The next value. It is tried on more and more of the input, until all of it is there.
    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T> {
        loop {
            if let Some(value) = self.buffered_value()? {
                return Ok(value);
            }
            if !self.fill()? {
                return Err(ends_early());
            }
        }
    }

    /// The next value, if `read` finds it and its length in the text that is at hand.
    pub fn read_buffered<T>(&mut self, read: impl Fn(&[u8]) -> Option<(T, usize)>) -> Option<T> {
        let (value, length) = read(&self.buffer[self.start..self.end])?;
        self.start += length;
        Some(value)
    }

    /// Passes over the next value.
    pub fn skip(&mut self) -> Result<()> {
        self.value::<IgnoredAny>().map(drop)
    }

    /// Fails if anything but white space is left.
    pub fn end(&mut self) -> Result<()> {
        match self.peek()? {
            Some(_) => Err(ReplyError::malformed("there is text after its end")),
            None => Ok(()),
        }
    }

    /// The next value. `None` if the buffer may not hold all of it.
    fn buffered_value<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let unread = &self.buffer[self.start..self.end];
        let mut values = Deserializer::from_slice(unread).into_iter();
        match values.next() {
            Some(Ok(value)) => {
                let length = values.byte_offset();
                // A number that ends with the buffer may go on.
                if length == unread.len() && unread[length - 1].is_ascii_digit() {
                    return Ok(None);
                }
                self.start += length;
                Ok(Some(value))
            }
            Some(Err(cause)) if !cause.is_eof() && !ends_in_number(unread, &cause) => {
                // Its position counts from the value's start, and would mislead.
                let cause = cause.to_string();
                Err(ReplyError::malformed(cause.split(" at line ").next().unwrap_or_default()))
            }
            _ => Ok(None),
        }
    }

    fn expect(&mut self, byte: u8) -> Result<()> {
        if self.take(byte)? {
            return Ok(());
        }
        match self.peek()? {
            Some(_) => Err(ReplyError::Malformed(format!("a `{}` is missing", char::from(byte)))),
            None => Err(ends_early()),
        }
    }

    /// Passes over `byte` if it comes next, and tells whether it did.
    fn take(&mut self, byte: u8) -> Result<bool> {
        let is_next = self.peek()? == Some(byte);
        if is_next {
            self.start += 1;
        }
        Ok(is_next)
    }

    /// The next byte that is not white space. `None` at the end of the input.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let unread = self.buffer[self.start..self.end].trim_ascii_start();
            self.start = self.end - unread.len();
            if let Some(byte) = unread.first() {
                return Ok(Some(*byte));
            }
            if !self.fill()? {
                return Ok(None);
            }
        }
    }

    /// Reads more, and tells whether there was any. It asks for as much as it holds, so that a long
    /// value is tried only a few times.
    fn fill(&mut self) -> Result<bool> {
        self.buffer.copy_within(self.start..self.end, 0);
        let held = self.end - self.start;
        self.start = 0;
        self.end = held;
        self.buffer.resize(held + held.clamp(MIN_READ_BYTES, MAX_READ_BYTES), 0);
        let count = self.input.read(&mut self.buffer[held..])?;
        self.end += count;
        Ok(count > 0)
    }
}

/// serde_json calls a number invalid, and not unfinished, if the text ends after its sign or point.
fn ends_in_number(text: &[u8], cause: &serde_json::Error) -> bool {
    text.last().is_some_and(|last| b"+-.eE".contains(last))
        && cause.to_string().starts_with("invalid number")
}

fn ends_early() -> ReplyError {
    ReplyError::malformed("it ends too early")
}
