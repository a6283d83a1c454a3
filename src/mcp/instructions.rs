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

const STEPS_TO_FIND_TERMS: [&str; 3] = [
    "dataset_schema with the `question`, for classes and properties. Use no others. Its prefixes \
     need no declaration.",
    "entity_search, for the IRI of anything that the question names. Never guess one.",
    "schema_path, if it is unclear how two classes or entities connect.",
];

const STEP_TO_FIND_EXAMPLES: &str = "query_examples, for a query to adapt.";

const STEP_TO_QUERY: &str = "sparql_select, or sparql_query for other forms and formats. To join \
                             datasets, use SERVICE <dataset:NAME> or `datasets`.";

const ADVICE: &str = "An answer that is empty or may mislead comes with `diagnosis`, and an error \
                      with `hint`: follow them. One with `truncated`, `has_more` or a `warning` \
                      may be partial. Try a write with `dry_run` first.\nPass a name as \
                      `dataset`; dataset_list says more.";

/// The order of work, the datasets' names, and as much of their descriptions as fits.
pub fn instructions(datasets: &[Arc<Dataset>]) -> String {
    let opening = format!("{}{ADVICE} Datasets:", order_of_work(datasets));
    if datasets.is_empty() {
        return format!("{opening} none.");
    }
    let room = MAX_BYTES - opening.len();
    let names: Vec<_> = datasets.iter().map(|dataset| marked_name(dataset)).collect();
    let names = names.join(", ");
    let mut text = format!("{opening} {}.", clip(&names, room - MARGIN_BYTES));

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

/// Examples in a store itself are not known before it is asked, so only configured ones count.
fn order_of_work(datasets: &[Arc<Dataset>]) -> String {
    let mut steps = STEPS_TO_FIND_TERMS.to_vec();
    if datasets.iter().any(|dataset| !dataset.settings.examples.is_empty()) {
        steps.push(STEP_TO_FIND_EXAMPLES);
    }
    steps.push(STEP_TO_QUERY);
    let mut text = "These tools query RDF datasets with SPARQL. Work in this order:\n".to_owned();
    for (number, step) in (1..).zip(steps) {
        text += &format!("{number}. {step}\n");
    }
    text
}

fn marked_name(dataset: &Dataset) -> String {
    let mark = if dataset.is_default { " (default)" } else { "" };
    format!("{}{mark}", dataset.name)
}
