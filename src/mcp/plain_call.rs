//! A tool call that asks for nothing but its result.
//!
//! For each HTTP request rmcp starts a service, with four tasks, and that takes longer than a
//! cached call does. A plain call has no use for one, so it goes straight to the router.

use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequestMethod, JsonObject, JsonRpcMessage, JsonRpcVersion2_0, RequestId, ServerResult,
};
use serde::Deserialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::cancellation::ClientCalls;
use super::{structured, tools};
use crate::progress::Progress;
use crate::router::{Caller, Direct, Router};

/// A call of a revision before 2026-07-28, with no `_meta` and so with no progress token.
pub struct PlainCall {
    id: RequestId,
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
    pub async fn answer(
        self,
        router: &Router,
        caller: &Arc<Caller>,
        calls: &ClientCalls,
        direct: Direct,
    ) -> serde_json::Result<Vec<u8>> {
        let Self { id, tool, arguments } = self;
        let cancelled = CancellationToken::new();
        let _registration = calls.register(id.clone(), cancelled.clone());
        let call = router.submit(caller, &tool, arguments, Progress::default(), direct);
        let response = match cancelled.run_until_cancelled(call).await {
            Some(reply) => {
                let mut result = ServerResult::CallToolResult(tools::result(reply));
                result.strip_result_type_for_legacy_peer();
                JsonRpcMessage::response(result, id)
            }
            None => JsonRpcMessage::error(ErrorData::internal_error("cancelled", None), Some(id)),
        };
        structured::to_json(&response)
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
        assert!(PlainCall::parse(br#"["2.0", 1, "tools/call", { "name": "a" }]"#).is_none());
    }
}
