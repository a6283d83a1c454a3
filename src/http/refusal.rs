//! Turns a request away for its token, its host or its origin, and logs that.

use axum::http::header::WWW_AUTHENTICATE;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::Response;

use super::discovery::Discovery;
use super::reply;
use super::site::Arrival;
use crate::router::{Event, RefusalOutcome};
use crate::text::clip;

const MAX_LOGGED_PATH_BYTES: usize = 200;

pub fn forbidden(arrival: &Arrival, principal: Option<&str>, reason: &str) -> Response {
    refuse(arrival, StatusCode::FORBIDDEN, principal, reason)
}

/// A 401 with a [challenge](https://www.rfc-editor.org/rfc/rfc6750#section-3). With OAuth, that
/// leads the client to the issuer.
pub fn unauthorized(
    arrival: &Arrival,
    headers: &HeaderMap,
    error_code: Option<&str>,
    reason: &str,
) -> Response {
    let mut challenge = r#"Bearer realm="sparqlmux""#.to_owned();
    if let Some(code) = error_code {
        challenge += &format!(r#", error="{code}""#);
    }
    if let Some(discovery) = Discovery::new(&arrival.registry.config.http, headers) {
        challenge += &discovery.challenge_parameters();
    }
    let mut response = refuse(arrival, StatusCode::UNAUTHORIZED, None, reason);
    if let Ok(challenge) = HeaderValue::try_from(challenge) {
        response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
    }
    response
}

fn refuse(
    arrival: &Arrival,
    status: StatusCode,
    principal: Option<&str>,
    reason: &str,
) -> Response {
    let path = &clip(arrival.uri.path(), MAX_LOGGED_PATH_BYTES);
    tracing::warn!("refused a request for {path} with {status}: {reason}");
    let outcome = if status == StatusCode::UNAUTHORIZED {
        RefusalOutcome::Unauthorized
    } else {
        RefusalOutcome::Forbidden
    };
    let event = Event::Refusal { outcome, status: status.as_u16(), path, principal, reason };
    arrival.registry.record_event(&event);
    reply::error(status, reason)
}
