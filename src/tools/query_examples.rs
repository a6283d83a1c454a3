use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::{Extent, fit_list};
use crate::error::Result;
use crate::explore::{self, Example};
use crate::router::{Access, Call, Tool};

pub struct QueryExamples;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// What you want to know, in plain words.
    question: String,
    /// At most 50. Default: 5.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    examples: Vec<Shown>,
    #[serde(flatten)]
    extent: Extent,
}

#[derive(Serialize, JsonSchema)]
struct Shown {
    question: String,
    query: String,
}

impl Tool for QueryExamples {
    const NAME: &str = "query_examples";
    const TITLE: &str = "Find example queries";
    const DESCRIPTION: &str = "Returns the dataset's example queries that are closest to a \
                               question, best first. Adapt one rather than start from nothing.";
    const ACCESS: Access = Access::Read;
    const HAS_PAYLOAD: bool = true;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(call: &Call, Arguments { question, limit }: Arguments) -> Result<Output> {
        let found = explore::examples(call, &question, limit.unwrap_or(5).min(50)).await?;
        let mut examples = found
            .into_iter()
            .map(|Example { question, query, .. }| Shown { question, query })
            .collect();
        Ok(Output { extent: fit_list(call, &mut examples)?, examples })
    }
}
