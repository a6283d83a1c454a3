//! Ten million rows through `/sparql`, beside the store that gives them.

use std::time::Duration;

use tempfile::TempDir;

use crate::client::{Listener, sparqlmux};
use crate::http::Connection;
use crate::measure::{header, median};
use crate::store::Oxigraph;

const ROUNDS: usize = 3;

/// Each of 10,000 subjects with each of 1,000 tags. A product is the cheapest way for a store to
/// give so many rows, and so the hardest to keep up with.
const QUERY: &str = "SELECT ?s ?label ?tag { ?s <urn:label> ?label . ?tag a <urn:Tag> }";
const ROWS: usize = 10_000_000;

pub fn run() {
    let store = Oxigraph::empty();
    let subjects =
        (0..10_000).map(|n| format!("<http://example.org/s/{n}> <urn:label> 'item {n}' ."));
    let tags = (0..1_000).map(|n| format!("<http://example.org/tag/{n}> a <urn:Tag> ."));
    store.add(None, subjects.chain(tags).collect::<String>().as_bytes());
    let folder = TempDir::new().unwrap();
    let server = Listener::start(sparqlmux(folder.path(), &store.dataset("d")), "--http");

    header(&["Format", "MB", "Store, s", "sparqlmux, s", "Ratio", "Peak, MB"]);
    // A byte that each row has so many of.
    for (name, media_type, mark, marks_in_row) in
        [("JSON", "application/sparql-results+json", b'{', 4), ("CSV", "text/csv", b'\n', 1)]
    {
        let mut direct = Vec::new();
        let mut through = Vec::new();
        let mut bytes = 0;
        for _ in 0..ROUNDS {
            for (address, path, times) in [
                (store.address(), "/query", &mut direct),
                (&server.address, "/sparql", &mut through),
            ] {
                let answer = download(address, path, media_type, mark);
                assert_eq!((answer.marks - 1) / marks_in_row, ROWS);
                times.push(answer.time);
                bytes = answer.bytes;
            }
        }
        let [direct, through] = [direct, through].map(|times| median(times) / 1000.0);
        let peak = server.megabytes("VmHWM");
        let ratio = through / direct;
        let size = bytes / 1_000_000;
        println!("| {name} | {size} | {direct:.1} | {through:.1} | {ratio:.2} | {peak:.0} |");
    }
}

struct Downloaded {
    bytes: usize,
    marks: usize,
    time: Duration,
}

fn download(address: &str, path: &str, media_type: &str, mark: u8) -> Downloaded {
    let headers = ["Content-Type: application/sparql-query", &format!("Accept: {media_type}")];
    let mut bytes = 0;
    let mut marks = 0;
    let time = Connection::open(address).stream(path, &headers, QUERY.as_bytes(), |piece| {
        bytes += piece.len();
        marks += memchr::memchr_iter(mark, piece).count();
    });
    Downloaded { bytes, marks, time }
}
