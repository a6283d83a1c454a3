//! Tokens that Virtuoso misreads, in a spelling that it reads as the specification does.

use super::edit::Edits;
use super::lexer::{Kind, tokenize};

/// A query or an update, respelt.
pub fn for_virtuoso(text: &str) -> String {
    if !may_be_misread(text) {
        return text.to_owned();
    }
    let Ok(source) = tokenize(text) else { return text.to_owned() };
    let mut edits = Edits::default();
    // For each open bracket, the commas in it if it is a REGEX's.
    let mut open: Vec<Option<usize>> = Vec::new();
    for (index, token) in source.tokens.iter().enumerate() {
        if token.kind == Kind::Language {
            // It stores tags in lower case, and some of its deletions miss any other.
            edits.replace(token.start..token.end(), token.text.to_ascii_lowercase());
        } else if token.kind == Kind::Number && is_past_64_bits(token.text) {
            // Unless it is a decimal, it becomes some other number.
            edits.insert(token.end(), ".0");
        } else if token.opens() {
            open.push(source.follows(index, &["REGEX"]).then_some(0));
        } else if token.closes() && open.pop() == Some(Some(1)) {
            // Without flags, REGEX finds nothing for `Larch|Birch`.
            edits.insert(token.start, ", \"\"");
        } else if let Some(Some(commas)) = open.last_mut() {
            *commas += usize::from(token.is(","));
        }
    }
    edits.apply(text)
}

/// A quick look, which spares most requests the lexer.
fn may_be_misread(text: &str) -> bool {
    text.contains('@')
        || text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() > 18)
        || text.as_bytes().windows(5).any(|word| word.eq_ignore_ascii_case(b"REGEX"))
}

fn is_past_64_bits(number: &str) -> bool {
    let digits = number.trim_start_matches(['+', '-']);
    digits.bytes().all(|byte| byte.is_ascii_digit()) && digits.parse::<i64>().is_err()
}
