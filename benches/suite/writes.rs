//! What a small write costs, and the first calls after it, in a small dataset and in a large one.

use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::Client;
use crate::data;
use crate::growth::{loaded, started};
use crate::measure::{header, median};
use crate::store::Oxigraph;

const SIZES: [usize; 2] = [10_000, 1_000_000];
const ROUNDS: usize = 200;
const STEPS: [&str; 4] = ["The write", "First search", "First schema", "First inferred query"];

/// A writable catalog whose indexes are built.
struct Subject {
    client: Client,
    times: [Vec<Duration>; STEPS.len()],
    _store: Option<Oxigraph>,
    _folder: TempDir,
}

pub fn run() {
    header(&["Dataset", "Call", "10,000 triples, ms", "1,000,000 triples, ms", "Ratio"]);
    for (name, is_remote, settings) in [
        ("Embedded, `persist`", false, "persist = 'd.nq'"),
        ("The same with `history`", false, "persist = 'd.nq'\nhistory = 'd.history'"),
        ("Oxigraph, `history`", true, "history = 'd.history'"),
    ] {
        let mut subjects = SIZES.map(|size| Subject::new(size, is_remote, settings));
        for round in 1..=ROUNDS {
            // The sizes take turns at going first.
            for place in [round % 2, 1 - round % 2] {
                subjects[place].measure(round);
            }
        }
        for (step, call) in STEPS.iter().enumerate() {
            let [small, large] = subjects.each_ref().map(|own| median(own.times[step].clone()));
            println!("| {name} | {call} | {small:.2} | {large:.2} | {:.2} |", large / small);
        }
    }
}

impl Subject {
    fn new(size: usize, is_remote: bool, settings: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let file = data::catalog(folder.path(), size);
        let settings = format!("writable = true\ncache_ttl_s = 3600\n{settings}");
        let store = is_remote.then(|| Oxigraph::holding(&folder.path().join(&file)));
        let client = match &store {
            Some(store) => started(&folder, &(store.dataset("d") + &settings)),
            None => loaded(&folder, &file, &settings),
        };
        let mut subject = Self { client, times: <_>::default(), _store: store, _folder: folder };
        // The first round builds the indexes, and the first write saves all of the data.
        subject.measure(0);
        subject.times = <_>::default();
        subject
    }

    /// Adds a table with a label and a column. Each call must then show it.
    fn measure(&mut self, round: usize) {
        let number = 1_000_000 + round;
        let label = format!("ledger{number}");
        let update = format!(
            "PREFIX om: <https://open-metadata.org/ontology/> INSERT DATA {{ <urn:bench:t{number}> \
             a om:Table ; rdfs:label '{label}' ; om:hasColumn <urn:bench:new{number}> ; \
             <urn:round> {round} }}"
        );
        // A negated path cannot be rewritten, so it is answered from an inferred copy.
        let query = format!("SELECT * {{ <urn:bench:t{number}> !a ?o }}");
        let inferred = json!({ "query": query, "inferenceLevel": "owl" });
        let [_, found, schema, columns]: [Value; STEPS.len()] = [
            (0, "sparql_update", json!({ "update": update })),
            (1, "entity_search", json!({ "text": label })),
            (2, "dataset_schema", json!({})),
            (3, "sparql_query", inferred),
        ]
        .map(|(step, tool, arguments)| {
            let (result, time) = self.client.call(tool, &arguments);
            self.times[step].push(time);
            result
        });
        assert_eq!(found["results"][0]["label"], label);
        assert!(columns.to_string().contains(&format!("new{number}")), "{columns}");
        assert_eq!(uses_of_round(&schema), Some(round as u64 + 1), "{schema}");
    }
}

fn uses_of_round(schema: &Value) -> Option<u64> {
    let classes = schema["classes"].as_array()?.iter();
    let mut properties = classes.filter_map(|class| class["properties"].as_array()).flatten();
    properties.find(|property| property["uri"] == "urn:round")?["count"].as_u64()
}
