use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Request, Tool};
use super::shared::fields::{Extent, fit_list};
use crate::dataset::Reader;
use crate::discovery::{self, Example};
use crate::error::Result;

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
    type Target = Reader;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Returns the example queries closest to a question, best first. Adapt \
                           one rather than start from nothing.";
        About::new("query_examples", "Find example queries", description).with_payload()
    }

    async fn run(
        &self,
        request: &Request,
        reader: Reader,
        Arguments { question, limit }: Arguments,
    ) -> Result<Output> {
        let found = discovery::examples(&reader, &question, limit.unwrap_or(5).min(50)).await?;
        let mut examples = found
            .into_iter()
            .map(|Example { question, query, .. }| Shown { question, query })
            .collect();
        Ok(Output { extent: fit_list(request.budget, &mut examples)?, examples })
    }
}
