use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Iri, Request, Tool};
use super::shared::entity::UNKNOWN_ENTITY;
use super::shared::fields::{Extent, echo, fit_graph};
use super::shared::labels::{Legend, iris_of};
use crate::dataset::Reader;
use crate::discovery;
use crate::error::Result;
use crate::rdf::GraphFormat;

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
    /// What its opaque IRIs stand for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    labels: BTreeMap<String, String>,
    rdf_format: GraphFormat,
    resource_uri: String,
    triple_count: usize,
    #[serde(flatten)]
    extent: Extent,
}

impl Tool for SparqlDescribe {
    type Target = Reader;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Returns what any graph says about one IRI: its triples and blank \
                           nodes, then the triples that point to it.";
        About::new("sparql_describe", "Describe a resource", description).with_payload()
    }

    async fn run(
        &self,
        request: &Request,
        reader: Reader,
        Arguments { resource_uri, rdf_format }: Arguments,
    ) -> Result<Output> {
        let resource = resource_uri.resolve(&reader, "resource_uri").await?;
        let description = discovery::describe(&reader, &resource).await?;
        if description.triples.is_empty() {
            request.warn(UNKNOWN_ENTITY);
        }
        let resource_uri = echo(resource.as_str());
        let budget = request.budget.reserve_envelope_bytes(resource_uri.len());
        let prefixes = reader.dataset.prefixes().clone();
        let iris = iris_of(&description.triples);
        let labels = discovery::labels_of_opaque(&reader, &iris).await?;
        let legend = Legend::new(&iris, &labels, &prefixes, budget);
        let mut page =
            fit_graph(request, legend.rest_of(budget), description.triples, rdf_format, prefixes)
                .await?;
        page.has_more |= !description.is_whole;
        let extent = Extent::of_whole(request, &page, "Ask for the rest with sparql_select.");
        Ok(Output {
            description: page.text,
            labels: legend.entries,
            rdf_format,
            resource_uri,
            triple_count: page.count,
            extent,
        })
    }
}
