//! Turns what a store says when it fails into an error with the right code.

use std::time::{Duration, SystemTime};

use reqwest::Response;
use reqwest::header::{LOCATION, RETRY_AFTER, WWW_AUTHENTICATE};

use super::client::{Client, Request};
use super::vendor::Vendor;
use crate::error::{Code, Error};
use crate::fetch::root_cause;
use crate::text::{clip, one_line};

/// A store's reason comes first in its reply, before any stack trace.
const REASON_BYTES: usize = 16 << 10;

/// How long to wait for the reason, once the status has said that there is one.
const REASON_WAIT: Duration = Duration::from_secs(1);

/// The pause before a second try, when the store names none.
const PAUSE: Duration = Duration::from_millis(100);

const TOO_LONG_FOR_VIRTUOSO: &str = "Virtuoso cannot compile so long a request. Send at most \
                                     4,000 rows of VALUES, or 2,000 triples to insert or delete, \
                                     at a time. To add more, call graph_post; to remove more, \
                                     describe them in DELETE { … } WHERE { … }.";

/// How stores say that a request ran out of time, in lower case.
const TIMEOUT_WORDS: [&str; 6] = [
    "timed out",
    "timeoutexception",
    "timelimitexceeded",
    "took too long",
    "due to timeout",
    "query deadline",
];
/// Neptune's names for a request that it turned away, and did not apply.
const BUSY_WORDS: [&str; 3] =
    ["throttlingexception", "concurrentmodificationexception", "toomanyrequestsexception"];

/// Pieces of stores' messages, each with what to do about it.
const ADVICE: [(&str, &str); 9] = [
    ("memory exhausted", TOO_LONG_FOR_VIRTUOSO),
    ("Too many arguments", TOO_LONG_FOR_VIRTUOSO),
    ("generated SQL text has exceeded", TOO_LONG_FOR_VIRTUOSO),
    (
        "QuadsOperationInTriplesMode",
        "This Blazegraph has no named graphs. The operator can set the dataset's `named_graphs = \
         false`.",
    ),
    (
        "Blank node",
        "This Virtuoso takes no blank nodes in INSERT DATA. Use INSERT { … } WHERE {}, or \
         graph_post.",
    ),
    (
        "Hash dictionary is full",
        "Virtuoso limits the size of a CONSTRUCT. Add a LIMIT, or page with sparql_select or \
         graph_get.",
    ),
    (
        "transitive start not given",
        "Virtuoso needs one end of a `+` or `*` path to be a fixed term.",
    ),
    (
        "SP031",
        "Virtuoso cannot compile this. If it is long, send at most 4,000 rows of VALUES or 2,000 \
         triples at a time.",
    ),
    (
        "Sorted TOP clause",
        "Virtuoso sorts at most 10,000 rows under LIMIT. Use this tool's `limit` and `offset` \
         instead.",
    ),
];

/// A failed attempt.
pub struct Fault {
    pub error: Error,
    /// How long to wait, if a read may be tried again.
    pub pause: Option<Duration>,
    /// The store asked for the pause, so it holds for every request.
    pub throttled: bool,
    /// The request never left.
    pub unsent: bool,
}

impl Fault {
    /// No reply came.
    pub fn transport(cause: reqwest::Error, url: &str) -> Self {
        let unsent = cause.is_connect();
        let verb = if unsent { "cannot connect to" } else { "got no reply from" };
        let error = Code::Unreachable.error(
            format!("{verb} {url}: {}", root_cause(&cause.without_url())),
            "Check that the store is running and that the dataset's `url` is right, then try \
             again.",
        );
        Self { error, pause: Some(PAUSE), throttled: false, unsent }
    }

    /// The reply's status is not a success.
    pub async fn status(
        mut response: Response,
        request: &Request,
        vendor: &Vendor,
        client: &Client,
    ) -> Self {
        let status = response.status().as_u16();
        let header = |name| {
            response.headers().get(name).and_then(|value| value.to_str().ok()).map(str::to_owned)
        };
        let (location, challenge) = (header(LOCATION), header(WWW_AUTHENTICATE));
        let asked = header(RETRY_AFTER).as_deref().and_then(retry_after);
        let mut body = Vec::new();
        let _ = tokio::time::timeout(REASON_WAIT, async {
            while body.len() < REASON_BYTES
                && let Ok(Some(chunk)) = response.chunk().await
            {
                body.extend_from_slice(&chunk);
            }
        })
        .await;
        let reason = reason(&client.scrub(&String::from_utf8_lossy(&body)));

        let lower = reason.to_ascii_lowercase();

        let timed_out = matches!(status, 408 | 504)
            || (vendor.timeout_status == Some(status) && asked.is_none())
            || (status >= 500 && says_timeout(&reason));
        let (code, hint, pause) = match status {
            _ if timed_out => (Code::Timeout, TIMEOUT_HINT.into(), None),
            429 => (
                Code::Busy,
                "Wait before you try again.".into(),
                asked.or(Some(Duration::from_secs(1))),
            ),
            503 if asked.is_some() => (Code::Busy, "Wait before you try again.".into(), asked),
            500.. if says_busy(&reason) => (
                Code::Busy,
                "The store is busy, or another write was in the way. Try again.".into(),
                Some(PAUSE),
            ),
            502 | 503 => (
                Code::Unreachable,
                "The store is unavailable. Try again shortly.".into(),
                Some(PAUSE),
            ),
            500 if lower.contains("deadlock") => {
                (Code::Busy, "The store gave up on a lock. Try again.".into(), Some(PAUSE))
            }
            300..=399 => {
                let target = client.scrub(
                    location
                        .as_deref()
                        .unwrap_or("elsewhere")
                        .split('?')
                        .next()
                        .unwrap_or_default(),
                );
                (
                    Code::StoreError,
                    format!(
                        "Redirects are not followed. If {} is right, make it the dataset's `url`.",
                        clip(&target, 200)
                    ),
                    None,
                )
            }
            401 | 403 => {
                let scheme = challenge
                    .as_deref()
                    .and_then(|offer| offer.split(' ').next())
                    .map(|scheme| format!(" The store asks for {}.", clip(scheme, 20)));
                (
                    Code::StoreError,
                    format!(
                        "Check the dataset's `auth`, and the account's rights.{}",
                        scheme.unwrap_or_default()
                    ),
                    None,
                )
            }
            404..=406 | 415 => {
                (Code::StoreError, "Check the dataset's `url` and `kind`.".into(), None)
            }
            413 | 414 | 431 => {
                (Code::TooLarge, "The store refuses a request of this size. Split it.".into(), None)
            }
            _ => {
                let advice = ADVICE
                    .iter()
                    .find(|(words, _)| reason.contains(words))
                    .map(|(_, advice)| *advice);
                (
                    Code::StoreError,
                    advice
                        .unwrap_or("Read the store's reason, and change the request to suit it.")
                        .into(),
                    None,
                )
            }
        };
        let place =
            if status == 404 { format!(" at {}", request.address()) } else { String::new() };
        let mut error = code
            .error(format!("the store answered HTTP {status}{place}: {reason}"), hint)
            .with_http_status(status);
        if let (Code::Busy, Some(pause), 429 | 503) = (code, pause, status) {
            error = error
                .with_hint(wait_hint(pause))
                .with("retry_after_s", pause.as_secs_f64().ceil() as u64);
        }
        Self { error, pause, throttled: code == Code::Busy && asked.is_some(), unsent: false }
    }
}

pub const TIMEOUT_HINT: &str =
    "Make the query more selective, or ask the operator to raise the time limit.";

pub fn says_timeout(reason: &str) -> bool {
    let reason = reason.to_ascii_lowercase();
    TIMEOUT_WORDS.iter().any(|words| reason.contains(words))
}

pub fn says_busy(reason: &str) -> bool {
    let reason = reason.to_ascii_lowercase();
    BUSY_WORDS.iter().any(|words| reason.contains(words))
}

pub fn wait_hint(pause: Duration) -> String {
    format!("The store is throttling requests. Try again in {} s.", pause.as_secs_f64().ceil())
}

/// Seconds, or an HTTP date.
fn retry_after(value: &str) -> Option<Duration> {
    // A day: a store that asks for more is broken, and should be noticed when it is mended.
    const LONGEST: Duration = Duration::from_secs(86_400);
    let seconds = value.trim().parse().ok().map(Duration::from_secs);
    let pause = seconds.or_else(|| {
        Some(
            httpdate::parse_http_date(value)
                .ok()?
                .duration_since(SystemTime::now())
                .unwrap_or_default(),
        )
    });
    pause.map(|pause| pause.min(LONGEST))
}

/// The plain words in an error page, which may be text, HTML or JSON.
pub fn reason(body: &str) -> String {
    let json = serde_json::from_str::<serde_json::Value>(body).ok();
    let field = json.as_ref().and_then(|json| {
        ["exception", "detailedMessage", "message", "error"]
            .iter()
            .find_map(|key| json.get(key)?.as_str())
    });
    let lower = body.to_ascii_lowercase();
    let text = match field {
        // Neptune names the kind of failure only in `code`.
        Some(text) if let Some(code) = json.as_ref().and_then(|json| json["code"].as_str()) => {
            format!("{code}: {text}")
        }
        Some(text) => text.to_owned(),
        None if lower.contains("<html") || lower.contains("<!doctype") => {
            without_tags(&body[lower.find("<body").unwrap_or(0)..])
        }
        // Blazegraph repeats the query before its exception, and Virtuoso after.
        None => {
            let start =
                body.strip_prefix("SPARQL-QUERY").and_then(|_| body.find("\njava.")).unwrap_or(0);
            body[start..].split("SPARQL query:").next().unwrap_or_default().to_owned()
        }
    };
    let text = one_line(&text);
    if text.is_empty() { "no reason given".into() } else { clip(&text, 400).into_owned() }
}

pub fn without_tags(html: &str) -> String {
    let text: Vec<_> = html
        .split('<')
        .map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text))
        .collect();
    [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#39;", "'"), ("&amp;", "&")]
        .iter()
        .fold(text.join(" "), |text, (entity, c)| text.replace(entity, c))
}
