//! One store's connection pool and credentials.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use digest_auth::{AuthContext, HttpMethod, WwwAuthenticateHeader};
use parking_lot::Mutex;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, WWW_AUTHENTICATE};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use url::{Position, Url};

use super::sigv4;
use crate::config::Credentials;
use crate::error::Result;
use crate::fetch::http_client;

pub struct Client {
    http: reqwest::Client,
    credentials: Option<Credentials>,
    /// The last Digest challenge, reused so that a request takes one round trip.
    challenge: Mutex<Option<WwwAuthenticateHeader>>,
    /// Everything that must not appear in a message.
    secrets: Vec<String>,
}

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub accept: &'static str,
    pub content_type: &'static str,
    pub body: Bytes,
}

impl Client {
    pub fn new(urls: &[&Url], credentials: Option<Credentials>, connect_timeout: Duration) -> Result<Self> {
        let pairs = urls.iter().flat_map(|url| url.query_pairs());
        let mut secrets: Vec<_> =
            pairs.filter(|(key, _)| is_secret(key)).map(|(_, value)| value.into_owned()).collect();
        match &credentials {
            Some(Credentials::Basic { username, password }) => {
                use base64::Engine;
                secrets.push(base64::prelude::BASE64_STANDARD.encode(format!("{username}:{}", password.expose())));
                secrets.push(password.expose().to_owned());
            }
            Some(Credentials::Digest { password: secret, .. } | Credentials::Bearer { token: secret }) => {
                secrets.push(secret.expose().to_owned())
            }
            Some(Credentials::Sigv4(keys)) => secrets
                .extend([&keys.secret].into_iter().chain(&keys.session_token).map(|secret| secret.expose().to_owned())),
            None => {}
        }
        secrets.retain(|secret| !secret.is_empty());
        Ok(Self { http: http_client(urls, connect_timeout)?, credentials, challenge: Mutex::new(None), secrets })
    }

    /// Sends the request, and again if the store answers with a new Digest challenge.
    pub async fn send(&self, request: &Request) -> reqwest::Result<Response> {
        let response = self.build(request).send().await?;
        if response.status() == StatusCode::UNAUTHORIZED
            && matches!(self.credentials, Some(Credentials::Digest { .. }))
            && let Some(challenge) = digest_challenge(&response)
        {
            *self.challenge.lock() = Some(challenge);
            return self.build(request).send().await;
        }
        Ok(response)
    }

    fn build(&self, request: &Request) -> RequestBuilder {
        let Request { method, url, accept, content_type, body } = request.clone();
        let target = url[Position::BeforePath..Position::AfterQuery].to_owned();
        let mut builder = self.http.request(method.clone(), url).header(ACCEPT, accept);
        if !body.is_empty() {
            // Never chunked: Virtuoso takes a chunked upload for an empty one.
            builder = builder.header(CONTENT_TYPE, content_type).header(CONTENT_LENGTH, body.len()).body(body.clone());
        }
        match &self.credentials {
            None => builder,
            Some(Credentials::Sigv4(keys)) => {
                let headers = sigv4::headers(keys, sigv4::NEPTUNE, request, SystemTime::now()).unwrap_or_default();
                headers.into_iter().fold(builder, |builder, (name, value)| builder.header(name, value))
            }
            Some(Credentials::Basic { username, password }) => builder.basic_auth(username, Some(password.expose())),
            Some(Credentials::Bearer { token }) => builder.bearer_auth(token.expose()),
            Some(Credentials::Digest { username, password }) => {
                let method = HttpMethod::from(method.as_str());
                let context =
                    AuthContext::new_with_method(username, password.expose(), target, Some(body.as_ref()), method);
                match self.challenge.lock().as_mut().and_then(|challenge| challenge.respond(&context).ok()) {
                    Some(answer) => builder.header(AUTHORIZATION, answer.to_header_string()),
                    None => builder,
                }
            }
        }
    }

    /// `text` without credentials, which some stores and proxies echo.
    pub fn scrub(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
    }
}

/// A URL as callers may see it.
pub fn shown(url: &Url) -> String {
    let mut shown = url.clone();
    if url.query_pairs().any(|(key, _)| is_secret(&key)) {
        let mut pairs = shown.query_pairs_mut();
        pairs.clear();
        for (key, value) in url.query_pairs() {
            pairs.append_pair(&key, if is_secret(&key) { "***" } else { &value });
        }
    }
    shown.into()
}

fn is_secret(parameter: &str) -> bool {
    let parameter = parameter.to_ascii_lowercase();
    ["token", "key", "secret", "pass", "pwd", "auth", "sig"].iter().any(|word| parameter.contains(word))
}

fn digest_challenge(response: &Response) -> Option<WwwAuthenticateHeader> {
    let offers = response.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
    offers.filter(|offer| offer.starts_with("Digest")).find_map(|offer| digest_auth::parse(offer).ok())
}
