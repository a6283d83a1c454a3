use schemars::JsonSchema;
use serde::Serialize;

use super::writing::{Filling, Outcome};
use crate::error::Result;
use crate::router::{Access, Call, Effect, Tool};

pub struct GraphPut;

#[derive(Serialize, JsonSchema)]
pub struct Output {
    graph_uri: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    triple_count: Option<usize>,
    #[serde(flatten)]
    outcome: Outcome,
}

impl Tool for GraphPut {
    const NAME: &str = "graph_put";
    const TITLE: &str = "Replace a graph";
    const DESCRIPTION: &str = "Replaces all of a named graph with the given RDF, or creates it. \
                               Bad or empty RDF changes nothing. To keep what the graph holds, \
                               use graph_post.";
    const ACCESS: Access = Access::Write;
    const EFFECT: Effect = Effect::Replaces;

    type Arguments = Filling;
    type Output = Output;

    async fn run(call: &Call, filling: Filling) -> Result<Output> {
        let graph_uri = filling.graph(call)?.into_string();
        let (outcome, triple_count) = filling.apply(call, true).await?;
        Ok(Output { graph_uri, triple_count, outcome })
    }
}
