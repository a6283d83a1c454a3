use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::{Extent, Paging};
use crate::error::Result;
use crate::explore;
use crate::fetch::IfExists;
use crate::rdf::{GraphFormat, Shape};
use crate::router::{Access, Call, Effect, Iri, Tool, Window};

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
    const NAME: &str = "graph_get";
    const TITLE: &str = "Read or export a graph";
    const DESCRIPTION: &str = "Returns a page of a graph's triples as Turtle, or writes the whole \
                               graph to output_file. While has_more is true, call again with \
                               offset = next_offset.";
    const ACCESS: Access = Access::Read;
    const HAS_PAYLOAD: bool = true;
    const EFFECT: Effect = Effect::Anything;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(
        call: &Call,
        Arguments { graph_uri, limit, offset, output_file, if_exists }: Arguments,
    ) -> Result<Output> {
        let graph = graph_uri.map(|iri| iri.resolve(call, "graph_uri")).transpose()?;
        let graph = graph.as_ref();
        let limit = if output_file.is_some() { limit } else { limit.or(Some(DEFAULT_LIMIT)) };
        let window = Window { offset, limit };
        let (content, file_path, triple_count, has_more, extent) = if let Some(file) = output_file {
            let done = explore::export(call, graph, window, file, if_exists).await?;
            let extent = Extent { truncated: false, byte_count: done.bytes as usize };
            (
                None,
                Some(done.path.display().to_string()),
                done.triples as usize,
                done.has_more,
                extent,
            )
        } else {
            let dialect = call.dataset()?.dialect();
            let query = call.own(&explore::triples_query(dialect, graph)?).await?;
            let page = call.read(query, Shape::Graph(GraphFormat::Turtle), Some(window)).await?;
            if page.has_blank_nodes && !dialect.stable_labels && (offset > 0 || page.has_more) {
                call.warn(
                    "This store labels blank nodes anew in each reply, so a label means nothing \
                     on another page. To keep the graph, export it to a file in one call.",
                );
            }
            (Some(page.text.clone()), None, page.count, page.has_more, Extent::of(&page))
        };
        if triple_count == 0 && offset == 0 {
            call.warn("The graph is empty or does not exist. graph_list shows the graphs.");
        }
        Ok(Output {
            content,
            file_path,
            triple_count,
            limit,
            offset,
            paging: Paging::new(call, window, triple_count, has_more).await,
            extent,
        })
    }
}
