//! A tool's JSON Schemas, in the flat form that every client takes.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

use super::{Access, Tool};

pub fn input<T: Tool>() -> Map<String, Value> {
    let mut own = generate::<T::Arguments>(SchemaSettings::draft2020_12());
    let mut properties = take_properties(&mut own);
    // An optional argument is one that is not required, not one that may be null.
    for property in properties.values_mut().filter_map(Value::as_object_mut) {
        if let Some(Value::Array(types)) = property.get_mut("type") {
            let only = types.swap_remove(0);
            property.insert("type".into(), only);
        }
        if let Some(Value::Array(values)) = property.get_mut("enum") {
            values.retain(|value| !value.is_null());
        }
        property.retain(|_, value| !value.is_null());
    }
    if T::ACCESS != Access::None {
        properties.insert(
            "dataset".into(),
            json!({ "type": "string", "description": "A name from dataset_list." }),
        );
    }
    if !matches!(T::ACCESS, Access::None | Access::Write) {
        properties.insert(
            "fresh".into(),
            json!({ "type": "boolean", "description": "Bypass the cache." }),
        );
    }
    if T::ACCESS == Access::Query {
        properties.insert("datasets".into(), json!({ "type": "array", "items": { "type": "string" }, "description": "Instead of dataset: query their union." }));
    }
    if T::HAS_PAYLOAD {
        properties.insert(
            "maxBytes".into(),
            json!({ "type": "integer", "description": "Most bytes to return." }),
        );
    }
    object(properties, own.remove("required"))
}

/// Only `success` is required, so that the schema admits errors too.
pub fn output<T: Tool>() -> Map<String, Value> {
    let mut properties =
        take_properties(&mut generate::<T::Output>(SchemaSettings::draft2020_12().for_serialize()));
    for (kind, names) in [
        ("boolean", &["success", "cached", "retryable"][..]),
        ("string", &["dataset", "warning", "error", "code", "hint", "outcome"]),
        ("integer", &["statusCode", "http_status"]),
    ] {
        for name in names {
            properties.entry(*name).or_insert_with(|| json!({ "type": kind }));
        }
    }
    object(properties, Some(json!(["success"])))
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings) -> Schema {
    settings.inline_subschemas = true;
    // Validators warn of formats such as `uint64`.
    let settings = settings
        .with_transform(RecursiveTransform(|schema: &mut Schema| drop(schema.remove("format"))));
    settings.into_generator().into_root_schema_for::<T>()
}

fn take_properties(schema: &mut Schema) -> Map<String, Value> {
    match schema.remove("properties") {
        Some(Value::Object(properties)) => properties,
        _ => Map::new(),
    }
}

fn object(properties: Map<String, Value>, required: Option<Value>) -> Map<String, Value> {
    let members = [
        ("type", Some("object".into())),
        ("properties", Some(properties.into())),
        ("required", required),
    ];
    members.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}
