//! Reads a request as a [query](https://www.w3.org/TR/sparql11-protocol/#query-operation) or an
//! [update](https://www.w3.org/TR/sparql11-protocol/#update-operation).

use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use oxrdf::NamedNode;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use crate::http::reply;
use crate::rdf::{media_type_essence, parse_boolean};
use crate::sparql::Scope;
use crate::text::clip;

/// What common clients add to every request. An update is refused for any other parameter that is
/// not known, since that may be meant to hold it back.
const IGNORED_PARAMETERS: [&str; 6] =
    ["format", "output", "results", "infer", "queryLn", "timeout"];

const MAX_QUOTED_BYTES: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Query,
    Update,
}

pub struct Operation {
    pub kind: Kind,
    /// The arguments for the tool that runs it.
    pub arguments: Map<String, Value>,
    pub scope: Scope,
}

/// A request that the protocol does not allow.
pub struct Malformed(StatusCode, String);

type Parameters = Vec<(String, String)>;

impl Operation {
    /// `None` for a GET without a query, which asks for the service's description. `dataset` is
    /// the name in the path, and `url` the endpoint's.
    pub fn read(
        head: &Parts,
        uri: &Uri,
        body: &[u8],
        dataset: Option<String>,
        url: &NamedNode,
    ) -> Result<Option<Self>, Malformed> {
        let mut parameters = decode_form(uri.query().unwrap_or_default())?;
        let has = |parameters: &Parameters, name| parameters.iter().any(|(own, _)| own == name);
        if head.method == Method::POST {
            parameters.extend(read_body(head, body)?);
        } else if has(&parameters, "update") {
            return Err(Malformed::new("Send an update with POST."));
        }
        let kind = match (has(&parameters, "query"), has(&parameters, "update")) {
            (true, false) => Kind::Query,
            (false, true) => Kind::Update,
            (false, false) if head.method != Method::POST => return Ok(None),
            _ => return Err(Malformed::new("Send either a `query` or an `update`.")),
        };
        parameters.extend(dataset.map(|name| ("dataset".to_owned(), name)));

        let scope = Scope { base: Some(url.clone()), ..Scope::default() };
        let mut operation = Self { kind, arguments: Map::new(), scope };
        for (name, value) in parameters {
            operation.take(name, value)?;
        }
        Ok(Some(operation))
    }

    fn take(&mut self, name: String, value: String) -> Result<(), Malformed> {
        match (self.kind, name.as_str()) {
            (Kind::Query, "default-graph-uri") | (Kind::Update, "using-graph-uri") => {
                self.scope.default_graphs.extend(graph(&name, value)?);
            }
            (Kind::Query, "named-graph-uri") | (Kind::Update, "using-named-graph-uri") => {
                self.scope.named_graphs.extend(graph(&name, value)?);
            }
            // The tool would take a blank `dry_run` as left out, and write.
            (Kind::Update, "dry_run") if parse_boolean(&value.to_lowercase()).is_none() => {
                return Err(Malformed::new("Give `dry_run` the value true or false."));
            }
            (Kind::Query, "query" | "dataset" | "datasets" | "inferenceLevel" | "fresh")
            | (Kind::Update, "update" | "dataset" | "dry_run" | "expect_removed") => {
                if self.arguments.contains_key(&name) {
                    return Err(Malformed::new(format!("Give `{name}` only once.")));
                }
                self.arguments.insert(name, value.into());
            }
            (Kind::Query, "using-graph-uri" | "using-named-graph-uri") => {
                return Err(Malformed::new(format!(
                    "`{name}` is for updates. A query takes `default-graph-uri` and \
                     `named-graph-uri`."
                )));
            }
            (Kind::Update, "default-graph-uri" | "named-graph-uri") if value.is_empty() => {}
            (Kind::Update, _) if !IGNORED_PARAMETERS.contains(&&*name) => {
                return Err(Malformed::new(format!(
                    "An update has no parameter `{}`. It takes `using-graph-uri`, \
                     `using-named-graph-uri`, `dry_run` and `expect_removed`.",
                    clip(&name, MAX_QUOTED_BYTES)
                )));
            }
            _ => {}
        }
        Ok(())
    }
}

/// The parameters that the body of a POST stands for.
fn read_body(head: &Parts, body: &[u8]) -> Result<Parameters, Malformed> {
    if head.headers.get(CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity") {
        let message = "Send the request without a Content-Encoding.";
        return Err(Malformed(StatusCode::UNSUPPORTED_MEDIA_TYPE, message.into()));
    }
    let media_type = head.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let text = || str::from_utf8(body).map_err(|_| Malformed::not_utf8());
    match media_type_essence(media_type.unwrap_or_default()).as_str() {
        "application/x-www-form-urlencoded" => decode_form(text()?),
        "application/sparql-query" => Ok(vec![("query".into(), text()?.into())]),
        "application/sparql-update" => Ok(vec![("update".into(), text()?.into())]),
        _ => {
            let message = "Give the Content-Type application/sparql-query, \
                           application/sparql-update or application/x-www-form-urlencoded.";
            Err(Malformed(StatusCode::UNSUPPORTED_MEDIA_TYPE, message.into()))
        }
    }
}

/// `form_urlencoded` would replace bytes that are not UTF-8, and so store other text than was sent.
fn decode_form(form: &str) -> Result<Parameters, Malformed> {
    let decode = |text: &str| match percent_decode_str(&text.replace('+', " ")).decode_utf8() {
        Ok(decoded) => Ok(decoded.into_owned()),
        Err(_) => Err(Malformed::not_utf8()),
    };
    let mut parameters = Vec::new();
    for pair in form.split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        parameters.push((decode(name)?, decode(value)?));
    }
    Ok(parameters)
}

/// `None` for an empty value, which is what a form sends for a field that was left alone.
fn graph(parameter: &str, iri: String) -> Result<Option<NamedNode>, Malformed> {
    if iri.is_empty() {
        return Ok(None);
    }
    NamedNode::new(&iri).map(Some).map_err(|cause| {
        let iri = clip(&iri, MAX_QUOTED_BYTES);
        Malformed::new(format!("`{parameter}` takes a whole IRI, and `{iri}` is none: {cause}."))
    })
}

impl Malformed {
    fn new(message: impl Into<String>) -> Self {
        Self(StatusCode::BAD_REQUEST, message.into())
    }

    fn not_utf8() -> Self {
        Self::new("The request is not in UTF-8. Encode it so.")
    }
}

impl IntoResponse for Malformed {
    fn into_response(self) -> Response {
        reply::error(self.0, &self.1)
    }
}
