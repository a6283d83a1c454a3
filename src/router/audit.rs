//! The audit log: one line of JSON for each call, each refused request and each reload.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use oxrdf::NamedNode;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::config::{ConfigError, DatasetName};
use crate::context::{ChangeNote, Operation};
use crate::error::{Code, WriteOutcome};
use crate::text::{bare_url, clip};

const MAX_QUERY_BYTES: usize = 20_000;
const MAX_ARGUMENT_BYTES: usize = 300;
const MAX_ARGUMENTS: usize = 12;
/// Arguments that have a field of their own in the log, or that are data and no description of the
/// call.
const UNLISTED_ARGUMENTS: [&str; 6] =
    ["query", "update", "dataset", "content", "data_graph", "shapes_graph"];

pub struct Audit {
    path: PathBuf,
    log: Mutex<Log>,
}

struct Log {
    file: File,
    /// Its last line is cut short, as a full disk leaves it.
    is_torn: bool,
}

/// Something that is no tool call.
#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event<'a> {
    /// An HTTP request that was turned away for its token, its host or its origin.
    Refusal {
        outcome: RefusalOutcome,
        status: u16,
        path: &'a str,
        principal: Option<&'a str>,
        reason: &'a str,
    },
    Reload {
        outcome: ReloadOutcome,
        reason: Option<&'a str>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RefusalOutcome {
    Unauthorized,
    Forbidden,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ReloadOutcome {
    Ok,
    Refused,
}

/// What became of a call.
#[derive(Default)]
pub struct Ending {
    pub dataset: Option<DatasetName>,
    pub outcome: CallOutcome,
    pub sources: Vec<DatasetName>,
    pub operations: Vec<Operation>,
    pub change: ChangeNote,
    /// `None` unless a write failed.
    pub write_outcome: Option<WriteOutcome>,
    /// The caller did not wait for the reply.
    pub caller_left: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum CallOutcome {
    Ok,
    Failed(Code),
    #[default]
    Cancelled,
}

impl fmt::Display for CallOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ok => f.write_str("ok"),
            Self::Failed(code) => code.fmt(f),
            Self::Cancelled => f.write_str("cancelled"),
        }
    }
}

/// What a call asked for, noted before its arguments are used up.
pub struct Asked {
    pub tool: String,
    dataset: Option<String>,
    /// The `datasets` argument as text, which a caller may also send it as. It is cut like any
    /// other argument, and split only when someone lists the recent calls.
    datasets: Option<String>,
    pub query: Option<String>,
    pub arguments: Map<String, Value>,
}

impl Asked {
    pub fn new(tool: &str, given: &Map<String, Value>) -> Self {
        let text_of = |name: &str, max_bytes| match given.get(name)? {
            Value::Null => None,
            value => Some(shortened(value, max_bytes)),
        };
        let listed = given.iter().filter(|(name, _)| !UNLISTED_ARGUMENTS.contains(&name.as_str()));
        Self {
            tool: clip(tool, 60).into(),
            dataset: text_of("dataset", MAX_ARGUMENT_BYTES),
            datasets: text_of("datasets", MAX_ARGUMENT_BYTES),
            query: text_of("query", MAX_QUERY_BYTES).or_else(|| text_of("update", MAX_QUERY_BYTES)),
            arguments: shown_arguments(listed),
        }
    }

    /// For a saved query, whose arguments are its parameters, whatever their names.
    pub fn of_saved(tool: &str, given: &Map<String, Value>) -> Self {
        let arguments = shown_arguments(given.iter());
        Self { tool: tool.to_owned(), dataset: None, datasets: None, query: None, arguments }
    }

    /// The names in both `dataset` and `datasets`. If either was cut, its last name is no
    /// dataset's.
    pub fn dataset_names(&self) -> impl Iterator<Item = &str> {
        let texts = self.dataset.iter().chain(&self.datasets);
        let names = texts.flat_map(|text| text.split(['[', ']', '"', ',', ' ']));
        names.filter(|name| !name.is_empty())
    }

    pub fn add_graphs(&mut self, name: &str, graphs: &[NamedNode]) {
        if !graphs.is_empty() {
            let listed = graphs.iter().join(" ");
            self.arguments.insert(name.into(), clip(&listed, MAX_QUERY_BYTES).into());
        }
    }
}

fn shown_arguments<'a>(given: impl Iterator<Item = (&'a String, &'a Value)>) -> Map<String, Value> {
    let mut arguments = Map::new();
    for (name, value) in given.take(MAX_ARGUMENTS) {
        arguments.insert(clip(name, 40).into_owned(), shown_argument(name, value).into());
    }
    arguments
}

fn shown_argument(name: &str, value: &Value) -> String {
    match (name, value) {
        // A URL may be signed, or hold a password.
        ("source_url", Value::String(url)) => {
            url::Url::parse(url.trim()).map(|url| bare_url(&url)).unwrap_or_default()
        }
        _ => shortened(value, MAX_ARGUMENT_BYTES),
    }
}

fn shortened(value: &Value, max_bytes: usize) -> String {
    match value {
        Value::String(text) => clip(text, max_bytes).into_owned(),
        other => clip(&other.to_string(), max_bytes).into_owned(),
    }
}

impl Audit {
    pub fn open(path: &Path) -> Result<Self, ConfigError> {
        Ok(Self { path: path.into(), log: Mutex::new(Log::open(path)?) })
    }

    /// Goes on in whatever file the path names now.
    pub fn reopen(&self) {
        match Log::open(&self.path) {
            Ok(log) => *self.log.lock() = log,
            Err(cause) => tracing::error!("{cause}"),
        }
    }

    /// The line is in the file before the caller has its reply.
    pub fn record_call(&self, principal: &str, asked: &Asked, ending: &Ending, duration: Duration) {
        let sources: Vec<_> = ending.sources.iter().map(DatasetName::as_str).collect();
        let dataset = ending.dataset.as_ref().map(DatasetName::as_str);
        let mut line = json!({
            "time": now(),
            "event": "call",
            "principal": principal,
            "tool": asked.tool,
            "dataset": dataset.or(asked.dataset.as_deref()).or(asked.datasets.as_deref()),
            "sources": sources,
            "query": asked.query,
            "arguments": asked.arguments,
            "outcome": ending.outcome.to_string(),
            "duration_ms": milliseconds(duration),
        });
        if !ending.operations.is_empty() {
            line["operations"] = json!(ending.operations);
        }
        if let (Value::Object(line), Value::Object(change)) = (&mut line, json!(ending.change)) {
            line.extend(change);
        }
        if let Some(outcome) = ending.write_outcome {
            line["write_outcome"] = json!(outcome);
        }
        if ending.caller_left {
            line["caller_left"] = true.into();
        }
        self.append(&line);
    }

    pub fn record_event(&self, event: &Event<'_>) {
        #[derive(Serialize)]
        struct Line<'a> {
            time: String,
            #[serde(flatten)]
            event: &'a Event<'a>,
        }
        self.append(&json!(Line { time: now(), event }));
    }

    fn append(&self, line: &Value) {
        let mut log = self.log.lock();
        let text = format!("{}{line}\n", if log.is_torn { "\n" } else { "" });
        log.is_torn = false;
        if let Err(cause) = log.file.write_all(text.as_bytes()) {
            tracing::error!("cannot write the audit log: {cause}");
            log.is_torn = ends_mid_line(&self.path);
        }
    }
}

impl Log {
    fn open(path: &Path) -> Result<Self, ConfigError> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        match options.create(true).append(true).open(path) {
            Ok(file) => Ok(Self { file, is_torn: ends_mid_line(path) }),
            Err(cause) => Err(ConfigError(format!(
                "cannot open `http.audit_log`, `{}`: {cause}",
                path.display()
            ))),
        }
    }
}

/// To one decimal place.
pub fn milliseconds(duration: Duration) -> f64 {
    (duration.as_secs_f64() * 1e4).round() / 10.0
}

fn now() -> String {
    oxsdatatypes::DateTime::now().to_string()
}

fn ends_mid_line(path: &Path) -> bool {
    // The log may be a pipe or a terminal, which has no last byte.
    path.is_file() && last_byte(path).is_ok_and(|byte| byte != b'\n')
}

fn last_byte(path: &Path) -> io::Result<u8> {
    let mut file = File::open(path)?;
    let mut byte = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut byte)?;
    Ok(byte[0])
}
