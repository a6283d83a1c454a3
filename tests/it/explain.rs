//! The argument `explain` of the query tools.

use serde_json::json;

use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, text};

const DATA: &str = "@prefix : <https://example.org/> . :a :p :b, :c, :d . :b :q 1 .";
const PREFIX: &str = "PREFIX x: <https://example.org/>";

#[tokio::test]
async fn each_query_tool_gives_a_plan_in_place_of_its_answer() {
    let server = Server::embedded(DATA, "").await;
    for (tool, form, payload) in [
        ("sparql_select", "SELECT *", "rows"),
        ("sparql_ask", "ASK", "result"),
        ("sparql_construct", "CONSTRUCT { ?s x:r ?n }", "graph"),
        ("sparql_query", "SELECT *", "body"),
    ] {
        let query = format!("{PREFIX} {form} {{ ?s x:p ?o . ?o x:q ?n }}");
        let explained = server.ok(tool, json!({ "query": query, "explain": true })).await;
        assert!(text(&explained, "plan").starts_with("scan ?o "), "{explained}");
        assert_eq!(explained.get(payload), None);

        let answered = server.ok(tool, json!({ "query": query, "explain": false })).await;
        assert!(answered.get(payload).is_some(), "{answered}");
        assert_eq!(answered.get("plan"), None);
    }
}

#[tokio::test]
async fn a_query_that_would_never_end_is_explained_and_cut_to_the_budget() {
    let server = Server::embedded(DATA, "").await;
    let patterns: String = (0..300).map(|n| format!("?s{n} ?p{n} ?o{n} . ")).collect();
    let query = format!("SELECT (COUNT(*) AS ?n) {{ {patterns} }}");
    let arguments = json!({ "query": query, "explain": true, "maxBytes": 2000 });
    let result = server.ok("sparql_select", arguments).await;
    assert!(text(&result, "plan").len() <= 2000);
    assert_mentions(&result, "warning", "The plan is cut");
}

#[tokio::test]
async fn a_remote_store_is_asked_nothing() {
    let store = Script::always(Reply::rows(["x"])).await;
    let server = store.server("").await;
    for more in [json!({}), json!({ "inferenceLevel": "rdfs" }), json!({ "datasets": ["d"] })] {
        let mut arguments = json!({ "query": "SELECT * { ?s ?p ?o }", "explain": true });
        arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        assert_mentions(&server.ok("sparql_query", arguments).await, "plan", "query");
    }
    assert!(store.requests().is_empty());
}

#[tokio::test]
async fn a_query_that_would_be_refused_is_not_explained() {
    let server = Server::embedded(DATA, "").await;
    let arguments = json!({ "query": "SELECT * { ?s ?p }", "explain": true });
    server.fails("syntax_error", "sparql_select", arguments).await;
}
