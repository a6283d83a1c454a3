//! A tool call that asks for nothing but its result.
//!
//! rmcp's way to a tool takes about as long as a cached call does, and over HTTP longer, since it
//! starts a service for each request. A plain call has no use for that, so it goes straight to the
//! router.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestMethod, JsonObject, JsonRpcMessage, JsonRpcVersion2_0, RequestId, ServerResult,
};
use serde::Deserialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::cancellation::{ClientCalls, cancelled_error};
use super::{structured, tools};
use crate::progress::Progress;
use crate::router::{Caller, Direct, Router};

/// A call of a revision before 2026-07-28, with no `_meta` and so with no progress token.
pub struct PlainCall {
    pub(super) id: RequestId,
    tool: String,
    arguments: JsonObject,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    id: RequestId,
    #[serde(rename = "method")]
    _method: CallToolRequestMethod,
    params: JsonObject,
}

impl PlainCall {
    /// `None` if the message is anything else, or has any fault. Then it is for rmcp to answer.
    pub fn parse(message: &[u8]) -> Option<Self> {
        // serde would take an array for a struct too.
        if !message.starts_with(b"{") {
            return None;
        }
        // Many clients send `_meta` with every call, and such a call should be parsed only once.
        if memchr::memmem::find(message, br#""_meta""#).is_some() {
            return None;
        }
        let Request { id, params, .. } = serde_json::from_slice(message).ok()?;
        let mut tool = None;
        let mut arguments = JsonObject::new();
        for (name, value) in params {
            match (name.as_str(), value) {
                ("name", Value::String(name)) => tool = Some(name),
                ("arguments", Value::Object(given)) => arguments = given,
                _ => return None,
            }
        }
        Some(Self { id, tool: tool?, arguments })
    }

    /// Runs the tool, and gives the response as JSON. Dropping the future cancels the call.
    pub(super) async fn answer(
        self,
        router: &Router,
        caller: &Arc<Caller>,
        direct: Direct,
    ) -> serde_json::Result<Vec<u8>> {
        let Self { id, tool, arguments } = self;
        let reply = router.submit(caller, &tool, arguments, Progress::default(), direct).await;
        let mut result = ServerResult::CallToolResult(tools::result(reply));
        result.strip_result_type_for_legacy_peer();
        structured::to_json(&JsonRpcMessage::response(result, id))
    }

    /// The same over HTTP, where another request may cancel the call, and a cancelled one must
    /// still get a response.
    pub async fn answer_unless_cancelled(
        self,
        router: &Router,
        caller: &Arc<Caller>,
        calls: &ClientCalls,
        direct: Direct,
    ) -> serde_json::Result<Vec<u8>> {
        let id = self.id.clone();
        let cancelled = CancellationToken::new();
        let _registration = calls.register(id.clone(), cancelled.clone());
        let answer = self.answer(router, caller, direct);
        if let Some(response) = cancelled.run_until_cancelled(answer).await {
            return response;
        }
        structured::to_json(&JsonRpcMessage::error(cancelled_error(), Some(id)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn is_plain(method: &str, parameters: Value) -> bool {
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": parameters });
        PlainCall::parse(message.to_string().as_bytes()).is_some()
    }

    #[test]
    fn only_a_faultless_call_with_no_more_than_a_name_and_arguments_is_plain() {
        assert!(is_plain("tools/call", json!({ "name": "a" })));
        assert!(is_plain("tools/call", json!({ "name": "a", "arguments": { "b": 1 } })));
        assert!(!is_plain("prompts/get", json!({ "name": "a" })));
        assert!(!is_plain("tools/call", json!({ "arguments": {} })));
        assert!(!is_plain("tools/call", json!({ "name": "a", "arguments": null })));
        assert!(!is_plain("tools/call", json!({ "name": "a", "_meta": { "progressToken": 1 } })));
        assert!(!is_plain("tools/call", json!({ "name": "a", "task": {} })));
        assert!(PlainCall::parse(br#"["2.0", 1, "tools/call", { "name": "a" }]"#).is_none());
    }
}
