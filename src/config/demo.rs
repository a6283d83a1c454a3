//! What is compiled in: the two datasets that are served when nothing is configured, and the
//! starter rules.

use super::{Config, Content, DataFile};
use oxrdf::NamedNode;

pub const SETTINGS: &str = r#"
default_dataset = "catalog"

[datasets.catalog]
kind = "embedded"
description = "Demo: a web shop's data catalogue, with tables, columns, lineage, tags and a glossary. Its owners are in `people`."
rules = ["builtin:openmetadata"]

[datasets.people]
kind = "embedded"
description = "Demo: the teams and accounts that own the assets in `catalog`."
"#;

macro_rules! built_in {
    ($name:literal) => {
        Content::BuiltIn { name: $name, text: include_str!(concat!("../../", $name)) }
    };
}

/// Gives the demo's datasets their content, which is compiled in.
pub fn fill(config: &mut Config) {
    let in_graph = |content, name| {
        DataFile::new(
            content,
            Some(NamedNode::new_unchecked(format!("https://open-metadata.org/graph/{name}"))),
        )
    };
    if let Some(catalog) = config.datasets.get_mut("catalog") {
        catalog.examples.push(DataFile::new(built_in!("demo/examples/catalog.ttl"), None));
        add_files(
            catalog,
            [
                in_graph(built_in!("demo/catalog.ttl"), "knowledge"),
                in_graph(built_in!("demo/ontology.ttl"), "ontology"),
                in_graph(built_in!("demo/shapes.ttl"), "shapes"),
            ],
        );
    }
    if let Some(people) = config.datasets.get_mut("people") {
        people.examples.push(DataFile::new(built_in!("demo/examples/people.rq"), None));
        add_files(people, [DataFile::new(built_in!("demo/people.ttl"), None)]);
    }
}

fn add_files(dataset: &mut super::DatasetConfig, files: impl IntoIterator<Item = DataFile>) {
    if let super::Backend::Embedded(embedded) = &mut dataset.backend {
        embedded.files.extend(files);
    }
}

pub fn demo_ontology() -> DataFile {
    DataFile::new(built_in!("demo/ontology.ttl"), None)
}

/// An entry of `rules`, or the starter rules if it is their name.
pub fn with_starter_rules(entry: DataFile) -> Vec<DataFile> {
    if entry.name() != "builtin:openmetadata" {
        return vec![entry];
    }
    let rules = [
        built_in!("rules/openmetadata/lineage.rq"),
        built_in!("rules/openmetadata/pii.rq"),
        built_in!("rules/openmetadata/tags.rq"),
    ];
    rules.map(|content| DataFile::new(content, None)).into()
}
