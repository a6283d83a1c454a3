//! Oxigraph's store in memory, in a process of its own: this program, started again with a flag.
//!
//! It reads a query from each line of its input, and writes the answer as one line of JSON.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use oxigraph::io::RdfFormat;
use oxigraph::model::Term;
use oxigraph::sparql::{
    CancellationToken, QueryEvaluationError, QueryResults, QuerySolution, SparqlEvaluator,
};
use oxigraph::store::Store;
use serde_json::Value;

use super::time_limit;
use crate::client::Process;
use crate::measure::megabytes;

const FLAG: &str = "--be-oxigraph";

pub struct Oxigraph {
    process: Process,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Oxigraph {
    /// Returns once the N-Triples file is loaded.
    pub fn holding(file: &Path) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.arg(FLAG).arg(file).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let input = child.stdin.take().unwrap();
        let output = BufReader::with_capacity(1 << 18, child.stdout.take().unwrap());
        let mut store = Self { process: Process(child), input, output };
        store.query("ASK {}").unwrap();
        store
    }

    /// The answer, and the time from the query's first byte to the answer's last. Fails past the
    /// time limit.
    pub fn query(&mut self, query: &str) -> Result<(Value, Duration), String> {
        let request = format!("{query}\n");
        let mut line = Vec::new();
        let started = Instant::now();
        self.input.write_all(request.as_bytes()).unwrap();
        assert!(self.output.read_until(b'\n', &mut line).unwrap() > 0, "Oxigraph ended");
        let time = started.elapsed();
        match serde_json::from_slice(&line).unwrap() {
            Value::Null => Err("timeout".into()),
            answer => Ok((answer, time)),
        }
    }

    /// The most memory that the process has held, in MB.
    pub fn peak(&self) -> f64 {
        megabytes(self.process.0.id(), "VmHWM")
    }
}

/// Tells whether this process was started to be the store, and has now done that.
pub fn serve_if_asked() -> bool {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let file = match &arguments[..] {
        [flag, file] if flag == FLAG => file,
        _ => return false,
    };
    let store = Store::new().unwrap();
    let mut loader = store.bulk_loader();
    loader.parallel_load_from_file(RdfFormat::NTriples, file).unwrap();
    loader.commit().unwrap();

    for query in std::io::stdin().lines() {
        let token = CancellationToken::new();
        let _timer = cancel_at_time_limit(token.clone());
        let mut line = match answer(&store, &query.unwrap(), token) {
            Ok(answer) => answer,
            Err(QueryEvaluationError::Cancelled) => b"null".to_vec(),
            Err(error) => panic!("{error}"),
        };
        line.push(b'\n');
        std::io::stdout().write_all(&line).unwrap();
    }
    true
}

/// The timer runs until its handle is dropped.
fn cancel_at_time_limit(token: CancellationToken) -> mpsc::Sender<()> {
    let (handle, dropped) = mpsc::channel();
    std::thread::spawn(move || {
        if dropped.recv_timeout(time_limit()) == Err(RecvTimeoutError::Timeout) {
            token.cancel();
        }
    });
    handle
}

fn answer(
    store: &Store,
    query: &str,
    token: CancellationToken,
) -> Result<Vec<u8>, QueryEvaluationError> {
    let evaluator = SparqlEvaluator::new().with_cancellation_token(token.clone());
    let mut json = Vec::new();
    match evaluator.parse_query(query).unwrap().on_store(store).execute()? {
        QueryResults::Boolean(result) => write!(json, r#"{{"result":{result}}}"#).unwrap(),
        QueryResults::Solutions(solutions) => {
            json.extend(br#"{"rows":["#);
            for (number, solution) in solutions.enumerate() {
                if number > 0 {
                    json.push(b',');
                }
                write_row(&solution?, &mut json);
            }
            json.extend(b"]}");
        }
        QueryResults::Graph(_) => panic!("{query} gives a graph"),
    }
    // An EXISTS or an aggregate can swallow the cancellation, and give a wrong answer.
    if token.is_cancelled() {
        return Err(QueryEvaluationError::Cancelled);
    }
    Ok(json)
}

fn write_row(solution: &QuerySolution, json: &mut Vec<u8>) {
    let cells = solution.iter().map(|(variable, term)| {
        let text = match term {
            Term::NamedNode(iri) => iri.as_str(),
            Term::Literal(literal) => literal.value(),
            other => panic!("the shop has no such term as {other}"),
        };
        (variable.as_str(), text)
    });
    serde::Serializer::collect_map(&mut serde_json::Serializer::new(json), cells).unwrap();
}
