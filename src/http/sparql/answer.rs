//! Turns a download into a response that looks whole only if it is.

use std::io;

use async_fn_stream::try_fn_stream;
use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderName, HeaderValue, StatusCode, Version};
use axum::response::Response;
use bytes::Bytes;
use http_body_util::Full;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::http::reply;
use crate::http::unsent::charged;
use crate::rdf::AnswerFormat;
use crate::router::{Chunk, Download, Next};
use crate::text::clip;

/// It holds what a tool's result has as its `warning`, percent-encoded.
pub const WARNING: HeaderName = HeaderName::from_static("sparqlmux-warning");
const MAX_WARNING_BYTES: usize = 1000;
const ENCODED_IN_WARNING: &AsciiSet = &CONTROLS.add(b'%');

const UNFRAMED_REFUSAL: &str = "This answer is large, and in this format HTTP/1.0 could not show \
                                that it is whole. Use HTTP/1.1, in any proxy too (nginx: \
                                `proxy_http_version 1.1`), or ask for JSON or XML.";

/// An answer of one chunk is sent with its length. Any other streams, and a failure then breaks
/// the connection before the last chunk.
pub async fn respond(mut download: Download, version: Version) -> Response {
    let Chunk { bytes: first, format, warning } = match download.next().await {
        Next::Chunk(chunk) => chunk,
        Next::End(failure) => return reply::of_call(failure),
    };
    let body = match download.next().await {
        Next::End(ending) if ending.is_error() => return reply::of_call(ending),
        Next::End(_) => charged(Full::from(first)),
        Next::Chunk(_) if version < Version::HTTP_11 && format.is_open_ended() => {
            return reply::error(StatusCode::HTTP_VERSION_NOT_SUPPORTED, UNFRAMED_REFUSAL);
        }
        Next::Chunk(second) => charged(stream([first, second.bytes], download)),
    };
    let mut response = with_format(body, format);
    let warning = clip(&warning, MAX_WARNING_BYTES);
    if !warning.is_empty()
        && let Ok(value) = utf8_percent_encode(&warning, ENCODED_IN_WARNING).to_string().parse()
    {
        response.headers_mut().insert(WARNING, value);
    }
    response
}

pub fn with_format(body: Body, format: AnswerFormat) -> Response {
    let mut response = Response::new(body);
    let Some(media_type) = format.media_types().first() else { return response };
    // Without one, a client may read a text as Latin-1. The other types have no such parameter.
    let charset = if media_type.starts_with("text/") { "; charset=utf-8" } else { "" };
    if let Ok(value) = HeaderValue::try_from(format!("{media_type}{charset}")) {
        response.headers_mut().insert(CONTENT_TYPE, value);
    }
    response
}

fn stream(start: [Bytes; 2], mut download: Download) -> Body {
    Body::from_stream(try_fn_stream(|emitter| async move {
        for bytes in start {
            emitter.emit(bytes).await;
        }
        loop {
            match download.next().await {
                Next::Chunk(chunk) => emitter.emit(chunk.bytes).await,
                Next::End(ending) if ending.is_error() => {
                    let reason = ending.explanation();
                    tracing::warn!("an answer at /sparql was broken off: {reason}");
                    return Err(io::Error::other(reason));
                }
                Next::End(_) => return Ok(()),
            }
        }
    }))
}
