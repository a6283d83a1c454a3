//! Refuses text on which a recursive parser would overflow its stack or take too long.

use std::collections::HashSet;

use super::lexer::{Kind, Token};
use super::names::Names;
use super::source::Source;
use crate::error::{Code, Result};

/// Generated queries reach about 20 levels.
const MAX_DEPTH: usize = 64;

/// Each operator makes the syntax tree one level deeper, however flat the text looks.
const MAX_OPERATORS: usize = 2_000;

/// Tokens that the parser may read again when it backtracks: about half a second.
const MAX_REREADS: u64 = 500_000;

/// The parser looks each variable up in a list.
const MAX_VARIABLES: usize = 2_000;

/// `;` and `,` make the parser copy the subject and the predicate. This bounds the copies, in
/// bytes.
const MAX_COPIED_BYTES: usize = 256 << 20;

const OPERATORS: [&str; 12] = ["{", "(", "||", "&&", "+", "-", "*", "/", "|", "!", "^", "?"];

/// A bracket that is open.
struct Level<'a> {
    opener: &'a Token<'a>,
    /// How many times the parser may read each token inside.
    passes: u64,
    /// The block holds only terms, which the parser keeps in a flat list.
    is_data: bool,
    /// The totals where the current statement, or its part after `;`, began.
    part_start: Totals,
    /// No less than the statement's subject, and than its current predicate, once those are known.
    subject: Option<Totals>,
    predicate: Option<Totals>,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    bytes: usize,
    operators: usize,
}

impl Level<'_> {
    /// What the parser copies at this token.
    fn copies(&mut self, token: &Token<'_>, seen: Totals) -> Totals {
        let part = Totals {
            bytes: seen.bytes - self.part_start.bytes,
            operators: seen.operators - self.part_start.operators,
        };
        match token.text {
            _ if token.kind != Kind::Punctuation || self.opener.is("(") => Totals::default(),
            "." | "}" => {
                (self.part_start, self.subject, self.predicate) = (seen, None, None);
                Totals::default()
            }
            ";" => {
                (self.part_start, self.predicate) = (seen, None);
                Totals { operators: 0, ..*self.subject.get_or_insert(part) }
            }
            "," => {
                let predicate = *self.predicate.get_or_insert(part);
                Totals {
                    bytes: predicate.bytes + self.subject.get_or_insert(part).bytes,
                    ..predicate
                }
            }
            _ => Totals::default(),
        }
    }
}

/// Also checks that brackets pair up, which the parser reports far from the cause.
pub fn check(source: &Source<'_>, names: &Names<'_>) -> Result<()> {
    let mut levels: Vec<Level<'_>> = Vec::new();
    let (mut seen, mut copied) = (Totals::default(), Totals::default());
    let (mut variables, mut rereads, mut data_follows) = (HashSet::new(), 0_u64, false);
    for (index, token) in source.tokens.iter().enumerate() {
        let (passes, in_data) =
            levels.last().map_or((1, false), |level| (level.passes, level.is_data));
        rereads = rereads.saturating_add(passes - 1);
        let is_signed = token.kind == Kind::Number && token.text.starts_with(['+', '-']);
        // No operator is valid in a data block, so the parser stops at the first.
        seen.operators += usize::from((token.is_any(&OPERATORS) || is_signed) && !in_data);
        seen.bytes += size_of::<String>() + names.get(index).unwrap_or(token.text).len();
        variables.extend((token.kind == Kind::Variable).then_some(token.text));
        data_follows |= token.is_any(&["VALUES", "DATA"]);
        if token.opens() {
            let is_data = in_data || (token.is("{") && std::mem::take(&mut data_follows));
            let passes = passes.saturating_mul(attempts(source, index));
            levels.push(Level {
                opener: token,
                passes,
                is_data,
                part_start: seen,
                subject: None,
                predicate: None,
            });
        } else if token.closes() {
            close(source, token, levels.pop())?;
        }
        if let Some(copies) = levels.last_mut().map(|level| level.copies(token, seen)) {
            copied = Totals {
                bytes: copied.bytes + copies.bytes,
                operators: copied.operators + copies.operators,
            };
        }
        let (what, hint) = if levels.len() > MAX_DEPTH {
            (format!("brackets are nested more than {MAX_DEPTH} deep"), "Flatten the request.")
        } else if rereads > MAX_REREADS {
            (
                "calls such as REPLACE, SUBSTR and REGEX are nested too deeply".into(),
                "Give inner results a name with BIND.",
            )
        } else if seen.operators + copied.operators > MAX_OPERATORS {
            (
                format!("more than {MAX_OPERATORS} operators and brackets"),
                "Put long lists of alternatives in VALUES, or split the request.",
            )
        } else if variables.len() > MAX_VARIABLES {
            (format!("more than {MAX_VARIABLES} variables"), "Split the request.")
        } else if copied.bytes > MAX_COPIED_BYTES {
            (
                "the statements are too long once `;` and `,` are written out".into(),
                "Split the request.",
            )
        } else {
            continue;
        };
        return Err(source.error(Code::TooLarge, token.start, what, hint));
    }
    match levels.pop() {
        Some(Level { opener, .. }) => {
            let what = format!("this `{}` is never closed", opener.text);
            Err(source.syntax_error(
                opener.start,
                what,
                format!("Add the missing `{}`.", closer(opener)),
            ))
        }
        None => Ok(()),
    }
}

fn close(source: &Source<'_>, token: &Token<'_>, level: Option<Level<'_>>) -> Result<()> {
    let what = match level {
        Some(level) if closer(level.opener) == token.text => return Ok(()),
        Some(level) => format!("expected `{}` first", closer(level.opener)),
        None => format!("this `{}` closes nothing", token.text),
    };
    Err(source.syntax_error(token.start, what, "Check that every bracket has its partner."))
}

/// How many rules of spargebra's grammar may try the bracket at `index`, each from its start.
fn attempts(source: &Source<'_>, index: usize) -> u64 {
    let callee = source.before(index, 1);
    let by_rule = match callee {
        _ if source.tokens[index].is_any(&["<<", "<<(", "{|"]) => 3,
        _ if !source.tokens[index].is("(") => 1,
        Some(callee) if callee.is("GROUP_CONCAT") => 4,
        Some(callee) if callee.is_any(&["REPLACE", "SUBSTR", "REGEX"]) => 2,
        Some(callee) if callee.is_name() => 3,
        _ => 1,
    };
    let negated = (1..=3).filter_map(|back| source.before(index, back)).any(|token| token.is("!"));
    by_rule * if negated { 2 } else { 1 }
}

fn closer(opener: &Token<'_>) -> &'static str {
    match opener.text {
        "{" => "}",
        "(" => ")",
        "[" => "]",
        "<<" => ">>",
        "<<(" => ")>>",
        _ => "|}",
    }
}
