//! Reads a request's body within bounds on its size and its pace.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::{Body, Incoming};
use tokio::time::{Instant, timeout_at};

/// A sender may start slowly, but must then keep up this many bytes a second.
const GRACE: Duration = Duration::from_secs(10);
const SLOWEST: f64 = 100_000.0;

pub async fn read(mut body: Incoming, most: usize) -> Result<Bytes, (StatusCode, &'static str)> {
    let too_large = (
        StatusCode::PAYLOAD_TOO_LARGE,
        "The request is too large. The operator can raise `limits.max_content_bytes`.",
    );
    if body.size_hint().lower() > most as u64 {
        return Err(too_large);
    }
    let (mut bytes, started) = (Vec::new(), Instant::now());
    loop {
        let frame = timeout_at(
            started + GRACE + Duration::from_secs_f64(bytes.len() as f64 / SLOWEST),
            body.frame(),
        )
        .await;
        match frame.map_err(|_| (StatusCode::REQUEST_TIMEOUT, "The request arrived too slowly."))? {
            Some(Ok(frame)) => bytes.extend_from_slice(frame.data_ref().map_or(&[], |data| data)),
            Some(Err(_)) => return Err((StatusCode::BAD_REQUEST, "The request's body is broken.")),
            None => return Ok(bytes.into()),
        }
        if bytes.len() > most {
            return Err(too_large);
        }
    }
}
