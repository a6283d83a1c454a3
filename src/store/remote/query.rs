//! Sends a query in the way that the store takes it.

use oxrdf::NamedNode;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, Response, StatusCode};
use tokio::time::Instant;
use url::form_urlencoded::Serializer;

use super::client::Request;
use super::fault::{self, Fault};
use super::vendor::Union;
use super::{FORM, Remote, virtuoso};
use crate::error::{Code, Error, Result};
use crate::fetch::is_unframed;
use crate::rdf::ReplyFormat;
use crate::sparql::{Form, GraphUse};
use crate::store::Read;

/// One kind of format for each query form: offered both, Virtuoso answers CONSTRUCT with a table.
pub const ACCEPT_TABLE: &str =
    "application/sparql-results+json, application/sparql-results+xml;q=0.5";
const ACCEPT_GRAPH: &str = "application/n-triples, text/turtle;q=0.9, application/rdf+xml;q=0.5";
/// The formats of graphs in which a cut shows.
const ACCEPT_CLOSING_GRAPH: &str = "application/rdf+xml, application/ld+json;q=0.9, \
                                    application/n-triples;q=0.2, text/turtle;q=0.1";
/// Graphs that one request names. Past this its parameters would be larger than servers take.
const MAX_NAMED_GRAPHS: usize = 1_000;

/// The [ways to send a request](https://www.w3.org/TR/sparql11-protocol/#query-operation).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    /// The one that nearly every store takes.
    Form,
    /// The text is the body. QLever takes no form at a URL that has parameters.
    Direct,
    Get,
}

/// The graphs that a request is told to run on.
#[derive(Default)]
pub struct GraphChoice {
    pub default: Vec<NamedNode>,
    pub named: Vec<NamedNode>,
}

impl Remote {
    pub(super) async fn query(&self, read: &Read) -> Result<Response> {
        let text = self.text(read);
        let parameters = self.dataset_parameters(read).await?;
        let accept = if read.query.form().gives_graph() { ACCEPT_GRAPH } else { ACCEPT_TABLE };
        let response = self.query_text(&text, &parameters, accept, read.deadline).await?;
        if accept == ACCEPT_GRAPH && may_hide_cut(&response) {
            drop(response);
            return self.query_text(&text, &parameters, ACCEPT_CLOSING_GRAPH, read.deadline).await;
        }
        Ok(response)
    }

    fn text(&self, read: &Read) -> String {
        let vendor = self.vendor();
        let query = &read.query;
        let mut text = query.sliced(read.slice, vendor.sort_limit).into_owned();
        if vendor.builds_whole_graphs
            && query.form() == Form::Construct
            && let Some(limited) = read.slice.limit.and_then(|triples| query.limited_to(triples))
        {
            text = limited;
        }
        if !read.exact_columns.is_empty() {
            let column = |number: &usize| {
                format!(
                    "({} AS ?sparqlmux_digits_{number}) ",
                    virtuoso::more_digits(&query.columns()[*number])
                )
            };
            text = query.with_more_columns(
                &text,
                &read.exact_columns.iter().map(column).collect::<String>(),
            );
        }
        if let Some(respell) = vendor.respell { respell(&text) } else { text }
    }

    /// What makes the store use `default_graphs` or `union_default_graph`.
    async fn dataset_parameters(&self, read: &Read) -> Result<Vec<(&'static str, String)>> {
        let graphs = read.query.graphs();
        if self.query_url.query_pairs().any(|(key, _)| key == "default-graph-uri") {
            return Ok(Vec::new());
        }
        if let Union::Parameters(parameter, _) = self.vendor().union
            && self.dialect().is_made_union
            && graphs.depends_on_default()
        {
            return Ok(vec![(parameter, String::new())]);
        }
        let GraphChoice { default, named } = self.choose_graphs(graphs, read.deadline).await?;
        let default = default.into_iter().map(|graph| ("default-graph-uri", graph.into_string()));
        Ok(default
            .chain(named.into_iter().map(|graph| ("named-graph-uri", graph.into_string())))
            .collect())
    }

    /// A request that is given default graphs sees no named graph unless it is given those too.
    pub(super) async fn choose_graphs(
        &self,
        graphs: &GraphUse,
        deadline: Instant,
    ) -> Result<GraphChoice> {
        let default = match self.vendor().union {
            Union::Graphs(all) if self.dialect().is_made_union => {
                all.iter().copied().map(NamedNode::new_unchecked).collect()
            }
            _ => self.dialect().default_graphs.clone(),
        };
        if default.is_empty() || !graphs.depends_on_default() {
            return Ok(GraphChoice::default());
        }
        let mut named = graphs.named.clone();
        if graphs.reads_any_named {
            let query = format!(
                "SELECT DISTINCT ?g {{ GRAPH ?g {{ ?s ?p ?o }} }} LIMIT {}",
                MAX_NAMED_GRAPHS + 1
            );
            let (_, answer) = Box::pin(self.own_query(query, deadline)).await?;
            if answer.iris.len() > MAX_NAMED_GRAPHS {
                return Err(Code::TooLarge.error(
                    format!(
                        "the request reads both the default graph and each of over \
                         {MAX_NAMED_GRAPHS} named graphs"
                    ),
                    "Name the graphs, or put every pattern inside a GRAPH.",
                ));
            }
            named.extend(answer.iris);
        }
        Ok(GraphChoice { default, named: named.into_iter().collect() })
    }

    /// Tries twice if the first try failed for a passing reason and the deadline allows.
    pub(super) async fn query_text(
        &self,
        text: &str,
        parameters: &[(&'static str, String)],
        accept: &'static str,
        deadline: Instant,
    ) -> Result<Response> {
        let attempt = || self.negotiate(text, parameters, accept, deadline);
        let response = match attempt().await {
            Err(Fault { pause: Some(pause), .. }) if Instant::now() + pause < deadline => {
                tokio::time::sleep(pause).await;
                attempt().await
            }
            outcome => outcome,
        };
        let response = response.map_err(|fault| fault.error)?;
        let status = response.status();
        // Virtuoso's "anytime" answers are well-formed and wrong.
        let is_partial = status == StatusCode::PARTIAL_CONTENT
            || response.headers().get("x-sql-state").is_some_and(|state| state == "S1TAT");
        let error = if is_partial {
            Code::Timeout.error(
                "the store ran out of time, and its partial answer may be wrong",
                fault::TIMEOUT_HINT,
            )
        } else if status == StatusCode::ACCEPTED {
            Code::StoreError.error(
                "the store accepted the query, but gave no answer",
                "Check the dataset's `url` and `kind`.",
            )
        } else {
            return Ok(response);
        };
        Err(error.with_http_status(status.as_u16()))
    }

    /// One attempt. If the store refuses the binding, another is tried, and kept if it works.
    async fn negotiate(
        &self,
        text: &str,
        parameters: &[(&'static str, String)],
        accept: &'static str,
        deadline: Instant,
    ) -> Result<Response, Fault> {
        let mut parameters = parameters.to_vec();
        // Some stores keep computing after a disconnect.
        if let Some(unit) = self.vendor().timeout_unit_ms {
            let left = deadline.saturating_duration_since(Instant::now()).as_millis();
            parameters.push(("timeout", left.div_ceil(unit.into()).max(1).to_string()));
        }
        let request = |binding| {
            let operation =
                Operation { name: "query", media_type: "application/sparql-query", text };
            let request = operation.request(binding, &self.query_url, &parameters, accept);
            Request { may_be_compressed: accept != ACCEPT_CLOSING_GRAPH, ..request }
        };
        let binding = *self.binding.lock();
        let fault = match self.send(&request(binding), deadline).await {
            Err(fault) if binding == Binding::Form => fault,
            outcome => return outcome,
        };
        let Some(other) = binding_after(&fault.error) else { return Err(fault) };
        let outcome = self.send(&request(other), deadline).await;
        if outcome.is_ok() {
            *self.binding.lock() = other;
        }
        outcome
    }
}

/// The binding to try after a store has refused a form with this error.
fn binding_after(refusal: &Error) -> Option<Binding> {
    match refusal.http_status? {
        405 => Some(Binding::Get),
        400 if refusal.message.contains("must not contain query parameters") => {
            Some(Binding::Direct)
        }
        _ => None,
    }
}

/// A query or an update.
pub struct Operation<'a> {
    /// Its parameter in a form.
    pub name: &'static str,
    /// Its type as a body.
    pub media_type: &'static str,
    pub text: &'a str,
}

impl Operation<'_> {
    pub fn request(
        &self,
        binding: Binding,
        url: &url::Url,
        parameters: &[(&'static str, String)],
        accept: &'static str,
    ) -> Request {
        let mut request = Request::without_body(Method::POST, url.clone(), accept);
        let is_ascii = self.text.is_ascii() && parameters.iter().all(|(_, value)| value.is_ascii());
        match binding {
            Binding::Form => {
                let form = Serializer::new(String::new())
                    .append_pair(self.name, self.text)
                    .extend_pairs(parameters)
                    .finish();
                request.with_body(FORM, form.into(), is_ascii)
            }
            Binding::Direct => {
                if !parameters.is_empty() {
                    request.url.query_pairs_mut().extend_pairs(parameters);
                }
                request.with_body(self.media_type, self.text.to_owned().into(), is_ascii)
            }
            Binding::Get => {
                request
                    .url
                    .query_pairs_mut()
                    .append_pair(self.name, self.text)
                    .extend_pairs(parameters);
                Request { method: Method::GET, ..request }
            }
        }
    }
}

/// Whether the reply would look whole if it were cut: its format does not close, and only the
/// connection's end ends it.
pub fn may_hide_cut(response: &Response) -> bool {
    let headers = response.headers();
    let format = headers
        .get(CONTENT_TYPE)
        .and_then(|value| ReplyFormat::from_media_type(value.to_str().ok()?, true));
    is_unframed(response) && format.is_some_and(ReplyFormat::is_open_ended)
}
