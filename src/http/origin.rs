//! Checks Host and Origin, so that a web page cannot reach a server on its visitor's machine.

use std::net::IpAddr;

use hyper::Request;
use hyper::header::{HOST, ORIGIN};
use hyper::http::uri::Authority;
use url::Url;

use crate::config::Http;

/// Whether a proxy says that it has passed the request on.
pub fn is_forwarded<B>(request: &Request<B>) -> bool {
    let names = [
        "forwarded",
        "via",
        "x-real-ip",
        "x-client-ip",
        "true-client-ip",
        "cf-connecting-ip",
        "x-original-forwarded-for",
    ];
    request
        .headers()
        .keys()
        .any(|name| name.as_str().starts_with("x-forwarded-") || names.contains(&name.as_str()))
}

/// Whether the request names one host, which is one of ours.
pub fn allows_host<B>(request: &Request<B>, settings: &Http, listening: IpAddr) -> bool {
    let given: Vec<_> = request
        .headers()
        .get_all(HOST)
        .iter()
        .map(|host| Authority::try_from(host.as_bytes()))
        .collect();
    let [Ok(authority)] = given.as_slice() else { return false };
    let host = authority.host().trim_matches(['[', ']']);
    let is_local = host.eq_ignore_ascii_case("localhost")
        || host.parse().is_ok_and(|address: IpAddr| {
            address.is_loopback() || (address == listening && !address.is_unspecified())
        });
    let is_listed = settings.allowed_hosts.iter().any(|allowed| {
        [authority.as_str(), authority.host()].iter().any(|name| allowed.eq_ignore_ascii_case(name))
    });
    (is_local || is_listed) && !authority.as_str().contains('@')
}

/// Only browsers send an Origin, so a request without one passes.
pub fn allows_origin<B>(request: &Request<B>, settings: &Http) -> bool {
    let origin = |text: &str| Url::parse(text).ok().map(|url| url.origin());
    request.headers().get_all(ORIGIN).iter().all(|given| {
        let given = given.to_str().ok().and_then(origin);
        given.is_some() && settings.allowed_origins.iter().any(|allowed| origin(allowed) == given)
    })
}
