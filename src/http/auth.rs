//! Finds the principal behind a bearer token. The token goes to no store and into no log.

use std::borrow::Cow;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::jwks::Jwks;
use super::jwt::{self, Bearer};
use super::site::{Arrival, Site};
use super::{refusal, reply};
use crate::router::{Caller, MAX_SUBJECT_BYTES, Registry, Rejection};
use crate::text::clip;

const MAX_QUOTED_CLAIM_BYTES: usize = 200;

/// Extracts who is calling. It refuses a request that needs a token and has no good one.
pub struct Authenticated {
    pub caller: Arc<Caller>,
    pub arrival: Arrival,
}

/// Extracts who is calling, and refuses all but administrators and monitors.
pub struct Monitor {
    pub caller: Arc<Caller>,
    pub registry: Arc<Registry>,
}

enum TokenFault {
    Missing,
    /// With the reason, which quotes no secret.
    Invalid(String),
    /// The token is good, but no principal has its subject or one of its groups.
    Unknown(Bearer),
    /// The token is good, but there is no room for another subject.
    Crowded,
}

impl FromRequestParts<Arc<Site>> for Authenticated {
    type Rejection = Response;

    async fn from_request_parts(head: &mut Parts, site: &Arc<Site>) -> Result<Self, Response> {
        // It is taken out, so that a long subscription does not keep an old configuration alive.
        let Some(arrival) = head.extensions.remove::<Arrival>() else {
            return Err(StatusCode::INTERNAL_SERVER_ERROR.into_response());
        };
        match authenticate(&head.headers, &arrival.registry, &site.jwks).await {
            Ok(caller) => Ok(Self { caller, arrival }),
            Err(fault) => Err(fault.refuse(&arrival, &head.headers)),
        }
    }
}

impl FromRequestParts<Arc<Site>> for Monitor {
    type Rejection = Response;

    async fn from_request_parts(head: &mut Parts, site: &Arc<Site>) -> Result<Self, Response> {
        let Authenticated { caller, arrival } =
            Authenticated::from_request_parts(head, site).await?;
        if !caller.rights.may_monitor() {
            let reason = "This is for administrators, and for principals with `monitor`.";
            return Err(refusal::forbidden(&arrival, Some(&caller.name), reason));
        }
        Ok(Self { caller, registry: arrival.registry })
    }
}

impl TokenFault {
    fn refuse(self, arrival: &Arrival, headers: &HeaderMap) -> Response {
        match self {
            Self::Missing => {
                let message = "Send a token, as `Authorization: Bearer TOKEN`.";
                refusal::unauthorized(arrival, headers, None, message)
            }
            Self::Invalid(reason) => {
                let message = format!("The token is not valid: {reason}.");
                refusal::unauthorized(arrival, headers, Some("invalid_token"), &message)
            }
            Self::Unknown(bearer) => refusal::forbidden(arrival, None, &explain_unknown(&bearer)),
            Self::Crowded => {
                tracing::warn!("refused a new subject, since too many are active");
                let message = "Too many callers are active. Try again in a minute.";
                reply::error(StatusCode::SERVICE_UNAVAILABLE, message)
            }
        }
    }
}

async fn authenticate(
    headers: &HeaderMap,
    registry: &Registry,
    jwks: &Arc<Jwks>,
) -> Result<Arc<Caller>, TokenFault> {
    if !registry.requires_token {
        return Ok(registry.local.clone());
    }
    let token = &*token(headers).ok_or(TokenFault::Missing)?;
    if let Some(caller) = registry.roster.owner_of_token(token) {
        return Ok(caller.clone());
    }
    let Some(oauth) = &registry.config.http.oauth else {
        return Err(TokenFault::Invalid("no principal has it".into()));
    };
    let bearer = jwt::verified_bearer(token, oauth, jwks).await.map_err(TokenFault::Invalid)?;
    match registry.roster.bearer_of(&bearer.subject, &bearer.groups) {
        Ok(caller) => Ok(caller),
        Err(Rejection::Unknown) => Err(TokenFault::Unknown(bearer)),
        Err(Rejection::UnfitSubject) => Err(TokenFault::Invalid(format!(
            "its subject is blank, or longer than {MAX_SUBJECT_BYTES} bytes"
        ))),
        Err(Rejection::Crowded) => Err(TokenFault::Crowded),
    }
}

/// The refusal of a token that fits no principal. It quotes the subject and the groups, so that the
/// operator can tell a wrong claim from a wrong group.
fn explain_unknown(bearer: &Bearer) -> String {
    let subject = clip(&bearer.subject, MAX_QUOTED_CLAIM_BYTES);
    let groups = if bearer.groups.is_empty() {
        "and it has no groups in `http.oauth.groups_claim`".to_owned()
    } else {
        let listed = format!("{:?}", bearer.groups);
        format!("or one of its groups, {}", clip(&listed, MAX_QUOTED_CLAIM_BYTES))
    };
    format!(
        "No principal has this token's subject, {subject:?}, {groups}. The operator can add one."
    )
}

/// A bearer token, or the password of Basic credentials, which are all that many SPARQL clients can
/// send. No challenge offers Basic, so a browser never keeps them and sends them by itself.
fn token(headers: &HeaderMap) -> Option<Cow<'_, str>> {
    let (scheme, credentials) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") {
        return Some(credentials.trim().into());
    }
    if !scheme.eq_ignore_ascii_case("basic") {
        return None;
    }
    let pair = String::from_utf8(BASE64_STANDARD.decode(credentials.trim()).ok()?).ok()?;
    Some(pair.split_once(':')?.1.to_owned().into())
}
