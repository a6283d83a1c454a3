//! An entity with all its fields, in the shape of OpenMetadata's own.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::identity::Identity;
use super::values;
use crate::catalog::{Entity, Link, Reference};
use crate::text::clip;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    #[serde(flatten)]
    identity: Identity,
    description: Option<String>,
    deleted: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    synonyms: Vec<String>,
    owners: Vec<EntityReference>,
    /// Its tier is among them.
    tags: Vec<TagLabel>,
    tier: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    certification: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    domains: Vec<EntityReference>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    data_products: Vec<EntityReference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    service: Option<EntityReference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    database: Option<EntityReference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    database_schema: Option<EntityReference>,
    /// The table of a column.
    #[serde(skip_serializing_if = "Option::is_none")]
    table: Option<EntityReference>,
    /// Its custom properties.
    #[serde(skip_serializing_if = "Map::is_empty")]
    extension: Map<String, Value>,
    /// All other values that the graph has, by the local names of their predicates.
    #[serde(skip_serializing_if = "Map::is_empty")]
    other_properties: Map<String, Value>,
    #[serde(flatten)]
    fields: Map<String, Value>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EntityReference {
    id: String,
    #[serde(rename = "type")]
    entity_type: String,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    display_name: Option<String>,
    fully_qualified_name: String,
}

#[derive(Serialize, JsonSchema)]
struct TagLabel {
    #[serde(rename = "tagFQN")]
    tag_fqn: String,
    source: TagSource,
}

#[derive(Serialize, JsonSchema)]
enum TagSource {
    Classification,
    Glossary,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Column {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    display_name: Option<String>,
    fully_qualified_name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    tags: Vec<TagLabel>,
    /// The columns inside it, in the same shape.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<Map<String, Value>>")]
    children: Vec<Column>,
    /// Its children do not fit. The details of this column page through them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    children_truncated: bool,
    #[serde(flatten)]
    fields: Map<String, Value>,
}

impl Details {
    pub fn new(entity: &Entity) -> Self {
        let reference = &entity.reference;
        let all = |link| entity.linked(link).map(EntityReference::new).collect();
        let first = |link| entity.linked(link).next().map(EntityReference::new);
        let name = |link| entity.linked(link).next().map(|target| target.fqn.clone());
        let mut other_properties = Map::new();
        for (property, literals) in &entity.other_values {
            let value = match literals.as_slice() {
                [only] => values::value(only),
                several => several.iter().map(values::value).collect(),
            };
            other_properties.insert(property.clone(), value);
        }
        let extension = entity.extension.iter();
        Self {
            identity: Identity::new(reference),
            description: entity.description.clone(),
            deleted: reference.is_deleted,
            synonyms: entity.synonyms.clone(),
            owners: all(Link::Owner),
            tags: tag_labels(entity),
            tier: name(Link::Tier),
            certification: name(Link::Certification),
            domains: all(Link::Domain),
            data_products: all(Link::DataProduct),
            service: first(Link::Service),
            database: first(Link::Database),
            database_schema: first(Link::Schema),
            table: first(Link::Holder),
            extension: extension.map(|(key, value)| (key.clone(), values::value(value))).collect(),
            other_properties,
            fields: values::fields(&entity.fields),
        }
    }

    /// Cuts each text that may be long to `max_bytes`. Tells whether any was longer.
    pub fn shorten(&mut self, max_bytes: usize) -> bool {
        let maps = [&mut self.fields, &mut self.extension, &mut self.other_properties];
        let values = maps.into_iter().flat_map(Map::values_mut);
        let texts = values.filter_map(|value| match value {
            Value::String(text) => Some(text),
            _ => None,
        });
        shorten_each(texts.chain(&mut self.description), max_bytes)
    }
}

impl Column {
    pub fn new(column: &Entity) -> Self {
        Self {
            name: column.reference.name.clone(),
            display_name: column.reference.display_name.clone(),
            fully_qualified_name: column.reference.fqn.clone(),
            description: column.description.clone(),
            tags: tag_labels(column),
            children: column.columns.iter().map(Self::new).collect(),
            children_truncated: column.has_unread_columns,
            fields: values::fields(&column.fields),
        }
    }

    /// Makes a column fit that is too large by itself.
    pub fn shorten(&mut self, max_bytes: usize) {
        self.children_truncated |= !self.children.is_empty();
        self.children.clear();
        self.fields.remove("dataTypeDisplay");
        shorten_each(&mut self.description, max_bytes);
    }
}

impl EntityReference {
    fn new(reference: &Reference) -> Self {
        Self {
            id: reference.id(),
            entity_type: reference.entity_type.to_string(),
            name: reference.name.clone(),
            display_name: reference.display_name.clone(),
            fully_qualified_name: reference.fqn.clone(),
        }
    }
}

fn tag_labels(entity: &Entity) -> Vec<TagLabel> {
    let label = |tag: &Reference| {
        let is_term = tag.entity_type.is("glossaryTerm");
        let source = if is_term { TagSource::Glossary } else { TagSource::Classification };
        TagLabel { tag_fqn: tag.fqn.clone(), source }
    };
    entity.linked(Link::Tag).chain(entity.linked(Link::Tier)).map(label).collect()
}

fn shorten_each<'a>(texts: impl IntoIterator<Item = &'a mut String>, max_bytes: usize) -> bool {
    let mut is_shortened = false;
    for text in texts.into_iter().filter(|text| text.len() > max_bytes) {
        *text = clip(text, max_bytes).into_owned();
        is_shortened = true;
    }
    is_shortened
}
