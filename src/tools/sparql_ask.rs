use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Queried, Request, Text, Tool};
use super::shared::explaining::{AnswerOrPlan, Explain, explain};
use super::shared::querying::{Account, Answered, answer, check};
use crate::error::Result;
use crate::rdf::Shape;
use crate::sparql::Form;

pub struct SparqlAsk;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A SPARQL ASK query.
    query: Text,
    #[serde(default)]
    explain: Explain,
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
    type Output = AnswerOrPlan<Output>;

    fn about(&self) -> About {
        let description = "Runs a SPARQL ASK and returns whether its pattern matches.";
        About::new("sparql_ask", "Run an ASK query", description)
    }

    async fn run(
        &self,
        request: &Request,
        queried: Queried,
        arguments: Arguments,
    ) -> Result<Self::Output> {
        let query = check(&queried, &arguments.query, &[Form::Ask]).await?;
        if arguments.explain.0 {
            return explain(request, queried, query).await;
        }
        let Answered { page, account, .. } =
            answer(request, queried, &query, Shape::Terms, None).await?;
        Ok(AnswerOrPlan::answer(Output { result: page.boolean, account }))
    }
}
