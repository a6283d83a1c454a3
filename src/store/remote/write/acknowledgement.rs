//! Reads the reply to a write. A status of 200 may be a sign-in page's, or may have been sent
//! before the write failed.

use reqwest::header::CONTENT_TYPE;
use reqwest::{Response, StatusCode};
use serde_json::Value;

use crate::error::{Code, Error, Result};
use crate::fetch::root_cause;
use crate::store::remote::transport::{Client, TIMEOUT_HINT, header_text, reason};
use crate::text::one_line;

/// What is kept of a long reply's end, where a failure is reported.
const MAX_TAIL_BYTES: usize = 64 << 10;

/// What the pages say with which Fuseki, Blazegraph and Virtuoso answer a write, in lower case.
const CONFIRMATIONS: [&str; 6] = [
    "update succeeded",
    "success triples",
    "success quads",
    "mutationcount",
    "-- done",
    "-- nothing to do",
];

/// Gives the reply's HTTP status. Fails unless the reply says that the write was made.
pub async fn confirm(response: Response, client: &Client) -> Result<u16> {
    let status = response.status();
    let media_type = header_text(response.headers(), CONTENT_TYPE).unwrap_or_default();
    let has_html_type = media_type.to_ascii_lowercase().contains("html");
    let tail = read_tail(response).await.map_err(broke_off)?;
    let body = client.scrub(&String::from_utf8_lossy(&tail));

    let error = if status == StatusCode::ACCEPTED {
        Code::StoreError.error("the store only queued the write", "Wait for it.")
    } else if let Some(report) = json_report(&body).or_else(|| java_exception(&body)) {
        reported_failure(report)
    } else if is_web_page(&body, has_html_type) && !confirms_write(&body) {
        unconfirmed(&body)
    } else {
        return Ok(status.as_u16());
    };
    Err(error.with_http_status(status.as_u16()))
}

async fn read_tail(mut response: Response) -> reqwest::Result<Vec<u8>> {
    let mut tail = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        tail.extend_from_slice(&chunk);
        tail.drain(..tail.len().saturating_sub(MAX_TAIL_BYTES));
    }
    Ok(tail)
}

/// The JSON object with which a body ends, if that reports a failure.
fn json_report(body: &str) -> Option<&str> {
    for (start, _) in body.rmatch_indices('{') {
        let text = &body[start..];
        let Ok(object) = serde_json::from_str::<Value>(text) else { continue };
        let is_failure = object["code"].as_str().is_some_and(|code| code.ends_with("Exception"))
            || object["exception"].is_string()
            || object["error"].is_string();
        return if is_failure { Some(text) } else { None };
    }
    None
}

/// The body from the line before its first Java stack trace, if it has one.
fn java_exception(body: &str) -> Option<&str> {
    let trace = body.find("\n\tat ")?;
    let line_start = body[..trace].rfind('\n').map_or(0, |line_break| line_break + 1);
    Some(&body[line_start..])
}

fn is_web_page(body: &str, has_html_type: bool) -> bool {
    let body = body.trim_start().to_ascii_lowercase();
    (has_html_type && body.contains('<'))
        || body.starts_with("<html")
        || body.starts_with("<!doctype html")
}

fn confirms_write(page: &str) -> bool {
    let words = one_line(&reason::without_tags(&page.to_ascii_lowercase()));
    CONFIRMATIONS.iter().any(|confirmation| words.contains(confirmation))
}

fn broke_off(failure: reqwest::Error) -> Error {
    let cause = root_cause(&failure.without_url());
    let message = format!("the reply to the write broke off: {cause}");
    Code::Unreachable.error(message, "Check the store.")
}

fn reported_failure(report: &str) -> Error {
    let reason = reason::extract(report);
    let message = format!("the store began to answer, and then reported: {reason}");
    if reason::says_timeout(&reason) {
        Code::Timeout.error(message, TIMEOUT_HINT)
    } else if reason::says_busy(&reason) {
        Code::Busy.error(message, "The store is busy.")
    } else {
        Code::StoreError.error(message, "Read the store's reason.")
    }
}

fn unconfirmed(page: &str) -> Error {
    let words = reason::extract(page);
    let message = format!(
        "the reply is a web page that does not confirm the write, perhaps one to sign in: {words}"
    );
    let hint = "Check the dataset's `auth`, and that its URLs lead to the store itself.";
    Code::StoreError.error(message, hint)
}
