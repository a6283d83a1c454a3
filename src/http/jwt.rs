//! Verifies an OAuth access token that is a [JWT](https://www.rfc-editor.org/rfc/rfc9068).

use std::sync::Arc;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, Header, Validation};
use serde_json::Value;

use super::jwks::Jwks;
use crate::config::OAuth;
use crate::text::clip;

/// How far the issuer's clock may differ from ours.
const MAX_CLOCK_SKEW_SECONDS: u64 = 5;

/// Whom an access token was given to.
pub struct Bearer {
    pub subject: String,
    pub groups: Vec<String>,
}

/// Fails, with the reason, unless the token's signature, issuer, audience and times are all right.
pub async fn verified_bearer(
    token: &str,
    oauth: &OAuth,
    jwks: &Arc<Jwks>,
) -> Result<Bearer, String> {
    let Ok(header) = jsonwebtoken::decode_header(token) else {
        return Err("it is neither a principal's token nor a signed JWT".into());
    };
    let claims = verified_claims(token, &header, oauth, jwks).await?;
    if is_id_token(&header, &claims, oauth) {
        return Err("it is an OpenID ID token, and not an access token".into());
    }
    let Some(subject) = claims[&oauth.subject_claim].as_str() else {
        return Err(format!("it lacks the claim `{}`", oauth.subject_claim));
    };
    Ok(Bearer { subject: subject.to_owned(), groups: groups(&claims, &oauth.groups_claim) })
}

/// A single string is one group. It is not split, since a group's name may have spaces.
fn groups(claims: &Value, path: &str) -> Vec<String> {
    let groups = match claim_at(claims, path) {
        Some(Value::Array(groups)) => groups.as_slice(),
        Some(group) => std::slice::from_ref(group),
        None => &[],
    };
    groups.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

/// The claim with this name, or else at this dotted path. Names may have dots of their own, as a
/// URL does, so the longest name that fits is tried first.
fn claim_at<'a>(claims: &'a Value, path: &str) -> Option<&'a Value> {
    if let Some(claim) = claims.get(path) {
        return Some(claim);
    }
    let mut dots = path.rmatch_indices('.');
    dots.find_map(|(dot, _)| claim_at(claims.get(&path[..dot])?, &path[dot + 1..]))
}

async fn verified_claims(
    token: &str,
    header: &Header,
    oauth: &OAuth,
    jwks: &Arc<Jwks>,
) -> Result<Value, String> {
    let validation = validation(header.alg, oauth);
    let mut reason = "no key at `http.oauth.jwks_url` fits its `kid` and `alg`";
    for key in jwks.keys(&oauth.jwks_url, header.kid.as_deref()).await {
        // The token names its own algorithm, and must not have a public key taken for a secret.
        if key.family() != header.alg.family() {
            continue;
        }
        match jsonwebtoken::decode(token, &key, &validation) {
            Ok(token) => return Ok(token.claims),
            Err(error) if *error.kind() == ErrorKind::InvalidSignature => {
                reason = "its signature is wrong";
            }
            Err(error) => return Err(explain(error.kind())),
        }
    }
    Err(reason.into())
}

fn validation(algorithm: Algorithm, oauth: &OAuth) -> Validation {
    let mut validation = Validation::new(algorithm);
    validation.set_issuer(&[&oauth.issuer]);
    validation.set_audience(&[&oauth.audience]);
    validation.set_required_spec_claims(&["exp", "iss", "aud"]);
    validation.leeway = MAX_CLOCK_SKEW_SECONDS;
    validation.validate_nbf = true;
    validation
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

/// Whether a token only tells a client who has signed in. Such a token is handed to browsers and
/// kept in logs, and grants nothing.
///
/// Few issuers mark an access token as [`at+jwt`], so the claims decide too.
///
/// [`at+jwt`]: https://www.rfc-editor.org/rfc/rfc9068#section-2.1
fn is_id_token(header: &Header, claims: &Value, oauth: &OAuth) -> bool {
    let media_type = header.typ.as_deref().unwrap_or("jwt").to_ascii_lowercase();
    let media_type = media_type.trim_start_matches("application/");
    // Keycloak and Cognito say what a token is for.
    let purpose = claims["typ"].as_str().or(claims["token_use"].as_str());
    let purpose = purpose.unwrap_or_default().to_ascii_lowercase();
    if media_type == "at+jwt" || purpose == "bearer" || purpose == "access" {
        return false;
    }
    if media_type.ends_with("+jwt") || purpose == "id" {
        return true;
    }
    let has_any = |names: &[&str]| names.iter().any(|name| claims.get(name).is_some());
    if has_any(&["nonce", "at_hash", "c_hash", "s_hash"]) {
        return true;
    }
    let grants_access = has_any(&["scope", "scp", "roles", "client_id"]);
    let is_for_its_client = claims["azp"] == oauth.audience.as_str();
    !grants_access && (is_for_its_client || has_any(&["auth_time"]))
}
