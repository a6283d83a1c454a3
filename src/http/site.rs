//! What the routes share.

use std::net::IpAddr;
use std::sync::Arc;

use axum::http::{HeaderMap, Uri};
use oxrdf::NamedNode;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::sync::CancellationToken;

use super::discovery::request_origin;
use super::jwks::Jwks;
use crate::mcp::{CallsInProgress, Handler};
use crate::router::{Registry, Router};

type McpService = StreamableHttpService<Handler, NeverSessionManager>;

/// What all requests share.
pub struct Site {
    pub router: Arc<Router>,
    /// The address that the server listens on.
    pub address: IpAddr,
    pub stopping: CancellationToken,
    pub jwks: Arc<Jwks>,
    pub mcp: McpService,
    pub calls: Arc<CallsInProgress>,
}

/// An extension of each request that has passed the check of its origin.
#[derive(Clone)]
pub struct Arrival {
    /// The configuration that was in force then, by which the whole request is judged.
    pub registry: Arc<Registry>,
    /// The URI as the client sent it.
    pub uri: Uri,
}

impl Arrival {
    /// The URL by which the client has asked, without its parameters.
    pub fn public_url(&self, headers: &HeaderMap) -> NamedNode {
        let origin = request_origin(&self.registry.config.http, headers);
        let url = NamedNode::new(format!("{origin}{}", self.uri.path()));
        url.unwrap_or_else(|_| NamedNode::new_unchecked("http://localhost/"))
    }
}

impl Site {
    pub fn new(router: Arc<Router>, address: IpAddr, stopping: CancellationToken) -> Arc<Self> {
        let mcp = mcp_service(Handler::for_http(router.clone(), stopping.clone()));
        Arc::new(Self {
            router,
            address,
            stopping,
            jwks: Arc::default(),
            mcp,
            calls: Arc::default(),
        })
    }
}

fn mcp_service(handler: Handler) -> McpService {
    // Host, Origin and size are checked before rmcp has a request, since a reload can change them.
    let settings = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_max_request_body_bytes(usize::MAX)
        .with_legacy_session_mode(false)
        .with_json_response(true);
    StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), settings)
}
