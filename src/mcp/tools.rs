//! The router's tools and replies, in MCP's types.

use std::sync::Arc;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations};

use crate::router::{Caller, Effect, Entry, Registry, Reply};

/// The tools that `caller` may use.
pub fn list(registry: &Registry, caller: &Arc<Caller>) -> Vec<Tool> {
    let max_result_bytes = registry.max_reply_bytes();
    registry.tools_for(caller).map(|tool| describe(tool, max_result_bytes)).collect()
}

/// It lacks its structured content, which the transport adds.
pub fn result(reply: Reply) -> CallToolResult {
    let is_error = reply.is_error();
    let mut result = CallToolResult::success(vec![ContentBlock::text(reply.text)]);
    result.is_error = Some(is_error);
    result
}

fn describe(tool: &Entry, max_result_bytes: usize) -> Tool {
    // Claude Code cuts a result at 50,000 characters unless it is told how long one may be.
    let mut meta = JsonObject::new();
    meta.insert("anthropic/maxResultSizeChars".to_owned(), max_result_bytes.into());
    let about = &tool.about;
    Tool::new(about.name.clone(), about.description.clone(), tool.input_schema().clone())
        .with_title(about.title.clone())
        .with_raw_output_schema(tool.output_schema().clone())
        .with_annotations(annotations(tool))
        .with_meta(meta.into())
}

fn annotations(tool: &Entry) -> ToolAnnotations {
    let hints = ToolAnnotations::new().open_world(tool.about.is_open_world);
    match tool.about.effect {
        Effect::None => hints.read_only(true).destructive(false).idempotent(true),
        Effect::Appends => hints.read_only(false).destructive(false).idempotent(false),
        Effect::Replaces => hints.read_only(false).destructive(true).idempotent(true),
        Effect::Anything => hints.read_only(false).destructive(true).idempotent(false),
    }
}
