//! Refuses text on which a recursive parser would overflow its stack or take too long.

use super::lexer::{Kind, Token};
use super::source::Source;
use crate::error::{Code, Result};

/// Generated queries reach about 20 levels.
const MAX_DEPTH: usize = 64;

/// Each operator makes the syntax tree one level deeper, however flat the text looks.
const MAX_OPERATORS: usize = 2_000;

/// Tokens that the parser may read again when it backtracks: about half a second.
const MAX_REREADS: u64 = 500_000;

const OPERATORS: [&str; 16] =
    ["{", "||", "&&", "+", "-", "*", "/", "|", "!", "^", "FILTER", "BIND", "AS", "VALUES", "ASC", "DESC"];

struct Level<'a> {
    opener: &'a Token<'a>,
    /// How many times the parser may read each token inside.
    passes: u64,
    /// The block holds only terms, which the parser keeps in a flat list.
    is_data: bool,
}

/// Also checks that brackets pair up, which the parser reports far from the cause.
pub fn check(source: &Source<'_>) -> Result<()> {
    let too_large = |token: &Token<'_>, what: String, hint| Err(source.error(Code::TooLarge, token.start, what, hint));
    let mut levels: Vec<Level<'_>> = Vec::new();
    let (mut operators, mut rereads, mut data_follows) = (0, 0_u64, false);
    for (index, token) in source.tokens.iter().enumerate() {
        let (passes, in_data) = levels.last().map_or((1, false), |level| (level.passes, level.is_data));
        rereads = rereads.saturating_add(passes - 1);
        if rereads > MAX_REREADS {
            let what = "calls such as REPLACE, SUBSTR and REGEX are nested too deeply".into();
            return too_large(token, what, "Give inner results a name with BIND.");
        }
        let is_signed = token.kind == Kind::Number && token.text.starts_with(['+', '-']);
        let is_operator = token.is_any(&OPERATORS) || is_signed;
        // No operator is valid in a data block, so the parser stops at the first.
        operators += usize::from(is_operator && !in_data);
        if operators > MAX_OPERATORS {
            let what = format!("more than {MAX_OPERATORS} operators and groups");
            return too_large(token, what, "Put long lists of alternatives in VALUES, or split the request.");
        }
        data_follows |= token.is_any(&["VALUES", "DATA"]);
        if token.opens() {
            let is_data = in_data || (token.is("{") && std::mem::take(&mut data_follows));
            levels.push(Level { opener: token, passes: passes.saturating_mul(attempts(source, index)), is_data });
            if levels.len() > MAX_DEPTH {
                return too_large(
                    token,
                    format!("brackets are nested more than {MAX_DEPTH} deep"),
                    "Flatten the request.",
                );
            }
        } else if token.closes() {
            let hint = "Check that every bracket has its partner.";
            match levels.pop() {
                Some(level) if closer(level.opener) == token.text => {}
                Some(level) => {
                    return Err(source.syntax_error(
                        token.start,
                        format!("expected `{}` first", closer(level.opener)),
                        hint,
                    ));
                }
                None => {
                    return Err(source.syntax_error(
                        token.start,
                        format!("this `{}` closes nothing", token.text),
                        hint,
                    ));
                }
            }
        }
    }
    match levels.pop() {
        Some(Level { opener, .. }) => {
            let what = format!("this `{}` is never closed", opener.text);
            Err(source.syntax_error(opener.start, what, format!("Add the missing `{}`.", closer(opener))))
        }
        None => Ok(()),
    }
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
