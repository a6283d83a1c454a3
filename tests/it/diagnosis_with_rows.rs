//! The word that comes with an answer which is not empty, and may mislead.

use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::rdf::PREFIXES;
use crate::harness::real::Stores;
use crate::harness::simulated::Simulated;
use crate::harness::{Server, assert_mentions, each, eventually, text};

const DATA: &str = "
    :Sensor rdfs:subClassOf :Point . :Thermometer rdfs:subClassOf :Sensor .
    :Office rdfs:subClassOf :Room . :Boiler rdfs:subClassOf :Equipment .
    :retiredOn a rdf:Property . :Spare a owl:Class .
    :s1 a :Sensor ; :serial 'a' ; :rank 1 ; :locatedIn :hall .
    :t1 a :Thermometer ; :serial 'b' ; :rank 2 ; :locatedIn :study ; :watches :b1 .
    :t2 a :Thermometer ; :serial 'c' ; :rank 2 ; :locatedIn :study .
    :hall a :Room ; :area 40 . :study a :Room, :Office . :b1 a :Boiler .
    :odd a [] ; :oddity 1 .";

/// A query, the one kind of cause that it gets, and its suggestion.
type Expected = (&'static str, &'static str, &'static str);

const SUBCLASSES: &str = "more_with_subclasses";

/// These need no more than the answer's own request, or probes after a count of zero.
const WITHOUT_A_SCHEMA: [Expected; 10] = [
    ("SELECT (COUNT(*) AS ?n) { ?s :seriall ?o }", "unknown_predicate", ":serial"),
    ("SELECT (COUNT(?s) AS ?n) { ?s :serial 'z' }", "empty_pattern", ""),
    (
        "SELECT (COUNT(?o) AS ?n) { ?s :rank 1 OPTIONAL { ?s :aera ?o } }",
        "unknown_predicate",
        ":area",
    ),
    ("SELECT ?s { ?s :rank ?r FILTER EXISTS { ?s :wathces ?o } }", "unknown_predicate", ":watches"),
    (
        "SELECT (COUNT(*) AS ?n) { ?s a :Point }",
        SUBCLASSES,
        "?s <rdf:type>/<rdfs:subClassOf>* <:Point>",
    ),
    (
        "SELECT ?s { ?s a :Sensor ; :watches ?b }",
        SUBCLASSES,
        "?s <rdf:type>/<rdfs:subClassOf>* <:Sensor>",
    ),
    ("SELECT ?s ?r { ?s :rank ?r } ORDER BY ?r LIMIT 2", "tie_at_limit", ""),
    ("SELECT ?s ?r { ?s :rank ?r } ORDER BY ?r LIMIT 1 OFFSET 1", "tie_at_limit", ""),
    (
        "SELECT ?r (COUNT(?s) AS ?n) { ?s :serial ?r } GROUP BY ?r ORDER BY DESC(COUNT(?s)) LIMIT 1",
        "tie_at_limit",
        "",
    ),
    (
        "SELECT ?r (COUNT(?s) AS ?n) { ?s :rank ?r } GROUP BY ?r HAVING (?n > 5)",
        "alias_in_having",
        "COUNT(?s)",
    ),
];

/// A remote store's schema must have been read for these.
const WITH_A_SCHEMA: [Expected; 6] = [
    ("SELECT * { ?s :rank ?r OPTIONAL { ?s :serail ?n } }", "unknown_predicate", ":serial"),
    ("SELECT * { ?s :rank ?r OPTIONAL { ?s :locatedIn/:aera ?n } }", "unknown_predicate", ":area"),
    ("SELECT * { ?s :rank ?r OPTIONAL { ?s :rank|:serail ?n } }", "unknown_predicate", ":serial"),
    ("SELECT * { ?s :rank ?r MINUS { ?s a :Termometer } }", "unknown_class", ":Thermometer"),
    ("ASK { ?s :rank ?r FILTER NOT EXISTS { ?s :watchs [] } }", "unknown_predicate", ":watches"),
    ("SELECT ?s { ?s a :Sensor ; :serial ?n }", SUBCLASSES, "*"),
];

const IN_PROCESS_ONLY: [Expected; 4] = [
    ("SELECT ?s { ?s :rank ?r FILTER NOT EXISTS { ?s :locatedIn :hal } }", "unknown_iri", ":hall"),
    ("SELECT ?s { ?s :rank ?r } ORDER BY DESC(?r) LIMIT 1", "tie_at_limit", ""),
    ("SELECT DISTINCT ?s { ?s :rank ?r ; ?p ?o } ORDER BY (0 - ?r) LIMIT 1", "tie_at_limit", ""),
    ("SELECT ?r { ?s :serial ?r } GROUP BY ?r ORDER BY COUNT(*) LIMIT 2", "tie_at_limit", ""),
];

const BEYOND_REPROACH: [&str; 19] = [
    "SELECT * { ?s :area ?a FILTER NOT EXISTS { ?s a :Sensor } }",
    "SELECT * { ?s :locatedIn ?room OPTIONAL { ?room a :Point } }",
    "SELECT * { ?s :rank ?r OPTIONAL { ?s :watches ?o } }",
    "SELECT * { ?s :rank ?r OPTIONAL { ?s :oddity ?o } }",
    "SELECT * { ?s :rank ?r FILTER NOT EXISTS { ?s :retiredOn ?day } }",
    "SELECT * { ?s :rank ?r MINUS { ?s a :Spare } }",
    "SELECT * { ?s :rank ?r OPTIONAL { ?s :serial|rdfs:label ?name } }",
    "SELECT * { ?s :rank ?r OPTIONAL { { ?s :serial ?n } UNION { ?s foaf:name ?n } } }",
    "SELECT ?s { ?s a :Room }",
    "SELECT ?s { ?s a :Sensor ; :serial 'a' }",
    "SELECT ?s { ?s a ?class . ?class rdfs:subClassOf ?parent . ?other a :Sensor }",
    "SELECT ?s { { ?s a :Sensor } UNION { ?s a :Thermometer } }",
    "ASK { ?s a :Sensor }",
    "SELECT ?s ?r { ?s :rank ?r } ORDER BY ?r LIMIT 1",
    "SELECT ?s ?r { ?s :rank ?r } ORDER BY DESC(?r) LIMIT 2",
    "SELECT ?s ?r { ?s :rank ?r } ORDER BY ?r ?s LIMIT 2",
    "SELECT ?r { ?s :rank ?r } ORDER BY ?r LIMIT 2",
    "SELECT DISTINCT ?o { ?s :rank ?r ; :locatedIn ?o } ORDER BY DESC(?r) LIMIT 1",
    "SELECT (COUNT(*) AS ?n) { ?s :rank ?r FILTER(?r > 7) }",
];

async fn diagnosis(server: &Server, scope: &Value, query: &str) -> Value {
    let mut arguments = scope.clone();
    arguments["query"] = format!("PREFIX : <http://example.org/> {query}").into();
    server.ok("sparql_query", arguments).await["diagnosis"].clone()
}

async fn assert_named(server: &Server, scope: &Value, cases: &[Expected]) {
    for (query, kind, suggestion) in cases {
        let found = diagnosis(server, scope, query).await;
        assert_eq!(found[0]["kind"], *kind, "{scope} {query}: {found}");
        let suggested = found[0]["suggestion"].as_str().unwrap_or_default();
        let suggested = suggested
            .replace("http://example.org/", ":")
            .replace("http://www.w3.org/1999/02/22-rdf-syntax-ns#", "rdf:")
            .replace("http://www.w3.org/2000/01/rdf-schema#", "rdfs:");
        assert!(*suggestion == "*" || suggested == *suggestion, "{scope} {query}: {found}");
    }
}

async fn assert_silent(server: &Server, scope: &Value, queries: &[&str]) {
    for query in queries {
        assert_eq!(diagnosis(server, scope, query).await, Value::Null, "{scope} {query}");
    }
}

fn queries(cases: &[Expected]) -> Vec<&str> {
    cases.iter().map(|(query, ..)| *query).collect()
}

#[tokio::test]
async fn embedded_data_and_its_unions_need_no_schema() {
    let more =
        "[datasets.e]\nkind = 'embedded'\n[datasets.u]\nkind = 'union'\nmembers = ['d', 'e']";
    let server = Server::embedded(DATA, more).await;
    for scope in [json!({ "dataset": "d" }), json!({ "dataset": "u" })] {
        assert_named(&server, &scope, &WITHOUT_A_SCHEMA).await;
    }
    for scope in
        [json!({ "dataset": "d" }), json!({ "dataset": "u" }), json!({ "datasets": ["e", "d"] })]
    {
        assert_named(&server, &scope, &WITHOUT_A_SCHEMA[2..]).await;
        assert_named(&server, &scope, &WITH_A_SCHEMA).await;
        assert_named(&server, &scope, &IN_PROCESS_ONLY).await;
        assert_silent(&server, &scope, &BEYOND_REPROACH).await;
    }
}

#[tokio::test]
async fn subclasses_are_counted_and_followed_through_an_ontology_file() {
    let config = "[datasets.d]\nkind = 'embedded'\nfiles = ['d.ttl']\nontology = ['o.ttl']";
    let files = [
        ("d.ttl", format!("{PREFIXES} :a a :Low ; :in :r . :b a :Middle, :Low . :r a :Hall .")),
        (
            "o.ttl",
            format!(
                "{PREFIXES} :Low rdfs:subClassOf :Middle . :Middle rdfs:subClassOf :Top . \
                 :Hall rdfs:subClassOf :Room . :unused a rdf:Property ."
            ),
        ),
    ];
    let server = Server::with_files(config, &files).await;
    let none = diagnosis(&server, &json!({}), "SELECT (COUNT(*) AS ?n) { ?s a :Top }").await;
    assert_eq!(each(&none, "kind"), [SUBCLASSES]);
    assert_mentions(&none[0], "message", "2 instances");
    assert_eq!(none[0]["suggestion"], Value::Null, "the path would find nothing");
    let some = diagnosis(&server, &json!({}), "SELECT ?s { ?s a :Middle }").await;
    assert_mentions(&some[0], "message", "1 instance ");
    let fewer = diagnosis(&server, &json!({}), "SELECT ?s { ?s a :Top ; :in ?r }").await;
    assert_mentions(&fewer[0], "message", "1 instance ");
    let in_block =
        diagnosis(&server, &json!({}), "SELECT ?s { ?s :in ?r MINUS { ?r a :Room } }").await;
    assert_eq!(each(&in_block, "kind"), [SUBCLASSES]);
    assert_silent(&server, &json!({}), &["SELECT ?s { { ?s a :Top } UNION { ?s a :Low } }"]).await;
    let both = diagnosis(&server, &json!({}), "SELECT ?s { ?s a :Top ; :in [ a :Room ] }").await;
    assert_eq!(each(&both, "kind"), [SUBCLASSES; 2]);

    let declared = "SELECT * { ?s :in ?r OPTIONAL { ?s :unused ?o } }";
    assert_silent(&server, &json!({}), &[declared]).await;
    let inferring = json!({ "inferenceLevel": "rdfs" });
    assert_silent(&server, &inferring, &["SELECT ?s { ?s a :Middle }"]).await;
}

#[tokio::test]
async fn a_verdict_ends_with_a_write_that_leaves_its_page_cached() {
    let server = Server::embedded(DATA, "writable = true").await;
    let query = "SELECT * { ?s :rank ?r OPTIONAL { ?s :colour ?c } }";
    assert_eq!(each(&server.select(query).await["diagnosis"], "kind"), ["unknown_predicate"]);
    server.update("INSERT DATA { :colour rdfs:label 'colour' }").await;
    let after = server.select(query).await;
    assert_eq!(after["cached"], true);
    assert_eq!(after["diagnosis"], Value::Null);
    server.update("DELETE DATA { :colour rdfs:label 'colour' }").await;
    assert_eq!(each(&server.select(query).await["diagnosis"], "kind"), ["unknown_predicate"]);
}

#[tokio::test]
async fn the_row_past_the_limit_is_not_given_out() {
    let server = Server::embedded(DATA, "").await;
    let query = "SELECT ?s ?r { ?s :rank ?r } ORDER BY ?r LIMIT 2";
    let pages = server.pages("sparql_select", json!({ "query": query, "limit": 1 })).await;
    assert_eq!(each(&json!(pages), "count"), ["1", "1"]);
    assert_eq!(pages[0]["diagnosis"], Value::Null);
    assert_eq!(each(&pages[1]["diagnosis"], "kind"), ["tie_at_limit"]);
}

/// Calls for the schema until what it leaves behind has been built.
async fn read_schema(server: &Server, scope: &Value) {
    eventually("the schema's terms are known", async || {
        server.ok("dataset_schema", scope.clone()).await;
        diagnosis(server, scope, WITH_A_SCHEMA[0].0).await.is_array()
    })
    .await;
}

#[tokio::test]
async fn an_answer_with_rows_costs_a_remote_store_one_request() {
    let store = Simulated::start(DATA).await;
    let server = store.server("").await;
    let plain = json!({});
    assert_silent(&server, &plain, &queries(&WITH_A_SCHEMA)).await;
    assert_eq!(store.take_traffic().queries, WITH_A_SCHEMA.len());

    read_schema(&server, &plain).await;
    store.take_traffic();
    assert_named(&server, &plain, &WITH_A_SCHEMA).await;
    assert_eq!(store.take_traffic().queries, 0);
    assert_named(&server, &plain, &WITHOUT_A_SCHEMA[6..9]).await;
    assert_silent(&server, &plain, &queries(&IN_PROCESS_ONLY)).await;
    assert_eq!(store.take_traffic().queries, 3 + IN_PROCESS_ONLY.len());

    assert_silent(&server, &plain, &BEYOND_REPROACH).await;
    assert_named(&server, &plain, &WITHOUT_A_SCHEMA).await;
    assert_silent(&server, &json!({ "fresh": true }), &queries(&WITH_A_SCHEMA)).await;
}

#[tokio::test]
async fn a_schema_that_is_sampled_or_expired_rules_nothing_out() {
    let store = Simulated::start(DATA).await;
    let unscanned = store.server("scan = false").await;
    unscanned.ok("dataset_schema", json!({})).await;
    assert_silent(&unscanned, &json!({}), &queries(&WITH_A_SCHEMA)).await;
    assert_named(&unscanned, &json!({}), &WITHOUT_A_SCHEMA).await;

    let forgetful = store.server("cache_ttl_s = 1").await;
    forgetful.ok("dataset_schema", json!({})).await;
    tokio::time::sleep(Duration::from_millis(1100)).await;
    assert_silent(&forgetful, &json!({}), &queries(&WITH_A_SCHEMA)).await;
}

#[tokio::test]
async fn a_union_with_a_remote_member_is_judged_by_its_schema() {
    // A union cannot count by a blank class of a member whose labels change.
    let store = Simulated::start(&DATA.replace("a []", "a :Odd")).await;
    let more = format!(
        "[datasets.far]\nurl = '{}'\nkind = 'fuseki'\n[datasets.u]\nkind = 'union'\n\
         members = ['d', 'far']",
        store.script.url
    );
    let server = Server::embedded(":s1 :colour 'red' .", &more).await;
    let union = json!({ "dataset": "u" });
    assert_silent(&server, &union, &queries(&WITH_A_SCHEMA)).await;
    read_schema(&server, &union).await;
    assert_named(&server, &union, &WITH_A_SCHEMA).await;
    assert_silent(&server, &union, &BEYOND_REPROACH).await;
    assert_silent(&server, &union, &["SELECT * { ?s :rank 1 OPTIONAL { ?s :colour ?c } }"]).await;
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn real_stores_are_judged_alike() {
    for store in &Stores::take().await.all {
        let graph = if store.is_virtuoso { Some("urn:g") } else { None };
        store.load(graph, &format!("{PREFIXES}{DATA}")).await;
        for server in store.readers("").await {
            let plain = json!({});
            // Virtuoso refuses the last one, which has an alias in HAVING.
            let accepted = WITHOUT_A_SCHEMA.len() - usize::from(store.is_virtuoso);
            assert_named(&server, &plain, &WITHOUT_A_SCHEMA[..accepted]).await;
            read_schema(&server, &plain).await;
            assert_named(&server, &plain, &WITH_A_SCHEMA).await;
            assert_silent(&server, &plain, &BEYOND_REPROACH).await;
        }
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_term_that_a_write_declares_or_uses_is_not_called_unknown() {
    let stores = Stores::take().await;
    let store = &stores.all[0];
    store.load(None, &format!("{PREFIXES}{DATA}")).await;
    let server = Server::start(&store.table("writable = true")).await;
    let plain = json!({});
    read_schema(&server, &plain).await;
    server.update("INSERT DATA { :colour a rdf:Property . :odd :weight 1 }").await;
    let queries = [
        "SELECT * { ?s :rank ?r OPTIONAL { ?s :colour ?c } }",
        "SELECT * { ?s :rank ?r OPTIONAL { ?s :weight ?w } }",
    ];
    assert_silent(&server, &plain, &queries).await;
    read_schema(&server, &plain).await;
    assert_silent(&server, &plain, &queries).await;
    assert_silent(&server, &plain, &BEYOND_REPROACH).await;
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_write_to_another_remote_dataset_shows_at_once() {
    let stores = Stores::take().await;
    let store = &stores.all[0];
    store.load(None, &format!("{PREFIXES}{DATA}")).await;
    let server = Server::embedded(":a :b :c .", &store.table("writable = true")).await;
    server.ok("dataset_schema", json!({ "dataset": store.name })).await;
    let kind = async |predicate: &str| {
        let query = format!("SELECT * {{ ?s {predicate} ?o }}");
        text(&diagnosis(&server, &json!({ "dataset": "d" }), &query).await[0], "kind").to_owned()
    };
    let write = async |operation: &str| {
        let update = format!("{operation} DATA {{ <urn:a> <http://example.org/colour> 1 }}");
        server.ok("sparql_update", json!({ "dataset": store.name, "update": update })).await;
    };
    assert_eq!(kind(":colour").await, "unknown_predicate");
    write("INSERT").await;
    assert_eq!(kind(":colour").await, "other_dataset");
    assert_eq!(kind(":serial").await, "other_dataset");
    write("DELETE").await;
    assert_eq!(kind(":colour").await, "unknown_predicate");
}
