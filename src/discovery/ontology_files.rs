//! The `ontology` files, which say what a dataset's terms mean without being part of its data.

use std::iter;

use crate::dataset::Reader;
use crate::store::Snapshot;

/// The statements in the dataset's files, and in those of each member if it is a union.
pub fn ontology_files(reader: &Reader) -> Vec<Snapshot> {
    let datasets = iter::once(&reader.dataset).chain(reader.dataset.members());
    datasets
        .filter(|dataset| !dataset.settings.ontology.is_empty())
        .map(|dataset| Snapshot::new(dataset.inputs.ontology.quads.clone(), true))
        .collect()
}
