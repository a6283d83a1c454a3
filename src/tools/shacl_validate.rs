use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::entity::Entity;
use super::fields::{Extent, Format};
use crate::error::{Code, Result};
use crate::router::{Access, Call, Tool};
use crate::{cpu, shacl};

pub struct ShaclValidate;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Arguments {
    #[serde(flatten)]
    entity: Entity,
    /// Validate the whole dataset.
    #[serde(default)]
    full_graph: bool,
    #[serde(default)]
    format: Format,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    scope: &'static str,
    entity_uri: Option<String>,
    conforms: bool,
    violation_count: usize,
    format: Format,
    media_type: &'static str,
    report: String,
    #[serde(flatten)]
    extent: Extent,
}

impl Tool for ShaclValidate {
    const NAME: &str = "shacl_validate";
    const TITLE: &str = "Validate stored data";
    const DESCRIPTION: &str = "Validates one entity, or with fullGraph the whole dataset, against \
                               the dataset's SHACL shapes. conforms and violationCount are whole \
                               even if the report is cut.";
    const ACCESS: Access = Access::Read;
    const HAS_PAYLOAD: bool = true;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(
        call: &Call,
        Arguments { entity, full_graph, format }: Arguments,
    ) -> Result<Output> {
        let entity = entity.iri(call)?;
        if entity.is_none() && !full_graph {
            return Err(Code::InvalidArgument.error(
                "nothing to validate was named",
                "Give `entityUri`, or `entityId` and `entityType`, or `fullGraph: true`.",
            ));
        }
        if entity.is_some() && full_graph {
            call.warn("An entity was named, so `fullGraph` was ignored.");
        }
        let _worker = call.worker().await?;
        let report = shacl::validate_dataset(call, entity.as_ref()).await?;
        report.warnings.iter().for_each(|warning| call.warn(warning));
        let entity_uri = entity.map(|entity| entity.into_string());
        let (budget, prefixes) = (
            call.budget().reserve_envelope_bytes(entity_uri.as_ref().map_or(0, String::len)),
            call.dataset()?.prefixes().clone(),
        );
        cpu::run(move || {
            // No result is written in fewer than a hundred bytes.
            let candidates = report.findings.len().min(budget.bytes / 100 + 1);
            let fitted = budget.fit(candidates, |count| {
                format
                    .0
                    .write(report.triples(count).iter().map(|triple| triple.as_ref()), &prefixes)
            })?;
            Ok(Output {
                scope: if entity_uri.is_some() { "entity" } else { "full-graph" },
                entity_uri,
                conforms: report.conforms(),
                violation_count: report.findings.len(),
                format,
                media_type: format.media_type(),
                extent: Extent {
                    truncated: fitted.count < report.findings.len(),
                    byte_count: fitted.full_bytes,
                },
                report: fitted.payload,
            })
        })
        .await
    }
}
