use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Queried, Request, Text, Tool};
use super::shared::explaining::{AnswerOrPlan, Explain, explain};
use super::shared::fields::Extent;
use super::shared::querying::{Account, Answered, answer, check};
use crate::error::Result;
use crate::rdf::{GraphFormat, Shape};
use crate::sparql::Form;

pub struct SparqlConstruct;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A SPARQL CONSTRUCT query.
    query: Text,
    #[serde(default)]
    rdf_format: GraphFormat,
    #[serde(default)]
    explain: Explain,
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
    type Target = Queried;
    type Arguments = Arguments;
    type Output = AnswerOrPlan<Output>;

    fn about(&self) -> About {
        let description = "Runs a SPARQL CONSTRUCT and returns RDF text. Too large a graph is \
                           cut between triples, and marked truncated.";
        About::new("sparql_construct", "Run a CONSTRUCT query", description).with_payload()
    }

    async fn run(
        &self,
        request: &Request,
        queried: Queried,
        arguments: Arguments,
    ) -> Result<Self::Output> {
        let query = check(&queried, &arguments.query, &[Form::Construct, Form::Describe]).await?;
        if arguments.explain.0 {
            return explain(request, queried, query).await;
        }
        let rdf_format = arguments.rdf_format;
        let shape = Shape::Graph(rdf_format);
        let Answered { page, account, .. } = answer(request, queried, &query, shape, None).await?;
        let advice = "Narrow the query, or give it ORDER BY, LIMIT and OFFSET.";
        let extent = Extent::of_whole(request, &page, advice);
        Ok(AnswerOrPlan::answer(Output {
            graph: page.text.clone(),
            rdf_format,
            triple_count: page.count,
            extent,
            account,
        }))
    }
}
