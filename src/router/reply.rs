//! A call's result, in the shape that all tools share.

use serde_json::{Map, Value, json};

use super::audit::Operation;
use super::paging::Trail;
use crate::config::DatasetName;
use crate::error::Error;
use crate::text::{clip, json_text};

#[derive(Debug)]
pub struct Reply {
    pub value: Value,
    /// `value` as compact JSON.
    pub text: String,
    pub is_error: bool,
}

/// What a call noted while it ran.
#[derive(Debug, Default)]
pub struct Notes {
    /// Whether all its reads came from the cache, once there was one.
    pub cached: Option<bool>,
    pub warnings: Vec<String>,
    /// The age of the oldest derived thing that it used.
    pub age: std::time::Duration,
    pub(super) trail: Option<Trail>,
    /// What a write does, for the audit log.
    pub(super) operations: Vec<Operation>,
}

impl Reply {
    pub(super) fn success(
        output: Value,
        dataset: Option<&DatasetName>,
        notes: Notes,
        max_bytes: usize,
    ) -> Self {
        let mut fields = start(true, dataset);
        if !notes.warnings.is_empty() {
            fields.insert("warning".into(), notes.warnings.join(" ").into());
        }
        fields.extend(notes.cached.map(|cached| ("cached".to_owned(), cached.into())));
        // Some clients show only the start of a result, so flags and counts come before any
        // payload.
        if let Value::Object(output) = output {
            let (small, large): (Vec<_>, Vec<_>) =
                output.into_iter().partition(|(_, value)| is_small(value));
            fields.extend(small.into_iter().chain(large));
        }
        Self::bounded(fields, false, max_bytes)
    }

    pub(super) fn failure(error: &Error, dataset: Option<&DatasetName>, max_bytes: usize) -> Self {
        let mut fields = start(false, dataset);
        let message = dataset
            .map_or_else(|| error.message.clone(), |name| format!("dataset `{name}`: {error}"));
        let common = [
            ("error", message.into()),
            ("code", json!(error.code)),
            (
                "hint",
                match error.remedy {
                    Some(remedy) => format!("{} {}", error.hint, crate::tools::advice(remedy)),
                    None => error.hint.clone(),
                }
                .into(),
            ),
            ("retryable", error.retryable.into()),
            ("statusCode", error.code.status().into()),
        ];
        fields.extend(common.map(|(name, value)| (name.to_owned(), value)));
        let (small, large): (Vec<_>, Vec<_>) = [
            ("http_status", json!(error.http_status)),
            ("outcome", json!(error.outcome)),
            ("line", json!(error.line)),
        ]
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name.to_owned(), value))
        .chain(error.fields.clone())
        .partition(|(_, value)| is_small(value));
        fields.extend(small.into_iter().chain(large));
        Self::bounded(fields, true, max_bytes)
    }

    /// Payloads keep to their budget. Should the whole still be too long, prose gives way.
    fn bounded(fields: Map<String, Value>, is_error: bool, max_bytes: usize) -> Self {
        let mut value = Value::Object(fields);
        let mut text = json_text(&value);
        for field in ["warning", "error", "hint"] {
            if let Some(Value::String(prose)) =
                value.get_mut(field).filter(|_| text.len() > max_bytes)
            {
                let keep = prose.len().saturating_sub(text.len() - max_bytes + "…".len());
                *prose = clip(prose, keep.max(100)).into_owned();
                text = json_text(&value);
            }
        }
        Self { value, text, is_error }
    }
}

fn is_small(value: &Value) -> bool {
    matches!(value, Value::Null | Value::Bool(_) | Value::Number(_))
}

fn start(success: bool, dataset: Option<&DatasetName>) -> Map<String, Value> {
    // Room for the fields of most results.
    let mut fields = Map::with_capacity(14);
    fields.insert("success".into(), success.into());
    fields.extend(dataset.map(|name| ("dataset".to_owned(), name.as_str().into())));
    fields
}
