//! One store's connection pool and credentials.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use digest_auth::{AuthContext, HttpMethod, WwwAuthenticateHeader};
use parking_lot::Mutex;
use reqwest::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE};
use reqwest::{Certificate, Method, RequestBuilder, Response, StatusCode};
use url::{Position, Url};

use super::secrets::{Secrets, shown};
use super::{digest, sigv4};
use crate::config::{Auth, Credentials, RemoteConfig};
use crate::error::{Code, Error, Result};
use crate::fetch::{client_builder, root_cause};

const CHARSET: &str = "; charset=utf-8";

pub struct Client {
    http: reqwest::Client,
    credentials: Option<Credentials>,
    /// The last Digest challenge, reused so that a request takes one round trip.
    challenge: Mutex<Option<WwwAuthenticateHeader>>,
    secrets: Secrets,
}

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub accept: &'static str,
    /// Unpacking a reply hides the length that it came with.
    pub may_be_compressed: bool,
    pub content_type: String,
    pub body: Bytes,
}

impl Request {
    pub fn without_body(method: Method, url: Url, accept: &'static str) -> Self {
        Self {
            method,
            url,
            accept,
            may_be_compressed: true,
            content_type: String::new(),
            body: Bytes::new(),
        }
    }

    /// Tomcat reads a body that names no charset as Latin-1, and some servers refuse one that does.
    /// So it is named only where the text needs it.
    pub fn with_body(self, media_type: &str, body: Bytes, is_ascii: bool) -> Self {
        Self {
            content_type: format!("{media_type}{}", if is_ascii { "" } else { CHARSET }),
            body,
            ..self
        }
    }

    /// Where it goes, for a message.
    pub fn address(&self) -> String {
        let mut url = self.url.clone();
        if self.method == Method::GET {
            url.set_query(None);
        }
        shown(&url)
    }
}

impl Client {
    pub fn new(urls: &[&Url], config: &RemoteConfig, timeout: Duration) -> Result<Self> {
        let credentials =
            config.auth.as_ref().map(Auth::credentials).transpose().map_err(Error::internal)?;
        // Two tries fit in the deadline, so that a silent host is `unreachable` and not `timeout`.
        let connect_timeout = (timeout / 3).min(Duration::from_secs(5));
        let mut builder = client_builder(urls, connect_timeout)
            .default_headers(config.header_map().map_err(Error::internal)?);
        let unusable = |why: String| {
            Code::InvalidArgument.error(
                format!("`ca_file` cannot be used: {why}"),
                "Give a file of certificates in PEM.",
            )
        };
        if let Some(file) = &config.ca_file {
            let certificates = Certificate::from_pem_bundle(file.text().as_bytes())
                .map_err(|cause| unusable(root_cause(&cause)))?;
            if certificates.is_empty() {
                return Err(unusable("it holds no certificate".into()));
            }
            builder = certificates
                .into_iter()
                .fold(builder, reqwest::ClientBuilder::add_root_certificate);
        }
        let http = builder.build().map_err(|cause| match config.ca_file {
            Some(_) => unusable(root_cause(&cause)),
            None => Error::internal(cause),
        })?;
        let secrets = Secrets::new(urls, credentials.as_ref(), config);
        Ok(Self { http, credentials, challenge: Mutex::new(None), secrets })
    }

    /// Sends the request, and again without its charset if the store refuses the type for that.
    pub async fn send(&self, request: &Request) -> reqwest::Result<Response> {
        let response = self.authenticate(request).await?;
        match request.content_type.strip_suffix(CHARSET) {
            Some(bare) if response.status() == StatusCode::UNSUPPORTED_MEDIA_TYPE => {
                self.authenticate(&Request { content_type: bare.into(), ..request.clone() }).await
            }
            _ => Ok(response),
        }
    }

    /// Sends the request, and again if the store answers with a new Digest challenge.
    async fn authenticate(&self, request: &Request) -> reqwest::Result<Response> {
        let response = self.build(request).send().await?;
        if response.status() == StatusCode::UNAUTHORIZED
            && matches!(self.credentials, Some(Credentials::Digest { .. }))
            && let Some(challenge) = digest::challenge(response.headers())
        {
            *self.challenge.lock() = Some(challenge);
            return self.build(request).send().await;
        }
        Ok(response)
    }

    fn build(&self, request: &Request) -> RequestBuilder {
        let Request { method, url, accept, may_be_compressed, content_type, body } =
            request.clone();
        let target = url[Position::BeforePath..Position::AfterQuery].to_owned();
        let mut builder = self.http.request(method.clone(), url).header(ACCEPT, accept);
        if !may_be_compressed {
            builder = builder.header(ACCEPT_ENCODING, "identity");
        }
        if !body.is_empty() {
            // Never chunked: Virtuoso takes a chunked upload for an empty one.
            builder = builder
                .header(CONTENT_TYPE, content_type)
                .header(CONTENT_LENGTH, body.len())
                .body(body.clone());
        }
        match &self.credentials {
            None => builder,
            Some(Credentials::Sigv4(keys)) => {
                let headers = sigv4::headers(keys, sigv4::NEPTUNE, request, SystemTime::now())
                    .unwrap_or_default();
                headers
                    .into_iter()
                    .fold(builder, |builder, (name, value)| builder.header(name, value))
            }
            Some(Credentials::Basic { username, password }) => {
                builder.basic_auth(username, Some(password.expose()))
            }
            Some(Credentials::Bearer { token }) => builder.bearer_auth(token.expose()),
            Some(Credentials::Digest { username, password }) => {
                let method = HttpMethod::from(method.as_str());
                let context = AuthContext::new_with_method(
                    username,
                    password.expose(),
                    target,
                    Some(body.as_ref()),
                    method,
                );
                match self
                    .challenge
                    .lock()
                    .as_mut()
                    .and_then(|challenge| challenge.respond(&context).ok())
                {
                    Some(answer) => builder.header(AUTHORIZATION, answer.to_header_string()),
                    None => builder,
                }
            }
        }
    }

    /// `text` without credentials, which some stores and proxies echo.
    pub fn scrub(&self, text: &str) -> String {
        self.secrets.scrub(text)
    }
}

/// A reply's body, or at least its first `bytes`.
pub async fn read_start(mut response: Response, bytes: usize) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() < bytes
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
