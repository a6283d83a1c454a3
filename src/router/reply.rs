//! A call's result, in the shape that all tools share and within the call's budget.

use serde_json::{Map, Value, json};

use crate::config::DatasetName;
use crate::context::Notes;
use crate::error::{Code, Error, Result};
use crate::text::{clip, json_text};
use crate::tools::with_advice;

/// The fields that hold sentences. They are shortened before anything else gives way.
const PROSE: [&str; 3] = ["warning", "error", "hint"];
const MIN_PROSE_BYTES: usize = 100;
/// A field of this size is never left out, since that would save nothing.
const SMALL_FIELD_BYTES: usize = 100;

#[derive(Debug)]
pub struct Reply {
    pub value: Value,
    /// `value` as compact JSON.
    pub text: String,
    /// `None` if the call succeeded.
    pub error: Option<Code>,
}

impl Reply {
    pub(super) fn success(
        output: Value,
        dataset: Option<&DatasetName>,
        notes: Notes,
        max_bytes: usize,
    ) -> Self {
        let mut fields = first_fields(true, dataset);
        if !notes.warnings.is_empty() {
            fields.insert("warning".into(), notes.warnings.join(" ").into());
        }
        if let Some(cached) = notes.cached {
            fields.insert("cached".into(), cached.into());
        }
        if let Value::Object(output) = output {
            append_payload_last(&mut fields, output);
        }
        Self::with_prose_shortened(fields, None, max_bytes)
    }

    /// Fails with `too_large` if the tool has returned more than its budget. A call that
    /// `has_written` must not seem to have failed, so it loses its largest fields instead.
    pub(super) fn held_to(self, max_bytes: usize, has_written: bool) -> Result<Self> {
        if self.text.len() <= max_bytes {
            return Ok(self);
        }
        if has_written {
            return Ok(self.without_largest_fields(max_bytes));
        }
        let message =
            format!("the result has {} bytes, and the limit is {max_bytes}", self.text.len());
        Err(Code::TooLarge
            .error(message, "Ask for less, or raise `maxBytes` or `limits.max_bytes`."))
    }

    pub(super) fn failure(error: &Error, dataset: Option<&DatasetName>, max_bytes: usize) -> Self {
        let mut fields = first_fields(false, dataset);
        let message = match dataset {
            Some(name) => format!("dataset `{name}`: {error}"),
            None => error.to_string(),
        };
        fields.insert("error".into(), message.into());
        fields.insert("code".into(), json!(error.code));
        fields.insert("hint".into(), with_advice(&error.hint, error.remedy).into());
        fields.insert("retryable".into(), error.retryable.into());
        fields.insert("statusCode".into(), error.code.status().into());
        if let Some(status) = error.http_status {
            fields.insert("http_status".into(), status.into());
        }
        if let Some(outcome) = error.outcome {
            fields.insert("outcome".into(), json!(outcome));
        }
        if let Some(line) = error.line {
            fields.insert("line".into(), line.into());
        }
        append_payload_last(&mut fields, error.fields.clone());
        Self::with_prose_shortened(fields, Some(error.code), max_bytes)
            .without_largest_fields(max_bytes)
    }

    pub fn is_error(&self) -> bool {
        self.error.is_some()
    }

    fn with_prose_shortened(
        fields: Map<String, Value>,
        error: Option<Code>,
        max_bytes: usize,
    ) -> Self {
        let mut value = Value::Object(fields);
        let mut text = json_text(&value);
        for field in PROSE {
            if text.len() > max_bytes
                && let Some(Value::String(prose)) = value.get_mut(field)
            {
                let excess = text.len() - max_bytes + "…".len();
                *prose = clip(prose, prose.len().saturating_sub(excess).max(MIN_PROSE_BYTES))
                    .into_owned();
                text = json_text(&value);
            }
        }
        Self { value, text, error }
    }

    /// Leaves out fields until it fits, and marks it `truncated`.
    fn without_largest_fields(mut self, max_bytes: usize) -> Self {
        while self.text.len() > max_bytes
            && let Value::Object(fields) = &mut self.value
            && let Some(largest) = largest_field(fields)
        {
            fields.shift_remove(&largest);
            fields.insert("truncated".into(), true.into());
            self.text = json_text(&self.value);
        }
        self
    }
}

fn first_fields(success: bool, dataset: Option<&DatasetName>) -> Map<String, Value> {
    // This is room for the fields of most results.
    let mut fields = Map::with_capacity(14);
    fields.insert("success".into(), success.into());
    if let Some(name) = dataset {
        fields.insert("dataset".into(), name.as_str().into());
    }
    fields
}

/// Some clients show only the start of a result, so flags and counts come before any payload.
fn append_payload_last(fields: &mut Map<String, Value>, more: Map<String, Value>) {
    let mut payload = Vec::new();
    for (name, value) in more {
        if matches!(value, Value::Null | Value::Bool(_) | Value::Number(_)) {
            fields.insert(name, value);
        } else {
            payload.push((name, value));
        }
    }
    fields.extend(payload);
}

/// `None` if only prose and small fields are left.
fn largest_field(fields: &Map<String, Value>) -> Option<String> {
    let sizes = fields.iter().filter(|(name, _)| !PROSE.contains(&name.as_str()));
    let (bytes, name) = sizes.map(|(name, value)| (json_text(value).len(), name)).max()?;
    if bytes > SMALL_FIELD_BYTES { Some(name.clone()) } else { None }
}
