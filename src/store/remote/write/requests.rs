//! Makes the requests that change a store.

use bytes::Bytes;
use oxrdf::NamedNode;
use reqwest::Method;
use url::Url;

use crate::error::{Code, Error, Result};
use crate::store::remote::Remote;
use crate::store::remote::transport::{Binding, Operation, Parameter, Request};

/// A longer update goes as the body itself. Jetty, which several stores run on, takes forms of
/// 200 kB, and encoding makes a text longer.
const MAX_FORM_TEXT_BYTES: usize = 50_000;

const ACCEPT_ANYTHING: &str = "*/*";

/// The request for an [update](https://www.w3.org/TR/sparql11-protocol/#update-operation). Fails if
/// the store has no update URL.
pub fn update(store: &Remote, text: &str, parameters: &[Parameter]) -> Result<Request> {
    let Some(url) = &store.urls.update else {
        let hint = "Ask the operator to set the dataset's `update_url`.";
        return Err(Code::Unsupported.error("this write needs an update URL", hint));
    };
    let refuses_form =
        *store.binding.lock() == Binding::Direct || store.vendor().refuses_form_at(url);
    let is_long = text.len() > MAX_FORM_TEXT_BYTES;
    let binding = if refuses_form || is_long { Binding::Direct } else { Binding::Form };
    Ok(Operation::update(text, parameters).request(binding, url, ACCEPT_ANYTHING))
}

/// Adds the settings to check to a refusal of `request`, if that went to the query URL only because
/// no other is configured. A URL that takes only queries answers an update with HTTP 400.
pub fn with_update_url_hint(error: Error, store: &Remote, request: &Request) -> Error {
    let config = &store.remote_config;
    let is_url_assumed = config.kind.is_none() && config.update_url.is_none();
    let went_to_query_url = request.url.path() == store.urls.query.path();
    if error.http_status != Some(400) || !is_url_assumed || !went_to_query_url {
        return error;
    }
    let hint = format!(
        "{} If the dataset's `url` takes only queries, the operator can set its `kind` or its \
         `update_url`.",
        error.hint
    );
    error.with_hint(hint)
}

/// A request of the [Graph Store Protocol](https://www.w3.org/TR/sparql11-http-rdf-update/).
pub fn graph_store(url: &Url, method: Method, graph: &NamedNode, turtle: Bytes) -> Request {
    let mut url = url.clone();
    url.query_pairs_mut().append_pair("graph", graph.as_str());
    let is_ascii = turtle.is_ascii();
    // Every store reads Turtle, and N-Triples is Turtle too.
    Request::new(method, url, ACCEPT_ANYTHING).with_body("text/turtle", turtle, is_ascii)
}
