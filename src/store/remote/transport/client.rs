//! One store's connection pool and credentials.

use std::time::{Duration, Instant, SystemTime};

use digest_auth::WwwAuthenticateHeader;
use parking_lot::Mutex;
use reqwest::header::{
    ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, AsHeaderName, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap,
};
use reqwest::{Certificate, RequestBuilder, Response, StatusCode};
use tracing::{Instrument, debug, debug_span};
use url::Url;

use super::ceiling::{Ceiling, MAX_CONNECT_TIME, NoTurn, Turn};
use super::fault::Fault;
use super::request::{Request, Urgency};
use super::secrets::Secrets;
use super::{digest, sigv4};
use crate::config::{Auth, Credentials, RemoteConfig};
use crate::error::{Code, Error, Result};
use crate::fetch::{client_builder, root_cause};

/// Sends requests to one store, with its credentials.
pub struct Client {
    http: reqwest::Client,
    credentials: Option<Credentials>,
    /// The last Digest challenge, reused so that a request takes one round trip.
    challenge: Mutex<Option<WwwAuthenticateHeader>>,
    secrets: Secrets,
    ceiling: Option<Ceiling>,
}

impl Client {
    /// A client for a store at `urls` whose calls may take `timeout`. Fails if `ca_file` is
    /// unusable. The requests of an `earlier` client count against its ceiling.
    pub fn new(
        urls: &[&Url],
        config: &RemoteConfig,
        timeout: Duration,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let credentials = config.auth.as_ref().map(Auth::credentials);
        let credentials = credentials.transpose().map_err(Error::internal)?;
        let headers = config.header_map().map_err(Error::internal)?;
        // Two tries fit in the deadline, so that a silent host is `unreachable` and not `timeout`.
        let connect_timeout = (timeout / 3).min(MAX_CONNECT_TIME);
        let mut builder = client_builder(urls, connect_timeout).default_headers(headers);
        if let Some(file) = &config.ca_file {
            for certificate in parse_certificates(file.text())? {
                builder = builder.add_root_certificate(certificate);
            }
        }
        let http = builder.build().map_err(|cause| match config.ca_file {
            Some(_) => unusable_ca_file(&root_cause(&cause)),
            None => Error::internal(cause),
        })?;
        let secrets = Secrets::new(urls, credentials.as_ref(), config);
        let earlier = earlier.and_then(|earlier| earlier.ceiling.as_ref());
        let ceiling = config.requests_per_minute.map(|count| Ceiling::new(count, earlier));
        Ok(Self { http, credentials, challenge: Mutex::new(None), secrets, ceiling })
    }

    /// Sends the request, and again without its charset if the store refuses the type for that.
    pub async fn send(&self, request: &Request, urgency: Urgency) -> Result<Response, Fault> {
        let response = self.send_authenticated(request, urgency).await?;
        if response.status() == StatusCode::UNSUPPORTED_MEDIA_TYPE
            && let Some(request) = request.without_charset()
        {
            debug!(url = %request.address(), "retrying without a charset");
            return self.send_authenticated(&request, urgency).await;
        }
        Ok(response)
    }

    /// `text` without credentials, which some stores and proxies echo.
    pub fn scrub(&self, text: &str) -> String {
        self.secrets.scrub(text)
    }

    /// Sends the request, and again if the store answers with a new Digest challenge.
    async fn send_authenticated(
        &self,
        request: &Request,
        urgency: Urgency,
    ) -> Result<Response, Fault> {
        let response = self.send_once(request, urgency).await?;
        if response.status() == StatusCode::UNAUTHORIZED
            && matches!(self.credentials, Some(Credentials::Digest { .. }))
            && let Some(challenge) = digest::challenge(response.headers())
        {
            *self.challenge.lock() = Some(challenge);
            debug!(url = %request.address(), "retrying with the answer to a Digest challenge");
            return self.send_once(request, urgency).await;
        }
        Ok(response)
    }

    /// One round trip, in a span of its own. Every request to a store passes through here.
    async fn send_once(&self, request: &Request, urgency: Urgency) -> Result<Response, Fault> {
        let _turn = self.wait_for_turn(urgency).await?;
        let span = debug_span!("store_request", method = %request.method, url = %request.address());
        let round_trip = async {
            let log = RoundTripLog::start();
            // An error would otherwise print the URL, with its secrets.
            let outcome = self.build(request).send().await.map_err(reqwest::Error::without_url);
            log.finish(&outcome);
            outcome
        };
        let outcome = round_trip.instrument(span).await;
        outcome.map_err(|failure| Fault::no_reply(failure, &request.address()))
    }

    /// A turn under `requests_per_minute`. `None` if the store has no such limit.
    async fn wait_for_turn(&self, urgency: Urgency) -> Result<Option<Turn<'_>>, Fault> {
        let Some(ceiling) = &self.ceiling else { return Ok(None) };
        match ceiling.turn(urgency.priority, urgency.deadline).await {
            Ok(turn) => Ok(Some(turn)),
            Err(NoTurn(wait)) => Err(Fault::over_ceiling(ceiling.per_minute(), wait)),
        }
    }

    fn build(&self, request: &Request) -> RequestBuilder {
        let mut builder = self.http.request(request.method.clone(), request.url.clone());
        builder = builder.header(ACCEPT, request.accept);
        if !request.may_be_compressed {
            builder = builder.header(ACCEPT_ENCODING, "identity");
        }
        if !request.body.is_empty() {
            // A body is never chunked, since Virtuoso takes a chunked upload for an empty one.
            builder = builder
                .header(CONTENT_TYPE, &request.content_type)
                .header(CONTENT_LENGTH, request.body.len())
                .body(request.body.clone());
        }
        self.add_credentials(builder, request)
    }

    fn add_credentials(&self, mut builder: RequestBuilder, request: &Request) -> RequestBuilder {
        match &self.credentials {
            None => builder,
            Some(Credentials::Basic { username, password }) => {
                builder.basic_auth(username, Some(password.expose()))
            }
            Some(Credentials::Bearer { token }) => builder.bearer_auth(token.expose()),
            Some(Credentials::Digest { username, password }) => {
                if let Some(challenge) = self.challenge.lock().as_mut()
                    && let Some(answer) =
                        digest::answer(challenge, username, password.expose(), request)
                {
                    return builder.header(AUTHORIZATION, answer);
                }
                builder
            }
            Some(Credentials::Sigv4(keys)) => {
                // A request that cannot be signed goes unsigned, and the store says what it lacks.
                let headers = sigv4::headers(keys, sigv4::NEPTUNE, request, SystemTime::now());
                for (name, value) in headers.unwrap_or_default() {
                    builder = builder.header(name, value);
                }
                builder
            }
        }
    }
}

/// Logs how a round trip ended and how long it took, even if its future is dropped at a deadline.
struct RoundTripLog {
    started: Instant,
    is_finished: bool,
}

impl RoundTripLog {
    fn start() -> Self {
        Self { started: Instant::now(), is_finished: false }
    }

    fn finish(mut self, outcome: &reqwest::Result<Response>) {
        self.is_finished = true;
        match outcome {
            Ok(response) => {
                let status = response.status().as_u16();
                debug!(status, elapsed = ?self.started.elapsed(), "the store replied");
            }
            Err(cause) => {
                debug!(cause = root_cause(cause), elapsed = ?self.started.elapsed(), "no reply");
            }
        }
    }
}

impl Drop for RoundTripLog {
    fn drop(&mut self) {
        if !self.is_finished {
            debug!(elapsed = ?self.started.elapsed(), "abandoned before a reply came");
        }
    }
}

fn parse_certificates(pem: &str) -> Result<Vec<Certificate>> {
    let certificates = Certificate::from_pem_bundle(pem.as_bytes())
        .map_err(|cause| unusable_ca_file(&root_cause(&cause)))?;
    if certificates.is_empty() {
        return Err(unusable_ca_file("it holds no certificate"));
    }
    Ok(certificates)
}

fn unusable_ca_file(reason: &str) -> Error {
    let message = format!("`ca_file` cannot be used: {reason}");
    Code::InvalidArgument.error(message, "Give a file of certificates in PEM.")
}

/// A header's value. `None` if it is missing or is not ASCII text.
pub fn header_text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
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
