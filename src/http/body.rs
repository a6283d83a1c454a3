//! Reads a request's body within bounds on its size and its pace.
//!
//! tower-http's layers for these take a fixed size, where a reload changes ours, and time each
//! chunk by itself, which a sender of single bytes would pass.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use axum::http::header::CONNECTION;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tokio::time::{Instant, timeout_at};

use super::reply;
use crate::config::Limits;
use crate::router::Caller;

/// A larger request is read only in one of its principal's turns to upload.
pub const MAX_SMALL_BODY_BYTES: u64 = 256 << 10;

/// A sender may take this long to start, but must then keep up [`MIN_BYTES_PER_SECOND`].
const GRACE: Duration = Duration::from_secs(10);
const MIN_BYTES_PER_SECOND: f64 = 100_000.0;

pub enum BodyError {
    TooLarge,
    TooSlow,
    Broken,
}

pub async fn read_for(caller: &Caller, body: Body, limits: &Limits) -> Result<Bytes, BodyError> {
    let mut _upload_turn = None;
    if body.size_hint().upper().is_none_or(|bytes| bytes > MAX_SMALL_BODY_BYTES) {
        _upload_turn = caller.upload().await;
    }
    read(body, limits.max_message_bytes()).await
}

async fn read(body: Body, max_bytes: usize) -> Result<Bytes, BodyError> {
    if body.size_hint().lower() > max_bytes as u64 {
        return Err(BodyError::TooLarge);
    }
    let mut body = Limited::new(body, max_bytes);
    let mut bytes = Vec::new();
    let started = Instant::now();
    loop {
        let earned = Duration::from_secs_f64(bytes.len() as f64 / MIN_BYTES_PER_SECOND);
        let Ok(frame) = timeout_at(started + GRACE + earned, body.frame()).await else {
            return Err(BodyError::TooSlow);
        };
        match frame {
            None => return Ok(bytes.into()),
            Some(Ok(frame)) => {
                if let Some(data) = frame.data_ref() {
                    bytes.extend_from_slice(data);
                }
            }
            Some(Err(error)) if error.is::<LengthLimitError>() => return Err(BodyError::TooLarge),
            Some(Err(_)) => return Err(BodyError::Broken),
        }
    }
}

impl IntoResponse for BodyError {
    fn into_response(self) -> Response {
        let response = match self {
            Self::TooLarge => reply::error(
                StatusCode::PAYLOAD_TOO_LARGE,
                "The request is too large. The operator can raise `limits.max_content_bytes`.",
            ),
            Self::TooSlow => {
                reply::error(StatusCode::REQUEST_TIMEOUT, "The request arrived too slowly.")
            }
            Self::Broken => reply::error(StatusCode::BAD_REQUEST, "The request's body is broken."),
        };
        ([(CONNECTION, "close")], response).into_response()
    }
}
