//! Search by meaning, with a real sentence model in the process.

use serde_json::json;

use crate::harness::{Server, assert_mentions, corpus, each};
use crate::search::found;

/// The model is downloaded once, and kept with the build.
pub const EMBEDDINGS: &str = concat!(
    "[embeddings]\nmodel = 'sentence-transformers/all-MiniLM-L6-v2'\ncache_dir = '",
    env!("CARGO_TARGET_TMPDIR"),
    "/embeddings'"
);

/// Classes of schema.org, each with a description. Model-labelled.
const DESCRIPTIONS: &str = include_str!("../fixtures/schemaorg-descriptions.tsv");

#[tokio::test]
#[ignore = "needs the corpus and a model"]
async fn a_description_finds_its_class_in_schema_org() {
    let file = corpus("published/schemaorg/schemaorg-current-https.ttl");
    let table = format!("[datasets.d]\nkind = 'embedded'\nfiles = [{file:?}]\ntimeout_s = 1500");
    let server = Server::start(&format!("{table}\n{EMBEDDINGS}")).await;
    let mut missed = Vec::new();
    for (class, text) in DESCRIPTIONS.lines().map(|line| line.split_once('\t').unwrap()) {
        let mut words = text.split(' ').filter(|word| word.len() > 3);
        assert!(words.all(|word| !class.to_lowercase().contains(word)), "{class}: {text}");
        let first = found(&server, json!({ "text": text, "limit": 5, "fresh": true })).await;
        if !first.contains(&class.into()) {
            missed.push(class);
        }
    }
    let all = DESCRIPTIONS.lines().count();
    println!(
        "schema.org's classes in the top 5: {} of {all}; missed: {missed:?}",
        all - missed.len()
    );
    assert!(all >= 40 && missed.len() * 5 <= all);
    for class in ["Person", "Event", "Car", "Review"] {
        assert_eq!(found(&server, json!({ "text": class, "limit": 1 })).await, [class]);
    }
}

#[tokio::test]
#[ignore = "needs a model"]
async fn a_downloaded_model_also_serves_as_a_folder() {
    let data = ":a rdfs:label 'Physician' . :b rdfs:label 'Bicycle' . :c rdfs:label 'Invoice' .";
    let named = Server::embedded(data, &format!("timeout_s = 600\n{EMBEDDINGS}")).await;
    assert!(named.check().await.status.success());
    let models = concat!(env!("CARGO_TARGET_TMPDIR"), "/embeddings/models/");
    let settings = EMBEDDINGS.replace("model = '", &format!("model = '{models}"));
    let server = Server::embedded(data, &format!("timeout_s = 600\n{settings}")).await;
    let asked = json!({ "text": "doctor", "limit": 1, "fresh": true });
    assert_eq!(found(&server, asked).await, ["a"]);
}

#[tokio::test]
async fn a_model_that_cannot_run_leaves_search_by_words() {
    let config = "[datasets.d]\nkind = 'embedded'\nfiles = ['d.nt']\n\
                  [embeddings]\nmodel = 'm'\ncache_dir = 'cache'";
    let files = [
        ("d.nt", "<urn:a> <urn:name> \"Hound\" ."),
        ("m/config.json", r#"{"model_type": "mpnet"}"#),
        ("m/tokenizer.json", ""),
        ("m/model.safetensors", ""),
    ];
    let server = Server::with_files(config, &files).await;
    let result = server.ok("entity_search", json!({ "text": "hound", "fresh": true })).await;
    assert_eq!(each(&result["results"], "label"), ["Hound"]);
    assert_mentions(&result, "warning", "of the type `mpnet`");
}
