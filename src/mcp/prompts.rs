//! Recipes for a catalogue in OpenMetadata's conventions, as MCP prompts.

use rmcp::ErrorData;
use rmcp::model::{GetPromptResult, JsonObject, Prompt, PromptArgument, PromptMessage, Role};
use serde_json::Value;

struct Recipe {
    name: &'static str,
    title: &'static str,
    text: &'static str,
    /// Its name, its description, and the value that suits the demo.
    argument: Option<[&'static str; 3]>,
}

macro_rules! recipe {
    ($name:literal, $title:literal, $argument:expr) => {
        Recipe {
            name: $name,
            title: $title,
            text: include_str!(concat!("recipes/", $name, ".md")),
            argument: $argument,
        }
    };
}

const RECIPES: [Recipe; 4] = [
    recipe!(
        "column_impact",
        "The impact of changing a column",
        Some(["column", "The column's fully qualified name.", "shop.crm.customers.email"])
    ),
    recipe!("untagged_pii", "Columns that hold personal data, but are not tagged", None),
    recipe!(
        "governed_asset",
        "The governed asset for a business term",
        Some(["term", "A glossary term.", "Customer"])
    ),
    recipe!("governance_audit", "A governance audit", None),
];

const CLOSING: &str = "Show each query that you ran beside its answer, so that it can be checked. \
                       If a result is truncated or has a warning, say so.";

pub fn list() -> Vec<Prompt> {
    let prompt = |recipe: &Recipe| {
        let own = recipe.argument.map(|[name, description, example]| {
            (name, format!("{description} Default: {example}, from the demo."))
        });
        let arguments = own.into_iter().chain([("dataset", "A name from dataset_list.".into())]);
        let arguments = arguments.map(|(name, description)| {
            PromptArgument::new(name).with_description(description).with_required(false)
        });
        Prompt::new(recipe.name, Some(recipe.title), Some(arguments.collect()))
            .with_title(recipe.title)
    };
    RECIPES.iter().map(prompt).collect()
}

pub fn argument<'a>(arguments: &'a JsonObject, name: &str) -> Option<&'a str> {
    arguments.get(name).and_then(Value::as_str).map(str::trim).filter(|value| !value.is_empty())
}

/// With `adds_named_graphs`, the queries match in each named graph as well as in the default graph.
pub fn get(
    name: &str,
    arguments: &JsonObject,
    adds_named_graphs: bool,
) -> Result<GetPromptResult, ErrorData> {
    let recipe = RECIPES.iter().find(|recipe| recipe.name == name).ok_or_else(|| {
        ErrorData::invalid_params(
            format!(
                "there is no such prompt; the prompts are: {}",
                RECIPES.map(|recipe| recipe.name).join(", ")
            ),
            None,
        )
    })?;
    let given = |name| argument(arguments, name);
    let mut text =
        if adds_named_graphs { in_named_graphs_too(recipe.text) } else { recipe.text.to_owned() };
    if let Some(dataset) = given("dataset") {
        text = text.replace("with `{", &format!("with `{{\"dataset\": {}, ", Value::from(dataset)));
    }
    if let Some([name, _, example]) = recipe.argument {
        text = text.replace(
            &format!("{{{name}}}"),
            &oxrdf::Literal::from(given(name).unwrap_or(example)).to_string(),
        );
    }
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(
        Role::User,
        format!("{text}\n{CLOSING}"),
    )])
    .with_description(recipe.title))
}

/// A recipe's queries open with `WHERE {` at a line's end, and close with `}` at a line's start.
fn in_named_graphs_too(mut recipe: &str) -> String {
    let mut text = String::new();
    while let Some((before, rest)) = recipe.split_once("WHERE {\n")
        && let Some((pattern, after)) = rest.split_once("\n}")
    {
        text += &format!(
            "{before}WHERE {{ {{\n{pattern}\n}} UNION {{ GRAPH ?graph {{\n{pattern}\n}} }} }}"
        );
        recipe = after;
    }
    text + recipe
}
