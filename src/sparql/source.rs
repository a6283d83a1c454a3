//! A text with its tokens, and errors that point into it.

use std::fmt::Display;

use super::keywords::ends_prologue;
use super::token::Token;
use crate::error::{Code, Error};
use crate::text::{clip, one_line};

pub struct Source<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token<'a>>,
}

impl<'a> Source<'a> {
    /// The token `distance` places before the one at `index`.
    pub fn before(&self, index: usize, distance: usize) -> Option<&Token<'a>> {
        self.tokens.get(index.checked_sub(distance)?)
    }

    /// Whether the token at `index` comes straight after one of the `texts`.
    pub fn follows(&self, index: usize, texts: &[&str]) -> bool {
        self.before(index, 1).is_some_and(|token| token.is_any(texts))
    }

    /// Whether `text` is among the `count` tokens before the one at `index`.
    pub fn follows_within(&self, index: usize, count: usize, text: &str) -> bool {
        self.tokens[index.saturating_sub(count)..index].iter().any(|token| token.is(text))
    }

    /// Whether the token at `index` comes straight before `text`.
    pub fn precedes(&self, index: usize, text: &str) -> bool {
        self.tokens.get(index + 1).is_some_and(|token| token.is(text))
    }

    /// Whether the token at `index` is the IRI of a PREFIX declaration.
    pub fn is_namespace(&self, index: usize) -> bool {
        self.before(index, 2).is_some_and(|keyword| keyword.is("PREFIX"))
    }

    /// Whether the token at `index` stands where the target of a SERVICE would.
    pub fn is_service_target(&self, index: usize) -> bool {
        self.follows(index, &["SERVICE", "SILENT"])
    }

    /// The first word after the prologue.
    pub fn first_keyword(&self) -> Option<&Token<'a>> {
        self.tokens.iter().find(|token| ends_prologue(token))
    }

    /// The line that byte `at` is on, counted from 1.
    pub fn line_at(&self, at: usize) -> usize {
        self.text[..at].matches('\n').count() + 1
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
        let line = self.line_at(at);
        let start_of_line = before.rsplit('\n').next().unwrap_or_default();
        let column = start_of_line.chars().count() + 1;
        let rest_of_line = after.lines().next().unwrap_or_default();
        let near = one_line(&clip(rest_of_line, 60));
        let place = if near.is_empty() { "at the end".to_owned() } else { format!("at `{near}`") };
        code.error(format!("line {line}, column {column}, {place}: {what}"), hint)
            .with_line(line as u64)
            .with("column", column)
            .with("near", near)
    }
}
