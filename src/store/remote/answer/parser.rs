//! Parses a reply into a sink, and refuses one that is broken or may be cut.

use std::cell::Cell;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;

use super::adapter::FormAdapter;
use super::body::{BatchReceiver, Body, MAX_ITEM_BYTES};
use crate::error::{Code, Error, Result};
use crate::fetch::is_unframed;
use crate::rdf::{Item, ReplyError, ReplyFormat, Sink};
use crate::sparql::{CheckedQuery, Form};
use crate::store::Read;
use crate::store::remote::transport::{Client, TIMEOUT_HINT, header_text, reason};
use crate::text::{clip, one_line};

/// How much of a broken reply's end its error quotes.
const MAX_QUOTED_BYTES: usize = 400;

/// All that is needed to parse one reply on another thread.
pub struct Parser {
    /// The reply's format, or else the media type that is none.
    format: Result<ReplyFormat, String>,
    may_hide_cut: bool,
    base_iri: String,
    query: Arc<CheckedQuery>,
    sink: Arc<Mutex<dyn Sink>>,
    client: Arc<Client>,
}

impl Parser {
    pub fn new(response: &Response, read: &Read, client: &Arc<Client>) -> Self {
        let media_type = header_text(response.headers(), CONTENT_TYPE).unwrap_or("none");
        let format = ReplyFormat::from_media_type(media_type, read.query.form().gives_graph());
        let base_iri = match format {
            Some(ReplyFormat::Json) => String::new(),
            _ => response.url().origin().ascii_serialization(),
        };
        Self {
            format: format.ok_or_else(|| media_type.to_owned()),
            may_hide_cut: may_hide_cut(response),
            base_iri,
            query: read.query.clone(),
            sink: read.sink.clone(),
            client: client.clone(),
        }
    }

    /// Whether a short reply takes less time to parse than to hand to a thread.
    pub fn is_quick(&self) -> bool {
        matches!(self.format, Ok(ReplyFormat::Json)) && self.sink.lock().is_quick()
    }

    /// Gives the number of rows or triples, or `None` for an ASK and if the sink stopped the
    /// reading. It blocks if there is a `rest`.
    pub fn parse(self, first: Bytes, rest: Option<BatchReceiver>) -> Result<Option<u64>> {
        let item_bytes = Cell::new(0);
        let mut body = Body::new(first, rest, &item_bytes);
        let format = match &self.format {
            Ok(format) => *format,
            Err(media_type) => return Err(self.not_a_result(media_type, &body.start())),
        };

        let form = self.query.form();
        let mut sink = self.sink.lock();
        let mut adapter = FormAdapter::new(form);
        let mut outcome =
            format.read(&mut body, &self.base_iri, self.query.columns(), &mut |item| {
                item_bytes.set(0);
                match adapter.adapt(item)? {
                    Some(item) => Ok(sink.accept(item)?),
                    None => Ok(Continue(())),
                }
            });
        if let Ok(Continue(())) = outcome {
            outcome = body.check_end(format).map(Continue);
        }

        match outcome {
            Ok(Break(())) => Ok(None),
            Ok(Continue(())) if form == Form::Ask => {
                sink.accept(Item::Boolean(adapter.is_true)).map(|_| None)
            }
            Ok(Continue(())) if self.may_hide_cut => Err(unprovably_whole()),
            Ok(Continue(())) => Ok(Some(adapter.count)),
            Err(ReplyError::Sink(error)) => Err(error),
            Err(_) if item_bytes.get() > MAX_ITEM_BYTES => Err(row_too_large()),
            Err(cause) => Err(self.broken(&cause, &body.ending())),
        }
    }

    fn not_a_result(&self, media_type: &str, start: &str) -> Error {
        let media_type = clip(media_type, 60);
        let start = reason::extract(&self.client.scrub(start));
        let message =
            format!("the reply has the type {media_type}, which is not a SPARQL result: {start}");
        let hint = "Check that the dataset's `url` and `kind` lead to a SPARQL endpoint.";
        Code::StoreError.error(message, hint)
    }

    fn broken(&self, cause: &ReplyError, ending: &str) -> Error {
        let cause = self.client.scrub(&cause.to_string());
        let ending = self.client.scrub(ending);
        let is_timeout = reason::says_timeout(&cause) || reason::says_timeout(&ending);
        let ending = one_line(&ending);
        let quote_start = ending.ceil_char_boundary(ending.len().saturating_sub(MAX_QUOTED_BYTES));
        let quote = &ending[quote_start..];
        if is_timeout {
            let message = format!("the store ran out of time while it answered, and ends: {quote}");
            return Code::Timeout.error(message, TIMEOUT_HINT);
        }
        let message = format!("the reply is broken ({}), and ends: {quote}", clip(&cause, 200));
        let hint = "The store failed while it answered, so nothing of the answer is given. Make \
                    the query cheaper, or try again.";
        Code::StoreError.error(message, hint)
    }
}

/// Whether the reply would look whole if it were cut: its format does not close, and only the
/// connection's end ends it.
pub fn may_hide_cut(response: &Response) -> bool {
    let Some(media_type) = header_text(response.headers(), CONTENT_TYPE) else { return false };
    is_unframed(response)
        && ReplyFormat::from_media_type(media_type, true).is_some_and(ReplyFormat::is_open_ended)
}

fn unprovably_whole() -> Error {
    let message = "the store sent a graph with no length and in no format that closes, so nothing \
                   shows that it is whole";
    let hint = "Ask for the same with a SELECT, or have the store or its proxy send a \
                Content-Length or chunks.";
    Code::StoreError.error(message, hint)
}

fn row_too_large() -> Error {
    let message = format!("one row of the reply is larger than {} MiB", MAX_ITEM_BYTES >> 20);
    Code::TooLarge.error(message, "Read its long values in parts with SUBSTR, or leave them out.")
}
