use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Queried, Request, Text, Tool};
use super::shared::querying::{Account, Answered, answer, check};
use crate::error::Result;
use crate::rdf::Shape;
use crate::sparql::Form;

pub struct SparqlAsk;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A SPARQL ASK query.
    query: Text,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    result: bool,
    #[serde(flatten)]
    account: Account,
}

impl Tool for SparqlAsk {
    type Target = Queried;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Runs a SPARQL ASK and returns whether its pattern matches.";
        About::new("sparql_ask", "Run an ASK query", description)
    }

    async fn run(
        &self,
        request: &Request,
        queried: Queried,
        arguments: Arguments,
    ) -> Result<Output> {
        let query = check(&queried, &arguments.query, &[Form::Ask]).await?;
        let Answered { page, account, .. } =
            answer(request, queried, &query, Shape::Terms, None).await?;
        Ok(Output { result: page.boolean, account })
    }
}
