//! What the server takes and still answers while calls ask for more memory than there is.

use std::io::Write;
use std::net::TcpStream;
use std::thread::{self, sleep};
use std::time::Duration;

use serde_json::json;
use tempfile::TempDir;

use crate::client::{Listener, sparqlmux};
use crate::data;
use crate::measure::{header, median, quantile};

const PRODUCTS: usize = 16;
/// A subquery is sorted whole, where a query keeps only the rows of its page.
const SORTED_PRODUCT: &str = "SELECT ?b { { SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i } ORDER BY \
                              ?i ?f ?c } FILTER(?a = ?c) }";
const UNREAD_CALLS: usize = 6_000;
const IDLE: Duration = Duration::from_secs(30);

pub fn run() {
    let folder = TempDir::new().unwrap();
    let file = data::catalog(folder.path(), 10_000);
    let config = format!("[datasets.d]\nkind = 'embedded'\nfiles = ['{file}']");
    let server = Listener::start(sparqlmux(folder.path(), &config), "--http");
    let address = server.address.clone();
    thread::spawn(move || call_without_reading(&address));

    let mut times = Vec::new();
    thread::scope(|scope| {
        let product = |number| {
            let mut client = server.connect();
            let arguments = json!({ "query": format!("{SORTED_PRODUCT} OFFSET {number}") });
            scope.spawn(move || client.send("sparql_select", &arguments))
        };
        let products: Vec<_> = (0..PRODUCTS).map(product).collect();
        let mut client = server.connect();
        while !products.iter().all(|product| product.is_finished()) {
            let small = json!({ "query": "SELECT * { ?s ?p ?o } LIMIT 10", "fresh": true });
            times.push(client.call("sparql_select", &small).1);
            sleep(Duration::from_millis(100));
        }
    });
    sleep(IDLE);

    header(&["Small calls", "Median, ms", "Slowest, ms", "Peak, MB", "After 30 s idle, MB"]);
    println!(
        "| {} | {:.1} | {:.1} | {:.0} | {:.0} |",
        times.len(),
        median(times.clone()),
        quantile(times.clone(), 1.0),
        server.megabytes("VmHWM"),
        server.megabytes("VmRSS")
    );
}

/// Asks for large answers until the server stops taking the calls.
fn call_without_reading(address: &str) {
    let arguments = json!({ "query": "SELECT * { ?s ?p ?o }" });
    let call = json!({ "name": "sparql_select", "arguments": arguments });
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call });
    let body = body.to_string();
    let request = format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nAccept: \
         application/json, text/event-stream\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut stream = TcpStream::connect(address).unwrap();
    // The server closes this connection, which is what ends the writing.
    let _ = stream.write_all(request.repeat(UNREAD_CALLS).as_bytes());
    sleep(IDLE);
}
