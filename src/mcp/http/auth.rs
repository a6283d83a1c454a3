//! Finds the principal behind a bearer token. The token goes no further than this.

use std::sync::Arc;

use hyper::HeaderMap;
use hyper::header::AUTHORIZATION;
use jsonwebtoken::Validation;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::jwks::Jwks;
use crate::config::OAuth;
use crate::router::{Caller, Registry};

/// Seconds by which the issuer's clock may differ from ours.
const LEEWAY: u64 = 5;

pub enum Refusal {
    NoToken,
    InvalidToken,
    /// The token is good, but its subject is no principal's.
    Stranger,
}

pub async fn authenticate(headers: &HeaderMap, registry: &Registry, jwks: &Arc<Jwks>) -> Result<Arc<Caller>, Refusal> {
    if !registry.requires_token {
        return Ok(registry.local.clone());
    }
    let given = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let token = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or(Refusal::NoToken)?.1.trim();
    // Digests have one length, and every principal is compared, so the time tells nothing about a token.
    let digest = Sha256::digest(token);
    let is_theirs = |caller: &&Arc<Caller>| {
        caller.rights.token.as_ref().is_some_and(|own| Sha256::digest(own.expose()).ct_eq(&digest).into())
    };
    if let Some(caller) = registry.principals.iter().filter(is_theirs).fold(None, |_, caller| Some(caller)) {
        return Ok(caller.clone());
    }
    let subject = subject(token, registry.config.http.oauth.as_ref().ok_or(Refusal::InvalidToken)?, jwks)
        .await
        .ok_or(Refusal::InvalidToken)?;
    registry
        .principals
        .iter()
        .find(|caller| caller.rights.subject.as_ref() == Some(&subject))
        .cloned()
        .ok_or(Refusal::Stranger)
}

/// The subject of a JWT whose signature, issuer, audience and times are all right.
async fn subject(token: &str, oauth: &OAuth, jwks: &Arc<Jwks>) -> Option<String> {
    #[derive(Deserialize)]
    struct Claims {
        sub: String,
    }

    let header = jsonwebtoken::decode_header(token).ok()?;
    let mut validation = Validation::new(header.alg);
    validation.set_issuer(&[&oauth.issuer]);
    validation.set_audience(&[&oauth.audience]);
    validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
    (validation.leeway, validation.validate_nbf) = (LEEWAY, true);
    let keys = jwks.keys(&oauth.jwks_url, header.kid.as_deref()).await;
    // The token names its algorithm, so it must not be able to have a public key taken for a shared secret.
    let mut fitting = keys.iter().filter(|key| key.key.family() == header.alg.family());
    fitting
        .find_map(|key| jsonwebtoken::decode::<Claims>(token, &key.key, &validation).ok())
        .map(|token| token.claims.sub)
}
