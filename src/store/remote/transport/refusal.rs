//! Turns a reply whose status is not a success into a fault with the right code.

use std::time::{Duration, SystemTime};

use reqwest::Response;
use reqwest::header::{LOCATION, RETRY_AFTER, WWW_AUTHENTICATE};
use tokio::time::{Instant, timeout_at};

use super::client::{Client, header_text};
use super::fault::{Cause, DEFAULT_PAUSE, Fault, TIMEOUT_HINT};
use super::request::Request;
use super::{advice, reason};
use crate::error::Code;
use crate::text::clip;

/// How much of a reply is read. A store's reason comes first, before any stack trace.
const MAX_REASON_BYTES: usize = 16 << 10;

/// How long to wait for the reason, once the status has said that there is one.
const MAX_REASON_WAIT: Duration = Duration::from_secs(1);

/// The pause after a 429 that names none.
const DEFAULT_THROTTLE: Duration = Duration::from_secs(1);

/// A store that asks for more than a day is broken, and should be noticed when it is mended.
const MAX_PAUSE: Duration = Duration::from_secs(86_400);

/// What a reply says of why its request failed.
pub struct Refusal {
    status: u16,
    /// The store's own words, without secrets.
    reason: String,
    /// The pause that the store asks for.
    retry_after: Option<Duration>,
    /// Where a redirect leads, without its query or secrets.
    location: String,
    /// The first scheme of authentication that the store offers.
    auth_scheme: Option<String>,
}

impl Refusal {
    pub async fn read(response: Response, client: &Client) -> Self {
        let status = response.status().as_u16();
        let headers = response.headers();
        let retry_after = header_text(headers, RETRY_AFTER).and_then(parse_retry_after);
        let location = header_text(headers, LOCATION).unwrap_or("elsewhere");
        let location = client.scrub(before(location, '?'));
        let challenge = header_text(headers, WWW_AUTHENTICATE);
        let auth_scheme = challenge.map(|challenge| before(challenge, ' ').to_owned());
        let body = read_briefly(response).await;
        let reason = reason::extract(&client.scrub(&String::from_utf8_lossy(&body)));
        Self { status, reason, retry_after, location, auth_scheme }
    }

    /// The fault of `request`. A vendor may have a `timeout_status` beside 408 and 504.
    pub fn into_fault(self, request: &Request, timeout_status: Option<u16>) -> Fault {
        let Self { status, reason, .. } = &self;
        let message = match status {
            404 => format!("the store answered HTTP 404 at {}: {reason}", request.address()),
            _ => format!("the store answered HTTP {status}: {reason}"),
        };
        let fault = if self.is_timeout(timeout_status) {
            Fault::lasting(Code::Timeout.error(message, TIMEOUT_HINT))
        } else {
            Fault { cause: self.cause(), ..self.classify(message) }
        };
        Fault {
            pauses_all_requests: fault.error.code == Code::Busy && self.retry_after.is_some(),
            error: fault.error.with_http_status(self.status),
            ..fault
        }
    }

    fn is_timeout(&self, timeout_status: Option<u16>) -> bool {
        matches!(self.status, 408 | 504)
            || (timeout_status == Some(self.status) && self.retry_after.is_none())
            || (self.status >= 500 && reason::says_timeout(&self.reason))
    }

    fn cause(&self) -> Cause {
        match self.status {
            400 if reason::says_no_form_with_parameters(&self.reason) => {
                Cause::FormAtUrlWithParameters
            }
            405 => Cause::MethodNotAllowed,
            500.. if reason::says_busy(&self.reason) => Cause::TurnedAway,
            _ => Cause::Other,
        }
    }

    /// Chooses the code, the hint and the pause of a refusal that is not a timeout.
    fn classify(&self, message: String) -> Fault {
        let is_busy = reason::says_busy(&self.reason);
        match self.status {
            429 => Fault::throttled(message, self.retry_after.unwrap_or(DEFAULT_THROTTLE)),
            503 if is_busy || self.retry_after.is_some() => {
                Fault::throttled(message, self.retry_after.unwrap_or(DEFAULT_PAUSE))
            }
            500.. if is_busy => {
                let hint = "The store is busy, or another write was in the way. Try again.";
                Fault::transient(Code::Busy.error(message, hint))
            }
            502 | 503 => {
                let hint = "The store is unavailable. Try again shortly.";
                Fault::transient(Code::Unreachable.error(message, hint))
            }
            500 if reason::says_deadlock(&self.reason) => {
                let hint = "The store gave up on a lock. Try again.";
                Fault::transient(Code::Busy.error(message, hint))
            }
            300..=399 => Fault::lasting(Code::StoreError.error(message, self.redirect_hint())),
            401 | 403 => Fault::lasting(Code::StoreError.error(message, self.auth_hint())),
            404..=406 | 415 => {
                let hint = "Check the dataset's `url` and `kind`.";
                Fault::lasting(Code::StoreError.error(message, hint))
            }
            413 | 414 | 431 => {
                let hint = "The store refuses a request of this size. Split it.";
                Fault::lasting(Code::TooLarge.error(message, hint))
            }
            _ => Fault::lasting(advice::store_error(message, &self.reason)),
        }
    }

    fn redirect_hint(&self) -> String {
        let target = clip(&self.location, 200);
        format!("Redirects are not followed. If {target} is right, make it the dataset's `url`.")
    }

    fn auth_hint(&self) -> String {
        let hint = "Check the dataset's `auth`, and the account's rights.";
        match &self.auth_scheme {
            Some(scheme) => format!("{hint} The store asks for {}.", clip(scheme, 20)),
            None => hint.to_owned(),
        }
    }
}

/// As much of a body's start as comes in [`MAX_REASON_WAIT`].
async fn read_briefly(mut response: Response) -> Vec<u8> {
    let deadline = Instant::now() + MAX_REASON_WAIT;
    let mut body = Vec::new();
    while body.len() < MAX_REASON_BYTES
        && let Ok(Ok(Some(chunk))) = timeout_at(deadline, response.chunk()).await
    {
        body.extend_from_slice(&chunk);
    }
    body
}

/// The pause of a [`Retry-After`](https://www.rfc-editor.org/rfc/rfc9110#section-10.2.3) header.
/// `None` if it is neither a number of seconds nor a date.
fn parse_retry_after(value: &str) -> Option<Duration> {
    let pause = match value.trim().parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => {
            let date = httpdate::parse_http_date(value).ok()?;
            date.duration_since(SystemTime::now()).unwrap_or_default()
        }
    };
    Some(pause.min(MAX_PAUSE))
}

/// `text` up to the first `separator`, or all of it.
fn before(text: &str, separator: char) -> &str {
    text.split_once(separator).map_or(text, |(start, _)| start)
}
