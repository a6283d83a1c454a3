//! How long the server goes on computing after a query is cancelled.

use std::fmt::Write;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::json;
use tempfile::TempDir;

use super::{is_wanted, serve_text};
use crate::measure::header;

const PREFIX: &str = "PREFIX : <urn:bench:>";
const RING_NODES: usize = 100_000;
const VALUED_NODES: usize = 3000;

/// The times into a query at which it is cancelled, so that each of its phases has a turn.
const DELAYS_MS: [u64; 3] = [100, 500, 2500];
/// The server has stopped once none of its threads has run for this long.
const QUIET: Duration = Duration::from_millis(30);
const PATIENCE: Duration = Duration::from_secs(10);

pub fn run() {
    let data = ring();
    let delays = DELAYS_MS.map(|delay| format!("Cancelled at {delay} ms: stops in, ms"));
    header(&["Operator", &delays[0], &delays[1], &delays[2]]);
    for (name, query) in queries().into_iter().filter(|(name, _)| is_wanted(name)) {
        let cells = DELAYS_MS.map(|delay| cancel(&data, &query, Duration::from_millis(delay)));
        println!("| {name} | {} |", cells.join(" | "));
    }
}

/// A ring of nodes, of which the first have a number and a name.
fn ring() -> String {
    let mut text = format!("{PREFIX}\n");
    for node in 0..RING_NODES {
        let _ = writeln!(text, ":n{node} :next :n{} .", (node + 1) % RING_NODES);
    }
    for node in 0..VALUED_NODES {
        let scattered = node * 1237 % VALUED_NODES;
        let _ = writeln!(text, ":n{node} :value {node} ; :name 'node {scattered}' .");
    }
    text
}

/// A long query for each kind of operator.
fn queries() -> [(&'static str, String); 9] {
    let count = |pattern: &str| format!("SELECT (COUNT(*) AS ?n) {{ {pattern} }}");
    let product = "?a :value ?x . ?b :value ?y . ?c :value ?z";
    let keys = format!("{{ SELECT ?key {{ {product} BIND(?x * ?y + ?z AS ?key) }} }}");
    let last_pair = VALUED_NODES * VALUED_NODES - 1;
    let digits = |number| format!("VALUES ?v{number} {{ 0 1 2 3 4 5 6 7 8 9 }} ");
    let never = "FILTER(?x + ?y + ?z < 0)";
    [
        ("product", count(product)),
        ("filter", format!("SELECT * {{ {product} {never} }}")),
        ("hash-join", count(&format!("{keys} {keys}"))),
        (
            "sort",
            format!("SELECT * {{ ?a :name ?x . ?b :name ?y }} ORDER BY ?y ?x OFFSET {last_pair}"),
        ),
        ("group", format!("SELECT ?x {{ {product} }} GROUP BY ?x ?y ?z HAVING(COUNT(*) > 1)")),
        ("distinct", count(&format!("SELECT DISTINCT ?x ?y ?z {{ {product} }}"))),
        ("path", count("?a :next+ ?b")),
        (
            "not-exists",
            count(&format!(
                "?a :value ?x FILTER NOT EXISTS {{ ?b :value ?y . ?c :value ?z {never} }}"
            )),
        ),
        ("values", count(&(0..12).map(digits).collect::<String>())),
    ]
}

/// Cancels the query on a new server, and tells what came of that.
fn cancel(data: &str, query: &str, delay: Duration) -> String {
    let folder = TempDir::new().unwrap();
    let mut client = serve_text(&folder, data);
    client.begin("sparql_select", &json!({ "query": format!("{PREFIX} {query}") }));
    sleep(delay);
    if !is_running(client.id()) {
        return "had ended".into();
    }
    let cancelled = Instant::now();
    client.cancel();
    let mut last_running = cancelled;
    while cancelled.elapsed() < PATIENCE {
        if is_running(client.id()) {
            last_running = Instant::now();
        } else if last_running.elapsed() > QUIET {
            return format!("{:.0}", (last_running - cancelled).as_secs_f64() * 1000.0);
        }
        sleep(Duration::from_millis(1));
    }
    format!("over {}", PATIENCE.as_millis())
}

/// Whether any thread of the process is running, or waits for a core. Only Linux tells.
fn is_running(process: u32) -> bool {
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten();
    threads.flatten().any(|thread| {
        std::fs::read_to_string(thread.path().join("stat")).is_ok_and(|stat| stat.contains(") R "))
    })
}
