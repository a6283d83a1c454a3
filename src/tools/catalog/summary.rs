//! An entity as a search shows it.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::identity::Identity;
use super::values;
use crate::catalog::search::Hit;
use crate::catalog::{Link, Reference};
use crate::text::clip;
use crate::tools::shared::fields::rounded_score;

const MAX_DESCRIPTION_BYTES: usize = 500;
pub const MAX_COLUMNS: usize = 50;
/// The fields that are shown where an entity has them.
const FIELDS: [&str; 6] = [
    "tableType",
    "serviceType",
    "metricType",
    "metricExpression",
    "granularity",
    "unitOfMeasurement",
];

/// What it refers to is given by fully qualified name.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    #[serde(flatten)]
    identity: Identity,
    description: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    description_truncated: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    deleted: bool,
    tags: Vec<String>,
    /// The tags that its columns have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    column_tags: Vec<String>,
    owners: Vec<String>,
    tier: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    domains: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    service: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    database: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    database_schema: Option<String>,
    /// The table of a column.
    #[serde(skip_serializing_if = "Option::is_none")]
    table: Option<String>,
    column_names: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    column_names_truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    total_columns: Option<usize>,
    /// From 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    similarity_score: Option<f64>,
    #[serde(flatten)]
    pub more: Map<String, Value>,
}

impl Summary {
    pub fn new(Hit { entity, score, .. }: &Hit) -> Self {
        let reference = &entity.reference;
        let name = |target: &Reference| target.fqn.clone();
        let names = |link| entity.linked(link).map(name).collect();
        let first = |link| entity.linked(link).next().map(name);
        let description = entity.description.as_deref();
        let columns = entity.columns.iter().take(MAX_COLUMNS);
        let column_names_truncated = entity.columns.len() > MAX_COLUMNS;
        let mut more = values::fields(&entity.fields);
        more.retain(|field, _| FIELDS.contains(&field.as_str()));
        Self {
            identity: Identity::new(reference),
            description: description.map(|text| clip(text, MAX_DESCRIPTION_BYTES).into_owned()),
            description_truncated: description
                .is_some_and(|text| text.len() > MAX_DESCRIPTION_BYTES),
            deleted: reference.is_deleted,
            tags: names(Link::Tag),
            column_tags: entity.column_tags().into_iter().map(name).collect(),
            owners: names(Link::Owner),
            tier: first(Link::Tier),
            domains: names(Link::Domain),
            service: entity.service().map(Into::into),
            database: first(Link::Database),
            database_schema: first(Link::Schema),
            table: first(Link::Holder),
            column_names: columns.map(|column| column.reference.name.clone()).collect(),
            column_names_truncated,
            total_columns: if column_names_truncated { Some(entity.columns.len()) } else { None },
            similarity_score: score.map(rounded_score),
            more,
        }
    }

    /// Leaves out all that may be long, for a result that is too large by itself.
    pub fn shorten(&mut self) {
        self.description_truncated |= self.description.take().is_some();
        if !self.column_names.is_empty() {
            self.total_columns = self.total_columns.or(Some(self.column_names.len()));
            self.column_names_truncated = true;
        }
        self.column_names.clear();
        self.column_tags.clear();
        self.more.clear();
    }
}
