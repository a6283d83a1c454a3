use oxrdf::NamedNode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Effect, Iri, Request, Tool};
use super::shared::fields::{Extent, Paging};
use crate::dataset::{Reader, Window};
use crate::discovery::{self, Destination};
use crate::error::Result;
use crate::fetch::IfExists;
use crate::rdf::{GraphFormat, Shape};

/// The triples of a page that is returned as content, unless `limit` says otherwise.
const DEFAULT_LIMIT: u64 = 1000;

pub struct GraphGet;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A graph from graph_list. Omit it for the default graph.
    graph_uri: Option<Iri>,
    /// Most triples. Default: 1000, or with output_file all.
    #[schemars(range(min = 1))]
    limit: Option<u64>,
    #[serde(default)]
    offset: u64,
    /// A .ttl or .nt file on the server to write to, instead of returning content.
    output_file: Option<String>,
    /// If output_file has content at offset 0.
    #[serde(default)]
    if_exists: IfExists,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file_path: Option<String>,
    triple_count: usize,
    limit: Option<u64>,
    offset: u64,
    #[serde(flatten)]
    paging: Paging,
    #[serde(flatten)]
    extent: Extent,
}

impl Tool for GraphGet {
    type Target = Reader;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Returns a page of a graph as Turtle, or writes it whole to \
                           output_file. While has_more, call again with offset = next_offset.";
        About::new("graph_get", "Read or export a graph", description)
            .with_payload()
            .with_effect(Effect::Anything)
    }

    async fn run(
        &self,
        request: &Request,
        reader: Reader,
        Arguments { graph_uri, limit, offset, output_file, if_exists }: Arguments,
    ) -> Result<Output> {
        let graph = match graph_uri {
            Some(iri) => Some(iri.resolve(&reader, "graph_uri").await?),
            None => None,
        };
        let output = match output_file {
            Some(name) => {
                let destination = Destination { root: request.files(), name, if_exists };
                export(request, &reader, graph.as_ref(), Window { offset, limit }, destination)
                    .await?
            }
            None => {
                let window = Window { offset, limit: limit.or(Some(DEFAULT_LIMIT)) };
                read(request, &reader, graph.as_ref(), window).await?
            }
        };
        if output.triple_count == 0 && offset == 0 {
            request.warn("The graph is empty or does not exist. graph_list shows the graphs.");
        }
        Ok(output)
    }
}

async fn read(
    request: &Request,
    reader: &Reader,
    graph: Option<&NamedNode>,
    window: Window,
) -> Result<Output> {
    let query = discovery::triples_query(reader.dialect(), graph)?;
    let view = reader.view(Shape::Graph(GraphFormat::Turtle), request.budget, Some(window));
    let answer = reader.read(reader.check_limited(&query, view.limit).await?, view).await?;
    let page = answer.page;
    if page.has_blank_nodes
        && !reader.dialect().stable_labels
        && (window.offset > 0 || page.has_more)
    {
        request.warn(
            "This store labels blank nodes anew in each reply, so a label means nothing on \
             another page. To keep the graph, export it to a file in one call.",
        );
    }
    Ok(Output {
        content: Some(page.text.clone()),
        file_path: None,
        triple_count: page.count,
        limit: window.limit,
        offset: window.offset,
        paging: Paging::new(request, window, page.count, page.has_more, answer.trail).await,
        extent: Extent::of(&page),
    })
}

async fn export(
    request: &Request,
    reader: &Reader,
    graph: Option<&NamedNode>,
    window: Window,
    destination: Destination,
) -> Result<Output> {
    let exported = discovery::export(reader, graph, window, destination).await?;
    let triple_count = exported.triples as usize;
    let trail = Some(exported.trail);
    Ok(Output {
        content: None,
        file_path: Some(exported.path.display().to_string()),
        triple_count,
        limit: window.limit,
        offset: window.offset,
        paging: Paging::new(request, window, triple_count, exported.has_more, trail).await,
        extent: Extent { truncated: false, byte_count: exported.bytes as usize },
    })
}
