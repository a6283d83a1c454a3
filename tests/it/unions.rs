//! `kind = "union"`, `members` and `disjoint`.

use serde_json::{Value, json};

use crate::harness::Server;
use crate::harness::rdf::PREFIXES;
use crate::harness::script::{Reply, Script};

const FLEET: &str =
    ":alma a :Ship ; rdfs:label 'Alma' ; :home :kiel . :Ship rdfs:subClassOf :Vessel .
    :log { :alma :built 1990 }";
const PORTS: &str =
    ":kiel a :Port ; rdfs:label 'Kiel Harbour' . :berta a :Ship . :alma a :Ship ; :flag 'DE' .";

/// `fleet`, `ports` and their union `all`. `more` continues the table of `ports`.
async fn start(more: &str) -> Server {
    let table = |name| {
        format!("[datasets.{name}]\nkind = 'embedded'\nwritable = true\nfiles = ['{name}.trig']\n")
    };
    let config = format!(
        "default_dataset = 'all'\n[datasets.all]\nkind = 'union'\nmembers = ['fleet', 'p*s']\n\
         prefixes = {{ ex = 'http://example.org/' }}\n{}{}{more}",
        table("fleet"),
        table("ports")
    );
    let files = [
        ("fleet.trig", format!("{PREFIXES}{FLEET}")),
        ("ports.trig", format!("{PREFIXES}{PORTS}")),
    ];
    Server::with_files(&config, &files).await
}

fn assert_has(result: &Value, parts: &[&str]) {
    for part in parts {
        assert!(result.to_string().contains(part), "{part} in {result}");
    }
}

#[tokio::test]
async fn every_read_tool_spans_the_members() {
    let server = start("").await;
    let alma = "http://example.org/alma";
    for (tool, arguments, parts) in [
        (
            "sparql_select",
            json!({ "query": "SELECT ?l { ex:alma ex:home/rdfs:label ?l }" }),
            &["Kiel Harbour", "sources"][..],
        ),
        ("sparql_describe", json!({ "resource_uri": alma }), &["Alma", "DE", "1990"]),
        ("entity_search", json!({ "text": "harbour" }), &["example.org/kiel"]),
        ("entity_neighborhood", json!({ "entityUri": alma }), &["Kiel Harbour", "DE"]),
        ("dataset_schema", json!({}), &["Ship", "Port", "flag", "home"]),
        ("graph_list", json!({}), &["example.org/log"]),
        ("graph_get", json!({ "graph_uri": "http://example.org/log" }), &["1990"]),
        ("endpoint_ping", json!({}), &["\"reachable\":true"]),
        ("dataset_list", json!({}), &["\"kind\":\"union\""]),
        (
            "sparql_query",
            json!({ "query": "SELECT ?v { ?v a ex:Vessel }", "inferenceLevel": "rdfs" }),
            &["alma", "berta"],
        ),
        (
            "sparql_select",
            json!({ "query": "SELECT * { ?s ex:flags ?f }" }),
            &["unknown_", "example.org/flag"],
        ),
        (
            "sparql_select",
            json!({ "dataset": "fleet", "query": "SELECT ?l { SERVICE <dataset:all> { ?s ex:flag ?f ; rdfs:label ?l } }" }),
            &["Alma"],
        ),
        (
            "sparql_select",
            json!({ "datasets": ["all", "fleet"], "query": "SELECT (COUNT(*) AS ?n) { ?s a ex:Ship }" }),
            &["\"n\":\"2\""],
        ),
    ] {
        assert_has(&server.ok(tool, arguments).await, parts);
    }
}

#[tokio::test]
async fn a_union_is_validated_as_one_graph() {
    let server = start("").await;
    let shapes = format!(
        "{PREFIXES} @prefix sh: <http://www.w3.org/ns/shacl#> .
         [] sh:targetClass :Ship ; sh:property [ sh:path :home ; sh:class :Port ; sh:minCount 1 ] ."
    );
    std::fs::write(server.path("shapes.ttl"), shapes).unwrap();
    let config = std::fs::read_to_string(server.path("config.toml")).unwrap();
    let config = config.replace("kind = 'union'", "kind = 'union'\nshapes = ['shapes.ttl']");
    std::fs::write(server.path("config.toml"), config).unwrap();
    let server = Server::open(server.folder.clone()).await;
    let report = server.ok("shacl_validate", json!({ "fullGraph": true })).await.to_string();
    assert!(report.contains("berta") && !report.contains("alma"), "{report}");
}

#[tokio::test]
async fn a_write_to_a_member_shows_in_what_is_derived_and_the_union_takes_none() {
    let server = start("").await;
    let search =
        async || server.ok("entity_search", json!({ "text": "Rostock" })).await.to_string();
    assert!(!search().await.contains("example.org/rostock"));
    let update = "INSERT DATA { <http://example.org/rostock> rdfs:label 'Rostock' }";
    server.fails("read_only", "sparql_update", json!({ "dataset": "all", "update": update })).await;
    server.ok("sparql_update", json!({ "dataset": "ports", "update": update })).await;
    assert!(search().await.contains("example.org/rostock"));
}

#[tokio::test]
async fn a_member_that_fails_is_named() {
    let store = Script::always(Reply::new(500, "text/plain", "broken")).await;
    let server = start(&format!("[datasets.piers]\nurl = '{}'", store.url)).await;
    for (tool, arguments) in [
        ("sparql_select", json!({ "query": "SELECT * { ?s a ?t }" })),
        ("sparql_describe", json!({ "resource_uri": "http://example.org/alma" })),
        ("dataset_schema", json!({})),
    ] {
        assert_eq!(server.fails("store_error", tool, arguments).await["source"], "piers", "{tool}");
    }
}

#[tokio::test]
async fn check_finds_a_broken_promise() {
    let kept = start("").await.check().await;
    assert!(kept.status.success());
    let broken = start("disjoint = true").await.check().await;
    let report = String::from_utf8(broken.stdout).unwrap();
    assert!(!broken.status.success());
    assert!(report.contains("ports: `disjoint` is set") && report.contains("alma"), "{report}");
}

#[tokio::test]
async fn a_wrong_table_is_refused_with_its_cause() {
    let server = start("").await;
    let base = "[datasets.a]\nkind = 'embedded'\n[datasets.off]\nkind = 'embedded'\nenabled = false\n[datasets.u]\n";
    for (table, cause) in [
        ("kind = 'union'", "needs `members`"),
        ("kind = 'union'\nmembers = ['a', 'b*']", "matches no enabled dataset"),
        ("kind = 'union'\nmembers = ['off']", "is disabled"),
        ("kind = 'union'\nmembers = ['u']", "is a union itself"),
        ("kind = 'union'\nmembers = ['a']\nwritable = true", "read-only"),
        ("kind = 'union'\nmembers = ['a']\nurl = 'http://127.0.0.1:1/'", "takes `members`"),
        ("kind = 'embedded'\nmembers = ['a']", "`members` needs"),
    ] {
        std::fs::write(server.path("config.toml"), format!("{base}{table}")).unwrap();
        let refusal = String::from_utf8(server.check().await.stderr).unwrap();
        assert!(refusal.contains(cause), "{table}: {refusal}");
    }
}
