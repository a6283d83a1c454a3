//! A schema as it goes over the wire.

use std::collections::{BTreeMap, BTreeSet};

use oxrdf::NamedNode;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema, Default)]
pub struct Body {
    /// The operator's advice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
    /// The kinds of detail of which some were dropped to fit.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub omitted: BTreeSet<&'static str>,
    #[serde(skip_serializing_if = "is_zero")]
    pub classes_omitted: usize,
    pub prefixes: BTreeMap<String, String>,
    /// It is absent if there are graphs, and none is shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub graphs: Option<Vec<String>>,
    pub classes: Vec<ShownClass>,
    /// Classes that had room only for their names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub more_classes: Vec<Shown>,
    /// The hierarchy above `classes`: what each superclass is a subclass of.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub superclasses: BTreeMap<String, Vec<Shown>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub untyped: Vec<ShownProperty>,
    #[serde(skip_serializing_if = "is_zero")]
    pub untyped_omitted: usize,
    /// What the opaque IRIs among the types and values stand for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
}

#[derive(Serialize, JsonSchema)]
pub struct ShownClass {
    pub uri: Shown,
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    pub instances: u64,
    #[serde(rename = "subClassOf", skip_serializing_if = "Vec::is_empty")]
    pub parents: Vec<Shown>,
    /// The classes below it that have instances.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub subclasses: Vec<Shown>,
    #[serde(skip_serializing_if = "is_zero")]
    pub subclasses_omitted: usize,
    /// It is absent if none is shown, and empty only if the class has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub properties: Option<Vec<ShownProperty>>,
    #[serde(skip_serializing_if = "is_zero")]
    pub properties_omitted: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub incoming: Vec<ShownProperty>,
    #[serde(skip_serializing_if = "is_zero")]
    pub incoming_omitted: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct ShownProperty {
    pub uri: Shown,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    pub count: u64,
    pub types: Vec<Shown>,
    #[serde(skip_serializing_if = "is_zero")]
    pub types_omitted: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub example: Option<Shown>,
    /// All its values, if there are at most 20.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<ShownValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct ShownValue {
    pub value: Shown,
    pub count: u64,
}

// An IRI, which may be abbreviated, or the text of another term.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(with = "String")]
pub enum Shown {
    Iri(String),
    Text(String),
}

impl From<&NamedNode> for Shown {
    fn from(iri: &NamedNode) -> Self {
        Self::Iri(iri.as_str().to_owned())
    }
}

impl Body {
    /// Its IRIs, except the keys of maps. Those with a `label` beside them come with `true`.
    pub fn iris(&mut self) -> impl Iterator<Item = (&mut String, bool)> {
        let mut terms = Vec::new();
        let mut properties: Vec<_> = self.untyped.iter_mut().collect();
        for class in &mut self.classes {
            terms.push((&mut class.uri, true));
            terms.extend(class.parents.iter_mut().map(|own| (own, false)));
            terms.extend(class.subclasses.iter_mut().map(|own| (own, false)));
            properties.extend(class.properties.iter_mut().flatten().chain(&mut class.incoming));
        }
        for property in properties {
            terms.push((&mut property.uri, true));
            let values = property.values.iter_mut().map(|own| &mut own.value);
            let others = property.types.iter_mut().chain(&mut property.example).chain(values);
            terms.extend(others.map(|own| (own, false)));
        }
        let others = self.more_classes.iter_mut().chain(self.superclasses.values_mut().flatten());
        terms.extend(others.map(|own| (own, false)));
        terms.into_iter().filter_map(|(term, has_label)| match term {
            Shown::Iri(iri) => Some((iri, has_label)),
            Shown::Text(_) => None,
        })
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}
