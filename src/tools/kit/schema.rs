//! A tool's JSON Schemas, in the flat form that every client takes.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

use super::target::Choice;

/// The result fields that the router adds, by type.
const SHARED_FIELDS: [(&str, &[&str]); 3] = [
    ("boolean", &["success", "cached", "retryable"]),
    ("string", &["dataset", "warning", "error", "code", "hint", "outcome"]),
    ("integer", &["statusCode", "http_status"]),
];

pub fn input<Arguments: JsonSchema>(choices: &[Choice], has_payload: bool) -> Map<String, Value> {
    let mut own = generate::<Arguments>(SchemaSettings::draft2020_12());
    let mut properties = take_properties(&mut own);
    for property in properties.values_mut().filter_map(Value::as_object_mut) {
        remove_null(property);
    }
    for choice in choices {
        let (name, property) = match choice {
            Choice::Dataset => ("dataset", described("string", "From dataset_list.")),
            Choice::Fresh => ("fresh", described("boolean", "Bypass the cache.")),
            Choice::Datasets => {
                let items = json!({ "type": "string" });
                let description = "Instead of dataset: their union.";
                ("datasets", json!({ "type": "array", "items": items, "description": description }))
            }
        };
        properties.insert(name.into(), property);
    }
    if has_payload {
        properties.insert("maxBytes".into(), json!({ "type": "integer" }));
    }
    object(properties, own.remove("required"))
}

/// Only `success` is required, so that the schema admits errors too.
pub fn output<Output: JsonSchema>() -> Map<String, Value> {
    let mut own = generate::<Output>(SchemaSettings::draft2020_12().for_serialize());
    let mut properties = take_properties(&mut own);
    for (json_type, names) in SHARED_FIELDS {
        for name in names {
            properties.entry(*name).or_insert_with(|| json!({ "type": json_type }));
        }
    }
    object(properties, Some(json!(["success"])))
}

fn described(json_type: &str, description: &str) -> Value {
    json!({ "type": json_type, "description": description })
}

/// An optional argument is one that is not required, not one that may be null.
fn remove_null(property: &mut Map<String, Value>) {
    if let Some(Value::Array(types)) = property.get_mut("type") {
        let only = types.swap_remove(0);
        property.insert("type".into(), only);
    }
    if let Some(Value::Array(values)) = property.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    property.retain(|_, value| !value.is_null());
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings) -> Schema {
    settings.inline_subschemas = true;
    // Validators warn of formats such as `uint64`.
    let remove_format = RecursiveTransform(|schema: &mut Schema| {
        schema.remove("format");
    });
    settings.with_transform(remove_format).into_generator().into_root_schema_for::<T>()
}

fn take_properties(schema: &mut Schema) -> Map<String, Value> {
    match schema.remove("properties") {
        Some(Value::Object(properties)) => properties,
        _ => Map::new(),
    }
}

fn object(properties: Map<String, Value>, required: Option<Value>) -> Map<String, Value> {
    let mut object = Map::new();
    object.insert("type".into(), "object".into());
    object.insert("properties".into(), properties.into());
    if let Some(required) = required {
        object.insert("required".into(), required);
    }
    object
}
