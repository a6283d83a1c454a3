//! The audit log: one line of JSON for each call.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use crate::config::ConfigError;
use crate::text::clip;

const QUERY_BYTES: usize = 20_000;
const ARGUMENT_BYTES: usize = 300;
const MOST_ARGUMENTS: usize = 12;

/// Arguments that are data, not a description of the call.
const BULK: [&str; 3] = ["content", "data_graph", "shapes_graph"];

pub struct Audit {
    path: PathBuf,
    file: Mutex<File>,
}

/// What a call asked for, noted before its arguments are used up.
pub struct Asked {
    tool: String,
    dataset: Value,
    query: Value,
    arguments: Map<String, Value>,
    sources: Vec<Value>,
}

impl Asked {
    pub fn new(tool: &str, given: &Map<String, Value>) -> Self {
        let short = |value: &Value, bytes| {
            value
                .as_str()
                .map_or_else(|| clip(&value.to_string(), bytes).into_owned(), |text| clip(text, bytes).into_owned())
        };
        let first = |names: [&str; 2], bytes| {
            names
                .iter()
                .find_map(|name| given.get(*name).filter(|value| !value.is_null()))
                .map(|value| short(value, bytes))
                .into()
        };
        let others = given.iter().filter(|(name, _)| {
            !["query", "update", "dataset"].contains(&name.as_str()) && !BULK.contains(&name.as_str())
        });
        let shown = |(name, value): (&String, &Value)| {
            // A URL may be signed, or hold a password.
            let url = value
                .as_str()
                .filter(|_| name == "source_url")
                .map(|url| url::Url::parse(url.trim()).map(|url| crate::text::bare_url(&url)).unwrap_or_default());
            (clip(name, 40).into_owned(), url.unwrap_or_else(|| short(value, ARGUMENT_BYTES)).into())
        };
        Self {
            tool: clip(tool, 60).into(),
            dataset: first(["dataset", "datasets"], ARGUMENT_BYTES),
            query: first(["query", "update"], QUERY_BYTES),
            arguments: others.take(MOST_ARGUMENTS).map(shown).collect(),
            sources: Vec::new(),
        }
    }

    /// Notes the datasets that a join has read.
    pub fn note_sources(&mut self, result: &Value) {
        self.sources =
            result["sources"].as_array().into_iter().flatten().map(|source| source["dataset"].clone()).collect();
    }
}

impl Audit {
    pub fn open(path: &Path) -> Result<Self, ConfigError> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.create(true).append(true).open(path);
        file.map(|file| Self { path: path.into(), file: Mutex::new(file) })
            .map_err(|cause| ConfigError(format!("cannot open `http.audit_log`, `{}`: {cause}", path.display())))
    }

    pub fn reopen(&self) {
        match Self::open(&self.path) {
            Ok(new) => *self.file.lock() = new.file.into_inner(),
            Err(cause) => tracing::error!("{cause}"),
        }
    }

    /// The line is in the file before the caller has its reply.
    pub fn record(&self, principal: &str, asked: Asked, dataset: Option<&str>, outcome: &str, duration: Duration) {
        let line = json!({
            "time": oxsdatatypes::DateTime::now().to_string(),
            "principal": principal,
            "tool": asked.tool,
            "dataset": dataset.map_or(asked.dataset, Into::into),
            "sources": asked.sources,
            "query": asked.query,
            "arguments": asked.arguments,
            "outcome": outcome,
            "duration_ms": (duration.as_secs_f64() * 1e4).round() / 10.0,
        });
        if let Err(cause) = self.file.lock().write_all(format!("{line}\n").as_bytes()) {
            tracing::error!("cannot write the audit log: {cause}");
        }
    }
}
