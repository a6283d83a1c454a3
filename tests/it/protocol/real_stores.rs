//! Whole answers from real stores. Virtuoso stops at 10,000 rows, and rounds numbers.

use super::{ask, body, json, lines, numbers, post};
use crate::harness::http::Site;
use crate::harness::real::Stores;

const ROWS: usize = 10_400;
const NUMBER: f64 = 0.123_456_789_012_345_68;

#[tokio::test]
#[ignore = "needs the stores"]
async fn an_answer_past_a_stores_cap_is_whole_and_exact() {
    let stores = Stores::take().await;
    for store in &stores.all {
        // The number sorts after the first page, which then shows no need for its digits.
        let data = format!("{}<urn:z> <urn:value> {NUMBER:e} .", numbers(ROWS));
        store.load(Some("urn:g"), &data).await;
        let site = Site::start(&store.table("timeout_s = 120"), &[]).await;
        let path = "/sparql?default-graph-uri=urn:g";
        for modifiers in ["", "ORDER BY ?s", "ORDER BY ?p", "ORDER BY ?s LIMIT 20000"] {
            let query = format!("SELECT ?o {{ ?s ?p ?o }} {modifiers}");
            let context = format!("{}: {query}", store.name);
            let values = lines(&site, path, &query).await;
            let mut values: Vec<f64> = values.iter().map(|text| text.parse().unwrap()).collect();
            values.sort_by(f64::total_cmp);
            assert_eq!(values.remove(1), NUMBER, "{context}");
            assert!(values.into_iter().eq((0..ROWS).map(|row| row as f64)), "{context}");
        }

        let graph = ask(&site, path, "CONSTRUCT WHERE { ?s ?p ?o }", "application/n-triples").await;
        let is_success = graph.status().is_success();
        match graph.text().await {
            Ok(text) if is_success => assert_eq!(text.lines().count(), ROWS + 1, "{}", store.name),
            _ => assert!(store.is_virtuoso),
        }
    }
}

#[tokio::test]
#[ignore = "needs the stores"]
async fn an_update_reaches_each_store_with_its_graphs() {
    let stores = Stores::take().await;
    for store in &stores.all {
        store.load(Some("urn:g"), "<urn:a> <urn:p> 1 .").await;
        store.load(Some("urn:h"), "<urn:a> <urn:p> 2 .").await;
        let site = Site::start(&store.table("writable = true"), &[]).await;
        let copied = "SELECT ?o { GRAPH <urn:copy> { ?s ?p ?o } }";
        assert!(lines(&site, "/sparql", copied).await.is_empty());
        let update = "INSERT { GRAPH <urn:copy> { ?s ?p ?o } } WHERE { ?s ?p ?o }";
        let form = [("update", update), ("using-graph-uri", "urn:h")];
        body(post(&site, "/sparql", &form).send().await.unwrap()).await;
        assert_eq!(lines(&site, "/sparql", copied).await, ["2"], "{}", store.name);
        let found = ask(&site, "/sparql?default-graph-uri=urn:g", "ASK { ?s ?p 2 }", "*/*").await;
        assert_eq!(json(found).await["boolean"], false, "{}", store.name);
    }
}
