use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::{Extent, Paging, fit_list};
use crate::error::Result;
use crate::explore;
use crate::router::{Access, Call, Tool, Window};

pub struct GraphList;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// Most graphs to return.
    #[schemars(range(min = 1))]
    limit: Option<u64>,
    #[serde(default)]
    offset: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    graphs: Vec<Graph>,
    count: usize,
    #[serde(flatten)]
    paging: Paging,
    #[serde(flatten)]
    extent: Extent,
}

#[derive(Serialize, JsonSchema)]
struct Graph {
    uri: String,
    triple_count: u64,
}

impl Tool for GraphList {
    const NAME: &str = "graph_list";
    const TITLE: &str = "List named graphs";
    const DESCRIPTION: &str = "Lists a dataset's named graphs by IRI, with their sizes. The \
                               default graph and the store's system graphs are not listed.";
    const ACCESS: Access = Access::Read;
    const HAS_PAYLOAD: bool = true;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(call: &Call, Arguments { limit, offset }: Arguments) -> Result<Output> {
        let (graphs, has_more) = explore::list_graphs(call, Window { offset, limit }).await?;
        let mut graphs =
            graphs.into_iter().map(|(uri, triple_count)| Graph { uri, triple_count }).collect();
        let extent = fit_list(call, &mut graphs)?;
        let paging =
            Paging::new(call, Window { offset, limit }, graphs.len(), has_more || extent.truncated)
                .await;
        Ok(Output { count: graphs.len(), graphs, paging, extent })
    }
}
