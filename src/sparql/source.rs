//! A text with its tokens, and errors that point into it.

use std::fmt::Display;

use super::lexer::Token;
use crate::error::{Code, Error};
use crate::text::{clip, one_line};

pub struct Source<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token<'a>>,
}

impl<'a> Source<'a> {
    /// The token `back` places before the one at `index`.
    pub fn before(&self, index: usize, back: usize) -> Option<&Token<'a>> {
        self.tokens.get(index.checked_sub(back)?)
    }

    pub fn follows(&self, index: usize, texts: &[&str]) -> bool {
        self.before(index, 1).is_some_and(|token| token.is_any(texts))
    }

    pub fn precedes(&self, index: usize, text: &str) -> bool {
        self.tokens.get(index + 1).is_some_and(|token| token.is(text))
    }

    /// Whether the token at `index` is the IRI of a PREFIX declaration.
    pub fn is_namespace(&self, index: usize) -> bool {
        self.before(index, 2).is_some_and(|keyword| keyword.is("PREFIX"))
    }

    pub fn syntax_error(&self, at: usize, what: impl Display, hint: impl Into<String>) -> Error {
        self.error(Code::SyntaxError, at, what, hint)
    }

    /// An error with the line, the column and the text at byte `at`.
    pub fn error(
        &self,
        code: Code,
        at: usize,
        what: impl Display,
        hint: impl Into<String>,
    ) -> Error {
        let (before, after) = self.text.split_at(at);
        let line = before.matches('\n').count() + 1;
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        let near = one_line(&clip(after.lines().next().unwrap_or_default(), 60));
        let place = if near.is_empty() { "at the end".to_owned() } else { format!("at `{near}`") };
        code.error(format!("line {line}, column {column}, {place}: {what}"), hint)
            .with_line(line as u64)
            .with("column", column)
            .with("near", near)
    }
}
