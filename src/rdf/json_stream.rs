//! Walks a JSON document of any size, and hands one value at a time to serde_json, which is fast
//! only on a slice.

use std::io::Read;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Deserializer;

use super::reply::ReplyError;

const LEAST_READ: usize = 16 << 10;
const MAX_READ: usize = 2 << 20;

type Result<T> = std::result::Result<T, ReplyError>;

pub struct JsonStream<R> {
    input: R,
    buffer: Vec<u8>,
    /// What is before it has been used.
    start: usize,
    /// The last thing read was an opening bracket, so no comma is due.
    is_first: bool,
}

impl<R: Read> JsonStream<R> {
    pub fn new(input: R) -> Self {
        Self { input, buffer: Vec::new(), start: 0, is_first: false }
    }

    /// Enters an object or an array.
    pub fn open(&mut self, bracket: u8) -> Result<()> {
        for byte in "\u{FEFF}".bytes() {
            self.take(byte)?;
        }
        self.is_first = true;
        self.expect(bracket)
    }

    /// Tells whether the object or array has another member, and leaves it if not.
    pub fn has_next(&mut self, closing: u8) -> Result<bool> {
        let is_first = std::mem::take(&mut self.is_first);
        if self.take(closing)? {
            return Ok(false);
        }
        if is_first { Ok(true) } else { self.expect(b',').map(|()| true) }
    }

    /// The next key of the current object.
    pub fn key(&mut self) -> Result<Option<String>> {
        if !self.has_next(b'}')? {
            return Ok(None);
        }
        let key = self.value()?;
        self.expect(b':').map(|()| Some(key))
    }

    /// Tries on more and more of the input, until a whole value is there.
    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T> {
        loop {
            let rest = &self.buffer[self.start..];
            let mut values = Deserializer::from_slice(rest).into_iter();
            match (values.next(), values.byte_offset()) {
                // A number that ends with the buffer may go on.
                (Some(Ok(value)), length)
                    if length < rest.len() || !rest[length - 1].is_ascii_digit() =>
                {
                    self.start += length;
                    return Ok(value);
                }
                (Some(Err(cause)), _) if !cause.is_eof() && !ends_in_number(rest, &cause) => {
                    let cause = cause.to_string();
                    return Err(ReplyError::Malformed(
                        cause.split(" at line ").next().unwrap_or_default().into(),
                    ));
                }
                _ if self.fill()? => {}
                _ => return Err(ends_early()),
            }
        }
    }

    pub fn skip(&mut self) -> Result<()> {
        self.value::<IgnoredAny>().map(drop)
    }

    pub fn end(&mut self) -> Result<()> {
        self.peek()?
            .map_or(Ok(()), |_| Err(ReplyError::Malformed("there is text after its end".into())))
    }

    fn expect(&mut self, byte: u8) -> Result<()> {
        match self.peek()? {
            None => Err(ends_early()),
            _ if self.take(byte)? => Ok(()),
            _ => Err(ReplyError::Malformed(format!("a `{}` is missing", char::from(byte)))),
        }
    }

    fn take(&mut self, byte: u8) -> Result<bool> {
        let is_next = self.peek()? == Some(byte);
        self.start += usize::from(is_next);
        Ok(is_next)
    }

    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let rest = self.buffer[self.start..].trim_ascii_start();
            self.start = self.buffer.len() - rest.len();
            if let Some(byte) = rest.first() {
                return Ok(Some(*byte));
            }
            if !self.fill()? {
                return Ok(None);
            }
        }
    }

    /// Tells whether there was more. It asks for as much as it holds, so that a long value is tried
    /// only a few times.
    fn fill(&mut self) -> Result<bool> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let held = self.buffer.len();
        self.buffer.resize(held + held.clamp(LEAST_READ, MAX_READ), 0);
        let count = self.input.read(&mut self.buffer[held..])?;
        self.buffer.truncate(held + count);
        Ok(count > 0)
    }
}

/// serde_json calls a number invalid, and not unfinished, if the text ends after its sign or point.
fn ends_in_number(text: &[u8], cause: &serde_json::Error) -> bool {
    text.last().is_some_and(|last| b"+-.eE".contains(last))
        && cause.to_string().starts_with("invalid number")
}

fn ends_early() -> ReplyError {
    ReplyError::Malformed("it ends too early".into())
}
