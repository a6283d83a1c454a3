//! Answers MCP requests from the router.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
    DiscoverResult, GetPromptRequestParams, GetPromptResponse, Implementation,
    InitializeRequestParams, ListPromptsResult, ListResourcesResult, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, ResourceContents, ServerCapabilities, ServerConfig,
    SubscriptionFilter, Tool, ToolAnnotations,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio_util::sync::CancellationToken;

use super::{guide, prompts};
use crate::progress::Progress;
use crate::router::{Caller, Effect, Entry, Router};

const SCHEMA_TOOL: &str = "dataset_schema";

#[derive(Clone)]
pub struct Handler {
    pub router: Arc<Router>,
    pub caller: Arc<Caller>,
    /// It has one client for as long as it runs, which can be told of a change without having
    /// subscribed.
    pub has_session: bool,
    pub stopping: CancellationToken,
}

impl Handler {
    fn instructed(&self, info: ServerConfig) -> ServerConfig {
        info.with_instructions(guide::instructions(
            &self.router.registry().datasets_for(&self.caller),
        ))
    }
}

impl ServerHandler for Handler {
    /// Without the instructions, since rmcp asks for this on every call.
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_prompts();
        ServerConfig::new(capabilities.enable_resources().enable_resources_list_changed().build())
            .with_server_info(Implementation::new(
                env!("CARGO_PKG_NAME"),
                env!("CARGO_PKG_VERSION"),
            ))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ServerConfig, ErrorData> {
        let negotiated = self.negotiate_initialize(&request);
        context.peer.set_peer_info(request);
        let mut info = self.instructed(negotiated?);
        if !self.has_session {
            info.capabilities = ServerCapabilities::builder()
                .enable_tools()
                .enable_prompts()
                .enable_resources()
                .build();
        }
        Ok(info)
    }

    /// A reload may change the tools and the datasets.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if !self.has_session {
            return;
        }
        let mut reloads = self.router.reloads();
        tokio::spawn(async move {
            while reloads.changed().await.is_ok() {
                let _ = context.peer.notify_tool_list_changed().await;
                let _ = context.peer.notify_resource_list_changed().await;
            }
        });
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    /// The same for clients of the 2026-07-28 revision, which subscribe.
    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut reloads = self.router.reloads();
        let announce = async {
            while reloads.changed().await.is_ok() {
                let _ = context.sink().notify_tool_list_changed().await;
                let _ = context.sink().notify_resource_list_changed().await;
            }
        };
        tokio::select! {
            () = announce => {}
            () = context.cancelled() => {}
            () = self.stopping.cancelled() => {}
        }
        Ok(())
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
        let registry = self.router.registry();
        let tools = registry
            .tools_for(&self.caller)
            .map(|tool| describe(tool, registry.whole_bytes()))
            .collect();
        // The list depends on who asks and on the configuration.
        Ok(ListToolsResult::with_all_items(tools)
            .with_ttl_ms(0)
            .with_cache_scope(CacheScope::Private))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(prompts::list())
            .with_ttl_ms(0)
            .with_cache_scope(CacheScope::Private))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default();
        let dataset = self
            .router
            .registry()
            .dataset_to_read(prompts::argument(&arguments, "dataset"), &self.caller);
        let adds_named_graphs =
            dataset.is_some_and(|dataset| dataset.dialect().may_hide_named_graphs());
        prompts::get(&request.name, &arguments, adds_named_graphs).map(Into::into)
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
        Ok(ListResourcesResult::with_all_items(resources)
            .with_ttl_ms(0)
            .with_cache_scope(CacheScope::Private))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let dataset = guide::dataset_of(&request.uri)
            .ok_or_else(|| ErrorData::resource_not_found("there is no such resource", None))?;
        let arguments = [("dataset".to_owned(), dataset.into())].into_iter().collect();
        let reply =
            self.router.call(&self.caller, SCHEMA_TOOL, arguments, Progress::default()).await;
        if reply.is_error {
            let (message, is_absent) = (
                reply.value["error"].as_str().unwrap_or_default().to_owned(),
                matches!(reply.value["statusCode"].as_u64(), Some(403 | 404)),
            );
            return Err(if is_absent {
                ErrorData::resource_not_found
            } else {
                ErrorData::internal_error
            }(message, Some(reply.value)));
        }
        let contents =
            ResourceContents::text(reply.text, request.uri).with_mime_type("application/json");
        Ok(ReadResourceResult::new(vec![contents])
            .with_ttl_ms(0)
            .with_cache_scope(CacheScope::Private)
            .into())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let progress = Progress::default();
        let call = self.router.call(
            &self.caller,
            &request.name,
            request.arguments.unwrap_or_default(),
            progress.clone(),
        );
        let call = async {
            tokio::select! {
                biased;
                reply = call => reply,
                never = report(&progress, &context) => match never {},
            }
        };
        let reply = context
            .ct
            .run_until_cancelled(call)
            .await
            .ok_or_else(|| ErrorData::internal_error("cancelled", None))?;
        let mut result = CallToolResult::success(vec![ContentBlock::text(reply.text)]);
        result.structured_content = Some(reply.value);
        result.is_error = Some(reply.is_error);
        Ok(result.into())
    }
}

/// Tells a client that gave a token what the call is doing, once a second, from its first report
/// on.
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

fn describe(tool: &Entry, max_result_bytes: usize) -> Tool {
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
        .open_world(tool.is_open_world);
    // Claude Code cuts a result at 50,000 characters unless it is told how long one may be.
    let meta = serde_json::Map::from_iter([(
        "anthropic/maxResultSizeChars".to_owned(),
        max_result_bytes.into(),
    )]);
    Tool::new(tool.name, tool.description, tool.input_schema.clone())
        .with_title(tool.title)
        .with_raw_output_schema(Arc::new(tool.output_schema.clone()))
        .with_annotations(annotations)
        .with_meta(meta.into())
}
