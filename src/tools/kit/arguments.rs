//! Reads arguments as models write them, wherever that leaves no doubt.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::tool::About;
use crate::error::{Code, Error, Result};
use crate::rdf::parse_boolean;
use crate::text::{clip, nearest};

const BYTE_ORDER_MARK: char = '\u{FEFF}';
/// The longest list. It keeps this work brief, since the router actor does it.
const MAX_ITEMS: usize = 1_000;

/// Drops the arguments that stand for none, and gives the others the types that the schema names.
/// Some models fill in every optional argument, with "null" or with 0.
pub fn tidy(
    tool: &About,
    schema: &Map<String, Value>,
    given: Map<String, Value>,
) -> Result<Map<String, Value>> {
    let Some(Value::Object(properties)) = schema.get("properties") else { return Ok(given) };
    let required = schema.get("required").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let mut tidied = Map::with_capacity(given.len());
    for (mut name, value) in given {
        if let Some((_, listed)) = tool.aliases.iter().find(|(alias, _)| *alias == name) {
            name = (*listed).to_owned();
        }
        let property = properties.get(&name).ok_or_else(|| unknown(&name, tool, properties))?;
        if tool.verbatim_arguments.contains(&name) {
            if !value.is_null() {
                tidied.insert(name, value);
            }
            continue;
        }
        let is_required = required.iter().any(|required| *required == *name);
        let Some(value) =
            tidy_value(value, property, is_required).map_err(|why| invalid(&name, &why))?
        else {
            continue;
        };
        if value == 0 && !is_required && !tool.takes_zero {
            continue;
        }
        check_minimum(&value, property).map_err(|why| invalid(&name, &why))?;
        if tidied.get(&name).is_some_and(|earlier| *earlier != value) {
            return Err(invalid(&name, "it is given twice, under two of its names"));
        }
        tidied.insert(name, value);
    }
    for name in required.iter().filter_map(Value::as_str) {
        if !tidied.contains_key(name) {
            let message = format!("`{name}` is missing or blank");
            return Err(Code::InvalidArgument.error(message, format!("Give `{name}` a value.")));
        }
    }
    Ok(tidied)
}

pub fn typed<T: DeserializeOwned>(tidied: Map<String, Value>) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(tidied))
        .map_err(|error| invalid(&error.path().to_string(), &error.inner().to_string()))
}

pub fn invalid(name: &str, why: &str) -> Error {
    let message = format!("invalid `{name}`: {}", clip(why, 300));
    Code::InvalidArgument.error(message, format!("Correct `{name}` and call again."))
}

fn unknown(name: &str, tool: &About, properties: &Map<String, Value>) -> Error {
    let known: Vec<_> = properties.keys().map(String::as_str).collect();
    let mut message = format!("unknown argument `{}`", clip(name, 60));
    if let Some(similar) = nearest(name, known.iter().copied()) {
        message += &format!("; the nearest is `{similar}`");
    }
    Code::InvalidArgument
        .error(message, format!("The arguments of {} are: {}.", tool.name, known.join(", ")))
}

/// `None` if the value stands for no argument.
fn tidy_value(value: Value, property: &Value, is_required: bool) -> Result<Option<Value>, String> {
    let json_type = property["type"].as_str().unwrap_or_default();
    let is_absent = match &value {
        Value::Null => true,
        Value::String(text) => {
            text.trim_start_matches(BYTE_ORDER_MARK).trim().is_empty()
                || (!is_required && spells_null(text.trim(), json_type))
        }
        _ => false,
    };
    if is_absent {
        return Ok(None);
    }
    if json_type == "array" && is_long_list(&value) {
        return Err(format!("expected at most {MAX_ITEMS} items"));
    }
    coerce(value, json_type).map(Some).ok_or_else(|| format!("expected one {json_type}"))
}

fn check_minimum(value: &Value, property: &Value) -> Result<(), String> {
    if let Some(number) = value.as_i64()
        && let Some(minimum) = property["minimum"].as_i64()
        && number < minimum
    {
        return Err(format!("expected {minimum} or more"));
    }
    Ok(())
}

fn is_long_list(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.len() > MAX_ITEMS,
        Value::String(text) => text.len() > 100 * MAX_ITEMS,
        _ => false,
    }
}

fn spells_null(text: &str, json_type: &str) -> bool {
    if json_type == "string" {
        return text == "null";
    }
    ["null", "none", "undefined"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// `None` if the value cannot be taken as one of this type.
fn coerce(value: Value, json_type: &str) -> Option<Value> {
    match (json_type, value) {
        ("string", Value::String(text)) => match text.strip_prefix(BYTE_ORDER_MARK) {
            Some(rest) => Some(rest.into()),
            None => Some(text.into()),
        },
        ("string", Value::Number(number)) => Some(number.to_string().into()),
        ("integer", Value::Number(number)) if number.is_i64() => Some(number.into()),
        ("integer", Value::Number(number)) => whole(number.as_f64()?),
        ("integer", Value::String(text)) => whole(text.trim().parse().ok()?),
        ("number", Value::Number(number)) => Some(number.into()),
        ("number", Value::String(text)) => Some(Value::Number(text.trim().parse().ok()?)),
        ("object", Value::Object(fields)) => Some(fields.into()),
        ("object", Value::String(text)) => Some(Value::Object(serde_json::from_str(&text).ok()?)),
        ("array", Value::Array(items)) if items.iter().all(Value::is_string) => Some(items.into()),
        ("array", Value::String(text)) => {
            let items = text.split(|c: char| c.is_whitespace() || ",[]\"'".contains(c));
            Some(items.filter(|item| !item.is_empty()).collect())
        }
        ("boolean", Value::Bool(value)) => Some(value.into()),
        ("boolean", Value::String(text)) => {
            parse_boolean(&text.trim().to_ascii_lowercase()).map(Value::from)
        }
        ("boolean", Value::Number(number)) => parse_boolean(&number.to_string()).map(Value::from),
        _ => None,
    }
}

fn whole(number: f64) -> Option<Value> {
    if number.fract() == 0.0 { Some(Value::from(number as i64)) } else { None }
}
