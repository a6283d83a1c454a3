//! Signs requests to Neptune with
//! [AWS Signature Version 4](https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_sigv.html).

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;

use super::request::Request;
use crate::config::AwsKeys;

/// Neptune's name as a service.
pub const NEPTUNE: &str = "neptune-db";

/// The names and values of the headers that sign a request. `None` if it cannot be signed.
pub fn headers(
    keys: &AwsKeys,
    service: &str,
    request: &Request,
    time: SystemTime,
) -> Option<Vec<(String, String)>> {
    let identity = credentials(keys).into();
    let parameters = SigningParams::builder()
        .identity(&identity)
        .region(&keys.region)
        .name(service)
        .time(time)
        .settings(SigningSettings::default())
        .build()
        .ok()?;
    let (instructions, _) = sign(signable(request)?, &parameters.into()).ok()?.into_parts();
    Some(instructions.headers().map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
}

fn credentials(keys: &AwsKeys) -> Credentials {
    let session_token = keys.session_token.as_ref().map(|token| token.expose().to_owned());
    Credentials::new(keys.key_id.expose(), keys.secret.expose(), session_token, None, "environment")
}

fn signable(request: &Request) -> Option<SignableRequest<'_>> {
    let mut headers = Vec::new();
    if !request.body.is_empty() {
        headers.push(("content-type", request.content_type.as_str()));
    }
    let method = request.method.as_str();
    let body = SignableBody::Bytes(&request.body);
    SignableRequest::new(method, request.url.as_str(), headers.into_iter(), body).ok()
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::super::operation::FORM_MEDIA_TYPE;
    use super::*;

    /// Cases of AWS's Signature Version 4 test suite, with its example keys and its time,
    /// 2015-08-30T12:36:00Z.
    #[test]
    fn signatures_are_the_published_ones() {
        let keys = AwsKeys {
            region: "us-east-1".into(),
            key_id: "AKIDEXAMPLE".to_owned().into(),
            secret: "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY".to_owned().into(),
            session_token: None,
        };
        let time = UNIX_EPOCH + Duration::from_secs(1_440_938_160);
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
            let request = Request {
                method: method.parse().expect("a method"),
                url: format!("https://example.amazonaws.com/{target}").parse().expect("a URL"),
                accept: "*/*",
                may_be_compressed: true,
                content_type: FORM_MEDIA_TYPE.into(),
                body: body.into(),
            };
            let headers = headers(&keys, "service", &request, time).expect("a signature");
            assert!(
                headers
                    .iter()
                    .any(|(name, value)| name == "authorization" && value.ends_with(signature)),
                "{headers:?}"
            );
        }
    }
}
