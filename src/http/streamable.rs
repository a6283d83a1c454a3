//! The route `/mcp`, which hands a request to rmcp.

use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::response::Response;
use http_body_util::Full;

use super::auth::Authenticated;
use super::body::{self, BodyError};
use super::legacy::{self, Control};
use super::site::Site;
use super::unsent::ChargedBody;
use crate::cpu::Pool;
use crate::mcp::Requester;

/// A larger request waits for one of its principal's turns to upload, and keeps it until the reply.
const MAX_SMALL_BODY_BYTES: u64 = 256 << 10;

pub async fn answer(
    State(site): State<Arc<Site>>,
    Authenticated { caller, arrival }: Authenticated,
    request: Request,
) -> Result<Response, BodyError> {
    let (mut head, body) = request.into_parts();
    let mut upload_turn = None;
    if body.size_hint().upper().is_none_or(|bytes| bytes > MAX_SMALL_BODY_BYTES) {
        upload_turn = caller.upload().await;
    }
    let body = body::read(body, arrival.registry.config.limits.max_message_bytes()).await?;
    let is_small = body.len() as u64 <= MAX_SMALL_BODY_BYTES;
    if is_small {
        drop(upload_turn);
    }

    let calls = legacy::client_calls(&site.calls, &caller, &head.headers);
    let control = if is_small { Control::parse(&body) } else { None };
    head.extensions.insert(Requester { caller: caller.clone(), calls: calls.clone() });
    let mut response = site.mcp.handle(Request::from_parts(head, Full::new(body))).await;

    if response.status().is_success() {
        match control {
            // Without principals there is one process on one machine. It sees every call, and so
            // can tell by itself when an id is ambiguous.
            Some(Control::Initialize) if arrival.registry.requires_token => {
                legacy::issue_session_id(response.headers_mut());
            }
            Some(Control::Cancel(request_id)) if let Some(calls) = calls => {
                calls.cancel(request_id);
            }
            _ => {}
        }
    }
    Ok(response.map(|body| Body::new(ChargedBody::new(body, Pool::shared().clone()))))
}
