//! Refuses text on which a recursive parser would overflow its stack or take too long.

use std::collections::HashSet;

use super::names::Names;
use super::source::Source;
use super::token::{Token, TokenKind};
use crate::error::{Code, Result};

/// Generated queries reach about 20 levels.
const MAX_DEPTH: usize = 64;

/// Each operator makes the syntax tree one level deeper, however flat the text looks.
const MAX_OPERATORS: usize = 2_000;

/// Tokens that the parser may read again when it backtracks: about half a second.
const MAX_REREADS: u64 = 500_000;

/// The parser looks each variable up in a list.
const MAX_VARIABLES: usize = 2_000;

/// The parser copies the subject at each `;`, and the predicate too at each `,`.
const MAX_COPIED_BYTES: usize = 256 << 20;

const OPERATORS: [&str; 12] = ["{", "(", "||", "&&", "+", "-", "*", "/", "|", "!", "^", "?"];

/// Fails at the first token that passes a bound. It also checks that brackets pair up, which the
/// parser reports far from the cause.
pub fn check(source: &Source<'_>, names: &Names<'_>) -> Result<()> {
    let mut work = ParserWork::default();
    for (index, token) in source.tokens.iter().enumerate() {
        work.count_token(token, names.iri_at(index));
        if token.opens_bracket() {
            work.open_bracket(token, parse_attempts(source, index));
        } else if token.closes_bracket() {
            check_partner(source, token, work.open_brackets.pop())?;
        }
        work.count_copies(token);
        if let Some((what, hint)) = work.excess() {
            return Err(source.error(Code::TooLarge, token.start, what, hint));
        }
    }
    if let Some(OpenBracket { opener, .. }) = work.open_brackets.last() {
        let what = format!("this `{}` is never closed", opener.text);
        let hint = format!("Add the missing `{}`.", closer_of(opener));
        return Err(source.syntax_error(opener.start, what, hint));
    }
    Ok(())
}

/// An upper bound on what the tokens so far cost the parser.
#[derive(Default)]
struct ParserWork<'a> {
    /// Innermost last.
    open_brackets: Vec<OpenBracket<'a>>,
    read: Size,
    copied: Size,
    rereads: u64,
    variables: HashSet<&'a str>,
    /// A VALUES or DATA has been read, and its `{` has not.
    expects_data_block: bool,
}

impl<'a> ParserWork<'a> {
    /// How many times the parser may read the next token.
    fn passes(&self) -> u64 {
        self.open_brackets.last().map_or(1, |bracket| bracket.passes)
    }

    fn is_in_data_block(&self) -> bool {
        self.open_brackets.last().is_some_and(|bracket| bracket.is_data_block)
    }

    /// `iri` is what the token expands to, if it is a name.
    fn count_token(&mut self, token: &Token<'a>, iri: Option<&str>) {
        self.rereads = self.rereads.saturating_add(self.passes() - 1);
        self.read.bytes += size_of::<String>() + iri.unwrap_or(token.text).len();
        let is_signed = token.kind == TokenKind::Number && token.text.starts_with(['+', '-']);
        // No operator is valid in a data block, so the parser stops at the first.
        if (token.is_any(&OPERATORS) || is_signed) && !self.is_in_data_block() {
            self.read.operators += 1;
        }
        if token.kind == TokenKind::Variable {
            self.variables.insert(token.text);
        }
        if token.is_any(&["VALUES", "DATA"]) {
            self.expects_data_block = true;
        }
    }

    fn open_bracket(&mut self, opener: &'a Token<'a>, parse_attempts: u64) {
        let mut is_data_block = self.is_in_data_block();
        if !is_data_block && opener.is("{") {
            is_data_block = std::mem::take(&mut self.expects_data_block);
        }
        self.open_brackets.push(OpenBracket {
            opener,
            passes: self.passes().saturating_mul(parse_attempts),
            is_data_block,
            part_start: self.read,
            subject: None,
            predicate: None,
        });
    }

    fn count_copies(&mut self, token: &Token<'_>) {
        if let Some(bracket) = self.open_brackets.last_mut() {
            let copied = bracket.copied_at(token, self.read);
            self.copied.bytes += copied.bytes;
            self.copied.operators += copied.operators;
        }
    }

    /// The message and the hint for a bound that has been passed. `None` within all bounds.
    fn excess(&self) -> Option<(String, &'static str)> {
        if self.open_brackets.len() > MAX_DEPTH {
            let what = format!("brackets are nested more than {MAX_DEPTH} deep");
            return Some((what, "Flatten the request."));
        }
        if self.rereads > MAX_REREADS {
            let what = "calls such as REPLACE, SUBSTR and REGEX are nested too deeply";
            return Some((what.into(), "Give inner results a name with BIND."));
        }
        if self.read.operators + self.copied.operators > MAX_OPERATORS {
            let what = format!("more than {MAX_OPERATORS} operators and brackets");
            return Some((what, "Put long lists of alternatives in VALUES, or split the request."));
        }
        if self.variables.len() > MAX_VARIABLES {
            return Some((format!("more than {MAX_VARIABLES} variables"), "Split the request."));
        }
        if self.copied.bytes > MAX_COPIED_BYTES {
            let what = "the statements are too long once `;` and `,` are written out";
            return Some((what.into(), "Split the request."));
        }
        None
    }
}

/// The size of a run of tokens.
#[derive(Clone, Copy, Default)]
struct Size {
    bytes: usize,
    operators: usize,
}

struct OpenBracket<'a> {
    opener: &'a Token<'a>,
    /// How many times the parser may read each token inside.
    passes: u64,
    /// It holds only terms, which the parser keeps in a flat list.
    is_data_block: bool,
    /// What had been read when the current statement, or its part after `;`, began.
    part_start: Size,
    /// No less than the current statement's subject. `None` before its first `;` or `,`.
    subject: Option<Size>,
    /// No less than the current predicate. `None` before its first `,`.
    predicate: Option<Size>,
}

impl OpenBracket<'_> {
    /// What the parser copies at `token`. `read` is the size of the text up to and including it.
    fn copied_at(&mut self, token: &Token<'_>, read: Size) -> Size {
        if token.kind != TokenKind::Punctuation || self.opener.is("(") {
            return Size::default();
        }
        let part = Size {
            bytes: read.bytes - self.part_start.bytes,
            operators: read.operators - self.part_start.operators,
        };
        match token.text {
            "." | "}" => {
                self.part_start = read;
                self.subject = None;
                self.predicate = None;
                Size::default()
            }
            ";" => {
                self.part_start = read;
                self.predicate = None;
                let subject = self.subject.get_or_insert(part);
                Size { bytes: subject.bytes, operators: 0 }
            }
            "," => {
                let subject = self.subject.get_or_insert(part);
                let predicate = self.predicate.get_or_insert(part);
                Size { bytes: subject.bytes + predicate.bytes, operators: predicate.operators }
            }
            _ => Size::default(),
        }
    }
}

/// How many rules of spargebra's grammar may try the bracket at `index`, each from its start.
fn parse_attempts(source: &Source<'_>, index: usize) -> u64 {
    let opener = &source.tokens[index];
    let attempts = if opener.is_any(&["<<", "<<(", "{|"]) {
        3
    } else if opener.is("(") {
        match source.before(index, 1) {
            Some(callee) if callee.is("GROUP_CONCAT") => 4,
            Some(callee) if callee.is_any(&["REPLACE", "SUBSTR", "REGEX"]) => 2,
            Some(callee) if callee.is_name() => 3,
            _ => 1,
        }
    } else {
        1
    };
    let is_negated = source.follows_within(index, 3, "!");
    if is_negated { 2 * attempts } else { attempts }
}

/// Fails unless `closer` closes the `innermost` open bracket.
fn check_partner(
    source: &Source<'_>,
    closer: &Token<'_>,
    innermost: Option<OpenBracket<'_>>,
) -> Result<()> {
    let what = match innermost.map(|bracket| closer_of(bracket.opener)) {
        Some(expected) if expected == closer.text => return Ok(()),
        Some(expected) => format!("expected `{expected}` first"),
        None => format!("this `{}` closes nothing", closer.text),
    };
    Err(source.syntax_error(closer.start, what, "Check that every bracket has its partner."))
}

fn closer_of(opener: &Token<'_>) -> &'static str {
    match opener.text {
        "{" => "}",
        "(" => ")",
        "[" => "]",
        "<<" => ">>",
        "<<(" => ")>>",
        _ => "|}",
    }
}
