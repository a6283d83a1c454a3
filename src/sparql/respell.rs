//! Respells tokens that Virtuoso misreads, so that it reads them as the specification does.

use super::edit::Edits;
use super::lexer::tokenize;
use super::token::TokenKind;

/// Every integer with no more digits than this fits in 64 bits.
const MAX_SAFE_DIGITS: usize = 18;

enum OpenBracket {
    /// The arguments of a REGEX, with the number of commas between them so far.
    Regex {
        commas: usize,
    },
    Other,
}

/// A query or an update, respelt. Text that the lexer refuses comes back as it is.
pub fn for_virtuoso(text: &str) -> String {
    if !may_be_misread(text) {
        return text.to_owned();
    }
    let Ok(source) = tokenize(text) else { return text.to_owned() };
    let mut edits = Edits::default();
    let mut open_brackets = Vec::new();
    for (index, token) in source.tokens.iter().enumerate() {
        if token.kind == TokenKind::LanguageTag {
            // It stores tags in lower case, and some of its deletions miss any other.
            edits.replace(token.span(), token.text.to_ascii_lowercase());
        } else if token.kind == TokenKind::Number && is_integer_past_64_bits(token.text) {
            // Unless it is a decimal, it becomes some other number.
            edits.insert(token.end(), ".0");
        } else if token.opens_bracket() {
            if source.follows(index, &["REGEX"]) {
                open_brackets.push(OpenBracket::Regex { commas: 0 });
            } else {
                open_brackets.push(OpenBracket::Other);
            }
        } else if token.closes_bracket() {
            if let Some(OpenBracket::Regex { commas: 1 }) = open_brackets.pop() {
                // Without flags, REGEX finds nothing for `Larch|Birch`.
                edits.insert(token.start, ", \"\"");
            }
        } else if token.is(",")
            && let Some(OpenBracket::Regex { commas }) = open_brackets.last_mut()
        {
            *commas += 1;
        }
    }
    edits.apply(text)
}

/// A quick look, which spares most requests the lexer.
fn may_be_misread(text: &str) -> bool {
    text.contains('@')
        || text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() > MAX_SAFE_DIGITS)
        || text.as_bytes().windows(5).any(|word| word.eq_ignore_ascii_case(b"REGEX"))
}

fn is_integer_past_64_bits(number: &str) -> bool {
    let digits = number.trim_start_matches(['+', '-']);
    digits.bytes().all(|byte| byte.is_ascii_digit()) && digits.parse::<i64>().is_err()
}
