//! Queries that people really run: CK25's and the SIB's.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::real::Stores;
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, corpus, text};

fn queries(path: &str) -> Vec<Value> {
    serde_json::from_slice(&std::fs::read(corpus(path)).unwrap()).unwrap()
}

/// Rows as a sorted list, with numbers to six digits.
fn normal(rows: impl Iterator<Item = Vec<Value>>) -> Vec<Vec<String>> {
    let cell = |value: &Value| {
        value
            .as_str()
            .and_then(|text| text.parse::<f64>().ok())
            .map_or_else(|| value.to_string(), |number| format!("{number:.5e}"))
    };
    let mut rows: Vec<Vec<_>> = rows.map(|row| row.iter().map(cell).collect()).collect();
    rows.sort();
    rows
}

/// The whole answer, or the error.
async fn answer(server: &Server, mut arguments: Value, question: &Value) -> Result<Value, Value> {
    arguments["query"] = question["query"].clone();
    let tool = if question.get("result").is_some() { "sparql_ask" } else { "sparql_select" };
    let first = server.call(tool, arguments.clone()).await;
    match &first["result"] {
        _ if first["success"] == false => return Err(first),
        Value::Null => assert_eq!(first["columns"], question["columns"]),
        result => return Ok(result.clone()),
    }
    let pages = match server.try_pages(tool, arguments.clone()).await {
        Ok(pages) => pages,
        // Without ORDER BY, a store may change its order between two pages. The error says to
        // start again.
        Err(error) => {
            assert_eq!(error["code"], "conflict", "{error}");
            arguments["fresh"] = true.into();
            server.pages(tool, arguments).await
        }
    };
    let rows = pages.iter().flat_map(|page| page["rows"].as_array().unwrap());
    Ok(comparable(question, rows.map(|row| row.as_object().unwrap().values().cloned().collect())))
}

fn comparable(question: &Value, rows: impl Iterator<Item = Vec<Value>>) -> Value {
    // Ties under LIMIT leave the rows open.
    if question["tied"] == true { json!(rows.count()) } else { json!(normal(rows)) }
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn ck25_gives_the_reference_answers_when_embedded() {
    let server = Server::start(&format!(
        "[datasets.d]\nkind = 'embedded'\ntimeout_s = 120\nfiles = [{:?}]",
        corpus("ck25/prod-inst.ttl")
    ))
    .await;
    assert_ck25(&server, json!({})).await;
}

/// `arguments` name the datasets.
pub async fn assert_ck25(server: &Server, arguments: Value) {
    let questions = queries("ck25/queries.json");
    assert_eq!(questions.len(), 50);
    for question in questions {
        let rows = || {
            question["rows"].as_array().unwrap().iter().map(|row| row.as_array().unwrap().clone())
        };
        let expected =
            question.get("result").cloned().unwrap_or_else(|| comparable(&question, rows()));
        assert_eq!(
            answer(server, arguments.clone(), &question).await,
            Ok(expected),
            "question {}",
            question["id"]
        );
    }
}

#[tokio::test]
#[ignore = "needs the corpus and real stores"]
async fn ck25_gives_what_each_store_gives_when_asked_directly() {
    let stores = Stores::take().await;
    let data = std::fs::read_to_string(corpus("ck25/prod-inst.ttl")).unwrap();
    for store in &stores.all {
        store.load(None, &data).await;
    }
    for (store, server) in stores.readers("timeout_s = 120").await {
        let mut refused = Vec::new();
        for question in queries("ck25/queries.json") {
            let direct = store.ask_directly(text(&question, "query")).await.map(|reply| {
                let row = |row: &Value| {
                    question["columns"]
                        .as_array()
                        .unwrap()
                        .iter()
                        .map(|name| row[name.as_str().unwrap()]["value"].clone())
                        .collect()
                };
                reply.get("boolean").cloned().unwrap_or_else(|| {
                    comparable(
                        &question,
                        reply["results"]["bindings"].as_array().unwrap().iter().map(row),
                    )
                })
            });
            let through = answer(&server, json!({ "dataset": store.name }), &question)
                .await
                .map_err(|error| {
                    assert_eq!(error["code"], "store_error", "{error}");
                    refused.push(question["id"].to_string());
                    error["http_status"].as_u64().unwrap() as u16
                });
            assert_eq!(through, direct, "question {} on {}", question["id"], store.name);
        }
        println!("{} refuses [{}]", store.name, refused.join(", "));
    }
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn every_sib_query_passes_the_guard_once_what_it_calls_is_allowed() {
    let queries = queries("sib-queries/queries.json");
    assert_eq!(queries.len(), 451);
    let store = Script::always(Reply::new(400, "text/plain", "arrived")).await;
    let (mut services, mut functions) = (BTreeSet::new(), BTreeSet::new());
    // Each round allows what the last one's errors named, as an operator would.
    loop {
        let allowed = services.len() + functions.len();
        let server = store
            .server(&format!(
                "functions = {:?}\n[service]\nallow = {:?}",
                Vec::from_iter(&functions),
                Vec::from_iter(&services)
            ))
            .await;
        let mut faults = Vec::new();
        for query in &queries {
            let result = server.call("sparql_query", json!({ "query": query["query"] })).await;
            let named =
                text(&result, "error").split(['<', '>']).nth(1).unwrap_or_default().to_owned();
            match text(&result, "code") {
                "store_error" => continue,
                "service_not_allowed" => services.insert(named),
                "unsafe_query" => functions.insert(named),
                _ => false,
            };
            faults.push(format!("{}: {result}", query["source"]));
        }
        if faults.is_empty() {
            return println!(
                "allowed {} services and {} functions",
                services.len(),
                functions.len()
            );
        }
        assert!(services.len() + functions.len() > allowed, "{}", faults.join("\n"));
    }
}
