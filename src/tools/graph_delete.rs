use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::writing::{self, Outcome};
use crate::error::Result;
use crate::router::{Access, Call, Effect, Iri, Tool};
use crate::store::Change;

pub struct GraphDelete;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A graph from graph_list.
    graph_uri: Iri,
    /// Only show what would change.
    #[serde(default)]
    dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    graph_uri: String,
    #[serde(flatten)]
    outcome: Outcome,
}

impl Tool for GraphDelete {
    const NAME: &str = "graph_delete";
    const TITLE: &str = "Delete a graph";
    const DESCRIPTION: &str = "Deletes a named graph with all its triples. This cannot be undone.";
    const ACCESS: Access = Access::Write;
    const EFFECT: Effect = Effect::Replaces;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(call: &Call, Arguments { graph_uri, dry_run }: Arguments) -> Result<Output> {
        let graph = graph_uri.resolve(call, "graph_uri")?;
        let outcome = writing::apply(call, Change::Delete(graph.clone()), dry_run).await?;
        Ok(Output { graph_uri: graph.into_string(), outcome })
    }
}
