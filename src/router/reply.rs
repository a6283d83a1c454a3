//! A call's result, in the shape that all tools share and within the call's budget.

use std::fmt;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::config::DatasetName;
use crate::context::Notes;
use crate::error::{Code, Error, Result, WriteOutcome};
use crate::text::{clip, json_text};
use crate::tools::kit::{CallersTools, Field, Fields};
use crate::tools::with_advice;

/// The fields that hold sentences. They are shortened before anything else gives way.
const PROSE: [&str; 3] = ["warning", "error", "hint"];
const MIN_PROSE_BYTES: usize = 100;
/// A field of this size is never left out, since that would save nothing.
const SMALL_FIELD_BYTES: usize = 100;
const USUAL_FIELD_COUNT: usize = 16;

#[derive(Debug)]
pub struct Reply {
    /// An object, as compact JSON.
    pub text: String,
    /// `None` if the call succeeded.
    pub error: Option<Code>,
}

/// The fields that a result starts with.
#[derive(Serialize)]
struct SuccessHead<'a> {
    success: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    dataset: Option<&'a str>,
    #[serde(skip_serializing_if = "String::is_empty")]
    warning: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    cached: Option<bool>,
}

/// The fields that an error starts with.
#[derive(Serialize)]
struct FailureHead<'a> {
    success: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    dataset: Option<&'a str>,
    error: String,
    code: Code,
    hint: String,
    retryable: bool,
    #[serde(rename = "statusCode")]
    status_code: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    http_status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<WriteOutcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
}

impl Reply {
    pub(super) fn success(
        output: &Fields,
        dataset: Option<&DatasetName>,
        notes: Notes,
        max_bytes: usize,
    ) -> Self {
        let head = SuccessHead {
            success: true,
            dataset: dataset.map(DatasetName::as_str),
            warning: notes.warnings.join(" "),
            cached: notes.cached,
        };
        let text = write_payload_last(&Fields::of(&head), output);
        Self { text, error: None }.with_prose_shortened(max_bytes)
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

    pub(super) fn failure(
        error: &Error,
        dataset: Option<&DatasetName>,
        tools: &CallersTools,
        max_bytes: usize,
    ) -> Self {
        let message = match dataset {
            Some(name) => format!("dataset `{name}`: {error}"),
            None => error.to_string(),
        };
        let head = FailureHead {
            success: false,
            dataset: dataset.map(DatasetName::as_str),
            error: message,
            code: error.code,
            hint: with_advice(&error.hint, error.remedy, tools),
            retryable: error.retryable,
            status_code: error.code.status(),
            http_status: error.http_status,
            outcome: error.outcome,
            line: error.line,
        };
        let text = write_payload_last(&Fields::of(&head), &Fields::of(&error.fields));
        Self { text, error: Some(error.code) }
            .with_prose_shortened(max_bytes)
            .without_largest_fields(max_bytes)
    }

    /// The reply to a call whose task was lost.
    pub(super) fn internal(cause: impl fmt::Display) -> Self {
        Self::failure(&Error::internal(cause), None, &CallersTools::new(|_| false), usize::MAX)
    }

    /// An error's message and its hint, as sentences for a person.
    pub fn explanation(&self) -> String {
        let value = self.value();
        let [error, hint] =
            ["error", "hint"].map(|field| value[field].as_str().unwrap_or_default());
        format!("{}. {hint}", error.trim_end_matches('.'))
    }

    pub fn is_error(&self) -> bool {
        self.error.is_some()
    }

    /// Its text, parsed.
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    fn with_prose_shortened(mut self, max_bytes: usize) -> Self {
        if self.text.len() <= max_bytes {
            return self;
        }
        let mut value = self.value();
        for field in PROSE {
            if self.text.len() > max_bytes
                && let Some(Value::String(prose)) = value.get_mut(field)
            {
                let excess = self.text.len() - max_bytes + "…".len();
                *prose = clip(prose, prose.len().saturating_sub(excess).max(MIN_PROSE_BYTES))
                    .into_owned();
                self.text = json_text(&value);
            }
        }
        self
    }

    /// Leaves out fields until it fits, and marks it `truncated`.
    fn without_largest_fields(mut self, max_bytes: usize) -> Self {
        if self.text.len() <= max_bytes {
            return self;
        }
        let mut value = self.value();
        while self.text.len() > max_bytes
            && let Value::Object(fields) = &mut value
            && let Some(largest) = largest_field(fields)
        {
            fields.shift_remove(&largest);
            fields.insert("truncated".into(), true.into());
            self.text = json_text(&value);
        }
        self
    }
}

/// Some clients show only the start of a result, so flags and counts come before any payload. A
/// field with the name of an earlier one takes its place.
fn write_payload_last(head: &Fields, more: &Fields) -> String {
    let mut more: Vec<_> = more.iter().collect();
    more.sort_by_key(|field| !field.is_scalar());
    let mut fields: Vec<Field<'_>> = Vec::with_capacity(USUAL_FIELD_COUNT);
    for field in head.iter().chain(more) {
        match fields.iter_mut().find(|earlier| earlier.name == field.name) {
            Some(earlier) => *earlier = field,
            None => fields.push(field),
        }
    }

    let field_bytes = |field: &Field<'_>| field.name.len() + field.json.len() + r#","":"#.len();
    let mut text = String::with_capacity(fields.iter().map(field_bytes).sum::<usize>() + 1);
    for Field { name, json } in fields {
        text.push(if text.is_empty() { '{' } else { ',' });
        text.extend(["\"", name, "\":", json]);
    }
    text.push('}');
    text
}

/// `None` if only prose and small fields are left.
fn largest_field(fields: &Map<String, Value>) -> Option<String> {
    let sizes = fields.iter().filter(|(name, _)| !PROSE.contains(&name.as_str()));
    let (bytes, name) = sizes.map(|(name, value)| (json_text(value).len(), name)).max()?;
    if bytes > SMALL_FIELD_BYTES { Some(name.clone()) } else { None }
}
