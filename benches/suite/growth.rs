//! How the cost of work on a whole dataset grows with its size.

use serde_json::json;
use tempfile::TempDir;

use crate::client::{Client, sparqlmux};
use crate::data;
use crate::measure::{header, median, quantile};

const SIZES: [usize; 2] = [100_000, 1_000_000];

/// A loaded embedded dataset with the demo's ontology and shapes. `settings` continue its table.
fn loaded(folder: &TempDir, file: &str, settings: &str) -> Client {
    let demo = concat!(env!("CARGO_MANIFEST_DIR"), "/demo");
    let config = format!(
        "limits.max_copy_triples = 2000000\n[datasets.d]\nkind = 'embedded'\ntimeout_s = 1200\nfiles = ['{file}']\n\
         ontology = ['{demo}/ontology.ttl']\nshapes = ['{demo}/shapes.ttl']\nrules = ['builtin:openmetadata']\n{settings}"
    );
    let mut client = Client::start(sparqlmux(folder.path(), &config));
    client.call("sparql_ask", &json!({ "query": "ASK {}" }));
    client
}

pub fn inference() {
    let folder = TempDir::new().unwrap();
    header(&[
        "Triples",
        "Level",
        "With inference",
        "Build, s",
        "Peak, MB",
        "Repeated query ÷ plain",
        "New query ÷ plain",
    ]);
    for size in SIZES {
        let file = data::catalog(folder.path(), size);
        for level in ["none", "rdfs", "owl", "custom"] {
            let mut client = loaded(&folder, &file, "");
            let mut ask = |level, query: &str| {
                client.call("sparql_query", &json!({ "query": query, "inferenceLevel": level, "format": "csv" }))
            };
            let (first, build) = ask(level, "ASK {}");
            assert!(first["warning"].is_null(), "{first}");
            let count = ask(level, "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }").0["body"]
                .as_str()
                .unwrap()
                .lines()
                .nth(1)
                .unwrap()
                .to_owned();
            let mut ratio = |tables: fn(usize) -> usize| {
                let query = |round| {
                    format!(
                        "SELECT ?c {{ <urn:bench:t{}> <https://open-metadata.org/ontology/hasColumn> ?c }}",
                        tables(round)
                    )
                };
                // Each side has queries of its own, since the guard remembers what it has checked.
                let (inferred, plain): (Vec<_>, Vec<_>) = (0..500)
                    .map(|round| (ask(level, &query(2 * round)).1, ask("none", &query(2 * round + 1)).1))
                    .unzip();
                median(inferred) / median(plain)
            };
            let (repeated, new) = (ratio(|_| 0), ratio(|round| round));
            println!(
                "| {size} | {level} | {count} | {:.2} | {:.0} | {repeated:.2} | {new:.2} |",
                build.as_secs_f64(),
                client.peak()
            );
        }
    }
}

pub fn persist() {
    header(&["Triples", "One write, ms"]);
    for size in [10_000].into_iter().chain(SIZES) {
        let folder = TempDir::new().unwrap();
        let mut client = loaded(&folder, &data::catalog(folder.path(), size), "writable = true\npersist = 'd.nq'");
        let write = |number| {
            client.call("sparql_update", &json!({ "update": format!("INSERT DATA {{ <urn:a> <urn:b> {number} }}") })).1
        };
        println!("| {size} | {:.0} |", median((0..9).map(write)));
    }
}

pub fn search() {
    let folder = TempDir::new().unwrap();
    header(&["Labels", "Index, s", "Memory for it at peak, MB", "Text", "Median, ms", "p95, ms"]);
    for size in SIZES {
        let labels = data::labels(size);
        let triple = |(number, label)| {
            format!(
                "<urn:bench:e{number}> a <urn:bench:C{}> ; <http://www.w3.org/2000/01/rdf-schema#label> '{label}' .\n",
                number % 20
            )
        };
        std::fs::write(folder.path().join("labels.ttl"), labels.iter().enumerate().map(triple).collect::<String>())
            .unwrap();
        let mut client = loaded(&folder, "labels.ttl", "");
        let before = client.peak();
        let (first, build) = client.call("entity_search", &json!({ "text": "warm" }));
        assert!(first["warning"].is_null(), "{first}");
        let memory = client.peak() - before;
        type Change = fn(&str) -> String;
        let texts: [(&str, Change); 3] = [
            ("a whole label", str::to_owned),
            ("with a typo", |label| format!("{}{}", &label[..2], &label[3..])),
            ("one word", |label| label.split(' ').next().unwrap().to_owned()),
        ];
        for (name, change) in texts {
            let search = |label: &String| client.call("entity_search", &json!({ "text": change(label) })).1;
            let times: Vec<_> = labels.iter().step_by(size / 200).map(search).collect();
            println!(
                "| {size} | {:.1} | {memory:.0} | {name} | {:.1} | {:.1} |",
                build.as_secs_f64(),
                median(times.clone()),
                quantile(times, 0.95)
            );
        }
    }
}
