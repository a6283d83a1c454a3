//! The audit log: one line of JSON for each call, each refused request and each reload.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::config::ConfigError;
use crate::sparql::Target;
use crate::store::Change;
use crate::text::clip;

const QUERY_BYTES: usize = 20_000;
const ARGUMENT_BYTES: usize = 300;
const MAX_ARGUMENTS: usize = 12;

/// Arguments that are data, not a description of the call.
const BULK: [&str; 3] = ["content", "data_graph", "shapes_graph"];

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
        outcome: &'a str,
        status: u16,
        path: &'a str,
        principal: Option<&'a str>,
        reason: &'a str,
    },
    Reload {
        outcome: &'a str,
        reason: Option<&'a str>,
    },
}

/// One step of a write. A long update's text is cut in the log, but the list of these is whole.
#[derive(Debug, Serialize)]
pub struct Operation {
    operation: String,
    /// The graphs that it may change.
    graphs: Vec<String>,
    /// The graph that ADD, COPY or MOVE reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
}

impl Operation {
    pub fn all_of(change: &Change) -> Vec<Self> {
        let (name, graph) = match change {
            Change::Fill { graph, replace: true, .. } => ("PUT", graph),
            Change::Fill { graph, replace: false, .. } => ("POST", graph),
            Change::Delete(graph) => ("DROP", graph),
            Change::Update(update) => {
                let steps = update.statements.iter().map(|statement| Self {
                    operation: statement.name.clone(),
                    graphs: statement.targets().iter().map(ToString::to_string).collect(),
                    source: statement
                        .source
                        .as_ref()
                        .map(|source| Target::from(source).to_string()),
                });
                return steps.collect();
            }
        };
        vec![Self { operation: name.into(), graphs: vec![graph.as_str().to_owned()], source: None }]
    }
}

/// What became of a call.
#[derive(Default)]
pub struct Ending {
    pub dataset: Option<String>,
    /// The code of its error, or `cancelled`. `None` if it succeeded.
    pub error: Option<String>,
    pub sources: Vec<Value>,
    pub operations: Vec<Operation>,
    /// Of a write that failed: `unchanged` or `unknown`.
    pub write_outcome: Option<String>,
    /// The caller did not wait for the reply.
    pub caller_left: bool,
}

/// What a call asked for, noted before its arguments are used up.
pub struct Asked {
    tool: String,
    dataset: Value,
    query: Value,
    arguments: Map<String, Value>,
}

impl Asked {
    pub fn new(tool: &str, given: &Map<String, Value>) -> Self {
        let short = |value: &Value, bytes| {
            value.as_str().map_or_else(
                || clip(&value.to_string(), bytes).into_owned(),
                |text| clip(text, bytes).into_owned(),
            )
        };
        let first = |names: [&str; 2], bytes| {
            names
                .iter()
                .find_map(|name| given.get(*name).filter(|value| !value.is_null()))
                .map(|value| short(value, bytes))
                .into()
        };
        let others = given.iter().filter(|(name, _)| {
            !["query", "update", "dataset"].contains(&name.as_str())
                && !BULK.contains(&name.as_str())
        });
        let shown = |(name, value): (&String, &Value)| {
            // A URL may be signed, or hold a password.
            let url = value.as_str().filter(|_| name == "source_url").map(|url| {
                url::Url::parse(url.trim())
                    .map(|url| crate::text::bare_url(&url))
                    .unwrap_or_default()
            });
            (
                clip(name, 40).into_owned(),
                url.unwrap_or_else(|| short(value, ARGUMENT_BYTES)).into(),
            )
        };
        Self {
            tool: clip(tool, 60).into(),
            dataset: first(["dataset", "datasets"], ARGUMENT_BYTES),
            query: first(["query", "update"], QUERY_BYTES),
            arguments: others.take(MAX_ARGUMENTS).map(shown).collect(),
        }
    }
}

impl Audit {
    pub fn open(path: &Path) -> Result<Self, ConfigError> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.create(true).append(true).open(path);
        file.map(|file| Self {
            path: path.into(),
            log: Mutex::new(Log { file, is_torn: ends_mid_line(path) }),
        })
        .map_err(|cause| {
            ConfigError(format!("cannot open `http.audit_log`, `{}`: {cause}", path.display()))
        })
    }

    pub fn reopen(&self) {
        match Self::open(&self.path) {
            Ok(new) => *self.log.lock() = new.log.into_inner(),
            Err(cause) => tracing::error!("{cause}"),
        }
    }

    /// The line is in the file before the caller has its reply.
    pub fn record(&self, principal: &str, asked: Asked, ending: &Ending, duration: Duration) {
        let mut line = json!({
            "time": now(),
            "event": "call",
            "principal": principal,
            "tool": asked.tool,
            "dataset": ending.dataset.as_deref().map_or(asked.dataset, Into::into),
            "sources": ending.sources,
            "query": asked.query,
            "arguments": asked.arguments,
            "outcome": ending.error.as_deref().unwrap_or("ok"),
            "duration_ms": (duration.as_secs_f64() * 1e4).round() / 10.0,
        });
        if !ending.operations.is_empty() {
            line["operations"] = json!(ending.operations);
        }
        if let Some(outcome) = &ending.write_outcome {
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

fn now() -> String {
    oxsdatatypes::DateTime::now().to_string()
}

fn ends_mid_line(path: &Path) -> bool {
    let last_byte = || -> io::Result<u8> {
        let mut file = File::open(path)?;
        let mut byte = [0];
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut byte)?;
        Ok(byte[0])
    };
    // The log may be a pipe or a terminal, which has no last byte.
    path.is_file() && last_byte().is_ok_and(|byte| byte != b'\n')
}
