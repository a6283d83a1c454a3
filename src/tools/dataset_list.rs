use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::{Extent, fit_list};
use crate::config::Kind;
use crate::endpoint::{CacheStats, State};
use crate::error::Result;
use crate::router::{Access, Call, Tool};

/// For each dataset. `sparqlmux check` shows them all.
const MAX_WARNINGS: usize = 12;

pub struct DatasetList;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    datasets: Vec<Listed>,
    #[serde(flatten)]
    extent: Extent,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    name: String,
    description: String,
    kind: Kind,
    writable: bool,
    default: bool,
    health: State,
    cache: CacheStats,
    /// What is flawed or missing in its files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

impl Tool for DatasetList {
    const NAME: &str = "dataset_list";
    const TITLE: &str = "List datasets";
    const DESCRIPTION: &str = "Lists the datasets, with what each holds, its health and whether \
                               it is writable. Start here: other tools take one of these names as \
                               `dataset`.";
    const ACCESS: Access = Access::None;
    const HAS_PAYLOAD: bool = true;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(call: &Call, _: Arguments) -> Result<Output> {
        let mut datasets = Vec::new();
        for dataset in call.datasets() {
            datasets.push(Listed {
                name: dataset.name.to_string(),
                description: dataset.settings.description.clone(),
                kind: dataset.kind(),
                writable: dataset.settings.writable && call.caller().may(Access::Write, &dataset),
                default: dataset.is_default,
                health: dataset.health(),
                cache: dataset.cache_stats().await,
                warnings: dataset.warnings().into_iter().take(MAX_WARNINGS).collect(),
            });
        }
        Ok(Output { extent: fit_list(call, &mut datasets)?, datasets })
    }
}
