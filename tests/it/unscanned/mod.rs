//! `scan = false`: no query of sparqlmux's own has a cost that grows with the store.
//!
//! The judge is [`Endless`], which runs each query. It shares no code with the rules by which
//! sparqlmux holds queries back.

mod calls;
mod rate;

use std::collections::BTreeSet;
use std::sync::Arc;

use rmcp::model::{GetPromptRequestParams, ReadResourceRequestParams};
use serde_json::json;
use spareval::QueryEvaluator;

use crate::harness::endless::Endless;
use crate::harness::real::{Store, Stores};
use crate::harness::script::Script;
use crate::harness::{Server, assert_mentions};
use calls::{Call, Outcome};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const ON_UNION: &str = "kind = 'oxigraph'\nunion_default_graph = true";

/// The demo's catalogue without end, in OpenMetadata's graphs or with its data in the default one.
fn catalogue(is_in_default_graph: bool) -> Arc<Endless> {
    let mut trig = String::new();
    for (file, graph) in [("catalog", "knowledge"), ("ontology", "ontology"), ("shapes", "shapes")]
    {
        let turtle = std::fs::read_to_string(format!("{ROOT}/demo/{file}.ttl")).unwrap();
        let (prefixes, triples): (Vec<_>, Vec<_>) =
            turtle.lines().partition(|line| line.starts_with("@prefix"));
        trig += &prefixes.join("\n");
        if !(is_in_default_graph && file == "catalog") {
            trig += &format!("<https://open-metadata.org/graph/{graph}>");
        }
        trig += &format!("{{\n{}\n}}\n", triples.join("\n"));
    }
    let starts = ["table", "column", "dashboard", "pipeline", "databaseSchema"]
        .map(|kind| format!("https://open-metadata.org/entity/{kind}/"));
    Endless::new(&trig, &starts.each_ref().map(String::as_str), QueryEvaluator::new())
}

/// The store as the dataset `d`, beside `people` and their union `both`.
async fn server(store: &Script, settings: &str) -> Server {
    server_with_stored_shapes(store, &format!("{settings}\nshapes = ['{ROOT}/demo/shapes.ttl']"))
        .await
}

async fn server_with_stored_shapes(store: &Script, settings: &str) -> Server {
    Server::start(&format!(
        "default_dataset = 'd'
         [datasets.people]
         kind = 'embedded'
         files = ['{ROOT}/demo/people.ttl']
         [datasets.both]
         kind = 'union'
         members = ['d', 'people']
         [datasets.d]
         url = '{}'
         scan = false
         writable = true
         validate_writes = true
         rules = ['builtin:openmetadata']
         {settings}",
        store.url
    ))
    .await
}

/// How sparqlmux reaches a real store.
fn settings_of(store: &Store) -> &'static str {
    if !store.is_virtuoso {
        return ON_UNION;
    }
    "kind = 'virtuoso'
     auth = { type = 'digest', username = 'writer', password_env = 'STORE_SECRET' }"
}

/// What is wrong with each call's result, and the queries that it sent and `scans` names.
async fn faults_of(
    server: &Server,
    calls: Vec<Call>,
    mut scans: impl FnMut() -> Vec<String>,
) -> Vec<String> {
    let mut faults = Vec::new();
    for Call { tool, mut arguments, outcome } in calls {
        if ["sparql_update", "graph_put", "graph_post", "graph_delete"].contains(&tool) {
            arguments["dataset"] = "d".into();
        }
        let result = server.call(tool, arguments.clone()).await;
        let shown = result.to_string();
        let is_right = match outcome {
            Outcome::Has(text) => result["success"] == true && shown.contains(text),
            Outcome::Refused => result["success"] == false && shown.contains("scan"),
        };
        if !is_right {
            faults.push(format!("{tool} {arguments} gave {shown:.700}"));
        }
        for query in scans() {
            faults.push(format!("{tool} {arguments} sent {query:.1500}"));
        }
    }
    faults
}

async fn assert_no_scans(calls: fn() -> Vec<Call>, is_in_default_graph: bool) {
    let catalogue = catalogue(is_in_default_graph);
    let store = catalogue.serve().await;
    let server =
        server(&store, if is_in_default_graph { "kind = 'oxigraph'" } else { ON_UNION }).await;
    let faults = faults_of(&server, calls(), || catalogue.take_scans()).await;
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

fn all_calls() -> Vec<Call> {
    let lists = [
        calls::discovery,
        calls::catalog,
        calls::queries,
        calls::inference,
        calls::validation_and_writes,
    ];
    lists.into_iter().flat_map(|list| list()).collect()
}

#[tokio::test]
async fn the_calls_cover_every_tool() {
    let store = catalogue(false).serve().await;
    let server = server(&store, ON_UNION).await;
    let listed: BTreeSet<_> = server.tools.iter().map(|tool| &*tool.name).collect();
    let calls = all_calls().into_iter().chain(calls::on_a_whole_graph());
    assert_eq!(calls.map(|call| call.tool).collect::<BTreeSet<_>>(), listed);
}

#[tokio::test]
async fn the_judge_notices_the_scans_of_a_store_that_allows_them() {
    let catalogue = catalogue(false);
    let store = catalogue.serve().await;
    store.server(ON_UNION).await.call("graph_list", json!({})).await;
    assert_eq!(catalogue.take_scans().len(), 1);
}

#[tokio::test]
async fn a_callers_own_scan_is_sent() {
    let catalogue = catalogue(false);
    let store = catalogue.serve().await;
    let query = "SELECT (COUNT(*) AS ?n) { ?table a om:Table }";
    server(&store, ON_UNION).await.call("sparql_select", json!({ "query": query })).await;
    assert_eq!(catalogue.take_scans().len(), 1);
}

#[tokio::test]
async fn discovery_sends_no_scan() {
    assert_no_scans(calls::discovery, false).await;
}

#[tokio::test]
async fn discovery_sends_no_scan_where_it_must_look_in_every_graph() {
    let outside_named_graphs = || {
        let mut calls = calls::discovery();
        calls.retain(|call| call.arguments["graph_uri"].is_null());
        calls
    };
    assert_no_scans(outside_named_graphs, true).await;
}

#[tokio::test]
async fn diagnosis_and_joins_send_no_scan() {
    assert_no_scans(calls::queries, false).await;
    assert_no_scans(calls::queries, true).await;
}

#[tokio::test]
async fn the_catalogue_tools_send_no_scan() {
    assert_no_scans(calls::catalog, false).await;
    assert_no_scans(calls::catalog, true).await;
}

#[tokio::test]
async fn a_listing_of_an_endless_catalogue_says_that_its_total_is_a_lower_bound() {
    let store = catalogue(false).serve().await;
    let result = server(&store, ON_UNION).await.ok("search_metadata", json!({})).await;
    assert_eq!(result["totalIsLowerBound"], true);
}

#[tokio::test]
async fn inference_sends_no_scan() {
    assert_no_scans(calls::inference, false).await;
    assert_no_scans(calls::inference, true).await;
}

#[tokio::test]
async fn validation_and_writes_send_no_scan() {
    assert_no_scans(calls::validation_and_writes, false).await;
    assert_no_scans(calls::on_a_whole_graph, false).await;
}

#[tokio::test]
async fn shapes_in_the_store_are_found_without_a_scan() {
    let catalogue = catalogue(false);
    let store = catalogue.serve().await;
    let server = server_with_stored_shapes(&store, ON_UNION).await;
    let faults =
        faults_of(&server, calls::validation_and_writes(), || catalogue.take_scans()).await;
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[tokio::test]
async fn resources_and_prompts_send_no_scan() {
    let catalogue = catalogue(false);
    let store = catalogue.serve().await;
    let server = server(&store, ON_UNION).await;
    let resources = server.client.list_all_resources().await.unwrap();
    assert_eq!(resources.len(), 3);
    for resource in resources {
        server.client.read_resource(ReadResourceRequestParams::new(&resource.uri)).await.unwrap();
    }
    let requests = store.requests().len();
    for prompt in server.client.list_all_prompts().await.unwrap() {
        server.client.get_prompt(GetPromptRequestParams::new(&prompt.name)).await.unwrap();
    }
    assert_eq!(store.requests().len(), requests);
    assert_eq!(catalogue.take_scans(), [""; 0]);
}

#[tokio::test]
async fn a_tag_on_too_many_entities_gives_a_marked_part_of_them() {
    let store = catalogue(false).serve().await;
    let server = server(&store, ON_UNION).await;
    let found = server.ok("find_by_tag", json!({ "tagFqn": "PII.Sensitive" })).await;
    assert_eq!(found["truncated"], true);
    assert_mentions(&found, "warning", "first 2000 entities");
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn real_stores_answer_every_tool_and_are_sent_no_scan() {
    let catalogue = catalogue(false);
    let mut faults = Vec::new();
    for store in &Stores::take().await.all {
        store.load_demo().await;
        let proxy = Script::in_front_of(&store.url).await;
        let server = server(&proxy, settings_of(store)).await;
        let mut judged = BTreeSet::new();
        let scans = || {
            for query in proxy.requests().iter().filter_map(|request| request.form("query")) {
                if judged.insert(query.clone()) {
                    catalogue.answer(&query, true);
                }
            }
            catalogue.take_scans()
        };
        for fault in faults_of(&server, all_calls(), scans).await {
            faults.push(format!("{}: {fault}", store.name));
        }
        assert!(judged.len() > 50, "the proxy saw {} queries", judged.len());
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}
