use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::{Extent, fit_list};
use crate::error::Result;
use crate::explore::{self, Found};
use crate::router::{Access, Call, Tool};

pub struct EntitySearch;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A name, or a few words of one.
    text: String,
    /// Only instances of this class.
    #[serde(rename = "type")]
    kind: Option<String>,
    /// At most 100. Default: 10.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    results: Vec<Match>,
    #[serde(flatten)]
    extent: Extent,
}

#[derive(Serialize, JsonSchema)]
struct Match {
    uri: String,
    label: Option<String>,
    types: Vec<String>,
    dataset: String,
}

impl Tool for EntitySearch {
    const NAME: &str = "entity_search";
    const TITLE: &str = "Find an IRI by name";
    const DESCRIPTION: &str = "Finds entities, classes and properties by name or description, \
                               best first; typos and plurals are forgiven. Never guess an IRI: \
                               search for it. dataset may be * for all.";
    const ACCESS: Access = Access::ReadAnyOrAll;
    const HAS_PAYLOAD: bool = true;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(call: &Call, Arguments { text, kind, limit }: Arguments) -> Result<Output> {
        let (calls, limit) = (call.each_dataset(), limit.unwrap_or(10).min(100));
        let outcomes = join_all(
            calls
                .iter()
                .map(|call| call.in_time(explore::search(call, &text, kind.as_deref(), limit))),
        )
        .await;
        if let Some(Err(error)) = outcomes.first().filter(|_| outcomes.iter().all(Result::is_err)) {
            return Err(error.clone());
        }
        let mut found = Vec::new();
        for (one, outcome) in calls.iter().zip(outcomes) {
            let name = &one.dataset()?.name;
            match outcome {
                Ok(matches) => found.extend(matches.into_iter().map(|found| (found, name))),
                Err(error) => call.warn(format!("`{name}` was not searched: {error}.")),
            }
        }
        found.sort_by(|a, b| b.0.score.total_cmp(&a.0.score));
        let shown = |(Found { iri, label, types, .. }, name): (Found, &_)| Match {
            uri: iri,
            label,
            types,
            dataset: ToString::to_string(name),
        };
        let mut results = found.into_iter().take(limit).map(shown).collect();
        Ok(Output { extent: fit_list(call, &mut results)?, results })
    }
}
