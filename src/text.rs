//! Helpers for text that goes into messages.

use std::borrow::Cow;

/// The candidate that `given` is most likely a misspelling of.
pub fn nearest<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = fold(clip(given, 100).as_ref());
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&given, &fold(candidate)), candidate))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// Lower case without separators, so that `N-Triples` and `ntriples` compare equal.
pub fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// At most `max` bytes of `text`, then an ellipsis if there was more.
pub fn clip(text: &str, max: usize) -> Cow<'_, str> {
    if text.len() <= max {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(max)]).into()
}

/// `text` with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A URL without its credentials and its query, which may hold a signature.
pub fn bare_url(url: &url::Url) -> String {
    let host = url
        .host_str()
        .map(|_| &url[url::Position::BeforeHost..url::Position::AfterPort])
        .unwrap_or_default();
    format!("{}://{host}{}", url.scheme(), url.path())
}

/// Compact JSON. `to_string` would pass each token through a formatter, at twice the cost.
pub fn json_text(value: &serde_json::Value) -> String {
    serde_json::to_string(value).expect("a `Value` has only string keys")
}

/// The length of `text` inside a JSON string.
pub fn json_len(text: &str) -> usize {
    let count = |is: fn(u8) -> bool| text.bytes().filter(|byte| is(*byte)).count();
    // Most text has no escape, and a test without an early exit is vectorised.
    if !text
        .bytes()
        .fold(false, |found, byte| found | (byte < 0x20) | (byte == b'"') | (byte == b'\\'))
    {
        return text.len();
    }
    let short = count(|byte| matches!(byte, b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0c));
    text.len()
        + short
        + 5 * count(|byte| byte < 0x20 && !matches!(byte, b'\n' | b'\r' | b'\t' | 0x08 | 0x0c))
}
