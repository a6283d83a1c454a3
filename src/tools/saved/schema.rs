//! The input schema of a saved query.

use serde_json::{Map, Value, json};

use super::values::json_value;
use crate::saved::{JsonType, Parameter};

/// An argument of the built-in tools that a saved query takes too, if the tool for its form does.
pub struct OwnArgument {
    pub name: &'static str,
    /// What it is called if a parameter has its name. No parameter's name has an underscore.
    pub name_beside_parameter: &'static str,
}

pub const OWN_ARGUMENTS: [OwnArgument; 7] = [
    OwnArgument { name: "limit", name_beside_parameter: "page_limit" },
    OwnArgument { name: "offset", name_beside_parameter: "page_offset" },
    OwnArgument { name: "fresh", name_beside_parameter: "bypass_cache" },
    OwnArgument { name: "maxBytes", name_beside_parameter: "max_bytes" },
    OwnArgument { name: "rdf_format", name_beside_parameter: "rdf_format" },
    OwnArgument { name: "dry_run", name_beside_parameter: "dry_run" },
    OwnArgument { name: "expect_removed", name_beside_parameter: "expect_removed" },
];

/// The parameters, and then what is kept of `built_in`, the schema of the tool that runs the query.
pub fn input(parameters: &[Parameter], built_in: &Map<String, Value>) -> Map<String, Value> {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for parameter in parameters {
        properties.insert(parameter.name.clone(), property(parameter));
        if parameter.is_required() {
            required.push(parameter.name.as_str());
        }
    }
    for own in &OWN_ARGUMENTS {
        let Some(property) = built_in["properties"].get(own.name) else { continue };
        let is_taken = properties.contains_key(own.name);
        let name = if is_taken { own.name_beside_parameter } else { own.name };
        properties.insert(name.into(), property.clone());
    }
    let mut schema = Map::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), properties.into());
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
    schema
}

fn property(parameter: &Parameter) -> Value {
    let json_type = parameter.value_type.json_type();
    let type_name = match json_type {
        _ if parameter.is_count => "integer",
        JsonType::String => "string",
        JsonType::Integer => "integer",
        JsonType::Number => "number",
        JsonType::Boolean => "boolean",
    };
    let mut property = json!({ "type": type_name });
    if let Some(description) = parameter.value_type.description() {
        property["description"] = description.into();
    }
    if parameter.is_count {
        property["minimum"] = 0.into();
    }
    if !parameter.allowed.is_empty() {
        let values = parameter.allowed.iter().map(|text| json_value(text, json_type));
        property["enum"] = values.collect();
    }
    if let Some(default) = &parameter.default {
        property["default"] = json_value(default, json_type);
    }
    property
}
