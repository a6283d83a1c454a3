use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::Extent;
use super::querying::{Account, answer};
use crate::error::Result;
use crate::rdf::{GraphFormat, Shape};
use crate::router::{Access, Call, Text, Tool};
use crate::sparql::Form;

pub struct SparqlConstruct;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A SPARQL CONSTRUCT query.
    query: Text,
    #[serde(default)]
    rdf_format: GraphFormat,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    graph: String,
    rdf_format: GraphFormat,
    triple_count: usize,
    #[serde(flatten)]
    extent: Extent,
    #[serde(flatten)]
    account: Account,
}

impl Tool for SparqlConstruct {
    const NAME: &str = "sparql_construct";
    const TITLE: &str = "Run a CONSTRUCT query";
    const DESCRIPTION: &str = "Runs a SPARQL CONSTRUCT and returns the graph as RDF text. A graph \
                               that is too large is cut between triples, and marked truncated.";
    const ACCESS: Access = Access::Query;
    const HAS_PAYLOAD: bool = true;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(call: &Call, Arguments { query, rdf_format }: Arguments) -> Result<Output> {
        let query = call.check(&query, &[Form::Construct, Form::Describe]).await?;
        let (page, account) = answer(call, &query, Shape::Graph(rdf_format), None).await?;
        let extent = Extent::of_whole(
            call,
            &page,
            "Narrow the query, or give it ORDER BY, LIMIT and OFFSET.",
        );
        Ok(Output {
            graph: page.text.clone(),
            rdf_format,
            triple_count: page.count,
            extent,
            account,
        })
    }
}
