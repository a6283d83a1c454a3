//! Answers one HTTP request.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::header::{self, HeaderName, HeaderValue};

use hyper::{Method, Request, StatusCode};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::auth::{Refusal, authenticate};
use super::discovery::{Discovery, METADATA};
use super::jwks::Jwks;
use super::{body, origin};
use crate::endpoint::State;
use crate::mcp::Handler;
use crate::router::{Caller, Event, Registry, Router};
use crate::text::clip;

/// A request up to this size needs no turn, or none once its size is known.
const SMALL_BYTES: u64 = 256 << 10;

type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

pub struct Site {
    router: Arc<Router>,
    address: SocketAddr,
    stopping: CancellationToken,
    jwks: Arc<Jwks>,
}

impl Site {
    pub fn new(router: Arc<Router>, address: SocketAddr, stopping: CancellationToken) -> Self {
        Self { router, address, stopping, jwks: Arc::default() }
    }

    pub async fn answer(&self, request: Request<Incoming>) -> Response {
        let registry = self.router.registry();
        // A balancer's probes name the replica by its address, and tell nobody anything.
        match request.uri().path() {
            "/healthz" => return json_reply(StatusCode::OK, &json!({ "status": "ok" })),
            "/readyz" => return self.readiness(&registry),
            _ => {}
        }
        if let Some(why) = self.objection(&request, &registry) {
            log_refusal(&registry, &request, StatusCode::FORBIDDEN, None, why);
            return refusal(StatusCode::FORBIDDEN, why);
        }
        let origin = request.headers().get(header::ORIGIN).cloned();
        let mut response = self.route(request, &registry).await;
        if let Some(origin) = origin {
            let shown = [
                (header::ACCESS_CONTROL_EXPOSE_HEADERS, "WWW-Authenticate"),
                (header::VARY, "Origin"),
            ];
            response
                .headers_mut()
                .extend(shown.map(|(name, value)| (name, HeaderValue::from_static(value))));
            response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        }
        response
    }

    /// Why the request may not come from where it does. A page that has had its name pointed at
    /// this server has no token, so where one is needed the Host does not matter.
    fn objection(&self, request: &Request<Incoming>, registry: &Registry) -> Option<&'static str> {
        let settings = &registry.config.http;
        if !registry.requires_token && !origin::allows_host(request, settings, self.address.ip()) {
            return Some(
                "This Host is not allowed. To serve others than this machine, the operator must \
                 configure principals.",
            );
        }
        if !registry.requires_token && origin::is_forwarded(request) {
            return Some(
                "This request came through a proxy. To serve others than this machine, the \
                 operator must configure principals.",
            );
        }
        if !origin::allows_origin(request, settings) {
            return Some(
                "This Origin is not allowed. The operator can add it to `http.allowed_origins`.",
            );
        }
        None
    }

    async fn route(&self, request: Request<Incoming>, registry: &Registry) -> Response {
        let discovery =
            registry.config.http.oauth.as_ref().map(|oauth| Discovery::new(oauth, &request));
        let path = request.uri().path().trim_end_matches('/');
        let prefix = discovery.as_ref().map(Discovery::path_prefix).unwrap_or_default();
        let path = path.strip_prefix(&prefix).filter(|rest| rest.starts_with('/')).unwrap_or(path);
        if request.method() == Method::OPTIONS {
            let asked = request
                .headers()
                .get(header::ACCESS_CONTROL_REQUEST_HEADERS)
                .and_then(|names| names.to_str().ok());
            let response = with_header(
                reply(StatusCode::NO_CONTENT, "text/plain", String::new()),
                header::ACCESS_CONTROL_ALLOW_METHODS,
                "GET, POST",
            );
            return with_header(
                response,
                header::ACCESS_CONTROL_ALLOW_HEADERS,
                asked.unwrap_or_default(),
            );
        }
        if path.starts_with(METADATA)
            && let Some(discovery) = &discovery
        {
            return json_reply(StatusCode::OK, &discovery.metadata());
        }
        if !["/mcp", "/status", "/metrics"].contains(&path) {
            return refusal(StatusCode::NOT_FOUND, "MCP is served at /mcp.");
        }
        let caller = match authenticate(request.headers(), registry, &self.jwks).await {
            Ok(caller) => caller,
            Err(why) => return challenge(registry, &request, &why, discovery.as_ref()),
        };
        match path {
            "/mcp" => self.mcp(request, registry, caller).await,
            _ if !caller.rights.admin => {
                let why = "This is for administrators.";
                log_refusal(registry, &request, StatusCode::FORBIDDEN, Some(&caller.name), why);
                refusal(StatusCode::FORBIDDEN, why)
            }
            "/status" => json_reply(StatusCode::OK, &status(registry, &caller).await),
            _ => {
                let text = self.router.metrics.render(&registry.datasets_for(&caller)).await;
                reply(
                    StatusCode::OK,
                    "application/openmetrics-text; version=1.0.0; charset=utf-8",
                    text,
                )
            }
        }
    }

    async fn mcp(
        &self,
        request: Request<Incoming>,
        registry: &Registry,
        caller: Arc<Caller>,
    ) -> Response {
        let (head, incoming) = request.into_parts();
        let turn = if incoming.size_hint().upper().is_some_and(|bytes| bytes <= SMALL_BYTES) {
            None
        } else {
            caller.upload().await
        };
        let most = registry.config.limits.max_message_bytes();
        let body = match body::read(incoming, most).await {
            Ok(body) => body,
            Err((status, why)) => {
                return with_header(refusal(status, why), header::CONNECTION, "close");
            }
        };
        let _turn = turn.filter(|_| body.len() as u64 > SMALL_BYTES);
        let handler = Handler {
            router: self.router.clone(),
            caller: caller.clone(),
            has_session: false,
            stopping: self.stopping.clone(),
        };
        // Host and Origin have been checked, against settings that a reload can change.
        let settings = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_max_request_body_bytes(most);
        let service = StreamableHttpService::new(
            move || Ok(handler.clone()),
            Arc::new(NeverSessionManager::default()),
            settings,
        );
        service.handle(Request::from_parts(head, Full::new(body))).await
    }

    /// One store's outage is no reason to take a replica out, since the others have it too.
    fn readiness(&self, registry: &Registry) -> Response {
        let datasets = registry.datasets_for(&registry.local);
        let status = match () {
            () if self.stopping.is_cancelled() => "stopping",
            () if datasets.iter().any(|dataset| dataset.is_loading()) => "loading",
            () if !datasets.is_empty()
                && datasets.iter().all(|dataset| dataset.health() == State::Down) =>
            {
                "all datasets are down"
            }
            () => return json_reply(StatusCode::OK, &json!({ "status": "ready" })),
        };
        json_reply(StatusCode::SERVICE_UNAVAILABLE, &json!({ "status": status }))
    }
}

async fn status(registry: &Registry, caller: &Caller) -> Value {
    let mut datasets = Vec::new();
    for dataset in registry.datasets_for(caller) {
        let load = dataset.load();
        datasets.push(json!({
            "name": dataset.name.as_str(),
            "kind": dataset.kind(),
            "writable": dataset.settings.writable,
            "health": dataset.health(),
            "loading": dataset.is_loading(),
            "in_flight": load.in_flight,
            "queued": load.queued,
            "cache": dataset.cache_stats().await,
        }));
    }
    let check = registry.check_redis().await;
    let redis = check.as_ref().map(|check| if check.is_ok() { "up" } else { "down" });
    let redis_error = check.and_then(Result::err).map(|why| format!("Redis {why}"));
    json!({ "version": env!("CARGO_PKG_VERSION"), "redis": redis, "redis_error": redis_error, "datasets": datasets })
}

/// With OAuth, the reply leads the client to the issuer.
fn challenge(
    registry: &Registry,
    request: &Request<Incoming>,
    why: &Refusal,
    discovery: Option<&Discovery<'_>>,
) -> Response {
    let (error, message) = match why {
        Refusal::NoToken => ("", "Send a token, as `Authorization: Bearer TOKEN`.".to_owned()),
        Refusal::InvalidToken(reason) => {
            (", error=\"invalid_token\"", format!("The token is not valid: {reason}."))
        }
        Refusal::Stranger(subject) => {
            let message = format!(
                "No principal has this token's subject, {:?}. The operator can add one.",
                clip(subject, 200)
            );
            log_refusal(registry, request, StatusCode::FORBIDDEN, None, &message);
            return refusal(StatusCode::FORBIDDEN, &message);
        }
    };
    log_refusal(registry, request, StatusCode::UNAUTHORIZED, None, &message);
    let discovery = discovery.map(Discovery::challenge).unwrap_or_default();
    with_header(
        refusal(StatusCode::UNAUTHORIZED, &message),
        header::WWW_AUTHENTICATE,
        &format!("Bearer realm=\"sparqlmux\"{error}{discovery}"),
    )
}

fn log_refusal(
    registry: &Registry,
    request: &Request<Incoming>,
    status: StatusCode,
    principal: Option<&str>,
    reason: &str,
) {
    let path = clip(request.uri().path(), 200);
    tracing::warn!("refused a request for {path} with {status}: {reason}");
    let outcome = if status == StatusCode::UNAUTHORIZED { "unauthorized" } else { "forbidden" };
    registry.record_event(&Event::Refusal {
        outcome,
        status: status.as_u16(),
        path: &path,
        principal,
        reason,
    });
}

fn refusal(status: StatusCode, why: &str) -> Response {
    json_reply(status, &json!({ "error": why }))
}

fn json_reply(status: StatusCode, body: &Value) -> Response {
    reply(status, "application/json", body.to_string())
}

fn reply(status: StatusCode, media_type: &str, body: String) -> Response {
    let mut response = Response::new(Full::from(body).boxed());
    *response.status_mut() = status;
    with_header(response, header::CONTENT_TYPE, media_type)
}

fn with_header(mut response: Response, name: HeaderName, value: &str) -> Response {
    response.headers_mut().extend(HeaderValue::from_str(value).map(|value| (name, value)));
    response
}
