//! How an OAuth client finds the issuer: by [protected resource metadata].
//!
//! [protected resource metadata]: https://www.rfc-editor.org/rfc/rfc9728

use axum::http::HeaderMap;
use axum::http::header::HOST;
use axum::http::uri::Authority;
use serde_json::{Value, json};
use url::Url;

use crate::config::{Http, OAuth};

pub const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

/// What one request is told about the issuer.
pub struct Discovery<'a> {
    oauth: &'a OAuth,
    /// The server's origin as the request has it.
    request_origin: String,
}

impl<'a> Discovery<'a> {
    /// `None` without `http.oauth`.
    pub fn new(settings: &'a Http, headers: &HeaderMap) -> Option<Self> {
        let oauth = settings.oauth.as_ref()?;
        Some(Self { oauth, request_origin: request_origin(settings, headers) })
    }

    pub fn metadata(&self) -> Value {
        let resource = match self.oauth.public_url() {
            Some(url) => url.to_owned(),
            None => format!("{}/mcp", self.request_origin),
        };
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

    /// The parameters to add to a challenge, each after a comma.
    pub fn challenge_parameters(&self) -> String {
        let origin = match &self.oauth.resource {
            Some(url) => url.origin().ascii_serialization(),
            None => self.request_origin.clone(),
        };
        // The metadata is named under the prefix, since a proxy may pass on nothing else.
        let prefix = path_prefix(self.oauth);
        let mut parameters =
            format!(r#", resource_metadata="{origin}{prefix}{METADATA_PATH}/mcp""#);
        if !self.oauth.scopes.is_empty() {
            parameters += &format!(r#", scope="{}""#, self.oauth.scopes.join(" "));
        }
        parameters
    }
}

/// The server's origin as a request has it.
pub fn request_origin(settings: &Http, headers: &HeaderMap) -> String {
    let is_secure = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let scheme = if is_secure { "https" } else { settings.scheme() };
    let host = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let host = host.as_ref().map_or("localhost", Authority::as_str);
    format!("{scheme}://{host}")
}

/// What a proxy puts before the server's paths: `/tools` if its public URL is
/// `https://host/tools/mcp`. It is empty if there is none.
pub fn path_prefix(oauth: &OAuth) -> String {
    let Some(Ok(url)) = oauth.public_url().map(Url::parse) else {
        return String::new();
    };
    url.path().trim_end_matches('/').strip_suffix("/mcp").unwrap_or_default().to_owned()
}
