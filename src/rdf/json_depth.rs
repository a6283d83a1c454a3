//! Follows the depth of JSON-LD, and what that depth will cost its parser.
//!
//! The parser copies an object's whole content before it looks inside, since `@context` may come
//! last. So it holds a value once for each object around it, and cannot be stopped meanwhile.

use std::io;

use super::nesting::{DepthScanner, MAX_DEPTH, TooDeep, count_until};
use crate::cpu;

/// What the parser takes for one copy of a short key or value, a little less than was measured.
const COPY_BYTES: usize = 80;

#[derive(Default)]
pub struct JsonDepth {
    state: State,
    /// The open objects and arrays.
    depth: usize,
    /// The open objects alone, the innermost last.
    objects: Vec<OpenObject>,
    /// The keys and values so far, counted by their separators.
    tokens: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Markup,
    String,
    StringEscape,
}

struct OpenObject {
    tokens_before: usize,
    /// The most copies that any one object inside it needs.
    inner_copies: usize,
}

impl JsonDepth {
    fn open(&mut self) -> Result<(), TooDeep> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(TooDeep) } else { Ok(()) }
    }

    fn close(&mut self) {
        self.depth = self.depth.saturating_sub(1);
    }

    /// The parser starts to copy at the end of an outermost object. If the job does not have the
    /// memory for that, it ends here.
    fn close_object(&mut self) {
        self.close();
        let Some(object) = self.objects.pop() else { return };
        let copies = self.tokens - object.tokens_before + object.inner_copies;
        match self.objects.last_mut() {
            Some(outer) => outer.inner_copies = outer.inner_copies.max(copies),
            // The outermost object's own copy is made while it is read, and so is metered already.
            None => cpu::reserve(object.inner_copies.saturating_mul(COPY_BYTES)),
        }
    }
}

impl DepthScanner for JsonDepth {
    fn skippable(&self, bytes: &[u8]) -> usize {
        if self.state != State::String {
            return 0;
        }
        count_until(bytes, [b'"', b'\\'])
    }

    fn advance(&mut self, byte: u8) -> io::Result<()> {
        match (self.state, byte) {
            (State::Markup, b'{') => {
                self.open()?;
                self.objects.push(OpenObject { tokens_before: self.tokens, inner_copies: 0 });
            }
            (State::Markup, b'}') => self.close_object(),
            (State::Markup, b'[') => self.open()?,
            (State::Markup, b']') => self.close(),
            (State::Markup, b',' | b':') => self.tokens += 1,
            (State::Markup, b'"') | (State::StringEscape, _) => self.state = State::String,
            (State::String, b'"') => self.state = State::Markup,
            (State::String, b'\\') => self.state = State::StringEscape,
            _ => {}
        }
        Ok(())
    }
}
