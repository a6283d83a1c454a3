//! An edge of lineage, in the shape of OpenMetadata's own.

use schemars::JsonSchema;
use serde::Serialize;

use crate::catalog::Reference;
use crate::catalog::lineage::{Edge, Mapping};
use crate::text::clip;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LineageEdge {
    #[serde(rename = "fromFQN")]
    from_fqn: String,
    #[serde(rename = "toFQN")]
    to_fqn: String,
    from_name: String,
    to_name: String,
    from_type: String,
    to_type: String,
    /// It is 1 if the edge touches the root.
    depth: usize,
    /// `sql`, or the type and the name of its pipeline.
    relationship_type: String,
    #[serde(rename = "pipelineFQN", skip_serializing_if = "Option::is_none")]
    pipeline_fqn: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    edge_description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_sql: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    sql_query: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    sql_truncated: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    columns_lineage: Vec<ColumnLineage>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    columns_lineage_truncated: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ColumnLineage {
    from_columns: Vec<String>,
    to_column: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<String>,
}

impl LineageEdge {
    pub fn new(Edge { depth, from, to, details, .. }: Edge) -> Self {
        let name = |end: &Reference| end.display_name.clone().unwrap_or_else(|| end.name.clone());
        let relationship_type = match &details.pipeline {
            Some(pipeline) => format!("{}:{}", pipeline.entity_type, pipeline.name),
            None => "sql".into(),
        };
        let column_lineage = |Mapping { to, from, function }| ColumnLineage {
            from_columns: from,
            to_column: to,
            function,
        };
        Self {
            from_name: name(&from),
            to_name: name(&to),
            from_type: from.entity_type.to_string(),
            to_type: to.entity_type.to_string(),
            from_fqn: from.fqn,
            to_fqn: to.fqn,
            depth,
            relationship_type,
            pipeline_fqn: details.pipeline.map(|pipeline| pipeline.fqn),
            edge_description: details.description,
            source: details.source,
            has_sql: details.has_sql,
            sql_query: details.sql,
            sql_truncated: false,
            columns_lineage: details.mappings.into_iter().map(column_lineage).collect(),
            columns_lineage_truncated: false,
        }
    }

    /// Cuts its description, its SQL and its mappings to about `max_bytes` each.
    pub fn shorten(&mut self, max_bytes: usize) {
        self.sql_truncated = self.sql_query.as_ref().is_some_and(|sql| sql.len() > max_bytes);
        for text in [&mut self.sql_query, &mut self.edge_description].into_iter().flatten() {
            *text = clip(text, max_bytes).into_owned();
        }
        let count = self.columns_lineage.len();
        let mut bytes = 0;
        self.columns_lineage.retain(|mapping| {
            bytes += serde_json::json!(mapping).to_string().len();
            bytes <= max_bytes
        });
        self.columns_lineage_truncated = self.columns_lineage.len() < count;
    }
}
