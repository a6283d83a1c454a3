//! Search by meaning, with a scripted embeddings API.

use serde_json::{Value, json};

use crate::harness::script::{Reply, Request, Script};
use crate::harness::{Server, assert_mentions, each, eventually};
use crate::search::found;

const DATA: &str = ":car rdfs:label 'Automobile' . :dog rdfs:label 'Hound' . \
                    :film rdfs:label 'Car' . :truck a :Heavy ; rdfs:label 'Lorry vehicle' .";

/// Each list is one dimension of the scripted model.
const SENSES: [&[&str]; 3] =
    [&["automobile", "vehicle", "motorcar"], &["hound", "puppy", "terrier"], &["car", "film"]];

fn inputs(request: &Request) -> Vec<String> {
    let body: Value = serde_json::from_str(&request.body).unwrap();
    serde_json::from_value(body["input"].clone()).unwrap()
}

/// The vectors come in reverse order, as their `index` allows.
fn embed(request: &Request, senses: &[&[&str]]) -> Reply {
    let mut data = Vec::new();
    for (index, text) in inputs(request).iter().enumerate().rev() {
        let text = text.to_lowercase();
        let has = |words: &&[&str]| f32::from(text.split(' ').any(|word| words.contains(&word)));
        data.push(
            json!({ "index": index, "embedding": senses.iter().map(has).collect::<Vec<_>>() }),
        );
    }
    Reply::new(200, "application/json", json!({ "data": data }))
}

async fn api() -> Script {
    Script::start(|request, _| embed(request, &SENSES)).await
}

fn table(api: &Script) -> String {
    format!(
        "[embeddings]\nmodel = 'm'\nurl = '{}/v1'\ntoken_env = 'STORE_SECRET'\ncache_dir = 'cache'",
        api.url
    )
}

async fn server(api: &Script) -> Server {
    Server::embedded(DATA, &format!("writable = true\n{}", table(api))).await
}

async fn by_meaning(server: &Server, text: &str) -> Vec<String> {
    found(server, json!({ "text": text, "fresh": true })).await
}

fn texts_since(api: &Script, requests: usize) -> Vec<String> {
    api.requests()[requests..].iter().flat_map(inputs).collect()
}

#[tokio::test]
async fn a_synonym_is_found_and_says_why() {
    let api = api().await;
    let server = server(&api).await;
    assert!(api.requests().is_empty());
    let result = server.ok("entity_search", json!({ "text": "puppy", "fresh": true })).await;
    assert_eq!(each(&result["results"], "label"), ["Hound"]);
    assert_eq!(result["results"][0]["matched"]["by_meaning"], true);
    assert!(result["warning"].is_null(), "{result}");
    let request = &api.requests()[0];
    assert!(request.target.ends_with("/v1/embeddings"));
    assert_eq!(request.headers["authorization"], "Bearer writer-secret");
    let typed = json!({ "text": "motorcar", "type": "Heavy" });
    assert_eq!(found(&server, typed).await, ["truck"]);
}

#[tokio::test]
async fn an_exact_name_stays_first() {
    // Its model takes the film for something else, and the hound for what was asked.
    let api = Script::start(|request, _| embed(request, &[&["cars", "hound"], &["car"]])).await;
    assert_eq!(by_meaning(&server(&api).await, "cars").await[0], "film");
}

#[tokio::test]
async fn only_new_texts_are_sent_after_a_write_or_a_restart() {
    let api = api().await;
    let server = server(&api).await;
    by_meaning(&server, "puppy").await;
    let before = api.requests().len();
    server.update("DELETE WHERE { :dog ?p ?o } ; INSERT DATA { :rex rdfs:label 'Terrier' }").await;
    assert_eq!(by_meaning(&server, "puppy").await, ["rex"]);
    assert_eq!(texts_since(&api, before), ["terrier"]);

    let before = api.requests().len();
    let restarted = Server::open(server.folder.clone()).await;
    assert_eq!(by_meaning(&restarted, "puppy").await, ["dog"]);
    assert_eq!(texts_since(&api, before), ["puppy"]);
}

#[tokio::test]
async fn words_answer_while_the_vectors_are_made() {
    let api = Script::start(|request, number| match number {
        0 => embed(request, &SENSES).held(),
        _ => embed(request, &SENSES),
    })
    .await;
    let server = server(&api).await;
    let result = server.ok("entity_search", json!({ "text": "vehicle" })).await;
    assert_eq!(each(&result["results"], "label"), ["Lorry vehicle"]);
    assert_mentions(&result, "warning", "texts have their vectors");
    api.release();
    eventually("meaning answers too", async || {
        found(&server, json!({ "text": "vehicle" })).await == ["truck", "car"]
    })
    .await;
}

#[tokio::test]
async fn words_answer_while_the_api_fails_and_no_secret_shows() {
    let json = |body| Reply::new(200, "application/json", body);
    for (reply, cause) in [
        (Reply::new(400, "text/plain", "no model m for writer-secret"), "no model m for ***"),
        (Reply::new(401, "text/plain", "bad key writer-secr"), "401"),
        (json("<html>"), "has no `data`"),
        (json(r#"{"data": []}"#), "another number of vectors"),
    ] {
        let api = Script::always(reply).await;
        let server = server(&api).await;
        let result = server.ok("entity_search", json!({ "text": "hound", "fresh": true })).await;
        assert_eq!(each(&result["results"], "label"), ["Hound"]);
        assert_mentions(&result, "warning", cause);
        assert!(!result.to_string().contains("writer-secr"), "{result}");
        assert!(!server.check().await.status.success());
    }
}

#[tokio::test]
async fn a_busy_api_is_asked_again() {
    let api = Script::start(|request, number| match number {
        0 => Reply::new(429, "text/plain", "slow down"),
        _ => embed(request, &SENSES),
    })
    .await;
    assert_eq!(by_meaning(&server(&api).await, "puppy").await, ["dog"]);
}

#[tokio::test]
async fn vectors_of_another_size_replace_the_old_ones() {
    let api = Script::start(|request, number| embed(request, &SENSES[..3 - number.min(1)])).await;
    let server = server(&api).await;
    let result = server.ok("entity_search", json!({ "text": "puppy", "fresh": true })).await;
    assert_mentions(&result, "warning", "changed their size");
    assert_eq!(by_meaning(&server, "puppy").await, ["dog"]);
}

#[tokio::test]
async fn examples_are_found_by_meaning() {
    let api = api().await;
    let config = format!("[datasets.d]\nkind = 'embedded'\nexamples = ['q']\n{}", table(&api));
    let files = [("q/a.rq", "# Each automobile\nASK {}"), ("q/b.rq", "# Each hound\nASK {}")];
    let server = Server::with_files(&config, &files).await;
    let asked = json!({ "question": "who has a puppy", "fresh": true });
    let result = server.ok("query_examples", asked).await;
    assert_eq!(each(&result["examples"], "question"), ["Each hound"]);
}

#[tokio::test]
async fn a_question_finds_schema_terms_by_meaning() {
    let api = api().await;
    let data = ":a a :Automobile ; :wheels 4 . :b a :Hound ; :legs 4 .";
    let server = Server::embedded(data, &table(&api)).await;
    let asked = json!({ "question": "where is my puppy", "fresh": true });
    let classes = each(&server.ok("dataset_schema", asked).await["classes"], "uri");
    assert!(matches!(&classes[..], [only] if only.ends_with("Hound")), "{classes:?}");
}

#[tokio::test]
async fn a_flawed_table_is_refused_with_its_cause() {
    let server = Server::embedded("", "").await;
    for (keys, cause) in [
        ("model = 'MiniLM'", "neither a folder nor a Hugging Face name"),
        ("model = '../a/b'", "neither a folder nor a Hugging Face name"),
        ("model = '.'", "has no config.json"),
        ("model = 'a/b'\ntoken_env = 'STORE_SECRET'", "needs `embeddings.url`"),
        ("model = 'm'\nurl = 'http://127.0.0.1:1'\ntoken_env = 'UNSET'", "UNSET, which is not set"),
    ] {
        let config = format!("[datasets.d]\nkind = 'embedded'\n[embeddings]\n{keys}");
        std::fs::write(server.path("config.toml"), config).unwrap();
        let said = String::from_utf8(server.check().await.stderr).unwrap();
        assert!(said.contains(cause), "{said}");
    }
}
