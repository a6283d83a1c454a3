//! Reads arguments as models write them, wherever that leaves no doubt.

use std::ops::Deref;

use oxrdf::NamedNode;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Call;
use super::Entry;
use crate::error::{Code, Error, Result};
use crate::text::{clip, nearest};

/// Drops the arguments that stand for none, and gives the others the types that the tool's schema
/// names.
pub fn tidy(tool: &Entry, given: Map<String, Value>) -> Result<Map<String, Value>> {
    let Some(Value::Object(properties)) = tool.input_schema.get("properties") else {
        return Ok(given);
    };
    let required = tool
        .input_schema
        .get("required")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let mut tidied = Map::new();
    for (name, value) in given {
        let name = tool
            .aliases
            .iter()
            .find(|(alias, _)| *alias == name)
            .map_or(name, |(_, listed)| (*listed).into());
        let Some(property) = properties.get(&name) else {
            let known = || properties.keys().map(String::as_str);
            let similar = nearest(&name, known())
                .map(|similar| format!("; the nearest is `{similar}`"))
                .unwrap_or_default();
            let hint = format!(
                "The arguments of {} are: {}.",
                tool.name,
                known().collect::<Vec<_>>().join(", ")
            );
            return Err(Code::InvalidArgument
                .error(format!("unknown argument `{}`{similar}", clip(&name, 60)), hint));
        };
        if value.is_null()
            || value.as_str().is_some_and(|text| text.trim_start_matches(BOM).trim().is_empty())
        {
            continue;
        }
        let kind = property["type"].as_str().unwrap_or_default();
        // Some models fill in every optional argument, with "null" or with 0.
        let is_optional = required.clone().all(|required| required != name);
        if is_optional && value.as_str().is_some_and(|text| means_absent(text, kind)) {
            continue;
        }
        let value =
            coerce(value, kind).ok_or_else(|| invalid(&name, &format!("expected one {kind}")))?;
        if is_optional && value == 0 {
            continue;
        }
        if let Some(least) = property["minimum"]
            .as_i64()
            .filter(|least| value.as_i64().is_some_and(|number| number < *least))
        {
            return Err(invalid(&name, &format!("expected {least} or more")));
        }
        if tidied.insert(name.clone(), value.clone()).is_some_and(|other| other != value) {
            return Err(invalid(&name, "it is given twice, under two of its names"));
        }
    }
    match required.into_iter().find(|name| !tidied.contains_key(*name)) {
        Some(name) => Err(Code::InvalidArgument
            .error(format!("`{name}` is missing or blank"), format!("Give `{name}` a value."))),
        None => Ok(tidied),
    }
}

fn means_absent(text: &str, kind: &str) -> bool {
    let text = text.trim();
    text == "null"
        || (kind != "string"
            && ["null", "none", "undefined"].iter().any(|word| text.eq_ignore_ascii_case(word)))
}

pub fn typed<T: DeserializeOwned>(tidied: Map<String, Value>) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(tidied))
        .map_err(|error| invalid(&error.path().to_string(), &error.inner().to_string()))
}

const BOM: char = '\u{FEFF}';

fn coerce(value: Value, kind: &str) -> Option<Value> {
    let whole = |number: f64| (number.fract() == 0.0).then(|| Value::from(number as i64));
    match (kind, value) {
        ("string", Value::String(text)) => {
            Some(text.strip_prefix(BOM).map(Value::from).unwrap_or(Value::String(text)))
        }
        ("string", Value::Number(number)) => Some(number.to_string().into()),
        ("integer", Value::Number(number)) => {
            number.as_i64().map(Value::from).or_else(|| whole(number.as_f64()?))
        }
        ("integer", Value::String(text)) => whole(text.trim().parse().ok()?),
        ("array", Value::Array(items)) => {
            items.iter().all(Value::is_string).then_some(Value::Array(items))
        }
        ("array", Value::String(text)) => Some(
            text.split(|c: char| c.is_whitespace() || ",[]\"'".contains(c))
                .filter(|item| !item.is_empty())
                .collect(),
        ),
        ("boolean", value @ Value::Bool(_)) => Some(value),
        ("boolean", Value::String(text)) => {
            crate::rdf::truth(&text.trim().to_ascii_lowercase()).map(Value::from)
        }
        ("boolean", Value::Number(number)) => {
            crate::rdf::truth(&number.to_string()).map(Value::from)
        }
        _ => None,
    }
}

fn invalid(name: &str, why: &str) -> Error {
    Code::InvalidArgument.error(
        format!("invalid `{name}`: {}", clip(why, 300)),
        format!("Correct `{name}` and call again."),
    )
}

/// A whole IRI, with or without angle brackets, or a name with one of the dataset's prefixes.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Iri(String);

impl Iri {
    /// The IRI of something to look for. It may be flawed, as the data's IRIs may. `argument` is
    /// for the error.
    pub fn resolve(&self, call: &Call, argument: &str) -> Result<NamedNode> {
        let expected = "expected a whole IRI without spaces, such as https://example.org/a, or a \
                        name with a known prefix";
        call.prefixes().expand(&self.0).ok_or_else(|| invalid(argument, expected))
    }

    /// The IRI of something to write, which must be valid.
    pub fn resolve_valid(&self, call: &Call, argument: &str) -> Result<NamedNode> {
        NamedNode::new(self.resolve(call, argument)?.into_string())
            .map_err(|cause| invalid(argument, &cause.to_string()))
    }
}

/// SPARQL or RDF text, out of its Markdown fence if it came in one.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(with = "String")]
pub struct Text(String);

impl From<String> for Text {
    fn from(text: String) -> Self {
        let trimmed = text.trim();
        let Some(inner) = trimmed.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"))
        else {
            return Self(text);
        };
        let inner = inner.trim_matches('`');
        let is_language = |word: &str| {
            let known = [
                "",
                "sparql",
                "rq",
                "sql",
                "turtle",
                "ttl",
                "n3",
                "nt",
                "ntriples",
                "rdf",
                "rdfxml",
                "xml",
                "json",
                "jsonld",
                "shacl",
                "text",
                "trig",
                "nq",
                "nquads",
                "txt",
                "plaintext",
            ];
            word.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '.' | '/'))
                && known.contains(&crate::text::fold(word).as_str())
        };
        match inner.split_once(char::is_whitespace) {
            Some((word, rest)) if is_language(word) => Self(rest.trim_start().to_owned()),
            _ => Self(inner.to_owned()),
        }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}
