//! Splits SPARQL text into tokens.
//!
//! Text that two stores would split differently is refused here, so that every later check speaks
//! of the tokens that the store will see.

use super::source::Source;
use super::terminals::{self, code_point_escape};
use super::token::{Token, TokenKind};
use crate::error::{Code, Error, Result};

/// What may follow a backslash in a string:
/// [`ECHAR`](https://www.w3.org/TR/sparql11-query/#rECHAR).
const STRING_ESCAPES: &[u8] = b"tbnrf\"'\\";

/// A text of this length is split into tokens faster than it is handed to a thread.
pub const BRIEF_TEXT_BYTES: usize = 4 << 10;

pub fn tokenize(text: &str) -> Result<Source<'_>> {
    let mut source = Source { text, tokens: Vec::new() };
    if let Some(at) = text.find('\0') {
        return Err(ambiguous(&source, at, "a NUL character", "Remove it."));
    }
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        match first {
            ' ' | '\t' | '\r' | '\n' => at += 1,
            '#' => at += comment_length(&source, at)?,
            _ => {
                let token = read_token(&source, at, first)?;
                source.tokens.push(token);
                at = token.end();
            }
        }
    }
    Ok(source)
}

/// The token at byte `start`, whose first character is `first`.
fn read_token<'a>(source: &Source<'a>, start: usize, first: char) -> Result<Token<'a>> {
    let rest = &source.text[start..];
    let (kind, length) = match first {
        '"' | '\'' => (TokenKind::String, string_length(source, start)?),
        '\\' if code_point_escape(rest).is_some() => {
            let what = "a \\u escape outside a string";
            return Err(ambiguous(source, start, what, "Write the character itself."));
        }
        _ => terminals::recognize(rest, first)
            .ok_or_else(|| unexpected_character(source, start, first))?,
    };
    Ok(Token { kind, text: &rest[..length], start })
}

/// The length of the string at byte `start`, with its quotes.
fn string_length(source: &Source<'_>, start: usize) -> Result<usize> {
    let bytes = &source.text.as_bytes()[start..];
    let quote = bytes[0];
    let is_long = bytes.starts_with(&[quote; 3]);
    let delimiter = if is_long { &bytes[..3] } else { &bytes[..1] };
    let mut at = delimiter.len();
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' => at += escape_length(source, start + at, quote)?,
            b'\n' | b'\r' if !is_long => break,
            _ if bytes[at..].starts_with(delimiter) => return Ok(at + delimiter.len()),
            _ => at += 1,
        }
    }
    let hint = "Close it. For several lines, use three quotes at each end.";
    Err(source.syntax_error(start, "this string is never closed", hint))
}

/// The length of the escape at byte `start`, in a string that `quote` delimits.
fn escape_length(source: &Source<'_>, start: usize, quote: u8) -> Result<usize> {
    let rest = &source.text[start..];
    if let Some((character, length)) = code_point_escape(rest) {
        // RDF4J, QLever and strict Jena decode these first, and so end the string elsewhere.
        if character == '\\' || character == char::from(quote) {
            let what = "a \\u escape of a quote or backslash";
            return Err(ambiguous(source, start, what, "Write \\\", \\' or \\\\ instead."));
        }
        return Ok(length);
    }
    if rest.as_bytes().get(1).is_some_and(|next| STRING_ESCAPES.contains(next)) {
        return Ok(2);
    }
    let hint = "Double the backslash: the regular expression \\d is written \"\\\\d\".";
    Err(source.syntax_error(start, "unknown escape in a string", hint))
}

/// The length of the comment at byte `start`, without its line feed.
fn comment_length(source: &Source<'_>, start: usize) -> Result<usize> {
    let rest = &source.text[start..];
    let line = &rest[..rest.find('\n').unwrap_or(rest.len())];
    // Some stores end a comment here and others read on, so either could be shown a hidden clause.
    if let Some(at) = line.trim_end().find('\r').or_else(|| find_escaped_line_break(line)) {
        let hint = "End comments with a plain line feed.";
        return Err(ambiguous(source, start + at, "a line break inside a comment", hint));
    }
    Ok(line.len())
}

fn find_escaped_line_break(line: &str) -> Option<usize> {
    let mut backslashes = line.match_indices('\\').map(|(at, _)| at);
    backslashes.find(|&at| matches!(code_point_escape(&line[at..]), Some(('\n' | '\r', _))))
}

fn unexpected_character(source: &Source<'_>, at: usize, character: char) -> Error {
    let what = format!("unexpected character {character:?} (U+{:04X})", u32::from(character));
    let hint = "Remove it. Strings take straight quotes, and only plain spaces separate words.";
    source.syntax_error(at, what, hint)
}

fn ambiguous(source: &Source<'_>, at: usize, what: &str, hint: &str) -> Error {
    source.error(Code::UnsafeQuery, at, format!("stores disagree on how to read {what}"), hint)
}
