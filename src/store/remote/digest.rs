//! Finds the [Digest](https://www.rfc-editor.org/rfc/rfc7616) challenge among those that a store offers.

use digest_auth::WwwAuthenticateHeader;
use http_auth::{ChallengeParser, ChallengeRef};
use reqwest::header::{HeaderMap, WWW_AUTHENTICATE};

/// The first Digest challenge that can be answered. One header may hold several challenges, in any
/// case.
pub fn challenge(headers: &HeaderMap) -> Option<WwwAuthenticateHeader> {
    let lines = headers.get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
    lines
        .flat_map(|line| ChallengeParser::new(line).map_while(Result::ok))
        .filter(|offer| offer.scheme.eq_ignore_ascii_case("digest"))
        .find_map(|offer| digest_auth::parse(&normalized(&offer)).ok())
}

/// The challenge's parameters in the one spelling that `digest_auth` reads.
fn normalized(offer: &ChallengeRef<'_>) -> String {
    let mut parameters = Vec::new();
    for (name, value) in &offer.params {
        let name = name.to_ascii_lowercase();
        let value = match name.as_str() {
            "algorithm" | "charset" => {
                value.as_escaped().to_ascii_uppercase().replace("-SESS", "-sess")
            }
            "qop" => value.as_escaped().to_ascii_lowercase(),
            _ => value.as_escaped().to_owned(),
        };
        parameters.push(format!("{name}=\"{value}\""));
    }
    parameters.join(", ")
}
