//! Validates a dataset against its shapes.

use oxrdf::{NamedNode, Term};

use super::hierarchy::DataGraph;
use super::origin::shapes_of;
use super::report::Report;
use super::{neighbours, validate};
use crate::config::DatasetName;
use crate::dataset::copy::DataCopy;
use crate::dataset::{Reader, index};
use crate::error::{Code, Error, Result};
use crate::{cpu, discovery};

/// Validates one entity, or with none the whole dataset.
pub async fn validate_dataset(reader: &Reader, entity: Option<&NamedNode>) -> Result<Report> {
    let shapes = shapes_of(reader).await?;
    if !shapes.has_targets() {
        return Err(no_shapes(&reader.dataset.name));
    }
    let mut snapshot = None;
    if let Some(entity) = entity {
        if !discovery::exists(reader, entity).await? {
            let message = format!("no triple mentions {entity}");
            return Err(
                Code::NotFound.error(message, "Check the entity's IRI, or its id and type.")
            );
        }
        snapshot = reader.snapshot().await?;
        if snapshot.is_none()
            && let Some(report) = neighbours::validate(reader, &shapes, entity).await?
        {
            return Ok(report);
        }
    }
    let snapshot = match snapshot {
        Some(snapshot) => snapshot,
        None => index::current::<DataCopy>(reader).await?.snapshot.clone(),
    };
    let data_graph = DataGraph::new(reader);
    let entity = entity.cloned().map(Term::from);
    cpu::run(move || validate(&shapes, &shapes.data(data_graph.of(snapshot)), entity.as_ref()))
        .await
}

pub(super) fn no_shapes(dataset: &DatasetName) -> Error {
    let message = "it has no shapes with a target, so it cannot be validated";
    let hint = format!(
        "Put shapes into the store, or ask the operator to set `datasets.{dataset}.shapes`."
    );
    Code::NotFound.error(message, hint)
}
