//! Finds a store's own words in its report of a failure, and tells what they mean.

use serde_json::Value;

use crate::text::{clip, one_line};

const MAX_REASON_BYTES: usize = 400;

/// How stores say that a request ran out of time, in lower case.
const TIMEOUT_PHRASES: [&str; 6] = [
    "timed out",
    "timeoutexception",
    "timelimitexceeded",
    "took too long",
    "due to timeout",
    "query deadline",
];

/// Neptune's names for a request that it turned away and did not apply, in lower case.
const BUSY_PHRASES: [&str; 3] =
    ["throttlingexception", "concurrentmodificationexception", "toomanyrequestsexception"];

/// The keys under which a JSON report may give its reason, best first.
const REASON_KEYS: [&str; 4] = ["exception", "detailedMessage", "message", "error"];

/// `&amp;` is last, so that nothing is decoded twice.
const HTML_ENTITIES: [(&str, &str); 5] =
    [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#39;", "'"), ("&amp;", "&")];

/// The plain words of a report in JSON, HTML or text, as one short line.
pub fn extract(body: &str) -> String {
    let reason = from_json(body).or_else(|| from_html(body));
    let reason = one_line(reason.as_deref().unwrap_or_else(|| without_query(body)));
    if reason.is_empty() {
        return "no reason given".into();
    }
    clip(&reason, MAX_REASON_BYTES).into_owned()
}

fn from_json(body: &str) -> Option<String> {
    let report: Value = serde_json::from_str(body).ok()?;
    let reason = REASON_KEYS.iter().find_map(|key| report.get(key)?.as_str())?;
    // Neptune names the kind of failure only in `code`.
    match report["code"].as_str() {
        Some(code) => Some(format!("{code}: {reason}")),
        None => Some(reason.to_owned()),
    }
}

fn from_html(body: &str) -> Option<String> {
    let lowercase = body.to_ascii_lowercase();
    if !lowercase.contains("<html") && !lowercase.contains("<!doctype") {
        return None;
    }
    let start = lowercase.find("<body").unwrap_or(0);
    Some(without_tags(&body[start..]))
}

/// Blazegraph repeats the query before its exception, and Virtuoso after.
fn without_query(mut body: &str) -> &str {
    if body.starts_with("SPARQL-QUERY")
        && let Some(exception) = body.find("\njava.")
    {
        body = &body[exception..];
    }
    body.split_once("SPARQL query:").map_or(body, |(reason, _)| reason)
}

/// The text of an HTML page, with a space in place of each tag.
pub fn without_tags(html: &str) -> String {
    let pieces: Vec<_> = html
        .split('<')
        .map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text))
        .collect();
    let mut text = pieces.join(" ");
    for (entity, character) in HTML_ENTITIES {
        text = text.replace(entity, character);
    }
    text
}

pub fn says_timeout(reason: &str) -> bool {
    mentions_any(reason, &TIMEOUT_PHRASES)
}

pub fn says_busy(reason: &str) -> bool {
    mentions_any(reason, &BUSY_PHRASES)
}

pub fn says_deadlock(reason: &str) -> bool {
    mentions_any(reason, &["deadlock"])
}

/// Whether this is QLever's refusal of a form at a URL that has parameters.
pub fn says_no_form_with_parameters(reason: &str) -> bool {
    reason.contains("must not contain query parameters")
}

fn mentions_any(reason: &str, lowercase_phrases: &[&str]) -> bool {
    let reason = reason.to_ascii_lowercase();
    lowercase_phrases.iter().any(|phrase| reason.contains(phrase))
}
