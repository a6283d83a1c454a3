//! The one error type, and the stable codes that callers see.

use std::fmt;
use std::ops::Deref;

use serde::Serialize;
use serde_json::{Map, Value};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed call: what went wrong, and what to do next.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
pub struct Details {
    pub code: Code,
    pub message: String,
    pub hint: String,
    pub retryable: bool,
    pub remedy: Option<Remedy>,
    /// The HTTP status with which a store or a web server answered, if one did.
    pub http_status: Option<u16>,
    /// What a failed write did to the data.
    pub outcome: Option<WriteOutcome>,
    /// Where the fault is in the caller's text, counted from 1.
    pub line: Option<u64>,
    /// Further result fields. They are for the caller, and nothing here reads them.
    pub fields: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WriteOutcome {
    Unchanged,
    /// The write may have been applied, in whole or in part.
    Unknown,
}

/// Another kind of call that would help. The tools say which of them it is, after the hint.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    ListDatasets,
    ListGraphs,
    Search,
    SearchCatalog,
    Select,
    Page,
    Query,
    Update,
    Upload,
    DeleteGraph,
    ListChanges,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InvalidArgument,
    SyntaxError,
    WrongQueryForm,
    Unsupported,
    ReadOnly,
    Forbidden,
    ServiceNotAllowed,
    UrlNotAllowed,
    UnsafeQuery,
    UnknownDataset,
    NotFound,
    NotAcceptable,
    Conflict,
    ConfirmationRequired,
    TooLarge,
    ValidationFailed,
    Busy,
    Internal,
    StoreError,
    Unreachable,
    Timeout,
}

/// The name that callers see.
impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Code {
    pub fn status(self) -> u16 {
        match self {
            Self::InvalidArgument
            | Self::SyntaxError
            | Self::WrongQueryForm
            | Self::Unsupported => 400,
            Self::ReadOnly
            | Self::Forbidden
            | Self::ServiceNotAllowed
            | Self::UrlNotAllowed
            | Self::UnsafeQuery => 403,
            Self::UnknownDataset | Self::NotFound => 404,
            Self::NotAcceptable => 406,
            Self::Conflict | Self::ConfirmationRequired => 409,
            Self::TooLarge => 413,
            Self::ValidationFailed => 422,
            Self::Busy => 429,
            Self::Internal => 500,
            Self::StoreError => 502,
            Self::Unreachable => 503,
            Self::Timeout => 504,
        }
    }

    /// An error with this code. There is no way to make one without a hint.
    pub fn error(self, message: impl Into<String>, hint: impl Into<String>) -> Error {
        Error(Box::new(Details {
            code: self,
            message: message.into(),
            hint: hint.into(),
            retryable: matches!(self, Self::Busy | Self::Unreachable | Self::Timeout),
            remedy: None,
            http_status: None,
            outcome: None,
            line: None,
            fields: Map::new(),
        }))
    }
}

impl Error {
    pub fn internal(cause: impl fmt::Display) -> Self {
        Code::Internal.error(
            format!("sparqlmux failed: {cause}"),
            "This is a bug in sparqlmux, and other calls are not affected. Report it with the \
             call that caused it.",
        )
    }

    /// Whether the work failed for its own size, and not for what else is in memory now. The same
    /// data would fail again.
    pub fn is_past_limit(&self) -> bool {
        self.code == Code::TooLarge && !self.retryable
    }

    /// Adds a result field.
    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0.fields.insert(field.to_owned(), value.into());
        self
    }

    /// Adds each field of a struct.
    pub fn with_all(mut self, fields: &impl Serialize) -> Self {
        if let Ok(Value::Object(fields)) = serde_json::to_value(fields) {
            self.0.fields.extend(fields);
        }
        self
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = hint.into();
        self
    }

    pub fn with_remedy(mut self, remedy: Remedy) -> Self {
        self.0.remedy = Some(remedy);
        self
    }

    pub fn with_http_status(mut self, status: u16) -> Self {
        self.0.http_status = Some(status);
        self
    }

    pub fn with_outcome(mut self, outcome: WriteOutcome) -> Self {
        self.0.outcome = Some(outcome);
        self
    }

    pub fn with_line(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    pub fn with_retryable(mut self, retryable: bool) -> Self {
        self.0.retryable = retryable;
        self
    }

    pub fn map_message(mut self, rewrite: impl FnOnce(&str) -> String) -> Self {
        self.0.message = rewrite(&self.0.message);
        self
    }

    /// Says where the error happened, in front of its message.
    pub fn context(self, place: impl fmt::Display) -> Self {
        self.map_message(|message| format!("{place}: {message}"))
    }
}

impl Deref for Error {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}
