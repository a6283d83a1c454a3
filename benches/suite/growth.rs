//! How costs grow with the number of datasets, and with their size.

use std::time::Instant;

use serde_json::json;
use tempfile::TempDir;

use crate::client::{Client, sparqlmux};
use crate::data;
use crate::measure::{header, median};
use crate::store::{Oxigraph, select};

const SIZES: [usize; 2] = [100_000, 1_000_000];

/// A dataset with the demo's ontology and shapes, ready to answer. `table` is the start of its
/// configuration.
pub fn started(folder: &TempDir, table: &str) -> Client {
    let demo = concat!(env!("CARGO_MANIFEST_DIR"), "/demo");
    let config = format!(
        "limits.max_copy_triples = 2000000\n{table}\ntimeout_s = 1200\nontology = \
         ['{demo}/ontology.ttl']\nshapes = ['{demo}/shapes.ttl']\nrules = ['builtin:openmetadata']"
    );
    let mut client = Client::start(sparqlmux(folder.path(), &config));
    client.call("sparql_ask", &json!({ "query": "ASK {}" }));
    client
}

pub fn loaded(folder: &TempDir, file: &str, settings: &str) -> Client {
    started(folder, &format!("[datasets.d]\nkind = 'embedded'\nfiles = ['{file}']\n{settings}"))
}

pub fn datasets() {
    let folder = TempDir::new().unwrap();
    let store = Oxigraph::ck25();
    header(&[
        "Datasets",
        "Start to first answer, ms",
        "Cached call, ms",
        "`dataset_list`, ms",
        "Peak, MB",
    ]);
    for count in [1, 10, 100] {
        let config: String =
            (0..count).map(|number| store.dataset(&format!("d{number}"))).collect();
        let ask = |client: &mut Client, number: usize| {
            let dataset = format!("d{}", number % count);
            client.call("sparql_select", &json!({ "dataset": dataset, "query": select(10) })).1
        };
        let start = || {
            let command = sparqlmux(folder.path(), &config);
            let started = Instant::now();
            let mut client = Client::start(command);
            ask(&mut client, 0);
            (started.elapsed(), client)
        };
        let first = median((0..9).map(|_| start().0));
        let mut client = start().1;
        let cached = median((0..2_000).map(|number| ask(&mut client, number)).skip(count));
        let list = median((0..100).map(|_| client.call("dataset_list", &json!({})).1));
        println!("| {count} | {first:.1} | {cached:.3} | {list:.2} | {:.0} |", client.peak());
    }
}

pub fn bulk() {
    let folder = TempDir::new().unwrap();
    header(&[
        "Dataset",
        "Triples",
        "Ready, s",
        "Export, s",
        "Peak, MB",
        "Validation, s",
        "Violations",
        "Peak, MB",
    ]);
    for (is_remote, size) in
        [false, true].into_iter().flat_map(|is_remote| SIZES.map(|size| (is_remote, size)))
    {
        let file = data::catalog(folder.path(), size);
        let store = is_remote.then(|| Oxigraph::holding(&folder.path().join(&file)));
        let kind = if is_remote { "Oxigraph" } else { "embedded" };
        let began = Instant::now();
        let mut client = match &store {
            Some(store) => started(&folder, &store.dataset("d")),
            None => loaded(&folder, &file, ""),
        };
        let ready = began.elapsed().as_secs_f64();
        let arguments = json!({ "output_file": format!("{kind}{size}.nt"), "limit": 2 * size });
        let (exported, export) = client.call("graph_get", &arguments);
        assert!(exported["has_more"] == false, "{exported}");
        print!(
            "| {kind} | {} | {ready:.2} | {:.2} | {:.0} ",
            exported["triple_count"],
            export.as_secs_f64(),
            client.peak()
        );
        let (report, validation) = client.call("shacl_validate", &json!({ "fullGraph": true }));
        println!(
            "| {:.2} | {} | {:.0} |",
            validation.as_secs_f64(),
            report["violationCount"],
            client.peak()
        );
    }
}

pub fn inference() {
    let folder = TempDir::new().unwrap();
    header(&[
        "Triples",
        "Level",
        "Triples, including inferred",
        "Count, s",
        "Peak, MB",
        "Repeated query ÷ plain",
        "New query ÷ plain",
    ]);
    for size in SIZES {
        let file = data::catalog(folder.path(), size);
        for level in ["none", "rdfs", "owl", "custom"] {
            let mut client = loaded(&folder, &file, "");
            let mut ask = |level, query: &str| {
                client.call(
                    "sparql_query",
                    &json!({ "query": query, "inferenceLevel": level, "format": "csv" }),
                )
            };
            let (counted, build) = ask(level, "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }");
            assert!(counted["warning"].is_null(), "{counted}");
            let count = counted["body"].as_str().unwrap().lines().nth(1).unwrap();
            let mut ratio = |tables: fn(usize) -> usize| {
                let query = |round| columns_query(tables(round));
                // Each side has queries of its own, since the guard remembers what it has checked.
                let (inferred, plain): (Vec<_>, Vec<_>) = (0..500)
                    .map(|round| {
                        (ask(level, &query(2 * round)).1, ask("none", &query(2 * round + 1)).1)
                    })
                    .unzip();
                median(inferred) / median(plain)
            };
            let repeated = ratio(|_| 0);
            let new = ratio(|round| round);
            println!(
                "| {size} | {level} | {count} | {:.2} | {:.0} | {repeated:.2} | {new:.2} |",
                build.as_secs_f64(),
                client.peak()
            );
        }
    }
}

fn columns_query(table: usize) -> String {
    let has_column = "<https://open-metadata.org/ontology/hasColumn>";
    format!("SELECT ?c {{ <urn:bench:t{table}> {has_column} ?c }}")
}
