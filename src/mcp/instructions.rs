//! What a client is told before it calls a tool.

use std::sync::Arc;

use crate::router::{Dataset, Entry, Family};
use crate::text::{clip, one_line};

/// Clients cut instructions at about 2,000 characters.
const MAX_BYTES: usize = 1_990;

/// Room for the punctuation and the ellipsis around a text that is clipped.
const MARGIN_BYTES: usize = 10;

/// With less room than this for each, the descriptions are left out.
const MIN_DESCRIPTION_BYTES: usize = 40;

/// The room for the names of the saved queries, and for those of the catalogue's tools.
const MAX_NAMES_BYTES: usize = 200;

/// Each tool with the words that follow its name.
const STEPS_TO_FIND_TERMS: [(&str, &str); 3] = [
    (
        "dataset_schema",
        " with the `question`, for classes and properties. Use no others. Its prefixes need no \
         declaration.",
    ),
    ("entity_search", ", for the IRI of anything that the question names. Never guess one."),
    ("schema_path", ", if it is unclear how two classes or entities connect."),
];

const JOINING: &str = "To join datasets, use SERVICE <dataset:NAME> or `datasets`.";

/// The order of work with a caller's tools, the datasets' names, and as much of their descriptions
/// as fits.
pub fn instructions(datasets: &[Arc<Dataset>], tools: &[&Entry]) -> String {
    let opening = format!("{}{} Datasets:", order_of_work(datasets, tools), advice(tools));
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

fn order_of_work(datasets: &[Arc<Dataset>], tools: &[&Entry]) -> String {
    let mut text = "These tools query RDF datasets with SPARQL.".to_owned();
    if let Some(names) = names_in(Family::Saved, tools) {
        text += &format!(" Prefer a saved query, which needs only its arguments: {names}.");
    }
    if let Some(names) = names_in(Family::Catalog, tools) {
        text += &format!(" These read a data catalogue without SPARQL: {names}.");
    }
    let steps = steps(datasets, tools);
    text += if steps.is_empty() { "\n" } else { " To write a query, work in this order:\n" };
    for (number, step) in (1..).zip(steps) {
        text += &format!("{number}. {step}\n");
    }
    text
}

/// Examples in a store itself are not known before it is asked, so only configured ones count.
fn steps(datasets: &[Arc<Dataset>], tools: &[&Entry]) -> Vec<String> {
    let query_tools = match (has(tools, "sparql_select"), has(tools, "sparql_query")) {
        (true, true) => "sparql_select, or sparql_query for other forms and formats",
        (true, false) => "sparql_select",
        (false, true) => "sparql_query",
        (false, false) => return Vec::new(),
    };
    let mut steps = Vec::new();
    for (tool, purpose) in STEPS_TO_FIND_TERMS {
        if has(tools, tool) {
            steps.push(format!("{tool}{purpose}"));
        }
    }
    let has_examples = datasets.iter().any(|dataset| !dataset.settings.examples.is_empty());
    if has_examples && has(tools, "query_examples") {
        steps.push("query_examples, for a query to adapt.".to_owned());
    }
    steps.push(format!("{query_tools}. {JOINING}"));
    steps
}

fn advice(tools: &[&Entry]) -> String {
    let opening = if has(tools, "sparql_select") {
        "An answer that is empty or may mislead comes with `diagnosis`, and an error with `hint`: \
         follow them. One"
    } else {
        "An error comes with `hint`: follow it. An answer"
    };
    let mut text = format!("{opening} with `truncated`, `has_more` or a `warning` may be partial.");
    if tools.iter().any(|tool| tool.writes) {
        text += " Try a write with `dry_run` first.";
    }
    if has(tools, "dataset_list") {
        text += "\nPass a name as `dataset`; dataset_list says more.";
    } else if tools.iter().any(|tool| tool.about.family != Family::Saved) {
        text += "\nPass a name as `dataset`.";
    }
    text
}

fn has(tools: &[&Entry], name: &str) -> bool {
    tools.iter().any(|tool| tool.name() == name)
}

/// As many whole names as fit. `None` if no tool is of this family.
fn names_in(family: Family, tools: &[&Entry]) -> Option<String> {
    let mut members = tools.iter().filter(|tool| tool.about.family == family);
    let mut names = members.next()?.name().to_owned();
    for tool in members {
        if names.len() + tool.name().len() > MAX_NAMES_BYTES {
            return Some(names + " and more");
        }
        names += &format!(", {}", tool.name());
    }
    Some(names)
}

fn marked_name(dataset: &Dataset) -> String {
    let mark = if dataset.is_default { " (default)" } else { "" };
    format!("{}{mark}", dataset.name)
}
