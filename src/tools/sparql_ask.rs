use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::querying::{Account, answer};
use crate::error::Result;
use crate::rdf::Shape;
use crate::router::{Access, Call, Text, Tool};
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
    const NAME: &str = "sparql_ask";
    const TITLE: &str = "Run an ASK query";
    const DESCRIPTION: &str = "Runs a SPARQL ASK and returns whether its pattern matches.";
    const ACCESS: Access = Access::Query;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(call: &Call, arguments: Arguments) -> Result<Output> {
        let query = call.check(&arguments.query, &[Form::Ask]).await?;
        let (page, account) = answer(call, &query, Shape::Terms, None).await?;
        Ok(Output { result: page.boolean, account })
    }
}
