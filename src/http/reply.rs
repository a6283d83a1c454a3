//! Replies in JSON.

use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

pub fn json(status: StatusCode, body: &Value) -> Response {
    let media_type = HeaderValue::from_static("application/json");
    (status, [(CONTENT_TYPE, media_type)], body.to_string()).into_response()
}

pub fn error(status: StatusCode, message: &str) -> Response {
    json(status, &json!({ "error": message }))
}
