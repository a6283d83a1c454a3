//! Checks Host and Origin, so that a web page cannot reach a server on its visitor's machine.

use std::net::IpAddr;

use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue};
use url::Url;

use crate::config::Http;
use crate::router::Registry;

/// What proxies add to a request, beside the headers that start with `x-forwarded-`.
const FORWARDING_HEADERS: &[&str] = &[
    "forwarded",
    "via",
    "x-real-ip",
    "x-client-ip",
    "true-client-ip",
    "cf-connecting-ip",
    "x-original-forwarded-for",
];

/// How a browser says [where a request comes from](https://www.w3.org/TR/fetch-metadata/).
const FETCH_SITE: &str = "sec-fetch-site";

const HOST_REFUSAL: &str = "This Host is not allowed. To serve others than this machine, the \
                            operator must configure principals.";
const PROXY_REFUSAL: &str = "This request came through a proxy. To serve others than this \
                             machine, the operator must configure principals.";
const ORIGIN_REFUSAL: &str =
    "This Origin is not allowed. The operator can add it to `http.allowed_origins`.";

/// Fails, with the reason, if a request may not come from where it does.
pub fn check(
    headers: &HeaderMap,
    registry: &Registry,
    listening_on: IpAddr,
) -> Result<(), &'static str> {
    let settings = &registry.config.http;
    // A page that has had its name pointed at this server has no token, so where one is needed the
    // Host does not matter.
    if !registry.requires_token {
        if !is_allowed_host(headers, settings, listening_on) {
            return Err(HOST_REFUSAL);
        }
        if is_forwarded(headers) {
            return Err(PROXY_REFUSAL);
        }
    }
    // Only browsers send an Origin, so a request without one passes.
    for origin in headers.get_all(ORIGIN) {
        if !is_own_origin(origin, headers) && !is_allowed_origin(origin, settings) {
            return Err(ORIGIN_REFUSAL);
        }
    }
    Ok(())
}

/// Whether a page of another origin has sent the request, be that an allowed one or not.
pub fn is_from_elsewhere(headers: &HeaderMap) -> bool {
    match same_origin_by_browser(headers) {
        Some(is_same_origin) => !is_same_origin,
        None => headers.get_all(ORIGIN).iter().any(|origin| !names_requested_host(origin, headers)),
    }
}

/// Whether the page that sent the request came from this server, as the console does.
fn is_own_origin(origin: &HeaderValue, headers: &HeaderMap) -> bool {
    same_origin_by_browser(headers).unwrap_or_else(|| names_requested_host(origin, headers))
}

/// Whether the browser says that the page came from this server. `None` if it does not tell.
///
/// No page can forge that, and it holds where a proxy has changed the Host.
fn same_origin_by_browser(headers: &HeaderMap) -> Option<bool> {
    Some(headers.get(FETCH_SITE)? == "same-origin")
}

fn names_requested_host(origin: &HeaderValue, headers: &HeaderMap) -> bool {
    let Some(host) = sole_host(headers) else { return false };
    let Ok(Some((_, authority))) = origin.to_str().map(|text| text.split_once("://")) else {
        return false;
    };
    authority.eq_ignore_ascii_case(host.as_str())
}

/// Whether a proxy says that it has passed the request on.
fn is_forwarded(headers: &HeaderMap) -> bool {
    let mut names = headers.keys().map(|name| name.as_str());
    names.any(|name| name.starts_with("x-forwarded-") || FORWARDING_HEADERS.contains(&name))
}

/// Whether the request names one host, which is one of ours.
fn is_allowed_host(headers: &HeaderMap, settings: &Http, listening_on: IpAddr) -> bool {
    let Some(authority) = sole_host(headers) else { return false };
    if authority.as_str().contains('@') {
        return false;
    }
    let is_listed = settings.allowed_hosts.iter().any(|allowed| {
        allowed.eq_ignore_ascii_case(authority.as_str())
            || allowed.eq_ignore_ascii_case(authority.host())
    });
    is_listed || is_this_machine(authority.host(), listening_on)
}

/// `None` if the request has no Host, several, or a malformed one.
fn sole_host(headers: &HeaderMap) -> Option<Authority> {
    let mut hosts = headers.get_all(HOST).iter();
    let host = hosts.next()?;
    if hosts.next().is_some() {
        return None;
    }
    Authority::try_from(host.as_bytes()).ok()
}

fn is_this_machine(host: &str, listening_on: IpAddr) -> bool {
    let host = host.trim_matches(['[', ']']);
    match host.parse::<IpAddr>() {
        Ok(address) if address.is_unspecified() => false,
        Ok(address) => address.is_loopback() || address == listening_on,
        Err(_) => host.eq_ignore_ascii_case("localhost"),
    }
}

fn is_allowed_origin(header: &HeaderValue, settings: &Http) -> bool {
    let Ok(Ok(url)) = header.to_str().map(Url::parse) else { return false };
    let origin = url.origin();
    let mut allowed = settings.allowed_origins.iter().filter_map(|text| Url::parse(text).ok());
    allowed.any(|allowed| allowed.origin() == origin)
}
