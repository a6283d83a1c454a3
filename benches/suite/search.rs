//! The cost of indexing labels, and of searching them by words and by meaning.

use std::time::Duration;

use oxrdf::vocab::rdfs::LABEL;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::{Client, serving};
use crate::data;
use crate::measure::{header, median, quantile, sizes};

const SEARCHES: usize = 200;
const MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
const CACHE: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/embeddings");

/// Makes a text to search for from a label.
type Rewording = fn(&str) -> String;

pub fn by_words() {
    let folder = TempDir::new().unwrap();
    header(&["Labels", "Index, s", "Memory for it at peak, MB", "Text", "Median, ms", "p95, ms"]);
    for size in sizes(&[100_000, 1_000_000]) {
        let labels = data::labels(size);
        let mut client = holding(&folder, &labels, "");
        let before = client.peak();
        let (first, build) = client.call("entity_search", &json!({ "text": "warm" }));
        assert!(first["warning"].is_null(), "{first}");
        let memory = client.peak() - before;
        let rewordings: [(&str, Rewording); 3] = [
            ("a whole label", str::to_owned),
            ("with a typo", with_typo),
            ("one word", |label| label.split(' ').next().unwrap().to_owned()),
        ];
        for (name, reword) in rewordings {
            let times = searches(&mut client, &labels, reword);
            println!(
                "| {size} | {:.1} | {memory:.0} | {name} | {:.1} | {:.1} |",
                build.as_secs_f64(),
                median(times.clone()),
                quantile(times, 0.95)
            );
        }
    }
}

/// The model is kept under `target/tmp`. The vectors are made anew in each run.
pub fn by_meaning() {
    let settings = format!("embeddings = {{ model = '{MODEL}', cache_dir = '{CACHE}' }}");
    let words = english_words(&settings);
    header(&[
        "Labels",
        "Embedding all, s",
        "After a restart, s",
        "Peak, MB",
        "Median, ms",
        "p95, ms",
    ]);
    for size in sizes(&[100_000]) {
        let folder = TempDir::new().unwrap();
        let labels = data::labels_of(&words, size, data::Random(1));
        let build = until_ready(&mut holding(&folder, &labels, &settings));
        let mut client = holding(&folder, &labels, &settings);
        let restart = until_ready(&mut client);
        let times = searches(&mut client, &labels, with_typo);
        println!(
            "| {size} | {:.0} | {:.1} | {:.0} | {:.1} | {:.1} |",
            build.as_secs_f64(),
            restart.as_secs_f64(),
            client.peak(),
            median(times.clone()),
            quantile(times, 0.95)
        );
    }
}

/// The whole words in the model's vocabulary, the most common first. A first search downloads it.
fn english_words(settings: &str) -> Vec<String> {
    let folder = TempDir::new().unwrap();
    until_ready(&mut holding(&folder, &["first".into()], settings));
    let tokenizer = std::fs::read(format!("{CACHE}/models/{MODEL}/tokenizer.json")).unwrap();
    let tokenizer: Value = serde_json::from_slice(&tokenizer).unwrap();
    let is_word =
        |token: &&String| token.len() > 4 && token.bytes().all(|b| b.is_ascii_lowercase());
    tokenizer["model"]["vocab"].as_object().unwrap().keys().filter(is_word).cloned().collect()
}

/// An embedded dataset with one entity for each label. `settings` are for the top level.
fn holding(folder: &TempDir, labels: &[String], settings: &str) -> Client {
    let mut turtle = String::new();
    for (number, label) in labels.iter().enumerate() {
        let class = number % 20;
        turtle += &format!("<urn:bench:e{number}> a <urn:bench:C{class}> ; {LABEL} '{label}' .\n");
    }
    std::fs::write(folder.path().join("labels.ttl"), turtle).unwrap();
    let config = format!(
        "limits.max_copy_triples = 2000000\n{settings}\n\
         [datasets.d]\nkind = 'embedded'\nfiles = ['labels.ttl']\ntimeout_s = 7200"
    );
    // Vectors are kept under the path of the configuration.
    let path = folder.path().join("config.toml");
    std::fs::write(&path, config).unwrap();
    let mut client = Client::start(serving(folder.path(), &path));
    client.call("sparql_ask", &json!({ "query": "ASK {}" }));
    client
}

fn until_ready(client: &mut Client) -> Duration {
    let (first, time) = client.call("entity_search", &json!({ "text": "warm", "fresh": true }));
    assert!(first["warning"].is_null(), "{first}");
    time
}

/// The times of searches for labels from all over the list, none of which has been asked before.
fn searches(client: &mut Client, labels: &[String], reword: Rewording) -> Vec<Duration> {
    let search = |label: &String| {
        let (result, time) = client.call("entity_search", &json!({ "text": reword(label) }));
        assert!(result["warning"].is_null(), "{result}");
        time
    };
    labels.iter().step_by(labels.len() / SEARCHES).map(search).collect()
}

fn with_typo(label: &str) -> String {
    format!("{}{}", &label[..2], &label[3..])
}
