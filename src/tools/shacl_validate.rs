use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Request, Tool};
use super::shared::entity::Entity;
use super::shared::fields::{Extent, Format, echo};
use super::shared::violations::too_many_for;
use crate::dataset::{Dataset, Reader};
use crate::error::{Code, Result};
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
    type Target = Reader;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Validates one entity, or with fullGraph all the data, against the \
                           dataset's shapes. conforms and violationCount are whole even if the \
                           report is cut.";
        About::new("shacl_validate", "Validate stored data", description).with_payload()
    }

    async fn run(
        &self,
        request: &Request,
        reader: Reader,
        Arguments { entity, full_graph, format }: Arguments,
    ) -> Result<Output> {
        let entity = entity.iri(&reader).await?;
        if entity.is_none() && !full_graph {
            return Err(Code::InvalidArgument.error(
                "nothing to validate was named",
                "Give `entityUri`, or `entityId` and `entityType`, or `fullGraph: true`.",
            ));
        }
        if entity.is_some() && full_graph {
            request.warn("An entity was named, so `fullGraph` was ignored.");
        }
        let _worker = request.context.caller.lanes().worker([reader.dataset.name.as_str()]).await?;
        let max_listed = too_many_for(request.budget);
        let report = shacl::validate_dataset(&reader, entity.as_ref(), max_listed).await?;
        request.context.warn_all(&report.warnings);
        let entity_uri = entity.map(|entity| echo(entity.as_str()));
        let budget =
            request.budget.reserve_envelope_bytes(entity_uri.as_ref().map_or(0, String::len));
        let prefixes = reader.dataset.prefixes().clone();
        cpu::run(move || {
            let candidates = report.findings.len().min(too_many_for(budget));
            let fitted = budget.fit(candidates, |count| {
                let triples = report.triples(count);
                format.0.write(triples.iter().map(|triple| triple.as_ref()), &prefixes)
            })?;
            Ok(Output {
                scope: if entity_uri.is_some() { "entity" } else { "full-graph" },
                entity_uri,
                conforms: report.conforms(),
                violation_count: report.count,
                format,
                media_type: format.media_type(),
                extent: Extent {
                    truncated: fitted.count < report.count,
                    byte_count: fitted.full_bytes,
                },
                report: fitted.payload,
            })
        })
        .await
    }

    fn accept(&self, dataset: &Dataset) -> Result<()> {
        shacl::compile_shape_files(dataset);
        Ok(())
    }
}
