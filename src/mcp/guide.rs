//! What a client is told without calling a tool: the instructions, and each dataset's schema as a
//! resource.

use std::sync::Arc;

use rmcp::model::Resource;

use crate::router::Dataset;
use crate::text::{clip, one_line};

/// Clients cut instructions at about 2,000 characters.
const MAX_BYTES: usize = 1_990;

const ORDER_OF_WORK: &str = "These tools query RDF datasets with SPARQL. Work in this order:\n1. dataset_schema, for the \
     classes, properties and prefixes. Use no others.\n2. entity_search, for the IRI of anything \
     that the question names. Never guess one.\n3. query_examples, for a query to adapt.\n4. \
     sparql_select, or sparql_query for inference and other formats. To join datasets, use \
     SERVICE <dataset:NAME> or `datasets`.\nAn empty answer comes with `diagnosis`, and an error \
     with `hint`: follow them. An answer with `truncated`, `has_more` or a `warning` may be \
     partial. Try a write with `dry_run` first.\nPass a name as `dataset`; dataset_list says \
     more. Datasets:";

pub fn instructions(datasets: &[Arc<Dataset>]) -> String {
    let room = MAX_BYTES - ORDER_OF_WORK.len();
    let name = |dataset: &Dataset| {
        format!("{}{}", dataset.name, if dataset.is_default { " (default)" } else { "" })
    };
    let names = datasets.iter().map(|dataset| name(dataset)).collect::<Vec<_>>().join(", ");
    // What the names leave is shared among the descriptions.
    let share = (room.saturating_sub(2 * names.len()) / datasets.len().max(1)).saturating_sub(10);
    let described =
        datasets.iter().filter(|dataset| share >= 40 && !dataset.settings.description.is_empty());
    let lines: String = described
        .map(|dataset| {
            format!(
                "\n- {}: {}",
                dataset.name,
                clip(&one_line(&dataset.settings.description), share)
            )
        })
        .collect();
    format!(
        "{ORDER_OF_WORK} {}.{lines}",
        if names.is_empty() { "none".into() } else { clip(&names, room - 10) }
    )
}

pub fn schema_resource(dataset: &Dataset) -> Resource {
    Resource::new(
        format!("sparqlmux://datasets/{}/schema", dataset.name),
        format!("{}-schema", dataset.name),
    )
    .with_description(format!("The classes and properties of the dataset `{}`.", dataset.name))
    .with_mime_type("application/json")
}

/// The dataset whose schema a resource is.
pub fn dataset_of(uri: &str) -> Option<&str> {
    uri.strip_prefix("sparqlmux://datasets/")?
        .strip_suffix("/schema")
        .filter(|name| !name.trim().is_empty())
}
