//! The two datasets that are served when nothing is configured.

use std::collections::BTreeMap;

use oxrdf::NamedNode;

use super::backend::Backend;
use super::built_in::built_in;
use super::data_file::DataFile;
use super::dataset::DatasetConfig;
use super::dataset_name::DatasetName;

pub const SETTINGS: &str = r#"
default_dataset = "catalog"

[datasets.catalog]
kind = "embedded"
description = """Demo: a web shop's data catalogue, with tables, columns, lineage, tags and a \
    glossary. Its owners are in `people`."""
rules = ["builtin:openmetadata"]

[datasets.people]
kind = "embedded"
description = "Demo: the teams and accounts that own the assets in `catalog`."
"#;

/// Gives the datasets of [`SETTINGS`] their data and queries, which are compiled in.
pub fn add_content(datasets: &mut BTreeMap<DatasetName, DatasetConfig>) {
    if let Some(catalog) = datasets.get_mut("catalog") {
        catalog.examples.push(built_in!("demo/examples/catalog.ttl"));
        catalog.queries.push(built_in!("demo/queries/downstream_assets.rq"));
        catalog.queries.push(built_in!("demo/queries/tagged_columns.rq"));
        add_file(catalog, in_graph("knowledge", built_in!("demo/catalog.ttl")));
        add_file(catalog, in_graph("ontology", demo_ontology()));
        add_file(catalog, in_graph("shapes", built_in!("demo/shapes.ttl")));
    }
    if let Some(people) = datasets.get_mut("people") {
        people.examples.push(built_in!("demo/examples/people.rq"));
        add_file(people, built_in!("demo/people.ttl"));
    }
}

pub fn demo_ontology() -> DataFile {
    built_in!("demo/ontology.ttl")
}

/// The file, to be loaded into OpenMetadata's graph of this name.
fn in_graph(name: &str, mut file: DataFile) -> DataFile {
    file.graph = Some(NamedNode::new_unchecked(format!("https://open-metadata.org/graph/{name}")));
    file
}

fn add_file(dataset: &mut DatasetConfig, file: DataFile) {
    if let Backend::Embedded(embedded) = &mut dataset.backend {
        embedded.files.push(file);
    }
}
