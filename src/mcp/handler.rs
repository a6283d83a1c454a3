//! Answers MCP requests from the router.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::http::request::Parts;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, DiscoverResult, GetPromptRequestParams,
    GetPromptResponse, Implementation, InitializeRequestParams, JsonObject, ListPromptsResult,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, ServerCapabilities,
    ServerConfig, ServerNotification, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio_util::sync::CancellationToken;

use super::cancellation::{ClientCalls, cancelled_error};
use super::instructions::instructions;
use super::structured::OwedContent;
use super::{prompts, resources, tools};
use crate::progress::Progress;
use crate::router::{Caller, Reply, Router};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

type Context = RequestContext<RoleServer>;

/// The MCP server, for either transport.
///
/// What it lists depends on who asks and on the configuration, so no cache may keep or share it.
///
/// rmcp copies a request's future ten times, and that is as large as the largest of these methods.
/// So what is large and seldom runs is boxed.
#[derive(Clone)]
pub struct Handler {
    router: Arc<Router>,
    /// The one client that it has for as long as it runs, which can be told of a change without
    /// having subscribed. `None` over HTTP.
    sole_client: Option<Requester>,
    stopping: CancellationToken,
}

/// Who sent a request.
#[derive(Clone)]
pub struct Requester {
    pub caller: Arc<Caller>,
    /// Where its calls are listed for cancellation. `None` if rmcp cancels them itself.
    pub calls: Option<ClientCalls>,
    /// Where a tool's result is left for the transport. `None` if that sees the message itself.
    pub owed_content: Option<OwedContent>,
}

impl Handler {
    /// A handler for the one client on standard input and output.
    pub(super) fn for_stdio(router: Arc<Router>, stopping: CancellationToken) -> Self {
        let client =
            Requester { caller: router.registry().local.clone(), calls: None, owed_content: None };
        Self { router, sole_client: Some(client), stopping }
    }

    /// A handler for HTTP requests, each of which has a [`Requester`] among its extensions.
    pub fn for_http(router: Arc<Router>, stopping: CancellationToken) -> Self {
        Self { router, sole_client: None, stopping }
    }

    fn requester<'a>(&'a self, context: &'a Context) -> Result<&'a Requester, ErrorData> {
        if let Some(client) = &self.sole_client {
            return Ok(client);
        }
        let requester = context.extensions.get::<Parts>().and_then(|head| head.extensions.get());
        requester.ok_or_else(|| ErrorData::internal_error("the request has no caller", None))
    }

    fn instructions(&self, context: &Context) -> Result<String, ErrorData> {
        let caller = &self.requester(context)?.caller;
        let registry = self.router.registry();
        let tools: Vec<_> = registry.tools_for(caller).collect();
        Ok(instructions(&registry.datasets_for(caller), &tools))
    }

    /// Runs a tool. Fails if the client cancels the request.
    async fn call(
        &self,
        tool: &str,
        arguments: JsonObject,
        progress: Progress,
        context: &Context,
    ) -> Result<Reply, ErrorData> {
        let Requester { caller, calls, .. } = self.requester(context)?;
        let _registration =
            calls.as_ref().map(|calls| calls.register(context.id.clone(), context.ct.clone()));
        let call = self.router.call(caller, tool, arguments, progress);
        context.ct.run_until_cancelled(pin!(call)).await.ok_or_else(cancelled_error)
    }
}

impl ServerHandler for Handler {
    /// It lacks the instructions, since rmcp asks for this on every call.
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed()
            .build();
        let server = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        ServerConfig::new(capabilities).with_server_info(server)
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Result<ServerConfig, ErrorData> {
        let negotiated = self.negotiate_initialize(&request);
        context.peer.set_peer_info(request);
        let mut info = negotiated?.with_instructions(self.instructions(&context)?);
        if self.sole_client.is_none() {
            // Such a client has no stream on which to hear that a list has changed.
            info.capabilities = ServerCapabilities::builder()
                .enable_tools()
                .enable_prompts()
                .enable_resources()
                .build();
        }
        Ok(info)
    }

    /// Announces each reload to the client on stdio, which need not subscribe.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if self.sole_client.is_none() {
            return;
        }
        let mut reloads = self.router.reloads();
        tokio::spawn(async move {
            while reloads.changed().await.is_ok() {
                for notification in list_changed_notifications() {
                    let _ = context.peer.send_notification(notification).await;
                }
            }
        });
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    /// Announces each reload to a client of the 2026-07-28 revision, which subscribes.
    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut reloads = self.router.reloads();
        let announce = Box::pin(async {
            while reloads.changed().await.is_ok() {
                for notification in list_changed_notifications() {
                    let _ = context.sink().send(notification).await;
                }
            }
        });
        tokio::select! {
            () = announce => {}
            () = context.cancelled() => {}
            () = self.stopping.cancelled() => {}
        }
        Ok(())
    }

    async fn discover(&self, context: Context) -> Result<DiscoverResult, ErrorData> {
        let versions = self.supported_protocol_versions().into_owned();
        let info = self.get_info().with_instructions(self.instructions(&context)?);
        let result = DiscoverResult::from_server_info(versions, info);
        Ok(result.with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let caller = &self.requester(&context)?.caller;
        let result = ListToolsResult::with_all_items(tools::list(&self.router.registry(), caller));
        Ok(result.with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default();
        let progress = Progress::default();
        let reply = tokio::select! {
            biased;
            reply = Box::pin(self.call(&request.name, arguments, progress.clone(), &context)) => {
                reply?
            }
            never = report_progress(&progress, &context) => match never {},
        };
        let mut structured_content = None;
        if let Some(owed_content) = &self.requester(&context)?.owed_content {
            // After a notification the reply is a stream of events, to which nothing can be added.
            if progress.has_begun() && context.meta.get_progress_token().is_some() {
                structured_content = Some(reply.value());
            } else {
                owed_content.set(reply.text.clone());
            }
        }
        let mut result = tools::result(reply);
        result.structured_content = structured_content;
        Ok(result.into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        let caller = &self.requester(&context)?.caller;
        let prompts = prompts::list(&self.router.registry(), caller);
        let result = ListPromptsResult::with_all_items(prompts);
        Ok(result.with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        let caller = &self.requester(&context)?.caller;
        let arguments = request.arguments.unwrap_or_default();
        let prompt = prompts::get(&request.name, &arguments, &self.router.registry(), caller)?;
        Ok(prompt.into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        let caller = &self.requester(&context)?.caller;
        let schemas = resources::list(&self.router.registry(), caller);
        let result = ListResourcesResult::with_all_items(schemas);
        Ok(result.with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let Some(dataset) = resources::dataset_name(&request.uri) else {
            return Err(ErrorData::resource_not_found("there is no such resource", None));
        };
        let arguments = JsonObject::from_iter([("dataset".to_owned(), dataset.into())]);
        let call = self.call(resources::SCHEMA_TOOL, arguments, Progress::default(), &context);
        let reply = Box::pin(call).await?;
        let result = ReadResourceResult::new(vec![resources::contents(request.uri, reply)?]);
        Ok(result.with_ttl_ms(0).with_cache_scope(CacheScope::Private).into())
    }
}

/// What a client is sent after a reload, which may change the tools, the prompts and the datasets.
fn list_changed_notifications() -> [ServerNotification; 3] {
    [
        ServerNotification::ToolListChangedNotification(Default::default()),
        ServerNotification::PromptListChangedNotification(Default::default()),
        ServerNotification::ResourceListChangedNotification(Default::default()),
    ]
}

/// Tells a client that gave a progress token what the call is doing, from its first stage on.
async fn report_progress(progress: &Progress, context: &Context) -> Infallible {
    let Some(token) = context.meta.get_progress_token() else {
        return std::future::pending().await;
    };
    let reports = async {
        let mut count = 0.0;
        loop {
            count += 1.0;
            let mut notification = ProgressNotificationParam::new(token.clone(), count);
            notification.message = Some(progress.stage().await);
            let _ = context.peer.notify_progress(notification).await;
            tokio::time::sleep(PROGRESS_INTERVAL).await;
        }
    };
    Box::pin(reports).await
}
