//! What the tests share.

pub mod certificates;
pub mod endless;
pub mod http;
pub mod manifest;
pub mod pipes;
pub mod process;
pub mod random;
pub mod rdf;
pub mod real;
pub mod script;
mod server;
pub mod simulated;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::Value;
pub use server::{Server, check_in, command, command_at, program};

/// A file of the public test data.
pub fn corpus(path: &str) -> PathBuf {
    let root = std::env::var("SPARQLMUX_CORPUS")
        .expect("SPARQLMUX_CORPUS names the folder of public test data");
    PathBuf::from(root)
        .join(path)
        .canonicalize()
        .unwrap_or_else(|cause| panic!("{path} is not in the corpus: {cause}"))
}

/// Polls until `condition` holds.
pub async fn eventually(what: &str, mut condition: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !condition().await {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// A string field.
#[track_caller]
pub fn text<'a>(result: &'a Value, field: &str) -> &'a str {
    result[field].as_str().unwrap_or_else(|| panic!("no `{field}` in {result}"))
}

/// One field of each object in a list.
#[track_caller]
pub fn each(list: &Value, field: &str) -> Vec<String> {
    let show = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    list.as_array()
        .unwrap_or_else(|| panic!("{list} is not a list"))
        .iter()
        .map(|item| show(&item[field]))
        .collect()
}

/// A result's rows as JSON texts, for a comparison in which their order does not count.
pub fn sorted_rows(result: &Value) -> Vec<String> {
    let mut rows: Vec<_> =
        result["rows"].as_array().unwrap().iter().map(Value::to_string).collect();
    rows.sort();
    rows
}

/// `core` inside `depth` pairs of `open` and `close`.
pub fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
}

#[track_caller]
pub fn assert_mentions(result: &Value, field: &str, words: &str) {
    assert!(text(result, field).contains(words), "`{field}` does not mention `{words}`: {result}");
}
