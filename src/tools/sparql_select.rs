use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::kit::{About, Queried, Request, Text, Tool};
use super::shared::fields::{Extent, Paging};
use super::shared::querying::{Account, Answered, answer, check};
use crate::dataset::Window;
use crate::error::Result;
use crate::rdf::Shape;
use crate::sparql::Form;

pub struct SparqlSelect;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A SPARQL SELECT query.
    query: Text,
    /// Most rows to return.
    #[schemars(range(min = 1))]
    limit: Option<u64>,
    /// Rows to skip: the last page's next_offset.
    #[serde(default)]
    offset: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    columns: Vec<String>,
    #[schemars(with = "Vec<std::collections::BTreeMap<String, Option<String>>>")]
    rows: Vec<Value>,
    count: usize,
    #[serde(flatten)]
    paging: Paging,
    #[serde(flatten)]
    extent: Extent,
    #[serde(flatten)]
    account: Account,
}

impl Tool for SparqlSelect {
    type Target = Queried;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Runs a SPARQL SELECT and returns rows of plain strings. While has_more \
                           is true, call again with offset = next_offset. SERVICE <dataset:NAME> \
                           { … } joins another dataset.";
        About::new("sparql_select", "Run a SELECT query", description).with_payload()
    }

    async fn run(
        &self,
        request: &Request,
        queried: Queried,
        Arguments { query, limit, offset }: Arguments,
    ) -> Result<Output> {
        let query = check(&queried, &query, &[Form::Select]).await?;
        let window = Window { offset, limit };
        let Answered { page, account, trail } =
            answer(request, queried, &query, Shape::Objects, Some(window)).await?;
        let paging = Paging::new(request, window, page.count, page.has_more, trail).await;
        Ok(Output {
            columns: page.columns.clone(),
            rows: page.objects(),
            count: page.count,
            paging,
            extent: Extent::of(&page),
            account,
        })
    }

    fn to_json(mut output: Output) -> serde_json::Result<Value> {
        let rows = std::mem::take(&mut output.rows);
        let mut json = serde_json::to_value(output)?;
        json["rows"] = Value::Array(rows);
        Ok(json)
    }
}
