//! Recognises a request whose head leaves rmcp nothing to refuse.

use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, Method};
use rmcp::model::ProtocolVersion;

use super::legacy::{PROTOCOL_VERSION, SESSION_ID};

pub const JSON: &str = "application/json";
const EVENT_STREAM: &str = "text/event-stream";

/// Whether it is a POST with the transport's headers in their usual spelling, and each only once.
pub fn is_plain(head: &Parts) -> bool {
    let headers = &head.headers;
    let names = [ACCEPT, CONTENT_TYPE, PROTOCOL_VERSION, SESSION_ID];
    head.method == Method::POST
        && !names.iter().any(|name| is_repeated(headers, name))
        && headers.get(CONTENT_TYPE).is_some_and(|media_type| media_type == JSON)
        && accepts(headers, JSON)
        && accepts(headers, EVENT_STREAM)
        && has_known_version(headers)
}

fn is_repeated(headers: &HeaderMap, name: &HeaderName) -> bool {
    headers.get_all(name).iter().count() > 1
}

fn accepts(headers: &HeaderMap, media_type: &str) -> bool {
    let Some(Ok(list)) = headers.get(ACCEPT).map(|list| list.to_str()) else { return false };
    list.split(',').any(|accepted| accepted.trim() == media_type)
}

/// A request that names no version is of the first that has this transport.
fn has_known_version(headers: &HeaderMap) -> bool {
    let Some(version) = headers.get(PROTOCOL_VERSION) else { return true };
    ProtocolVersion::KNOWN_VERSIONS.iter().any(|known| version == known.as_str())
}

#[cfg(test)]
mod tests {
    use axum::http::Request;

    use super::*;

    const BOTH: &str = "application/json, text/event-stream";

    fn is_plain_with(accept: &str, versions: &[&str]) -> bool {
        let mut request = Request::post("/mcp").header(CONTENT_TYPE, JSON).header(ACCEPT, accept);
        for version in versions {
            request = request.header(PROTOCOL_VERSION, *version);
        }
        is_plain(&request.body(()).unwrap().into_parts().0)
    }

    #[test]
    fn a_head_that_may_be_refused_is_not_plain() {
        assert!(is_plain_with(BOTH, &[]));
        assert!(is_plain_with(BOTH, &["2025-06-18"]));
        assert!(!is_plain_with(BOTH, &["2025-06-18", "2025-06-18"]));
        assert!(!is_plain_with(BOTH, &["2020-01-01"]));
        assert!(!is_plain_with(JSON, &[]));
        assert!(!is_plain_with("application/json;q=0, text/event-stream", &[]));
    }
}
