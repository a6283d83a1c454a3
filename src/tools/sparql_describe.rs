use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::{Extent, fit_graph};
use crate::error::Result;
use crate::explore;
use crate::rdf::GraphFormat;
use crate::router::{Access, Call, Iri, Tool};

pub struct SparqlDescribe;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// The resource's IRI.
    resource_uri: Iri,
    #[serde(default)]
    rdf_format: GraphFormat,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    description: String,
    rdf_format: GraphFormat,
    resource_uri: String,
    triple_count: usize,
    #[serde(flatten)]
    extent: Extent,
}

impl Tool for SparqlDescribe {
    const NAME: &str = "sparql_describe";
    const TITLE: &str = "Describe a resource";
    const DESCRIPTION: &str = "Returns what any graph says about one IRI: its own triples and its \
                               blank nodes first, then the triples that point to it.";
    const ACCESS: Access = Access::Read;
    const HAS_PAYLOAD: bool = true;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(call: &Call, Arguments { resource_uri, rdf_format }: Arguments) -> Result<Output> {
        let resource = resource_uri.resolve(call, "resource_uri")?;
        let description = explore::describe(call, &resource).await?;
        if description.triples.is_empty() {
            call.warn(
                "No triple has this IRI as its subject or object. entity_search finds an entity \
                 by its name.",
            );
        }
        let mut page = fit_graph(call, description.triples, rdf_format).await?;
        page.has_more |= !description.is_whole;
        let extent = Extent::of_whole(call, &page, "Ask for the rest with sparql_select.");
        Ok(Output {
            description: page.text,
            rdf_format,
            resource_uri: resource.into_string(),
            triple_count: page.count,
            extent,
        })
    }
}
