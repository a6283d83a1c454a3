//! Answers MCP requests from the router.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, Implementation, ListPromptsResult, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::prompts;
use crate::progress::Progress;
use crate::router::{Access, Effect, Entry, Router};
use crate::text::clip;

#[derive(Clone)]
pub struct Handler(pub Arc<Router>);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_prompts().build())
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
            .with_instructions(self.instructions())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.0.tools().map(describe).collect();
        // The list depends on who asks and on the configuration.
        Ok(ListToolsResult::with_all_items(tools).with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(prompts::list()).with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        prompts::get(&request.name, &request.arguments.unwrap_or_default()).map(Into::into)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let progress = Progress::default();
        let call = async {
            tokio::select! {
             reply = self.0.call(&request.name, request.arguments.unwrap_or_default(), progress.clone()) => reply,
             never = report(&progress, &context) => match never {},
            }
        };
        let reply =
            context.ct.run_until_cancelled(call).await.ok_or_else(|| ErrorData::internal_error("cancelled", None))?;
        let mut result = CallToolResult::success(vec![ContentBlock::text(reply.text)]);
        result.structured_content = Some(reply.value);
        result.is_error = Some(reply.is_error);
        Ok(result.into())
    }
}

impl Handler {
    fn instructions(&self) -> String {
        let name = |dataset: &Arc<crate::router::Dataset>| {
            format!("{}{}", dataset.name, if dataset.is_default { " (default)" } else { "" })
        };
        let names: Vec<_> = self.0.datasets().iter().map(name).collect();
        format!(
            "These tools query RDF datasets with SPARQL. Datasets: {}. dataset_list says what each holds; pass a name as `dataset`. \
             An answer is partial if it has `truncated`, `has_more` or a `warning` that says so. After an error, follow its `hint`.",
            if names.is_empty() { "none".into() } else { clip(&names.join(", "), 1000).into_owned() },
        )
    }
}

/// Tells a client that gave a token what the call is doing, once a second, from its first report on.
async fn report(progress: &Progress, context: &RequestContext<RoleServer>) -> Infallible {
    if let Some(token) = context.meta.get_progress_token() {
        for beat in 1_u32.. {
            let mut notice = ProgressNotificationParam::new(token.clone(), beat.into());
            notice.message = Some(progress.stage().await);
            let _ = context.peer.notify_progress(notice).await;
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
    std::future::pending().await
}

fn describe(tool: &Entry) -> Tool {
    let (read_only, destructive, idempotent) = match tool.effect {
        Effect::None => (true, false, true),
        Effect::Appends => (false, false, false),
        Effect::Replaces => (false, true, true),
        Effect::Anything => (false, true, false),
    };
    let annotations = ToolAnnotations::new()
        .read_only(read_only)
        .destructive(destructive)
        .idempotent(idempotent)
        .open_world(tool.access != Access::None);
    Tool::new(tool.name, tool.description, tool.input_schema.clone())
        .with_title(tool.title)
        .with_raw_output_schema(Arc::new(tool.output_schema.clone()))
        .with_annotations(annotations)
}
