//! Splits SPARQL text into the [terminals](https://www.w3.org/TR/sparql11-query/#terminals) of its grammar.
//!
//! Text that two stores would split differently is refused here, so that every later check speaks
//! of the tokens that the store will see.

use super::source::Source;
use crate::error::{Code, Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Iri,
    PrefixedName,
    Variable,
    BlankNode,
    String,
    Language,
    Number,
    /// A keyword, or something that looks like one.
    Word,
    /// Blazegraph's `%name` for a subquery.
    SubqueryName,
    Punctuation,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether this is the given punctuation or, in any case, keyword.
    pub fn is(&self, text: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Punctuation) && self.text.eq_ignore_ascii_case(text)
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    pub fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Iri | Kind::PrefixedName)
    }

    /// The depth of brackets after this token.
    pub fn nest(&self, depth: usize) -> usize {
        (depth + usize::from(self.opens())).saturating_sub(usize::from(self.closes()))
    }

    pub fn opens(&self) -> bool {
        self.kind == Kind::Punctuation && matches!(self.text, "{" | "(" | "[" | "<<" | "<<(" | "{|")
    }

    pub fn closes(&self) -> bool {
        self.kind == Kind::Punctuation && matches!(self.text, "}" | ")" | "]" | ">>" | ")>>" | "|}")
    }
}

/// Longest first. `<<`, `{|` and their partners are SPARQL 1.2.
const PUNCTUATION: [&str; 12] =
    ["<<(", ")>>", "<<", ">>", "{|", "|}", "^^", "||", "&&", "!=", "<=", ">="];

pub fn tokenize(text: &str) -> Result<Source<'_>> {
    let mut source = Source { text, tokens: Vec::new() };
    if let Some(at) = text.find('\0') {
        return Err(ambiguous(&source, at, "a NUL character", "Remove it."));
    }
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let (kind, len) = match first {
            ' ' | '\t' | '\r' | '\n' => {
                at += 1;
                continue;
            }
            '#' => {
                at += comment(&source, at)?;
                continue;
            }
            '"' | '\'' => (Kind::String, string(&source, at)?),
            '\\' if code_point(rest).is_some() => {
                return Err(ambiguous(
                    &source,
                    at,
                    "a \\u escape outside a string",
                    "Write the character itself.",
                ));
            }
            _ => plain_token(rest, first).ok_or_else(|| {
                let hint = "Remove it. Strings take straight quotes, and only plain spaces \
                            separate words.";
                source.syntax_error(
                    at,
                    format!("unexpected character {first:?} (U+{:04X})", u32::from(first)),
                    hint,
                )
            })?,
        };
        source.tokens.push(Token { kind, text: &rest[..len], start: at });
        at += len;
    }
    Ok(source)
}

fn plain_token(rest: &str, first: char) -> Option<(Kind, usize)> {
    let tail = &rest[first.len_utf8()..];
    let behind_sigil = |kind, len| (len > 0).then_some((kind, len + 1));
    let token = match first {
        '<' => iri(rest).map(|len| (Kind::Iri, len)),
        '?' | '$' if !tail.starts_with('-') => {
            behind_sigil(Kind::Variable, span(tail, |c| is_name_char(c) && c != '-'))
        }
        '@' => behind_sigil(Kind::Language, span(tail, |c| c.is_ascii_alphanumeric() || c == '-')),
        '%' => {
            behind_sigil(Kind::SubqueryName, span(tail, |c| c.is_ascii_alphanumeric() || c == '_'))
        }
        '_' if tail.starts_with(':') => Some((Kind::BlankNode, 2 + dotted(&rest[2..]))),
        '0'..='9' | '.' | '+' | '-' => number(rest).map(|len| (Kind::Number, len)),
        _ if first == ':' || is_name_start(first) => Some(name_or_word(rest)),
        _ => None,
    };
    token.or_else(|| {
        let long = PUNCTUATION.iter().find(|text| rest.starts_with(**text)).map(|text| text.len());
        long.or("{}()[].,;*/+-!^|?=<>~".contains(first).then_some(1))
            .map(|len| (Kind::Punctuation, len))
    })
}

fn iri(rest: &str) -> Option<usize> {
    let len = span(&rest[1..], |c| {
        c > ' ' && !matches!(c, '<' | '>' | '"' | '{' | '}' | '|' | '^' | '`')
    });
    rest[1 + len..].starts_with('>').then_some(len + 2)
}

fn number(rest: &str) -> Option<usize> {
    let digits = |from: usize| span(&rest[from..], |c| c.is_ascii_digit());
    let sign = |from: usize| usize::from(rest[from..].starts_with(['+', '-']));
    let exponent = |from: usize| {
        let start = rest[from..].starts_with(['e', 'E']).then(|| from + 1 + sign(from + 1))?;
        (digits(start) > 0).then(|| start + digits(start))
    };
    let whole = digits(sign(0));
    let mut end = sign(0) + whole;
    if rest[end..].starts_with('.')
        && (digits(end + 1) > 0 || (whole > 0 && exponent(end + 1).is_some()))
    {
        end += 1 + digits(end + 1);
    } else if whole == 0 {
        return None;
    }
    Some(exponent(end).unwrap_or(end))
}

/// No prefix is longer. Looking no further for the colon keeps `a.a.a.…` linear.
const LONGEST_PREFIX: usize = 128;

fn name_or_word(rest: &str) -> (Kind, usize) {
    let prefix = dotted(&rest[..rest.floor_char_boundary(LONGEST_PREFIX)]);
    match rest[prefix..].strip_prefix(':') {
        Some(local) => (Kind::PrefixedName, prefix + 1 + local_name(local)),
        None => (Kind::Word, span(rest, |c| is_name_char(c) && c != '-')),
    }
}

/// Name characters with dots among them, but not at the end.
fn dotted(rest: &str) -> usize {
    rest[..span(rest, |c| is_name_char(c) || c == '.')].trim_end_matches('.').len()
}

fn local_name(rest: &str) -> usize {
    let (mut at, mut end) = (0, 0);
    while let Some(c) = rest[at..].chars().next() {
        let after = &rest.as_bytes()[at + c.len_utf8()..];
        at += match c {
            '.' | '-' if at == 0 => break,
            '%' if after.len() >= 2 && after[..2].iter().all(u8::is_ascii_hexdigit) => 3,
            '\\' if after.first().is_some_and(|byte| b"_~.-!$&'()*+,;=/?#@%".contains(byte)) => 2,
            _ if is_name_char(c) || matches!(c, ':' | '.') => c.len_utf8(),
            _ => break,
        };
        if c != '.' {
            end = at;
        }
    }
    end
}

fn string(source: &Source<'_>, start: usize) -> Result<usize> {
    let rest = &source.text[start..];
    let bytes = rest.as_bytes();
    let quote = bytes[0];
    let fence = if bytes.starts_with(&[quote; 3]) { 3 } else { 1 };
    let mut at = fence;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' => match code_point(&rest[at..]) {
                // RDF4J, QLever and strict Jena decode these first, and so end the string
                // elsewhere.
                Some((c, _)) if c == '\\' || c == char::from(quote) => {
                    let hint = "Write \\\", \\' or \\\\ instead.";
                    return Err(ambiguous(
                        source,
                        start + at,
                        "a \\u escape of a quote or backslash",
                        hint,
                    ));
                }
                Some((_, len)) => at += len,
                None if bytes.get(at + 1).is_some_and(|next| b"tbnrf\"'\\".contains(next)) => {
                    at += 2
                }
                None => {
                    let hint =
                        "Double the backslash: the regular expression \\d is written \"\\\\d\".";
                    return Err(source.syntax_error(
                        start + at,
                        "unknown escape in a string",
                        hint,
                    ));
                }
            },
            b'\n' | b'\r' if fence == 1 => break,
            _ if bytes[at..].starts_with(&bytes[..fence]) => return Ok(at + fence),
            _ => at += 1,
        }
    }
    Err(source.syntax_error(
        start,
        "this string is never closed",
        "Close it. For several lines, use three quotes at each end.",
    ))
}

fn comment(source: &Source<'_>, start: usize) -> Result<usize> {
    let rest = &source.text[start..];
    let line = &rest[..rest.find('\n').unwrap_or(rest.len())];
    let escaped_break = || {
        let breaks = |at: &usize| matches!(code_point(&line[*at..]), Some(('\n' | '\r', _)));
        line.match_indices('\\').map(|(at, _)| at).find(breaks)
    };
    // Some stores end a comment here and others read on, so either could be shown a hidden clause.
    match line.trim_end().find('\r').or_else(escaped_break) {
        Some(at) => Err(ambiguous(
            source,
            start + at,
            "a line break inside a comment",
            "End comments with a plain line feed.",
        )),
        None => Ok(line.len()),
    }
}

/// Decodes the `\uXXXX` or `\UXXXXXXXX` at the start of `rest`, and gives its length.
pub fn code_point(rest: &str) -> Option<(char, usize)> {
    let len = match rest.get(..2)? {
        "\\u" => 6,
        "\\U" => 10,
        _ => return None,
    };
    let digits =
        rest.get(2..len).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, len))
}

fn ambiguous(source: &Source<'_>, at: usize, what: &str, hint: &str) -> Error {
    source.error(Code::UnsafeQuery, at, format!("stores disagree on how to read {what}"), hint)
}

fn span(text: &str, accept: impl Fn(char) -> bool) -> usize {
    text.find(|c| !accept(c)).unwrap_or(text.len())
}

/// `PN_CHARS_BASE`
fn is_name_start(c: char) -> bool {
    matches!(c,
        'A'..='Z' | 'a'..='z' | '\u{C0}'..='\u{D6}' | '\u{D8}'..='\u{F6}' | '\u{F8}'..='\u{2FF}'
        | '\u{370}'..='\u{37D}' | '\u{37F}'..='\u{1FFF}' | '\u{200C}'..='\u{200D}' | '\u{2070}'..='\u{218F}'
        | '\u{2C00}'..='\u{2FEF}' | '\u{3001}'..='\u{D7FF}' | '\u{F900}'..='\u{FDCF}' | '\u{FDF0}'..='\u{FFFD}'
        | '\u{10000}'..='\u{EFFFF}')
}

/// `PN_CHARS`
fn is_name_char(c: char) -> bool {
    is_name_start(c)
        || matches!(c, '_' | '-' | '0'..='9' | '\u{B7}' | '\u{300}'..='\u{36F}' | '\u{203F}'..='\u{2040}')
}
