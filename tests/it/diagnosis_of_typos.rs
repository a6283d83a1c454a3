//! Typos in the blocks of CK25's queries, on embedded data and on the real stores.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::real::Stores;
use crate::harness::{Server, corpus, text};

const PV: &str = "http://ld.company.org/prod-vocab/";

/// The local names of the vocabulary's terms in a query.
fn names(query: &str) -> BTreeSet<&str> {
    let ends_name = |c: char| !c.is_alphanumeric() && c != '_';
    let names = query.split("pv:").filter_map(|rest| rest.split(ends_name).next());
    names.skip(1).filter(|name| name.len() > 1).collect()
}

/// The name with a letter dropped, doubled, or swapped with the one before.
fn misspelt(name: &str, way: usize) -> String {
    let mut letters: Vec<_> = name.chars().collect();
    let middle = letters.len() / 2;
    match way % 3 {
        0 if letters.len() > 2 => _ = letters.remove(middle),
        1 if letters[middle] != letters[middle - 1] => letters.swap(middle, middle - 1),
        _ => letters.insert(middle, letters[middle]),
    }
    String::from_iter(letters)
}

/// For each of the query's terms and each keyword: the query with a block in which the term is
/// misspelt, the typo, and the term.
fn with_typos(query: &str) -> Vec<(String, String, String)> {
    let (start, end) = query.split_at(query.rfind('}').unwrap());
    let mut broken = Vec::new();
    for name in names(query) {
        for keyword in ["OPTIONAL", "FILTER NOT EXISTS"] {
            let typo = misspelt(name, broken.len());
            let pattern = if name.starts_with(char::is_uppercase) {
                format!("?any a pv:{typo}")
            } else {
                format!("?any pv:{typo} ?thing")
            };
            let query = format!("{start} {keyword} {{ {pattern} }} {end}");
            broken.push((query, format!("<{PV}{typo}>"), format!("{PV}{name}")));
        }
    }
    broken
}

async fn assert_typos_are_named(place: &str, server: &Server) {
    let questions = std::fs::read(corpus("ck25/queries.json")).unwrap();
    let mut all = 0;
    let mut named = 0;
    let mut mended = 0;
    let mut remarks = Vec::new();
    for question in serde_json::from_slice::<Vec<Value>>(&questions).unwrap() {
        let query = text(&question, "query");
        let correct = server.call("sparql_query", json!({ "query": query })).await;
        assert!(!correct["diagnosis"].to_string().contains("unknown"), "{query}: {correct}");
        for cause in correct["diagnosis"].as_array().into_iter().flatten() {
            remarks.push(format!("{} {}", question["id"], text(cause, "kind")));
        }
        for (query, typo, term) in with_typos(query) {
            let result = server.call("sparql_query", json!({ "query": query })).await;
            // A store may refuse a query, or take too long over it.
            if result["success"] == false {
                continue;
            }
            let mut causes = result["diagnosis"].as_array().into_iter().flatten();
            let cause = causes.find(|cause| {
                text(cause, "kind").starts_with("unknown") && text(cause, "message").contains(&typo)
            });
            all += 1;
            named += usize::from(cause.is_some());
            mended += usize::from(cause.is_some_and(|cause| cause["suggestion"] == term));
        }
    }
    println!("{place}: of {all} typos, {named} are named, and {mended} with the right term");
    println!("{place}: the correct queries are told {remarks:?}");
    assert!(all > 200 && mended * 10 >= all * 9);
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn typos_in_ck25s_queries_are_named_on_embedded_data() {
    let path = corpus("ck25/prod-inst.ttl");
    let config = format!("[datasets.d]\nkind = 'embedded'\nfiles = [{path:?}]");
    assert_typos_are_named("embedded", &Server::start(&config).await).await;
}

#[tokio::test]
#[ignore = "needs the corpus and real stores"]
async fn typos_in_ck25s_queries_are_named_on_real_stores() {
    let data = std::fs::read_to_string(corpus("ck25/prod-inst.ttl")).unwrap();
    for store in &Stores::take().await.all {
        store.load(if store.is_virtuoso { Some("urn:ck25") } else { None }, &data).await;
        let server = Server::start(&store.table("timeout_s = 20\ncache_ttl_s = 3600")).await;
        server.ok("dataset_schema", json!({})).await;
        assert_typos_are_named(&store.name, &server).await;
    }
}
