//! The route `/mcp`, which hands a plain tool call to the router and any other request to rmcp.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};

use super::auth::Authenticated;
use super::body::{self, BodyError, MAX_SMALL_BODY_BYTES};
use super::legacy::{self, SESSION_ID};
use super::site::Site;
use super::unsent::charged;
use super::{console, plain, reply};
use crate::mcp::{ClientCalls, OwedContent, PlainCall, Requester};
use crate::router::{Caller, Direct};

pub async fn answer(
    State(site): State<Arc<Site>>,
    Authenticated { caller, arrival }: Authenticated,
    request: Request,
) -> Result<Response, BodyError> {
    let (head, body) = request.into_parts();
    let body = body::read_for(&caller, body, &arrival.registry.config.limits).await?;

    let calls = legacy::client_calls(&site.calls, &caller, &head.headers);
    if let Some(calls) = &calls
        && is_small(&body)
        && plain::is_plain(&head)
        && let Some(call) = PlainCall::parse(&body)
    {
        let is_browsing = console::is_browsing(&head.headers);
        let direct = Direct { is_browsing, ..Direct::default() };
        return Ok(
            match call.answer_unless_cancelled(&site.router, &caller, calls, direct).await {
                Ok(json) => {
                    ([(CONTENT_TYPE, reply::JSON)], charged(Full::from(json))).into_response()
                }
                Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
            },
        );
    }

    // Without principals there is one process on one machine. It sees every call, and so can tell
    // by itself when an id is ambiguous.
    let gets_session_id = arrival.registry.requires_token
        && !head.headers.contains_key(SESSION_ID)
        && is_small(&body)
        && legacy::is_initialize(&body);
    let mut response = Box::pin(ask_rmcp(&site, caller, calls, head, body)).await;
    if gets_session_id && response.status() == StatusCode::OK {
        legacy::issue_session_id(response.headers_mut());
    }
    Ok(response)
}

async fn ask_rmcp(
    site: &Site,
    caller: Arc<Caller>,
    calls: Option<ClientCalls>,
    mut head: Parts,
    body: Bytes,
) -> Response {
    // Only a small body is worth keeping, since a cancellation is one.
    let small_body = if is_small(&body) { body.clone() } else { Bytes::new() };
    let owed_content = OwedContent::default();
    let requester =
        Requester { caller, calls: calls.clone(), owed_content: Some(owed_content.clone()) };
    head.extensions.insert(requester);
    let response = site.mcp.handle(Request::from_parts(head, Full::new(body))).await;

    // This is rmcp's answer to any valid notification.
    if response.status() == StatusCode::ACCEPTED
        && let Some(calls) = calls
        && let Some(request_id) = legacy::cancelled_request(&small_body)
    {
        calls.cancel(request_id);
    }
    if response.status() == StatusCode::OK && owed_content.is_set() {
        let (head, body) = response.into_parts();
        let Ok(body) = body.collect().await;
        let mut json = Vec::from(body.to_bytes());
        owed_content.add_to(&mut json);
        return Response::from_parts(head, charged(Full::from(json)));
    }
    response.map(charged)
}

fn is_small(body: &Bytes) -> bool {
    body.len() as u64 <= MAX_SMALL_BODY_BYTES
}
