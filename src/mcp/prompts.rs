//! Recipes for a catalogue in OpenMetadata's conventions, as MCP prompts.

use std::sync::Arc;

use oxrdf::Literal;
use rmcp::ErrorData;
use rmcp::model::{GetPromptResult, JsonObject, Prompt, PromptArgument, PromptMessage, Role};
use serde_json::Value;

use crate::router::{Caller, Registry};

struct Recipe {
    name: &'static str,
    title: &'static str,
    /// The first that the caller can follow is given.
    ways: &'static [Way],
    parameter: Option<Parameter>,
}

/// One way to carry out a recipe.
struct Way {
    /// A line that names any other tool is left out for a caller who lacks that.
    needed_tools: &'static [&'static str],
    needs_catalog: bool,
    text: &'static str,
}

const fn by_sparql(text: &'static str) -> Way {
    Way { needed_tools: &["sparql_query"], needs_catalog: false, text }
}

/// What a recipe takes beside `dataset`. The recipe's text has it as `{name}`.
struct Parameter {
    name: &'static str,
    description: &'static str,
    /// A value that suits the demo.
    default: &'static str,
}

const RECIPES: &[Recipe] = &[
    Recipe {
        name: "column_impact",
        title: "The impact of changing a column",
        ways: &[
            Way {
                needed_tools: &["get_entity_lineage", "get_entity_details"],
                needs_catalog: true,
                text: include_str!("recipes/column_impact_by_catalog.md"),
            },
            by_sparql(include_str!("recipes/column_impact.md")),
        ],
        parameter: Some(Parameter {
            name: "column",
            description: "The column's fully qualified name.",
            default: "shop.crm.customers.email",
        }),
    },
    Recipe {
        name: "untagged_pii",
        title: "Columns that hold personal data, but are not tagged",
        ways: &[by_sparql(include_str!("recipes/untagged_pii.md"))],
        parameter: None,
    },
    Recipe {
        name: "governed_asset",
        title: "The governed asset for a business term",
        ways: &[
            Way {
                needed_tools: &["find_context", "get_entity_details"],
                needs_catalog: true,
                text: include_str!("recipes/governed_asset_by_catalog.md"),
            },
            by_sparql(include_str!("recipes/governed_asset.md")),
        ],
        parameter: Some(Parameter {
            name: "term",
            description: "A glossary term.",
            default: "Customer",
        }),
    },
    Recipe {
        name: "governance_audit",
        title: "A governance audit",
        ways: &[by_sparql(include_str!("recipes/governance_audit.md"))],
        parameter: None,
    },
];

const CLOSING: &str = "Show each query or call that you made beside its answer, so that it can be \
                       checked. If a result is truncated or has a warning, say so.";

/// The recipes that the caller has the tools for.
pub fn list(registry: &Registry, caller: &Arc<Caller>) -> Vec<Prompt> {
    let tools = tools_of(registry, caller);
    usable(&tools).map(describe).collect()
}

/// A recipe with its arguments filled in. Fails if the caller can follow none of this name.
pub fn get(
    name: &str,
    arguments: &JsonObject,
    registry: &Registry,
    caller: &Arc<Caller>,
) -> Result<GetPromptResult, ErrorData> {
    let tools = tools_of(registry, caller);
    let recipe = find(name, &tools)?;
    let dataset_name = argument(arguments, "dataset");
    let dataset = registry.dataset_to_read(dataset_name, caller);
    // Without `dataset`, the catalogue tools find the catalogue by themselves.
    let is_catalog = dataset_name.is_none()
        || dataset.as_ref().is_some_and(|own| own.settings.catalog.is_some());
    let mut ways = recipe.ways.iter().filter(|way| way.can_be_followed_with(&tools));
    let Some(way) = ways.find(|way| is_catalog || !way.needs_catalog) else {
        let message = "with your tools, this prompt needs a `dataset` that is a catalogue";
        return Err(ErrorData::invalid_params(message, None));
    };
    let names_a_missing_tool =
        |line: &str| line.split('`').any(|word| registry.knows(word) && !tools.contains(&word));
    let mut text: String =
        way.text.split_inclusive('\n').filter(|line| !names_a_missing_tool(line)).collect();
    if let Some(dataset) = dataset {
        if dataset.dialect().needs_lateral {
            text = edit_patterns(&text, in_written_order);
        }
        if dataset.dialect().may_hide_named_graphs() {
            text = edit_patterns(&text, in_named_graphs_too);
        }
    }
    if let Some(dataset_name) = dataset_name {
        // A recipe introduces each call's arguments with these words.
        let opening = format!("with `{{\"dataset\": {}, ", Value::from(dataset_name));
        text = text.replace("with `{", &opening);
    }
    if let Some(parameter) = &recipe.parameter {
        let value = argument(arguments, parameter.name).unwrap_or(parameter.default);
        let placeholder = format!("{{{}}}", parameter.name);
        text = text.replace(&placeholder, &Literal::from(value).to_string());
    }
    let message = PromptMessage::new_text(Role::User, format!("{text}\n{CLOSING}"));
    Ok(GetPromptResult::new(vec![message]).with_description(recipe.title))
}

impl Way {
    fn can_be_followed_with(&self, tools: &[&str]) -> bool {
        self.needed_tools.iter().all(|tool| tools.contains(tool))
    }
}

fn tools_of<'a>(registry: &'a Registry, caller: &Arc<Caller>) -> Vec<&'a str> {
    registry.tools_for(caller).map(|tool| tool.name()).collect()
}

fn usable(tools: &[&str]) -> impl Iterator<Item = &'static Recipe> {
    RECIPES.iter().filter(|recipe| recipe.ways.iter().any(|way| way.can_be_followed_with(tools)))
}

fn describe(recipe: &Recipe) -> Prompt {
    let mut arguments = Vec::new();
    if let Some(Parameter { name, description, default }) = recipe.parameter {
        let description = format!("{description} Default: {default}, from the demo.");
        arguments.push(optional_argument(name, &description));
    }
    arguments.push(optional_argument("dataset", "The name of the catalogue's dataset."));
    Prompt::new(recipe.name, Some(recipe.title), Some(arguments)).with_title(recipe.title)
}

fn optional_argument(name: &str, description: &str) -> PromptArgument {
    PromptArgument::new(name).with_description(description).with_required(false)
}

fn find(name: &str, tools: &[&str]) -> Result<&'static Recipe, ErrorData> {
    if let Some(recipe) = usable(tools).find(|recipe| recipe.name == name) {
        return Ok(recipe);
    }
    let names: Vec<_> = usable(tools).map(|recipe| recipe.name).collect();
    let names = if names.is_empty() { "none".into() } else { names.join(", ") };
    let message = format!("there is no such prompt; the prompts are: {names}");
    Err(ErrorData::invalid_params(message, None))
}

/// An argument's value. `None` if it is absent or blank.
fn argument<'a>(arguments: &'a JsonObject, name: &str) -> Option<&'a str> {
    let value = arguments.get(name)?.as_str()?.trim();
    if value.is_empty() { None } else { Some(value) }
}

/// Edits the patterns that open with `WHERE {` at a line's end, and close with `}` at a line's
/// start. A query with inference omits the word WHERE, since it is rewritten for its store anyway.
fn edit_patterns(mut recipe: &str, edit: fn(&str) -> String) -> String {
    let mut text = String::new();
    while let Some((before, rest)) = recipe.split_once("WHERE {\n")
        && let Some((pattern, after)) = rest.split_once("\n}")
    {
        text += &format!("{before}WHERE {{\n{}\n}}", edit(pattern));
        recipe = after;
    }
    text + recipe
}

/// Has a pattern match in each named graph as well as in the default graph.
fn in_named_graphs_too(pattern: &str) -> String {
    format!("{{\n{pattern}\n}} UNION {{ GRAPH ?graph {{\n{pattern}\n}} }}")
}

/// Has a store that plans without statistics look up each triple pattern with the values of those
/// before it. One starts a line with a variable, and ends a line with a full stop.
fn in_written_order(pattern: &str) -> String {
    let mut lines = Vec::new();
    for line in pattern.lines() {
        let mut line = line.to_owned();
        if line.trim_start().starts_with('?') {
            line = line.replacen('?', "LATERAL { ?", 1);
        }
        if line.ends_with(" .") {
            line += " }";
        }
        lines.push(line);
    }
    lines.join("\n")
}
