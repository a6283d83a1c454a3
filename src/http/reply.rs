//! Replies in JSON.

use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::plain;
use crate::router::Reply;

pub const JSON: HeaderValue = HeaderValue::from_static(plain::JSON);

pub fn json(status: StatusCode, body: &Value) -> Response {
    (status, [(CONTENT_TYPE, JSON)], body.to_string()).into_response()
}

/// A tool's result, with the status of its error.
pub fn of_call(reply: Reply) -> Response {
    let status = reply.error.map_or(Ok(StatusCode::OK), |code| code.status().try_into());
    let status = status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    (status, [(CONTENT_TYPE, JSON)], reply.text).into_response()
}

pub fn error(status: StatusCode, message: &str) -> Response {
    json(status, &json!({ "error": message }))
}
