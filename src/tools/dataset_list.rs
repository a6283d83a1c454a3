use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Family, Request, Tool};
use super::shared::fields::{Extent, fit_list};
use super::shared::status::{CacheStats, Health};
use crate::config::StoreKind;
use crate::error::Result;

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
    kind: StoreKind,
    writable: bool,
    default: bool,
    health: Health,
    cache: CacheStats,
    /// What is flawed or missing in its files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

impl Tool for DatasetList {
    type Target = ();
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Lists the datasets: what each holds, its health, whether it is \
                           writable. Start here: other tools take these names as `dataset`.";
        let about = About::new("dataset_list", "List datasets", description)
            .with_payload()
            .in_family(Family::Core);
        About { is_open_world: false, ..about }
    }

    async fn run(&self, request: &Request, (): (), _: Arguments) -> Result<Output> {
        let mut datasets = Vec::new();
        for dataset in request.allowlist.datasets() {
            datasets.push(Listed {
                name: dataset.name.to_string(),
                description: dataset.settings.description.clone(),
                kind: dataset.kind(),
                writable: request.allowlist.may_write(dataset),
                default: dataset.is_default,
                health: dataset.health().into(),
                cache: dataset.cache_stats().await.into(),
                warnings: dataset.warnings().into_iter().take(MAX_WARNINGS).collect(),
            });
        }
        Ok(Output { extent: fit_list(request.budget, &mut datasets)?, datasets })
    }
}
