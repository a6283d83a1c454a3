//! Answers MCP requests from the router.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, DiscoverResult,
    GetPromptRequestParams, GetPromptResponse, Implementation, InitializeRequestParams, ListPromptsResult,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, ResourceContents, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::{guide, prompts};
use crate::progress::Progress;
use crate::router::{Access, Caller, Effect, Entry, Router};

const SCHEMA_TOOL: &str = "dataset_schema";

#[derive(Clone)]
pub struct Handler {
    pub router: Arc<Router>,
    pub caller: Arc<Caller>,
}

impl Handler {
    fn instructed(&self, info: ServerConfig) -> ServerConfig {
        info.with_instructions(guide::instructions(&self.router.registry().datasets_for(&self.caller)))
    }
}

impl ServerHandler for Handler {
    /// Without the instructions, since rmcp asks for this on every call.
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_prompts().enable_resources().build())
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ServerConfig, ErrorData> {
        let negotiated = self.negotiate_initialize(&request);
        context.peer.set_peer_info(request);
        negotiated.map(|info| self.instructed(info))
    }

    /// The instructions name the caller's own datasets, so no cache may share them.
    async fn discover(&self, _: RequestContext<RoleServer>) -> Result<DiscoverResult, ErrorData> {
        let found = DiscoverResult::from_server_info(
            self.supported_protocol_versions().into_owned(),
            self.instructed(self.get_info()),
        );
        Ok(found.with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.router.registry().tools_for(&self.caller).map(describe).collect();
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

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let registry = self.router.registry();
        let datasets = if registry.tools_for(&self.caller).any(|tool| tool.name == SCHEMA_TOOL) {
            registry.datasets_for(&self.caller)
        } else {
            Vec::new()
        };
        let resources = datasets.iter().map(|dataset| guide::schema_resource(dataset)).collect();
        Ok(ListResourcesResult::with_all_items(resources).with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let dataset = guide::dataset_of(&request.uri)
            .ok_or_else(|| ErrorData::resource_not_found("there is no such resource", None))?;
        let arguments = [("dataset".to_owned(), dataset.into())].into_iter().collect();
        let reply = self.router.call(&self.caller, SCHEMA_TOOL, arguments, Progress::default()).await;
        if reply.is_error {
            let (message, is_absent) = (
                reply.value["error"].as_str().unwrap_or_default().to_owned(),
                matches!(reply.value["statusCode"].as_u64(), Some(403 | 404)),
            );
            return Err(if is_absent { ErrorData::resource_not_found } else { ErrorData::internal_error }(
                message,
                Some(reply.value),
            ));
        }
        let contents = ResourceContents::text(reply.text, request.uri).with_mime_type("application/json");
        Ok(ReadResourceResult::new(vec![contents]).with_ttl_ms(0).with_cache_scope(CacheScope::Private).into())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let progress = Progress::default();
        let call =
            self.router.call(&self.caller, &request.name, request.arguments.unwrap_or_default(), progress.clone());
        let call = async {
            tokio::select! {
                biased;
                reply = call => reply,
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
