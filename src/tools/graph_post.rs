use schemars::JsonSchema;
use serde::Serialize;

use super::writing::{Filling, Outcome};
use crate::error::Result;
use crate::router::{Access, Call, Effect, Tool};

pub struct GraphPost;

#[derive(Serialize, JsonSchema)]
pub struct Output {
    graph_uri: String,
    /// The triples in `content`, whether or not the graph had them.
    #[serde(skip_serializing_if = "Option::is_none")]
    triples_added: Option<usize>,
    #[serde(flatten)]
    outcome: Outcome,
}

impl Tool for GraphPost {
    const NAME: &str = "graph_post";
    const TITLE: &str = "Add to a graph";
    const DESCRIPTION: &str = "Adds the given RDF to a named graph, and creates the graph if need \
                               be. Nothing is removed.";
    const ACCESS: Access = Access::Write;
    const EFFECT: Effect = Effect::Appends;

    type Arguments = Filling;
    type Output = Output;

    async fn run(call: &Call, filling: Filling) -> Result<Output> {
        let graph_uri = filling.graph(call)?.into_string();
        let (outcome, triples_added) = filling.apply(call, false).await?;
        Ok(Output { graph_uri, triples_added, outcome })
    }
}
