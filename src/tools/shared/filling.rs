//! The arguments of graph_put and graph_post.

use oxrdf::NamedNode;
use schemars::JsonSchema;
use serde::Deserialize;

use super::fields::echo;
use super::writing::{self, WriteResult};
use crate::cpu;
use crate::error::{Code, Remedy, Result};
use crate::fetch::Contexts;
use crate::rdf::{Document, GraphFormat};
use crate::tools::kit::{Iri, Request, Text};
use crate::write::{Change, Content, Writer};

/// The arguments of graph_put and graph_post.
#[derive(Deserialize, JsonSchema)]
pub struct Filling {
    /// The graph's IRI.
    graph_uri: Iri,
    /// RDF text. Give this or source_url.
    content: Option<Text>,
    /// The URL of an RDF document.
    source_url: Option<String>,
    rdf_format: Option<GraphFormat>,
    /// Only show what would change.
    #[serde(default)]
    dry_run: bool,
}

pub struct Filled {
    pub graph_uri: String,
    /// The number of triples in `content`. `None` if they came from a URL.
    pub triples: Option<usize>,
    pub outcome: WriteResult,
}

impl Filling {
    /// Adds to the graph or, with `replace`, makes the triples all that it holds.
    pub async fn apply(self, request: &Request, writer: &Writer, replace: bool) -> Result<Filled> {
        let graph = self.graph_uri.resolve_valid(&writer.reader().dataset, "graph_uri")?;
        let dry_run = self.dry_run;
        let content = self.into_content(request, &graph).await?;
        let triples = match &content {
            Content::Triples(triples) => Some(triples.len()),
            Content::Url(..) => None,
        };
        let graph_uri = echo(graph.as_str());
        let change = Change::Fill { graph, content, replace };
        let outcome = writing::apply(request, writer, change, dry_run).await?;
        Ok(Filled { graph_uri, triples, outcome })
    }

    async fn into_content(self, request: &Request, graph: &NamedNode) -> Result<Content> {
        let fetcher = request.allowlist.fetcher();
        let format = self.rdf_format.map(Into::into);
        let problem = match (self.content, self.source_url) {
            (Some(text), None) => {
                request.check_content_size(&text)?;
                let document = Document {
                    format,
                    name: String::new(),
                    base: Some(graph.as_str().to_owned()),
                    contexts: Some(Contexts::new(fetcher).into_loader()),
                };
                let triples = cpu::run(move || document.inline(&text)?.into_one_graph()).await;
                return Content::triples(triples.map_err(|error| error.context("`content`"))?);
            }
            (None, Some(url)) => return Ok(Content::Url(fetcher.allow(url.trim())?, format)),
            (Some(_), Some(_)) => "both `content` and `source_url` are given",
            (None, None) => "`content` is missing or blank",
        };
        let error =
            Code::InvalidArgument.error(problem, "Give exactly one of `content` and `source_url`.");
        Err(error.with_remedy(Remedy::DeleteGraph))
    }
}
