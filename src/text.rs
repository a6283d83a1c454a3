//! Helpers for text that goes into messages.

use std::borrow::Cow;

use url::{Position, Url};

/// The candidate that `given` is most likely a misspelling of. `None` if there are no candidates.
pub fn nearest<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = fold(&clip(given, 100));
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&given, &fold(candidate)), candidate))
        .max_by(|(left, _), (right, _)| left.total_cmp(right))
        .map(|(_, candidate)| candidate)
}

/// Lower case without separators, so that `N-Triples` and `ntriples` compare equal.
pub fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// At most `max_bytes` of `text`, then an ellipsis if there was more.
pub fn clip(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(max_bytes)]).into()
}

/// `text` with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether a language tag is `range` or a variant of it, as `de-AT` is of `de`. Case is ignored.
pub fn is_in_language_range(tag: &str, range: &str) -> bool {
    let Some((start, rest)) = tag.split_at_checked(range.len()) else { return false };
    start.eq_ignore_ascii_case(range) && (rest.is_empty() || rest.starts_with('-'))
}

/// A URL without its credentials and its query, which may hold a signature.
pub fn bare_url(url: &Url) -> String {
    let host = if url.has_host() { &url[Position::BeforeHost..Position::AfterPort] } else { "" };
    format!("{}://{host}{}", url.scheme(), url.path())
}

/// Compact JSON. `to_string` would pass each token through a formatter, at twice the cost.
pub fn json_text(value: &serde_json::Value) -> String {
    serde_json::to_string(value).expect("a `Value` has only string keys")
}

/// The length of `text` inside a JSON string.
pub fn json_len(text: &str) -> usize {
    // Most text has no escape, and a test without an early exit is vectorised.
    let mut has_escape = false;
    for byte in text.bytes() {
        has_escape |= (byte < 0x20) | (byte == b'"') | (byte == b'\\');
    }
    if has_escape { text.bytes().map(escaped_len).sum() } else { text.len() }
}

/// The length of a byte [inside a JSON string](https://www.rfc-editor.org/rfc/rfc8259#section-7).
fn escaped_len(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0c => r"\n".len(),
        ..0x20 => r"\u0000".len(),
        _ => 1,
    }
}
