use schemars::JsonSchema;
use serde::Serialize;

use super::kit::{About, Effect, Request, Tool};
use super::shared::filling::{Filled, Filling};
use super::shared::writing::WriteResult;
use crate::error::Result;
use crate::write::Writer;

pub struct GraphPost;

#[derive(Serialize, JsonSchema)]
pub struct Output {
    graph_uri: String,
    /// The triples in `content` or the file, whether or not the graph had them.
    #[serde(skip_serializing_if = "Option::is_none")]
    triples_added: Option<usize>,
    #[serde(flatten)]
    outcome: WriteResult,
}

impl Tool for GraphPost {
    type Target = Writer;
    type Arguments = Filling;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Adds RDF to a named graph, which is created if need be. Nothing is \
                           removed.";
        About::new("graph_post", "Add to a graph", description).with_effect(Effect::Appends)
    }

    async fn run(&self, request: &Request, writer: Writer, filling: Filling) -> Result<Output> {
        let Filled { graph_uri, triples, outcome } = filling.apply(request, &writer, false).await?;
        Ok(Output { graph_uri, triples_added: triples, outcome })
    }
}
