//! Cancellation for clients before the 2026-07-28 revision.
//!
//! A later client cancels a call by closing its connection. An earlier one sends a notification in
//! a POST of its own, which rmcp ignores when it keeps no sessions. A [session id] tells which
//! client is meant. It is only a key: nothing is kept for it, and any replica takes any id.
//!
//! [session id]: https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#session-management

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use rmcp::model::{ProtocolVersion, RequestId};
use serde::Deserialize;

use crate::mcp::{CallsInProgress, ClientCalls};
use crate::router::Caller;

pub const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
pub const PROTOCOL_VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");

/// As much of a JSON-RPC message as is needed here.
#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    method: Cow<'a, str>,
    params: Option<Parameters>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Parameters {
    request_id: Option<RequestId>,
}

pub fn is_initialize(body: &[u8]) -> bool {
    serde_json::from_slice(body).is_ok_and(|message: Message<'_>| message.method == "initialize")
}

/// The id of the request that a message cancels. `None` if it is no cancellation.
pub fn cancelled_request(body: &[u8]) -> Option<RequestId> {
    let message: Message<'_> = serde_json::from_slice(body).ok()?;
    if message.method != "notifications/cancelled" {
        return None;
    }
    message.params?.request_id
}

/// The calls of the client that sent these headers. `None` if it is of a later revision.
pub fn client_calls(
    all: &Arc<CallsInProgress>,
    caller: &Caller,
    headers: &HeaderMap,
) -> Option<ClientCalls> {
    // Revisions are ISO dates, which sort as text does.
    if let Some(version) = headers.get(PROTOCOL_VERSION)
        && version.as_bytes() >= ProtocolVersion::V_2026_07_28.as_str().as_bytes()
    {
        return None;
    }
    let session_id = headers.get(SESSION_ID).map(HeaderValue::as_bytes);
    Some(all.of_client(caller.id.clone(), session_id))
}

/// Adds a new session id to a reply. It grants nothing, so it need only be unique.
pub fn issue_session_id(headers: &mut HeaderMap) {
    let random = RandomState::new();
    let id = format!("{:016x}{:016x}", random.hash_one(0), random.hash_one(1));
    if let Ok(id) = HeaderValue::try_from(id) {
        headers.insert(SESSION_ID, id);
    }
}
