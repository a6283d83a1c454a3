//! Gives a tool's result its `structuredContent`, which is the same JSON as its text.
//!
//! rmcp takes that only as a tree of values, and building, writing and freeing the tree would be
//! half the work of a large cached call. So rmcp gets a result without it, and the transport adds
//! the text to the message that is written.

use std::sync::{Arc, OnceLock};

use rmcp::model::{JsonRpcMessage, ServerJsonRpcMessage, ServerResult};

/// How a response ends: with the braces of its result and of itself.
const RESPONSE_END: &[u8] = b"}}";
const FIELD_START: &[u8] = br#","structuredContent":"#;

/// Room for a response beside the two copies of its result.
const ENVELOPE_BYTES: usize = 256;

/// The structured content that an HTTP response lacks as rmcp writes it. Its clones share it.
#[derive(Clone, Default)]
pub struct OwedContent(Arc<OnceLock<String>>);

impl OwedContent {
    pub(super) fn set(&self, json: String) {
        let _ = self.0.set(json);
    }

    pub fn is_set(&self) -> bool {
        self.0.get().is_some()
    }

    pub fn add_to(&self, response: &mut Vec<u8>) {
        if let Some(json) = self.0.get() {
            add_content(response, json);
        }
    }
}

/// A message as JSON, with the structured content that it lacks.
pub(super) fn to_json(message: &ServerJsonRpcMessage) -> serde_json::Result<Vec<u8>> {
    let Some(json) = owed_content(message) else { return serde_json::to_vec(message) };
    // Escapes make the text of usual rows up to a quarter longer.
    let mut response = Vec::with_capacity(2 * json.len() + json.len() / 4 + ENVELOPE_BYTES);
    serde_json::to_writer(&mut response, message)?;
    add_content(&mut response, json);
    Ok(response)
}

fn owed_content(message: &ServerJsonRpcMessage) -> Option<&str> {
    if let JsonRpcMessage::Response(response) = message
        && let ServerResult::CallToolResult(result) = &response.result
        && result.structured_content.is_none()
    {
        return Some(&result.content.first()?.as_text()?.text);
    }
    None
}

fn add_content(response: &mut Vec<u8>, json: &str) {
    if response.ends_with(RESPONSE_END) {
        response.truncate(response.len() - RESPONSE_END.len());
        response.reserve_exact(FIELD_START.len() + json.len() + RESPONSE_END.len());
        response.extend_from_slice(FIELD_START);
        response.extend_from_slice(json.as_bytes());
        response.extend_from_slice(RESPONSE_END);
    }
}

#[cfg(test)]
mod tests {
    use rmcp::model::{CallToolResult, ContentBlock, RequestId};
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_response_reads_as_if_rmcp_had_been_given_the_content() {
        let content = json!({ "rows": [{ "x": "a \"b\"\n" }] });
        let response = |structured_content| {
            let mut result = CallToolResult::success(vec![ContentBlock::text(content.to_string())]);
            result.structured_content = structured_content;
            JsonRpcMessage::response(ServerResult::CallToolResult(result), RequestId::Number(1))
        };
        let written: Value = serde_json::from_slice(&to_json(&response(None)).unwrap()).unwrap();
        assert_eq!(written, json!(response(Some(content.clone()))));
    }
}
