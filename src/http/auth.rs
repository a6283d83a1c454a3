//! Finds the principal behind a bearer token. The token goes no further than this.

use std::sync::Arc;

use hyper::HeaderMap;
use hyper::header::AUTHORIZATION;
use jsonwebtoken::Validation;
use jsonwebtoken::errors::ErrorKind;
use serde_json::Value;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::jwks::Jwks;
use crate::config::OAuth;
use crate::router::{Caller, Registry};
use crate::text::clip;

/// Seconds by which the issuer's clock may differ from ours.
const LEEWAY: u64 = 5;

pub enum Refusal {
    NoToken,
    /// With the reason, which quotes no secret.
    InvalidToken(String),
    /// The token is good, but this subject of it is no principal's.
    Stranger(String),
}

pub async fn authenticate(
    headers: &HeaderMap,
    registry: &Registry,
    jwks: &Arc<Jwks>,
) -> Result<Arc<Caller>, Refusal> {
    if !registry.requires_token {
        return Ok(registry.local.clone());
    }
    let given = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let token = given
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .ok_or(Refusal::NoToken)?
        .1
        .trim();
    // Digests have one length, and every principal is compared, so the time tells nothing about a
    // token.
    let digest = Sha256::digest(token);
    let is_theirs = |caller: &&Arc<Caller>| {
        caller
            .rights
            .token
            .as_ref()
            .is_some_and(|own| Sha256::digest(own.expose()).ct_eq(&digest).into())
    };
    if let Some(caller) =
        registry.principals.iter().filter(is_theirs).fold(None, |_, caller| Some(caller))
    {
        return Ok(caller.clone());
    }
    let Some(oauth) = &registry.config.http.oauth else {
        return Err(Refusal::InvalidToken("no principal has it".into()));
    };
    let subject = subject(token, oauth, jwks).await.map_err(Refusal::InvalidToken)?;
    registry
        .principals
        .iter()
        .find(|caller| caller.rights.subject.as_ref() == Some(&subject))
        .cloned()
        .ok_or(Refusal::Stranger(subject))
}

/// The subject of an access token whose signature, issuer, audience and times are all right.
/// Otherwise what is wrong.
async fn subject(token: &str, oauth: &OAuth, jwks: &Arc<Jwks>) -> Result<String, String> {
    let header = jsonwebtoken::decode_header(token)
        .map_err(|_| "it is neither a principal's token nor a signed JWT")?;
    let mut validation = Validation::new(header.alg);
    validation.set_issuer(&[&oauth.issuer]);
    validation.set_audience(&[&oauth.audience]);
    validation.set_required_spec_claims(&["exp", "iss", "aud"]);
    (validation.leeway, validation.validate_nbf) = (LEEWAY, true);
    let keys = jwks.keys(&oauth.jwks_url, header.kid.as_deref()).await;
    // The token names its algorithm, so it must not be able to have a public key taken for a shared
    // secret.
    let fitting = keys.iter().filter(|key| key.key.family() == header.alg.family());
    let mut why = "no key at `http.oauth.jwks_url` fits its `kid` and `alg`".to_owned();
    for key in fitting {
        let claims = match jsonwebtoken::decode::<Value>(token, &key.key, &validation) {
            Ok(token) => token.claims,
            Err(error) if *error.kind() == ErrorKind::InvalidSignature => {
                why = "its signature is wrong".into();
                continue;
            }
            Err(error) => return Err(explain(error.kind())),
        };
        if is_id_token(header.typ.as_deref(), &claims, oauth) {
            return Err("it is an OpenID ID token, and not an access token".into());
        }
        let subject = claims[&oauth.subject_claim].as_str().map(str::to_owned);
        return subject.ok_or_else(|| format!("it lacks the claim `{}`", oauth.subject_claim));
    }
    Err(why)
}

fn explain(fault: &ErrorKind) -> String {
    match fault {
        ErrorKind::ExpiredSignature => "it has expired".into(),
        ErrorKind::ImmatureSignature => "it is not valid yet".into(),
        ErrorKind::InvalidIssuer => "its issuer is not `http.oauth.issuer`".into(),
        ErrorKind::InvalidAudience => "its audience is not `http.oauth.audience`".into(),
        ErrorKind::MissingRequiredClaim(name) => format!("it lacks the claim `{}`", clip(name, 20)),
        _ => "it is malformed".into(),
    }
}

/// An ID token tells a client who has signed in. It is handed to browsers and kept in logs, and
/// grants nothing.
///
/// Few issuers use [`at+jwt`](https://www.rfc-editor.org/rfc/rfc9068#section-2.1), so the claims decide too.
fn is_id_token(media_type: Option<&str>, claims: &Value, oauth: &OAuth) -> bool {
    let media_type = media_type.unwrap_or("jwt").to_ascii_lowercase();
    let media_type = media_type.trim_start_matches("application/");
    // Keycloak and Cognito say what a token is for.
    let purpose = claims["typ"]
        .as_str()
        .or(claims["token_use"].as_str())
        .unwrap_or_default()
        .to_ascii_lowercase();
    if media_type == "at+jwt" || matches!(purpose.as_str(), "bearer" | "access") {
        return false;
    }
    let has_any = |names: &[&str]| names.iter().any(|name| claims.get(name).is_some());
    let grants_access = has_any(&["scope", "scp", "roles", "client_id"]);
    let is_for_its_client = claims["azp"] == oauth.audience.as_str();
    media_type.ends_with("+jwt")
        || purpose == "id"
        || has_any(&["nonce", "at_hash", "c_hash", "s_hash"])
        || (!grants_access && (is_for_its_client || has_any(&["auth_time"])))
}
