use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Request, Tool};
use super::shared::fields::{Extent, Paging, fit_list};
use crate::dataset::{Reader, Window};
use crate::discovery;
use crate::error::Result;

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
    type Target = Reader;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Lists the named graphs with their sizes, without the default graph \
                           and system graphs.";
        About::new("graph_list", "List named graphs", description).with_payload()
    }

    async fn run(
        &self,
        request: &Request,
        reader: Reader,
        Arguments { limit, offset }: Arguments,
    ) -> Result<Output> {
        let window = Window { offset, limit };
        let listed = discovery::list_graphs(&reader, window).await?;
        let mut graphs = listed
            .items
            .into_iter()
            .map(|(uri, triple_count)| Graph { uri, triple_count })
            .collect();
        let extent = fit_list(request.budget, &mut graphs)?;
        let has_more = listed.has_more || extent.truncated;
        let paging = Paging::new(request, window, graphs.len(), has_more, listed.trail).await;
        Ok(Output { count: graphs.len(), graphs, paging, extent })
    }
}
