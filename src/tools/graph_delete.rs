use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Effect, Iri, Request, Tool};
use super::shared::fields::echo;
use super::shared::writing::{self, Caution, WriteResult};
use crate::error::Result;
use crate::write::{Change, Writer};

pub struct GraphDelete;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A graph from graph_list.
    graph_uri: Iri,
    #[serde(flatten)]
    caution: Caution,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    graph_uri: String,
    #[serde(flatten)]
    outcome: WriteResult,
}

impl Tool for GraphDelete {
    type Target = Writer;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Deletes a named graph with all its triples. Only a history can undo it.";
        About::new("graph_delete", "Delete a graph", description).with_effect(Effect::Replaces)
    }

    async fn run(
        &self,
        request: &Request,
        writer: Writer,
        Arguments { graph_uri, caution }: Arguments,
    ) -> Result<Output> {
        let graph = graph_uri.resolve(writer.reader(), "graph_uri").await?;
        let graph_uri = echo(graph.as_str());
        let outcome = writing::apply(request, &writer, Change::Delete(graph), caution).await?;
        Ok(Output { graph_uri, outcome })
    }
}
