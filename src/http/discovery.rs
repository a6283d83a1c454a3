//! How an OAuth client finds the issuer: [protected resource metadata](https://www.rfc-editor.org/rfc/rfc9728).

use hyper::Request;
use hyper::header::HOST;
use hyper::http::uri::Authority;
use serde_json::{Value, json};
use url::Url;

use crate::config::OAuth;

pub const METADATA: &str = "/.well-known/oauth-protected-resource";

pub struct Discovery<'a> {
    oauth: &'a OAuth,
    /// The server's origin as the request has it.
    origin: String,
}

impl<'a> Discovery<'a> {
    pub fn new<B>(oauth: &'a OAuth, request: &Request<B>) -> Self {
        let is_secure =
            request.headers().get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
        let host =
            request.headers().get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let host = host.as_ref().map_or("localhost", Authority::as_str);
        Self { oauth, origin: format!("http{}://{host}", if is_secure { "s" } else { "" }) }
    }

    /// What a proxy puts before the server's paths: `/tools` if it is known as `https://host/tools/mcp`.
    pub fn path_prefix(&self) -> String {
        let url = self.oauth.public_url().and_then(|url| Url::parse(url).ok());
        url.as_ref()
            .and_then(|url| url.path().trim_end_matches('/').strip_suffix("/mcp"))
            .unwrap_or_default()
            .to_owned()
    }

    pub fn metadata(&self) -> Value {
        let resource =
            self.oauth.public_url().map_or_else(|| format!("{}/mcp", self.origin), str::to_owned);
        let mut metadata = json!({
            "resource": resource,
            "authorization_servers": [self.oauth.issuer],
            "bearer_methods_supported": ["header"],
        });
        if !self.oauth.scopes.is_empty() {
            metadata["scopes_supported"] = json!(self.oauth.scopes);
        }
        metadata
    }

    /// The parameters that a challenge adds. The metadata is named under the prefix, since a proxy
    /// may pass on nothing else.
    pub fn challenge(&self) -> String {
        let origin = self
            .oauth
            .resource
            .as_ref()
            .map_or(self.origin.clone(), |url| url.origin().ascii_serialization());
        let mut parameters =
            format!(", resource_metadata=\"{origin}{}{METADATA}/mcp\"", self.path_prefix());
        if !self.oauth.scopes.is_empty() {
            parameters += &format!(", scope=\"{}\"", self.oauth.scopes.join(" "));
        }
        parameters
    }
}
