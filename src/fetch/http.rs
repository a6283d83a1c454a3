//! HTTP clients that go only where they are sent.

use std::sync::LazyLock;
use std::time::Duration;

use reqwest::header::{CONTENT_LENGTH, TRANSFER_ENCODING};
use reqwest::{Certificate, Client, ClientBuilder, Response, Version, redirect};
use url::{Host, Url};

use crate::error::{Error, Result};

/// Wikidata refuses clients that do not say what they are.
const USER_AGENT: &str =
    concat!("sparqlmux/", env!("CARGO_PKG_VERSION"), " (MCP server for SPARQL)");

/// The system's roots, for company certificates. Reading them is slow, so it is done once, and only
/// for https.
static SYSTEM_ROOTS: LazyLock<Vec<Certificate>> = LazyLock::new(load_system_roots);

fn load_system_roots() -> Vec<Certificate> {
    let mut roots = Vec::new();
    for der in rustls_native_certs::load_native_certs().certs {
        // One certificate that rustls refuses would fail the whole client.
        let is_usable = rustls::RootCertStore::empty().add(der.clone()).is_ok();
        if is_usable && let Ok(root) = Certificate::from_der(&der) {
            roots.push(root);
        }
    }
    roots
}

/// A client, and so a pool, for these URLs. It follows no redirect.
pub fn http_client(urls: &[&Url], connect_timeout: Duration) -> Result<Client> {
    client_builder(urls, connect_timeout).build().map_err(Error::internal)
}

/// The settings of [`http_client`], for a caller that adds its own.
pub fn client_builder(urls: &[&Url], connect_timeout: Duration) -> ClientBuilder {
    let is_secure = urls.iter().any(|url| url.scheme() == "https");
    let mut builder = Client::builder()
        .user_agent(USER_AGENT)
        .redirect(redirect::Policy::none())
        .connect_timeout(connect_timeout)
        .tls_built_in_root_certs(is_secure);
    if is_secure {
        for root in SYSTEM_ROOTS.iter() {
            builder = builder.add_root_certificate(root.clone());
        }
    }
    if urls.iter().all(|url| is_loopback(url)) {
        builder = builder.no_proxy();
    }
    builder
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Whether only the connection's end ends the body, so that a cut in it does not show.
pub fn is_unframed(response: &Response) -> bool {
    let headers = response.headers();
    response.version() < Version::HTTP_2
        && !headers.contains_key(CONTENT_LENGTH)
        && !headers.contains_key(TRANSFER_ENCODING)
}

/// The innermost error's text. The outer ones only say that a request failed.
pub fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
