//! The fields that name an entity.

use schemars::JsonSchema;
use serde::Serialize;

use crate::catalog::Reference;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    id: String,
    uri: String,
    name: String,
    display_name: Option<String>,
    fully_qualified_name: String,
    entity_type: String,
}

impl Identity {
    pub fn new(reference: &Reference) -> Self {
        Self {
            id: reference.id(),
            uri: reference.iri.as_str().to_owned(),
            name: reference.name.clone(),
            display_name: reference.display_name.clone(),
            fully_qualified_name: reference.fqn.clone(),
            entity_type: reference.entity_type.to_string(),
        }
    }
}
