//! What a client is told before it calls a tool.

use std::sync::Arc;

use crate::router::Dataset;
use crate::text::{clip, one_line};

/// Clients cut instructions at about 2,000 characters.
const MAX_BYTES: usize = 1_990;

/// Room for the punctuation and the ellipsis around a text that is clipped.
const MARGIN_BYTES: usize = 10;

/// With less room than this for each, the descriptions are left out.
const MIN_DESCRIPTION_BYTES: usize = 40;

const ORDER_OF_WORK: &str = "\
    These tools query RDF datasets with SPARQL. Work in this order:\n1. dataset_schema, for the \
     classes, properties and prefixes. Use no others.\n2. entity_search, for the IRI of anything \
     that the question names. Never guess one.\n3. query_examples, for a query to adapt.\n4. \
     sparql_select, or sparql_query for inference and other formats. To join datasets, use \
     SERVICE <dataset:NAME> or `datasets`.\nAn empty answer comes with `diagnosis`, and an error \
     with `hint`: follow them. An answer with `truncated`, `has_more` or a `warning` may be \
     partial. Try a write with `dry_run` first.\nPass a name as `dataset`; dataset_list says \
     more. Datasets:";

/// The order of work, the datasets' names, and as much of their descriptions as fits.
pub fn instructions(datasets: &[Arc<Dataset>]) -> String {
    if datasets.is_empty() {
        return format!("{ORDER_OF_WORK} none.");
    }
    let room = MAX_BYTES - ORDER_OF_WORK.len();
    let names: Vec<_> = datasets.iter().map(|dataset| marked_name(dataset)).collect();
    let names = names.join(", ");
    let mut text = format!("{ORDER_OF_WORK} {}.", clip(&names, room - MARGIN_BYTES));

    // Each name is given twice. What that leaves is shared among the descriptions.
    let share = room.saturating_sub(2 * names.len()) / datasets.len();
    let max_description_bytes = share.saturating_sub(MARGIN_BYTES);
    if max_description_bytes < MIN_DESCRIPTION_BYTES {
        return text;
    }
    for dataset in datasets {
        let description = &dataset.settings.description;
        if !description.is_empty() {
            let line = one_line(description);
            text += &format!("\n- {}: {}", dataset.name, clip(&line, max_description_bytes));
        }
    }
    text
}

fn marked_name(dataset: &Dataset) -> String {
    let mark = if dataset.is_default { " (default)" } else { "" };
    format!("{}{mark}", dataset.name)
}
