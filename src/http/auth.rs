//! Finds the principal behind a bearer token. The token goes to no store and into no log.

use std::borrow::Cow;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::jwks::Jwks;
use super::site::{Arrival, Site};
use super::{jwt, refusal};
use crate::router::{Caller, Registry};
use crate::text::clip;

const MAX_QUOTED_SUBJECT_BYTES: usize = 200;

/// Extracts who is calling. It refuses a request that needs a token and has no good one.
pub struct Authenticated {
    pub caller: Arc<Caller>,
    pub arrival: Arrival,
}

/// Extracts who is calling, and refuses all but administrators.
pub struct Administrator {
    pub caller: Arc<Caller>,
    pub registry: Arc<Registry>,
}

enum TokenFault {
    Missing,
    /// With the reason, which quotes no secret.
    Invalid(String),
    /// The token is good, but its subject is no principal's.
    UnknownSubject(String),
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

impl FromRequestParts<Arc<Site>> for Administrator {
    type Rejection = Response;

    async fn from_request_parts(head: &mut Parts, site: &Arc<Site>) -> Result<Self, Response> {
        let Authenticated { caller, arrival } =
            Authenticated::from_request_parts(head, site).await?;
        if !caller.rights.admin {
            let reason = "This is for administrators.";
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
            Self::UnknownSubject(subject) => {
                let subject = clip(&subject, MAX_QUOTED_SUBJECT_BYTES);
                let message = format!(
                    "No principal has this token's subject, {subject:?}. The operator can add one."
                );
                refusal::forbidden(arrival, None, &message)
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
    if let Some(caller) = owner_of_token(token, &registry.principals) {
        return Ok(caller.clone());
    }
    let Some(oauth) = &registry.config.http.oauth else {
        return Err(TokenFault::Invalid("no principal has it".into()));
    };
    let subject = jwt::verified_subject(token, oauth, jwks).await.map_err(TokenFault::Invalid)?;
    let has_subject = |caller: &&Arc<Caller>| caller.rights.subject.as_ref() == Some(&subject);
    match registry.principals.iter().find(has_subject) {
        Some(caller) => Ok(caller.clone()),
        None => Err(TokenFault::UnknownSubject(subject)),
    }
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

/// Digests have one length, and every principal is compared, so the time that this takes tells
/// nothing about a token.
fn owner_of_token<'a>(token: &str, principals: &'a [Arc<Caller>]) -> Option<&'a Arc<Caller>> {
    let digest = Sha256::digest(token);
    let mut owner = None;
    for caller in principals {
        if let Some(own_token) = &caller.rights.token
            && bool::from(Sha256::digest(own_token.expose()).ct_eq(&digest))
        {
            owner = Some(caller);
        }
    }
    owner
}
