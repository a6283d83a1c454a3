//! `total` and `compact` on `sparql_select`.

use serde_json::{Value, json};

use crate::harness::rdf::PREFIXES;
use crate::harness::real::Stores;
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, each};

fn numbers() -> String {
    (0..30).map(|n| format!(":n{n} :value {n} ; :rest {} . ", n % 4)).collect()
}

async fn assert_totals(server: &Server, scope: Value) {
    for (query, total) in [
        ("SELECT * FROM :g { ?s :value ?v }", 30),
        ("SELECT ?s FROM NAMED :g FROM :g WHERE { GRAPH ?g { ?s :value ?_count } } # end", 30),
        ("SELECT DISTINCT ?r FROM :g { ?s :rest ?r } ORDER BY ?r", 4),
        ("SELECT ?r (COUNT(*) AS ?n) FROM :g { ?s :rest ?r } GROUP BY ?r ORDER BY ?n ?r", 4),
        ("SELECT ?s FROM :g { ?s :value ?v } ORDER BY DESC(?v) LIMIT 7", 7),
        ("SELECT ?s FROM :g { ?s :value ?v } ORDER BY ?v LIMIT 20 OFFSET 25", 5),
        ("SELECT ?s ?r FROM :g { ?s :rest ?r } VALUES ?r { 0 1 }", 16),
        ("SELECT ?s FROM :g { ?s :value 3 }", 1),
        ("SELECT ?s FROM :g { ?s :value 99 }", 0),
    ] {
        for offset in [0, 40] {
            let mut arguments = scope.clone();
            arguments["query"] = format!("PREFIX : <http://example.org/> {query}").into();
            arguments["total"] = true.into();
            arguments["limit"] = 2.into();
            arguments["offset"] = offset.into();
            let result = server.ok("sparql_select", arguments).await;
            assert_eq!(result["total_count"], total, "{scope} {query}: {result}");
        }
    }
}

#[tokio::test]
async fn total_counts_the_rows_of_all_pages() {
    let data = format!(":g {{ {} }} :other :value 1 .", numbers());
    let server = Server::embedded(&data, "[datasets.e]\nkind = 'embedded'").await;
    assert_totals(&server, json!({ "dataset": "d" })).await;
    assert_totals(&server, json!({ "datasets": ["d", "e"] })).await;
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn real_stores_give_the_same_totals() {
    for store in &Stores::take().await.all {
        store.load(Some("http://example.org/g"), &format!("{PREFIXES}{}", numbers())).await;
        assert_totals(&Server::start(&store.table("scan = false")).await, json!({})).await;
    }
}

#[tokio::test]
async fn total_counts_what_is_inferred() {
    let server =
        Server::embedded(":A rdfs:subClassOf :B . :x a :A . :y a :A . :z a :B .", "").await;
    let query = "SELECT ?s { ?s a :B }";
    let arguments = json!({ "query": query, "limit": 1, "total": true, "inferenceLevel": "rdfs" });
    assert_eq!(server.ok("sparql_select", arguments).await["total_count"], 3);
}

#[tokio::test]
async fn a_whole_answer_needs_no_count_and_a_failed_count_leaves_the_page() {
    let store = Script::start(|request, _| match request.query().contains("COUNT") {
        true => Reply::new(500, "text/plain", "no"),
        false => Reply::rows([1, 2, 3]),
    })
    .await;
    let server = store.server("").await;
    let query = "SELECT ?x { ?x ?p ?o }";
    let whole = server.ok("sparql_select", json!({ "query": query, "total": true })).await;
    assert_eq!(whole["total_count"], 3);
    assert_eq!(store.requests().len(), 1);
    let part =
        server.ok("sparql_select", json!({ "query": query, "total": true, "limit": 2 })).await;
    assert_eq!(part["count"], 2);
    assert_eq!(part["total_count"], Value::Null);
    assert_mentions(&part, "warning", "could not be counted");
}

/// The values of `?o`, with each that starts with a listed prefix expanded.
fn expanded(page: &Value) -> Vec<String> {
    let expand = |value: String| {
        let name = value.split_once(':');
        let parts =
            name.and_then(|(prefix, local)| Some((page["prefixes"][prefix].as_str()?, local)));
        parts.map_or(value.clone(), |(namespace, local)| format!("{namespace}{local}"))
    };
    each(&page["rows"], "o").into_iter().map(expand).collect()
}

#[tokio::test]
async fn compact_rows_expand_to_the_plain_ones() {
    let data = ":a :p rdfs:label, 'rdfs:comment', 'http://example.org/text', :b, <owl:x>, \
                owl:Thing, <http://example.org/a(b)>, <http://other.example/id/1>, \
                <http://other.example/id/2>, [], 5 .";
    let server = Server::embedded(data, "").await;
    let query = "SELECT ?o { :a :p ?o }";
    let compact = server.ok("sparql_select", json!({ "query": query, "compact": true })).await;
    assert_eq!(expanded(&compact), server.column(query).await);
    let values = each(&compact["rows"], "o");
    for value in [":b", "rdfs:comment", "http://example.org/text"] {
        assert!(values.iter().any(|own| own == value), "{compact}");
    }
    assert_eq!(compact["prefixes"].as_object().unwrap().len(), 2, "{compact}");
    assert_eq!(server.select(query).await["prefixes"], Value::Null);
}

#[tokio::test]
async fn compact_pages_hold_more_and_keep_to_the_budget() {
    let iri = |n: usize| format!("<http://example.org/a/long/way/to/part{}/item{n}>", n / 25);
    let data: String = (0..400).map(|n| format!(":a :p {} . ", iri(n))).collect();
    let server = Server::embedded(&data, "").await;
    let query = "SELECT ?o { :a :p ?o }";
    let plain = server.pages("sparql_select", json!({ "query": query, "maxBytes": 1024 })).await;
    let arguments = json!({ "query": query, "maxBytes": 1024, "compact": true });
    let compact = server.pages("sparql_select", arguments).await;
    assert!(compact.len() * 3 < plain.len() * 2);
    for page in &compact {
        assert!(page["rows"].to_string().len() + page["prefixes"].to_string().len() <= 1024);
    }
    assert_eq!(compact.iter().flat_map(expanded).collect::<Vec<_>>(), server.column(query).await);
}
