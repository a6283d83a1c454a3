//! Changes to a request's text at the places of its tokens.

use std::borrow::Cow;
use std::ops::Range;

use super::lexer::{Kind, tokenize};

/// Replacements of byte ranges that do not overlap. Those at one place keep the order in which they were made.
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

    pub fn apply(mut self, text: &str) -> String {
        self.0.sort_by_key(|(range, _)| (range.start, range.end));
        let mut edited = String::with_capacity(text.len());
        let mut copied = 0;
        for (range, replacement) in self.0 {
            edited += &text[copied..range.start];
            edited += &replacement;
            copied = range.end;
        }
        edited + &text[copied..]
    }
}

/// The text with empty flags on each REGEX that has none. Without flags, Virtuoso finds nothing for `Larch|Birch`.
pub fn with_regex_flags(text: &str) -> Cow<'_, str> {
    let has_regex = text.as_bytes().windows(5).any(|word| word.eq_ignore_ascii_case(b"REGEX"));
    let Some(source) = has_regex.then(|| tokenize(text).ok()).flatten() else { return text.into() };
    let mut edits = Edits::default();
    // For each open bracket, the commas in it if it is a REGEX's.
    let mut open: Vec<Option<usize>> = Vec::new();
    for (index, token) in source.tokens.iter().enumerate() {
        if token.opens() {
            open.push(source.follows(index, &["REGEX"]).then_some(0));
        } else if token.closes() && open.pop() == Some(Some(1)) {
            edits.insert(token.start, ", \"\"");
        } else if let Some(Some(commas)) = open.last_mut() {
            *commas += usize::from(token.is(","));
        }
    }
    edits.apply(text).into()
}

/// The text with each integer that does not fit 64 bits as a decimal. Virtuoso would read it as some other number.
pub fn with_long_integers_as_decimals(text: &str) -> Cow<'_, str> {
    let has_long_number = text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() > 18);
    let Some(source) = has_long_number.then(|| tokenize(text).ok()).flatten() else { return text.into() };
    let mut edits = Edits::default();
    for token in source.tokens.iter().filter(|token| token.kind == Kind::Number) {
        let digits = token.text.trim_start_matches(['+', '-']);
        if digits.bytes().all(|byte| byte.is_ascii_digit()) && digits.parse::<i64>().is_err() {
            edits.insert(token.end(), ".0");
        }
    }
    edits.apply(text).into()
}

/// The text with its language tags in lower case, as Virtuoso stores them. Some of its deletions miss any other.
pub fn with_folded_tags(text: &str) -> Cow<'_, str> {
    let Some(source) = text.contains('@').then(|| tokenize(text).ok()).flatten() else { return text.into() };
    let mut edits = Edits::default();
    for token in source.tokens.iter().filter(|token| token.kind == Kind::Language) {
        edits.replace(token.start..token.end(), token.text.to_ascii_lowercase());
    }
    edits.apply(text).into()
}
