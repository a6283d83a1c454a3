//! Measures the [terminals](https://www.w3.org/TR/sparql11-query/#terminals) other than strings.
//!
//! Each function looks at the start of the text that it is given. Lengths are in bytes.

use super::token::TokenKind;

/// Longest first. `<<`, `{|` and their partners are SPARQL 1.2.
const LONG_PUNCTUATION: [&str; 12] =
    ["<<(", ")>>", "<<", ">>", "{|", "|}", "^^", "||", "&&", "!=", "<=", ">="];

const SHORT_PUNCTUATION: &str = "{}()[].,;*/+-!^|?=<>~";

/// What may follow a backslash in a local name:
/// [`PN_LOCAL_ESC`](https://www.w3.org/TR/sparql11-query/#rPN_LOCAL_ESC).
const LOCAL_NAME_ESCAPES: &[u8] = b"_~.-!$&'()*+,;=/?#@%";

/// No prefix is longer. Looking no further for the colon keeps `a.a.a.…` linear.
const MAX_PREFIX_BYTES: usize = 128;

/// The kind and length of the token that starts `text`, whose first character is `first`. `None`
/// if no token starts like that.
pub fn recognize(text: &str, first: char) -> Option<(TokenKind, usize)> {
    let tail = &text[first.len_utf8()..];
    let token = match first {
        '<' => iri_length(text).map(|length| (TokenKind::Iri, length)),
        '?' | '$' => after_sigil(TokenKind::Variable, tail, is_word_char),
        '@' => after_sigil(TokenKind::LanguageTag, tail, |c| c.is_ascii_alphanumeric() || c == '-'),
        '%' => {
            after_sigil(TokenKind::SubqueryName, tail, |c| c.is_ascii_alphanumeric() || c == '_')
        }
        '_' if tail.starts_with(':') => {
            Some((TokenKind::BlankNode, 2 + dotted_name_length(&text[2..])))
        }
        '0'..='9' | '.' | '+' | '-' => {
            number_length(text).map(|length| (TokenKind::Number, length))
        }
        _ if first == ':' || is_name_start(first) => Some(prefixed_name_or_word(text)),
        _ => None,
    };
    token.or_else(|| punctuation(text, first))
}

/// Decodes a [`\uXXXX` or `\UXXXXXXXX`](https://www.w3.org/TR/sparql11-query/#codepointEscape),
/// and gives its length too. `None` if `text` does not start with a valid one.
pub fn code_point_escape(text: &str) -> Option<(char, usize)> {
    let length = match text.get(..2)? {
        "\\u" => 6,
        "\\U" => 10,
        _ => return None,
    };
    let digits = text.get(2..length)?;
    if !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let code_point = u32::from_str_radix(digits, 16).ok()?;
    Some((char::from_u32(code_point)?, length))
}

/// A token of a one-byte sigil and a name, which starts `tail`. `None` if there is no name.
fn after_sigil(
    kind: TokenKind,
    tail: &str,
    is_in_name: impl Fn(char) -> bool,
) -> Option<(TokenKind, usize)> {
    match length_while(tail, is_in_name) {
        0 => None,
        length => Some((kind, 1 + length)),
    }
}

fn punctuation(text: &str, first: char) -> Option<(TokenKind, usize)> {
    let length = match LONG_PUNCTUATION.iter().find(|long| text.starts_with(**long)) {
        Some(long) => long.len(),
        None if SHORT_PUNCTUATION.contains(first) => 1,
        None => return None,
    };
    Some((TokenKind::Punctuation, length))
}

/// [`IRIREF`](https://www.w3.org/TR/sparql11-query/#rIRIREF), which here may hold escapes.
fn iri_length(text: &str) -> Option<usize> {
    let is_in_iri = |c| c > ' ' && !matches!(c, '<' | '>' | '"' | '{' | '}' | '|' | '^' | '`');
    let end = 1 + length_while(&text[1..], is_in_iri);
    if text[end..].starts_with('>') { Some(end + 1) } else { None }
}

/// [`NumericLiteral`](https://www.w3.org/TR/sparql11-query/#rNumericLiteral)
fn number_length(text: &str) -> Option<usize> {
    let sign = sign_length(text);
    let whole_digits = digits_length(&text[sign..]);
    let mut end = sign + whole_digits;
    let mut fraction_digits = 0;
    if let Some(fraction) = text[end..].strip_prefix('.') {
        fraction_digits = digits_length(fraction);
        // The dot of `1.` ends a triple, but that of `1.e3` is part of the number.
        if fraction_digits > 0 || exponent_length(fraction).is_some() {
            end += 1 + fraction_digits;
        }
    }
    if whole_digits + fraction_digits == 0 {
        return None;
    }
    Some(end + exponent_length(&text[end..]).unwrap_or(0))
}

fn exponent_length(text: &str) -> Option<usize> {
    let exponent = text.strip_prefix(['e', 'E'])?;
    let sign = sign_length(exponent);
    match digits_length(&exponent[sign..]) {
        0 => None,
        digits => Some(1 + sign + digits),
    }
}

fn sign_length(text: &str) -> usize {
    usize::from(text.starts_with(['+', '-']))
}

fn digits_length(text: &str) -> usize {
    length_while(text, |c| c.is_ascii_digit())
}

fn prefixed_name_or_word(text: &str) -> (TokenKind, usize) {
    let prefix = dotted_name_length(&text[..text.floor_char_boundary(MAX_PREFIX_BYTES)]);
    match text[prefix..].strip_prefix(':') {
        Some(local) => (TokenKind::PrefixedName, prefix + 1 + local_name_length(local)),
        None => (TokenKind::Word, length_while(text, is_word_char)),
    }
}

/// Name characters with dots among them, but not at the end.
fn dotted_name_length(text: &str) -> usize {
    let length = length_while(text, |c| is_name_char(c) || c == '.');
    text[..length].trim_end_matches('.').len()
}

/// [`PN_LOCAL`](https://www.w3.org/TR/sparql11-query/#rPN_LOCAL)
fn local_name_length(text: &str) -> usize {
    let mut at = 0;
    let mut length_without_final_dots = 0;
    while let Some(c) = text[at..].chars().next() {
        let after = &text.as_bytes()[at + c.len_utf8()..];
        at += match c {
            '.' | '-' if at == 0 => break,
            '%' if after.len() >= 2 && after[..2].iter().all(u8::is_ascii_hexdigit) => 3,
            '\\' if after.first().is_some_and(|byte| LOCAL_NAME_ESCAPES.contains(byte)) => 2,
            _ if is_name_char(c) || matches!(c, ':' | '.') => c.len_utf8(),
            _ => break,
        };
        if c != '.' {
            length_without_final_dots = at;
        }
    }
    length_without_final_dots
}

fn length_while(text: &str, accept: impl Fn(char) -> bool) -> usize {
    text.find(|c| !accept(c)).unwrap_or(text.len())
}

/// [`PN_CHARS_BASE`](https://www.w3.org/TR/sparql11-query/#rPN_CHARS_BASE)
fn is_name_start(c: char) -> bool {
    matches!(c,
        'A'..='Z' | 'a'..='z' | '\u{C0}'..='\u{D6}' | '\u{D8}'..='\u{F6}' | '\u{F8}'..='\u{2FF}'
        | '\u{370}'..='\u{37D}' | '\u{37F}'..='\u{1FFF}' | '\u{200C}'..='\u{200D}'
        | '\u{2070}'..='\u{218F}' | '\u{2C00}'..='\u{2FEF}' | '\u{3001}'..='\u{D7FF}'
        | '\u{F900}'..='\u{FDCF}' | '\u{FDF0}'..='\u{FFFD}' | '\u{10000}'..='\u{EFFFF}')
}

/// [`PN_CHARS`](https://www.w3.org/TR/sparql11-query/#rPN_CHARS)
fn is_name_char(c: char) -> bool {
    is_name_start(c)
        || matches!(c,
            '_' | '-' | '0'..='9' | '\u{B7}' | '\u{300}'..='\u{36F}' | '\u{203F}'..='\u{2040}')
}

/// A character of a keyword, or of a variable's name.
fn is_word_char(c: char) -> bool {
    is_name_char(c) && c != '-'
}
