//! Changes to a request's text at the places of its tokens.

use std::ops::Range;

/// Replacements of byte ranges that do not overlap. Insertions at one place keep their order.
#[derive(Default)]
pub struct Edits(Vec<(Range<usize>, String)>);

impl Edits {
    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.0.push((range, text.into()));
    }

    pub fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.replace(at..at, text);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The `text` with every change made.
    pub fn apply(mut self, text: &str) -> String {
        self.0.sort_by_key(|(range, _)| (range.start, range.end));
        let mut edited = String::with_capacity(text.len());
        let mut copied_up_to = 0;
        for (range, replacement) in self.0 {
            edited += &text[copied_up_to..range.start];
            edited += &replacement;
            copied_up_to = range.end;
        }
        edited + &text[copied_up_to..]
    }
}
