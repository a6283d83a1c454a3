//! The arguments of graph_put and graph_post.

use oxrdf::NamedNode;
use schemars::JsonSchema;
use serde::Deserialize;

use super::fields::echo;
use super::writing::{self, Caution, WriteResult};
use crate::cpu;
use crate::error::{Code, Error, Remedy, Result};
use crate::rdf::GraphFormat;
use crate::tools::kit::{Iri, Request, Text};
use crate::write::{Change, Content, Writer};

/// The arguments of graph_put and graph_post.
#[derive(Deserialize, JsonSchema)]
pub struct Filling {
    /// The graph's IRI.
    graph_uri: Iri,
    /// RDF text. Give this, source_file or source_url.
    content: Option<Text>,
    /// An RDF file on the server.
    source_file: Option<String>,
    /// The URL of an RDF document.
    source_url: Option<String>,
    rdf_format: Option<GraphFormat>,
    #[serde(flatten)]
    caution: Caution,
}

pub struct Filled {
    pub graph_uri: String,
    /// The number of triples that were given. `None` if they came from a URL.
    pub triples: Option<usize>,
    pub outcome: WriteResult,
}

impl Filling {
    /// Adds to the graph or, with `replace`, makes the triples all that it holds.
    pub async fn apply(self, request: &Request, writer: &Writer, replace: bool) -> Result<Filled> {
        let graph = self.graph_uri.resolve_valid(writer.reader(), "graph_uri").await?;
        let caution = self.caution;
        let content = self.into_content(request, &graph).await?;
        let triples = match &content {
            Content::Triples(triples) => Some(triples.len()),
            Content::Url(..) => None,
        };
        let graph_uri = echo(graph.as_str());
        let change = Change::Fill { graph, content, replace };
        let outcome = writing::apply(request, writer, change, caution).await?;
        Ok(Filled { graph_uri, triples, outcome })
    }

    async fn into_content(self, request: &Request, graph: &NamedNode) -> Result<Content> {
        let fetcher = request.allowlist.fetcher();
        let format = self.rdf_format.map(Into::into);
        let problem = match (self.content, self.source_file, self.source_url) {
            (Some(text), None, None) => {
                request.check_content_size(&text)?;
                let document = request.inline_document(format, graph.as_str());
                let triples = cpu::run(move || document.inline(&text)?.into_one_graph()).await;
                return Content::triples(triples.map_err(|error| error.context("`content`"))?);
            }
            (None, Some(name), None) => {
                let read = async {
                    let document = request.read_file(name.trim(), format, graph.as_str()).await?;
                    Content::triples(cpu::run(move || document.into_one_graph()).await?)
                };
                return read.await.map_err(|error: Error| error.context("`source_file`"));
            }
            (None, None, Some(url)) => return Ok(Content::Url(fetcher.allow(url.trim())?, format)),
            (None, None, None) => "`content` is missing or blank",
            _ => "more than one source is given",
        };
        let hint = "Give exactly one of `content`, `source_file` and `source_url`.";
        Err(Code::InvalidArgument.error(problem, hint).with_remedy(Remedy::DeleteGraph))
    }
}
