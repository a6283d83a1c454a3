//! CK25's queries on its three parts, beside the same on one store that holds everything.

use std::cell::RefCell;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::{Client, sparqlmux};
use crate::measure::{Contestant, header, interleaved};
use crate::store::{Oxigraph, ck25};

const PARTS: [&str; 3] = ["people", "products", "suppliers"];
const ROUNDS: usize = 5;

pub fn run() {
    let parts = PARTS.map(|name| (name, Oxigraph::holding(&ck25(&format!("split/{name}.ttl")))));
    let stores: Vec<_> = parts.into_iter().chain([("whole", Oxigraph::ck25())]).collect();
    let config: String =
        stores.iter().map(|(name, store)| store.dataset(name) + "cache_ttl_s = 0\n").collect();
    let folder = TempDir::new().unwrap();
    let client = RefCell::new(Client::start(sparqlmux(folder.path(), &config)));
    let cases: Vec<Value> =
        serde_json::from_slice(&std::fs::read(ck25("queries.json")).unwrap()).unwrap();
    let mut whole = Vec::new();
    let mut split = Vec::new();
    for case in &cases {
        let tool = if case["result"].is_boolean() { "sparql_ask" } else { "sparql_select" };
        // Oxigraph lacks this cast, which a join evaluates locally.
        let query = case["query"].as_str().unwrap();
        let for_store = query.replace("xsd:int(", "xsd:integer(");
        let one = json!({ "query": for_store, "dataset": "whole" });
        let all = json!({ "query": query, "datasets": PARTS });
        let ask = |arguments: &Value| client.borrow_mut().call(tool, arguments);
        let expected = ask(&one).0;
        let joined = ask(&all).0;
        let same = |field| expected[field] == joined[field];
        assert!(
            same("result") && same("has_more") && (same("count") || joined["has_more"] == true),
            "{query}"
        );
        let mut contestants: [Contestant<'_>; 2] =
            [Box::new(|| ask(&one).1), Box::new(|| ask(&all).1)];
        let medians = interleaved(ROUNDS, &mut contestants);
        whole.push(medians[0]);
        split.push(medians[1]);
    }
    let mut ratios: Vec<_> = split.iter().zip(&whole).map(|(split, whole)| split / whole).collect();
    header(&[&format!("Over {} queries", cases.len()), "Geometric mean", "Median", "Highest"]);
    for (name, values) in [
        ("One store, ms", &mut whole),
        ("Three stores, ms", &mut split),
        ("Three ÷ one", &mut ratios),
    ] {
        values.sort_by(f64::total_cmp);
        let mean = (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp();
        println!(
            "| {name} | {mean:.1} | {:.1} | {:.1} |",
            values[values.len() / 2],
            values[values.len() - 1]
        );
    }
}
