//! [AWS Signature Version 4](https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_sigv.html), for Neptune.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;

use super::client::Request;
use crate::config::AwsKeys;

pub const NEPTUNE: &str = "neptune-db";

/// The headers that sign a request. Without them the store refuses it, and says why.
pub fn headers(
    keys: &AwsKeys,
    service: &str,
    request: &Request,
    time: SystemTime,
) -> Option<Vec<(String, String)>> {
    let session = keys.session_token.as_ref().map(|token| token.expose().to_owned());
    let identity =
        Credentials::new(keys.key_id.expose(), keys.secret.expose(), session, None, "environment")
            .into();
    let parameters =
        SigningParams::builder().identity(&identity).region(&keys.region).name(service).time(time);
    let parameters = parameters.settings(SigningSettings::default()).build().ok()?.into();
    let signed_headers = (!request.body.is_empty())
        .then_some(("content-type", request.content_type.as_str()))
        .into_iter();
    let signable = SignableRequest::new(
        request.method.as_str(),
        request.url.as_str(),
        signed_headers,
        SignableBody::Bytes(&request.body),
    );
    let (instructions, _) = sign(signable.ok()?, &parameters).ok()?.into_parts();
    Some(instructions.headers().map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    /// Cases of AWS's Signature Version 4 test suite, with its example keys and its time,
    /// 2015-08-30T12:36:00Z.
    #[test]
    fn signatures_are_the_published_ones() {
        let secret = "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY".to_owned().into();
        let keys = AwsKeys {
            region: "us-east-1".into(),
            key_id: "AKIDEXAMPLE".to_owned().into(),
            secret,
            session_token: None,
        };
        for (method, target, body, signature) in [
            ("GET", "", "", "5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31"),
            ("POST", "", "", "5da7c1a2acd57cee7505fc6676e4e544621c30862966e37dddb68e92efbe5d6b"),
            (
                "GET",
                "?Param2=value2&Param1=value1",
                "",
                "b97d918cfa904a5beff61c982a1b6f458b799221646efd99d3219ec94cdf2500",
            ),
            (
                "POST",
                "",
                "Param1=value1",
                "ff11897932ad3f4e8b18135d722051e5ac45fc38421b1da7b9d196a0fe09473a",
            ),
        ] {
            let url = format!("https://example.amazonaws.com/{target}").parse().expect("a URL");
            let request = Request {
                method: method.parse().expect("a method"),
                url,
                accept: "*/*",
                may_be_compressed: true,
                content_type: super::super::FORM.into(),
                body: body.into(),
            };
            let headers = headers(
                &keys,
                "service",
                &request,
                UNIX_EPOCH + Duration::from_secs(1_440_938_160),
            )
            .expect("a signature");
            assert!(
                headers
                    .iter()
                    .any(|(name, value)| name == "authorization" && value.ends_with(signature)),
                "{headers:?}"
            );
        }
    }
}
