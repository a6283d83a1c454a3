//! Reads the reply to a write. A status of 200 may be a sign-in page's, or may have been sent
//! before the write failed.

use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use serde_json::Value;

use super::client::Client;
use super::fault::{TIMEOUT_HINT, reason, says_busy, says_timeout, without_tags};
use crate::error::{Code, Error, Result};
use crate::fetch::root_cause;
use crate::text::one_line;

/// What is kept of a long reply's end, where a failure is reported.
const KEPT_BYTES: usize = 64 << 10;
/// What the pages that stores answer a write with say, in lower case: Fuseki's, Blazegraph's and
/// Virtuoso's.
const CONFIRMATIONS: [&str; 6] = [
    "update succeeded",
    "success triples",
    "success quads",
    "mutationcount",
    "-- done",
    "-- nothing to do",
];

/// Gives the HTTP status if the reply says that the write was made.
pub async fn confirm(mut response: Response, client: &Client) -> Result<u16> {
    let status = response.status().as_u16();
    let media_type = response
        .headers()
        .get(CONTENT_TYPE)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default();
    let is_html = media_type.to_ascii_lowercase().contains("html");
    let mut body = Vec::new();
    loop {
        match response.chunk().await {
            Ok(Some(chunk)) => body.extend_from_slice(&chunk),
            Ok(None) => break,
            Err(cause) => {
                let what = format!(
                    "the reply to the write broke off: {}",
                    root_cause(&cause.without_url())
                );
                return Err(Code::Unreachable.error(what, "Check the store."));
            }
        }
        body.drain(..body.len().saturating_sub(KEPT_BYTES));
    }
    let failure = if status == 202 {
        Some(Code::StoreError.error("the store only queued the write", "Wait for it."))
    } else {
        failure(&client.scrub(&String::from_utf8_lossy(&body)), is_html)
    };
    failure.map_or(Ok(status), |error| Err(error.with_http_status(status)))
}

fn failure(body: &str, is_html: bool) -> Option<Error> {
    if let Some(report) = closing_report(body) {
        let why = reason(report);
        let what = format!("the store began to answer, and then reported: {why}");
        return Some(if says_timeout(&why) {
            Code::Timeout.error(what, TIMEOUT_HINT)
        } else if says_busy(&why) {
            Code::Busy.error(what, "The store is busy.")
        } else {
            Code::StoreError.error(what, "Read the store's reason.")
        });
    }
    let start = body.trim_start().to_ascii_lowercase();
    let is_page = (is_html && start.contains('<'))
        || start.starts_with("<html")
        || start.starts_with("<!doctype html");
    let words = one_line(&without_tags(&start));
    if !is_page || CONFIRMATIONS.iter().any(|confirmation| words.contains(confirmation)) {
        return None;
    }
    Some(Code::StoreError.error(
        format!(
            "the reply is a web page that does not confirm the write, perhaps one to sign in: {}",
            reason(body)
        ),
        "Check the dataset's `auth`, and that its URLs lead to the store itself.",
    ))
}

/// The report of a failure with which a body ends: a JSON object, or a Java exception.
fn closing_report(body: &str) -> Option<&str> {
    let is_report = |json: Value| {
        json["code"].as_str().is_some_and(|code| code.ends_with("Exception"))
            || json["exception"].is_string()
            || json["error"].is_string()
    };
    let mut objects = body.rmatch_indices('{').map(|(start, _)| &body[start..]);
    let json = objects.find_map(|rest| Some((rest, serde_json::from_str(rest).ok()?)));
    if let Some((text, json)) = json
        && is_report(json)
    {
        return Some(text);
    }
    let trace = body.find("\n\tat ")?;
    Some(&body[body[..trace].rfind('\n').map_or(0, |start| start + 1)..])
}
