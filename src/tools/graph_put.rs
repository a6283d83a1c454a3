use schemars::JsonSchema;
use serde::Serialize;

use super::kit::{About, Effect, Request, Tool};
use super::shared::filling::{Filled, Filling};
use super::shared::writing::WriteResult;
use crate::error::Result;
use crate::write::Writer;

pub struct GraphPut;

#[derive(Serialize, JsonSchema)]
pub struct Output {
    graph_uri: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    triple_count: Option<usize>,
    #[serde(flatten)]
    outcome: WriteResult,
}

impl Tool for GraphPut {
    type Target = Writer;
    type Arguments = Filling;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Replaces all of a named graph with RDF, or creates it. Bad or empty \
                           RDF changes nothing. To add to a graph, use graph_post.";
        About::new("graph_put", "Replace a graph", description).with_effect(Effect::Replaces)
    }

    async fn run(&self, request: &Request, writer: Writer, filling: Filling) -> Result<Output> {
        let Filled { graph_uri, triples, outcome } = filling.apply(request, &writer, true).await?;
        Ok(Output { graph_uri, triple_count: triples, outcome })
    }
}
