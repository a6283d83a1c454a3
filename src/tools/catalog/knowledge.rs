//! Definitions of business concepts, as data and as Markdown.

use schemars::JsonSchema;
use serde::Serialize;

use super::values;
use crate::catalog::Entity;
use crate::rdf::choice;
use crate::text::{clip, one_line};

const MAX_CONTENT_BYTES: usize = 2_000;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Format {
    #[default]
    Markdown,
    Json,
}

choice!(Format { Self::Markdown => ["markdown", "md"], Self::Json => ["json"] });

/// A glossary term, a metric or an article.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    #[serde(rename = "type")]
    entity_type: String,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    display_name: Option<String>,
    fully_qualified_name: String,
    /// Its definition, and a metric's formula.
    content: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    content_truncated: bool,
}

impl Item {
    pub fn new(concept: &Entity) -> Self {
        let content = content(concept);
        Self {
            entity_type: concept.reference.entity_type.to_string(),
            name: concept.reference.name.clone(),
            display_name: concept.reference.display_name.clone(),
            fully_qualified_name: concept.reference.fqn.clone(),
            content_truncated: content.as_ref().is_some_and(|text| text.len() > MAX_CONTENT_BYTES),
            content: content.map(|text| clip(&text, MAX_CONTENT_BYTES).into_owned()),
        }
    }

    /// The content is quoted, so that none of its lines reads as a heading or an asset.
    pub fn markdown(&self) -> String {
        let name = one_line(self.display_name.as_ref().unwrap_or(&self.name));
        let fqn = one_line(&self.fully_qualified_name);
        let mut text = format!("## {name} ({} {fqn})\n", self.entity_type);
        for line in self.content.iter().flat_map(|content| content.split(['\n', '\r'])) {
            text += &format!("> {line}\n");
        }
        text
    }
}

pub fn content(concept: &Entity) -> Option<String> {
    let mut lines = Vec::from_iter(concept.description.clone());
    if !concept.synonyms.is_empty() {
        lines.push(format!("Also called: {}", concept.synonyms.join(", ")));
    }
    let fields = values::fields(&concept.fields);
    for (field, label) in [
        ("metricExpression", "Expression"),
        ("metricType", "Type"),
        ("granularity", "Granularity"),
        ("unitOfMeasurement", "Unit"),
    ] {
        if let Some(value) = fields.get(field)
            && let Some(text) = value.get("code").unwrap_or(value).as_str()
        {
            lines.push(format!("{label}: {text}"));
        }
    }
    if lines.is_empty() { None } else { Some(lines.join("\n")) }
}
