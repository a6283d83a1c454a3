use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Family, Queried, Request, Text, Tool};
use super::shared::explaining::{AnswerOrPlan, Explain, explain};
use super::shared::fields::{Extent, Paging};
use super::shared::querying::{Account, Answered, answer, check};
use super::shared::total::total_count;
use crate::dataset::Window;
use crate::error::Result;
use crate::inference::Level;
use crate::rdf::{Objects, Shape};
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
    /// Add total_count, of all pages.
    #[serde(default)]
    total: bool,
    /// Write IRIs as prefixed names.
    #[serde(default)]
    compact: bool,
    /// owl is OWL 2 RL; custom is the dataset's rules.
    #[serde(default, rename = "inferenceLevel")]
    inference_level: Level,
    #[serde(default)]
    explain: Explain,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    columns: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prefixes: Option<BTreeMap<String, String>>,
    #[schemars(with = "Vec<BTreeMap<String, Option<String>>>")]
    rows: Objects,
    count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    total_count: Option<u64>,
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
    type Output = AnswerOrPlan<Output>;

    fn about(&self) -> About {
        let description = "Runs a SPARQL SELECT and returns rows of plain strings. While has_more \
                           is true, call again with offset = next_offset. SERVICE <dataset:NAME> \
                           { … } joins another dataset.";
        About::new("sparql_select", "Run a SELECT query", description)
            .with_payload()
            .in_family(Family::Core)
    }

    async fn run(
        &self,
        request: &Request,
        mut queried: Queried,
        arguments: Arguments,
    ) -> Result<Self::Output> {
        let query = check(&queried, &arguments.query, &[Form::Select]).await?;
        queried.inference_level = arguments.inference_level;
        if arguments.explain.0 {
            return explain(request, queried, query).await;
        }
        let window = Window { offset: arguments.offset, limit: arguments.limit };
        let shape = if arguments.compact { Shape::CompactObjects } else { Shape::Objects };
        let to_count = if arguments.total { Some(queried.clone()) } else { None };
        let Answered { page, account, trail } =
            answer(request, queried, &query, shape, Some(window)).await?;
        let total_count = match to_count {
            Some(queried) => Box::pin(total_count(request, queried, &query, window, &page)).await,
            None => None,
        };
        let paging = Paging::new(request, window, page.count, page.has_more, trail).await;
        Ok(AnswerOrPlan::answer(Output {
            columns: page.columns.clone(),
            prefixes: if arguments.compact { Some(page.prefixes.clone()) } else { None },
            rows: page.objects.clone(),
            count: page.count,
            total_count,
            paging,
            extent: Extent::of(&page),
            account,
        }))
    }
}
