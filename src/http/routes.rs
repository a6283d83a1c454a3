//! The table of routes, and what a request passes on its way to one.

use std::convert::Infallible;
use std::sync::Arc;

use axum::http::header::{ORIGIN, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, Method, Request, StatusCode, Uri};
use axum::response::Response;
use axum::routing::{any, get};
use axum::{Extension, Router};
use hyper::body::Incoming;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::discovery::{self, Discovery, METADATA_PATH};
use super::legacy::SESSION_ID;
use super::site::{Arrival, Site};
use super::{activity, console, operators, origin, refusal, reply, sparql, streamable};
use crate::config::Http;

const LIVENESS_PATH: &str = "/healthz";
const READINESS_PATH: &str = "/readyz";

pub struct Routes {
    site: Arc<Site>,
    table: TowerToHyperService<Router>,
}

impl Routes {
    pub fn new(site: Arc<Site>) -> Self {
        let table = Router::new()
            .route("/mcp", any(streamable::answer))
            .route("/sparql", any(sparql::answer))
            .route("/sparql/{name}", any(sparql::answer))
            .route("/status", any(operators::status))
            .route("/metrics", any(operators::metrics))
            .route("/activity", get(activity::answer))
            .merge(console::routes())
            .route(METADATA_PATH, any(metadata))
            .route(&format!("{METADATA_PATH}/{{*resource}}"), any(metadata))
            .fallback(async || not_found())
            .layer(cors())
            // These come after the layer, so that no web page may read them.
            .route(LIVENESS_PATH, any(operators::liveness))
            .route(READINESS_PATH, any(operators::readiness))
            .with_state(site.clone());
        Self { site, table: TowerToHyperService::new(table) }
    }

    /// Applies the settings that a reload can change, which are where a request may come from and
    /// the prefix of its path, and then routes it. A layer would run only after the routing.
    pub async fn answer(&self, mut request: Request<Incoming>) -> Result<Response, Infallible> {
        // A balancer's probes name the replica by its address, and tell nobody anything.
        if matches!(request.uri().path(), LIVENESS_PATH | READINESS_PATH) {
            return self.table.call(request).await;
        }
        let arrival = Arrival { registry: self.site.router.registry(), uri: request.uri().clone() };
        if let Err(reason) = origin::check(request.headers(), &arrival.registry, self.site.address)
        {
            return Ok(refusal::forbidden(&arrival, None, reason));
        }
        let path = route_path(arrival.uri.path(), &arrival.registry.config.http);
        if path != arrival.uri.path() {
            *request.uri_mut() = Uri::try_from(path).unwrap_or_default();
        }
        request.extensions_mut().insert(arrival);

        let is_preflight = request.method() == Method::OPTIONS;
        let mut response = self.table.call(request).await?;
        if is_preflight {
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        Ok(response)
    }
}

/// It allows any origin that gets this far, since [`Routes::answer`] has refused the others.
fn cors() -> CorsLayer {
    CorsLayer::new()
        .allow_origin(AllowOrigin::mirror_request())
        .allow_methods([Method::GET, Method::POST, Method::DELETE])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([WWW_AUTHENTICATE, SESSION_ID, sparql::WARNING])
        .vary([ORIGIN])
}

/// `path` without trailing slashes, and without the prefix that a proxy may have left on it.
fn route_path<'a>(path: &'a str, settings: &Http) -> &'a str {
    // The console's URLs are relative, so its page is the prefix with a slash.
    if let Some(folder) = path.strip_suffix('/')
        && folder == settings.oauth.as_ref().map(discovery::path_prefix).unwrap_or_default()
    {
        return "/";
    }
    let path = path.trim_end_matches('/');
    // Most requests are for `/mcp`, and are spared the parsing of the public URL.
    let has_several_segments = path.rfind('/').is_some_and(|position| position > 0);
    if has_several_segments
        && let Some(oauth) = &settings.oauth
        && let Some(rest) = path.strip_prefix(&discovery::path_prefix(oauth))
        && rest.starts_with('/')
    {
        return rest;
    }
    path
}

async fn metadata(Extension(arrival): Extension<Arrival>, headers: HeaderMap) -> Response {
    match Discovery::new(&arrival.registry.config.http, &headers) {
        Some(discovery) => reply::json(StatusCode::OK, &discovery.metadata()),
        None => not_found(),
    }
}

fn not_found() -> Response {
    reply::error(StatusCode::NOT_FOUND, "MCP is served at /mcp, and SPARQL at /sparql.")
}
