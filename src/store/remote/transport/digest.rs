//! [Digest authentication](https://www.rfc-editor.org/rfc/rfc7616): finds a store's challenge, and
//! answers it.

use digest_auth::{AuthContext, HttpMethod, WwwAuthenticateHeader};
use http_auth::{ChallengeParser, ChallengeRef};
use reqwest::header::{HeaderMap, WWW_AUTHENTICATE};
use url::Position;

use super::request::Request;

/// The first Digest challenge that can be answered, if there is one. One header may hold several
/// challenges, in upper or lower case.
pub fn challenge(headers: &HeaderMap) -> Option<WwwAuthenticateHeader> {
    let lines = headers.get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
    let offers = lines.flat_map(|line| ChallengeParser::new(line).map_while(Result::ok));
    offers
        .filter(|offer| offer.scheme.eq_ignore_ascii_case("digest"))
        .find_map(|offer| digest_auth::parse(&normalized(&offer)).ok())
}

/// The `Authorization` header for a request. `None` if the challenge cannot be met.
pub fn answer(
    challenge: &mut WwwAuthenticateHeader,
    username: &str,
    password: &str,
    request: &Request,
) -> Option<String> {
    let target = &request.url[Position::BeforePath..Position::AfterQuery];
    let body = Some(request.body.as_ref());
    let method = HttpMethod::from(request.method.as_str());
    let context = AuthContext::new_with_method(username, password, target, body, method);
    Some(challenge.respond(&context).ok()?.to_header_string())
}

/// The challenge's parameters in the one spelling that `digest_auth` reads.
fn normalized(offer: &ChallengeRef<'_>) -> String {
    let mut parameters = Vec::new();
    for (name, value) in &offer.params {
        let name = name.to_ascii_lowercase();
        let value = value.as_escaped();
        let value = match name.as_str() {
            "algorithm" | "charset" => value.to_ascii_uppercase().replace("-SESS", "-sess"),
            "qop" => value.to_ascii_lowercase(),
            _ => value.to_owned(),
        };
        parameters.push(format!("{name}=\"{value}\""));
    }
    parameters.join(", ")
}
