//! Where a dataset's shapes come from: its `shapes` files, or else its own data.

use std::sync::Arc;

use super::shapes::Shapes;
use super::stored::StoredShapes;
use crate::config::DatasetName;
use crate::cpu;
use crate::dataset::{Compiled, Dataset, Inputs, Reader, index};
use crate::error::{Code, Error, Result};
use crate::store::Snapshot;

struct FileShapes(Arc<Shapes>);

pub async fn shapes_of(reader: &Reader) -> Result<Arc<Shapes>> {
    match file_shapes(reader).await? {
        Some(shapes) => Ok(shapes),
        None => index::current::<StoredShapes>(reader).await?.shapes.clone(),
    }
}

/// The shapes in the dataset's `shapes` files. `None` if it has no such files.
pub async fn file_shapes(reader: &Reader) -> Result<Option<Arc<Shapes>>> {
    if reader.settings().shapes.is_empty() {
        return Ok(None);
    }
    let inputs = reader.dataset.inputs.clone();
    cpu::run(move || Ok(Some(inputs.compiled::<FileShapes>()?.0.clone()))).await
}

/// Compiles a dataset's `shapes` as its configuration is accepted. Shapes that are unsound become a
/// warning and the error of each validation, since the dataset can be read all the same. Blocks.
pub fn compile_shape_files(dataset: &Dataset) {
    if !dataset.settings.shapes.is_empty()
        && let Err(cause) = dataset.inputs.compiled::<FileShapes>()
    {
        tracing::warn!("datasets.{}: {cause}", dataset.name);
    }
}

impl Compiled for FileShapes {
    fn compile(inputs: &Inputs) -> Result<Self> {
        let graph = Snapshot::new(inputs.shapes.quads.clone(), true).triples([None; 3]).collect();
        let shapes = Shapes::read(graph, &inputs.shapes.notes.prefixes);
        Ok(Self(Arc::new(shapes.map_err(|error| error.context("`shapes`"))?)))
    }
}

pub fn no_shapes(dataset: &DatasetName) -> Error {
    let message = "it has no shapes with a target, so it cannot be validated";
    let hint = format!(
        "Put shapes into the store, or ask the operator to set `datasets.{dataset}.shapes`."
    );
    Code::NotFound.error(message, hint)
}
