//! `schema_path`.

use serde_json::{Value, json};

use crate::harness::rdf::{PREFIXES, dataset};
use crate::harness::real::Stores;
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, each};
use crate::schema_details::PREFIX;

const PEOPLE: &str = "
    :Pilot rdfs:subClassOf :Person . :Clerk rdfs:subClassOf :Person .
    :ann a :Pilot ; :flies :jet ; :address [ :town :kiel ] .
    :bob a :Pilot ; :flies :jet, :glider .
    :cat a :Clerk ; :worksAt :acme .
    :dan a :Pilot ; :flies :glider .";
/// The firm that has a clerk is in no city, and the one in a city has no clerk.
const THINGS: &str = "
    :jet a :Plane ; :madeBy :bolt . :glider a :Plane .
    :acme a :Firm . :bolt a :Firm ; :RO_0001025 :kiel . :RO_0001025 rdfs:label 'located in' .
    :kiel a :City . :moon a :Moon .";

/// The patterns with short names, once each has been seen to have a match.
async fn patterns(server: &Server, from: &str, to: &str) -> Vec<String> {
    let found = server.ok("schema_path", json!({ "from": from, "to": to })).await;
    let patterns = each(&found["paths"], "pattern");
    for pattern in &patterns {
        let asked =
            server.ok("sparql_ask", json!({ "query": format!("ASK {{ {pattern} }}") })).await;
        assert_eq!(asked["result"], true, "{pattern}");
    }
    patterns.iter().map(|own| own.replace("<http://example.org/", ":").replace('>', "")).collect()
}

async fn assert_paths_of_typed_nodes(server: &Server) {
    assert_eq!(patterns(server, "Firm", "Plane").await[0], "?to :madeBy ?from .");
    assert_eq!(
        patterns(server, "Person", "Firm").await[..2],
        ["?from :worksAt ?to .", "?from :flies ?via1 . ?via1 :madeBy ?to ."]
    );
    assert_eq!(patterns(server, "Clerk", "City").await, [""; 0]);
    assert_eq!(
        patterns(server, "ex:bob", "Firm").await[0],
        "?from :flies ?via1 . ?via1 :madeBy ?to ."
    );
    assert_eq!(patterns(server, "ex:dan", "Firm").await, [""; 0]);
    assert_eq!(patterns(server, "ex:jet", "ex:ann").await[0], "?to :flies ?from .");
    assert_eq!(
        patterns(server, "ex:ann", "ex:dan").await[0],
        "?from :flies ?via1 . ?via2 :flies ?via1 . ?via2 :flies ?via3 . ?to :flies ?via3 ."
    );
}

async fn assert_paths(server: &Server) {
    assert_paths_of_typed_nodes(server).await;
    let through_blank_node = "?from :address ?via1 . ?via1 :town ?to .";
    assert_eq!(
        patterns(server, "Pilot", "City").await,
        [through_blank_node, "?from :flies ?via1 . ?via1 :madeBy ?via2 . ?via2 :RO_0001025 ?to ."]
    );
    assert_eq!(patterns(server, "ex:ann", "ex:kiel").await[0], through_blank_node);
}

async fn embedded(settings: &str) -> Server {
    Server::embedded(&format!("{PEOPLE}{THINGS}"), &format!("{PREFIX}\n{settings}")).await
}

async fn union(settings_of_member: &str) -> Server {
    let config = format!(
        "default_dataset = 'all'
         [datasets.all]\nkind = 'union'\nmembers = ['people', 'things']\n{PREFIX}
         [datasets.people]\nkind = 'embedded'\nfiles = ['people.ttl']
         [datasets.things]\nkind = 'embedded'\nfiles = ['things.ttl']\n{settings_of_member}"
    );
    let files = [
        ("people.ttl", format!("{PREFIXES}{PEOPLE}")),
        ("things.ttl", format!("{PREFIXES}{THINGS}")),
    ];
    Server::with_files(&config, &files).await
}

#[tokio::test]
async fn paths_go_both_ways_and_have_matches() {
    assert_paths(&embedded("").await).await;
}

#[tokio::test]
async fn paths_cross_the_members_of_a_union() {
    assert_paths(&union("").await).await;
    assert_paths_of_typed_nodes(&union("scan = false").await).await;
}

#[tokio::test]
async fn paths_are_found_without_scans() {
    let server = embedded("scan = false").await;
    assert_paths_of_typed_nodes(&server).await;
    let found = server.ok("schema_path", json!({ "from": "Pilot", "to": "Firm" })).await;
    assert_mentions(&found, "warning", "may be others");
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn real_stores_have_the_same_paths() {
    for store in &Stores::take().await.all {
        store.load(None, &format!("{PREFIXES}{PEOPLE}{THINGS}")).await;
        assert_paths(&Server::start(&store.table(PREFIX)).await).await;
        let unscanned = Server::start(&store.table(&format!("scan = false\n{PREFIX}"))).await;
        assert_paths_of_typed_nodes(&unscanned).await;
    }
}

#[tokio::test]
async fn a_pattern_looks_in_named_graphs_if_it_has_to() {
    let data = format!(":people {{ {PEOPLE} }} {THINGS}");
    let server = Server::embedded(&data, &format!("union_default_graph = false\n{PREFIX}")).await;
    assert!(patterns(&server, "Pilot", "Firm").await[0].contains("GRAPH"));
    assert_eq!(patterns(&server, "Plane", "Firm").await[0], "?from :madeBy ?to .");
}

#[tokio::test]
async fn a_path_names_the_subclasses_and_the_opaque_predicates_that_it_uses() {
    let server = embedded("").await;
    let found =
        server.ok("schema_path", json!({ "from": "City", "to": "Person", "limit": 2 })).await;
    assert_eq!(found["paths"].as_array().unwrap().len(), 2);
    let path = &found["paths"][1];
    assert_eq!(path["label"], "^located in / ^madeBy / ^flies");
    assert_eq!(path["to_types"], json!(["http://example.org/Pilot"]));
    assert_eq!(path["from_types"], Value::Null);
}

#[tokio::test]
async fn a_missing_path_or_end_is_explained() {
    let server = embedded("").await;
    let none = server.ok("schema_path", json!({ "from": "Pilot", "to": "Moon" })).await;
    assert_mentions(&none, "warning", "No path");
    let typo =
        server.fails("not_found", "schema_path", json!({ "from": "City", "to": "Pilto" })).await;
    assert_mentions(&typo, "error", "`to`");
    assert_mentions(&typo, "hint", "Pilot");
    server.fails("not_found", "schema_path", json!({ "from": "ex:nobody", "to": "City" })).await;
}

#[tokio::test]
async fn a_hub_does_not_hide_its_rare_links() {
    let mut data: String = (0..3000).map(|n| format!(":fan{n} a :Fan ; :likes :star .")).collect();
    data += ":star a :Star . :zoe a :Agent ; :represents :star .";
    let server = Server::embedded(&data, PREFIX).await;
    assert_eq!(patterns(&server, "ex:star", "Agent").await, ["?to :represents ?from ."]);
}

#[tokio::test]
async fn a_check_that_hangs_costs_only_its_own_path() {
    let data = dataset(&format!("{PEOPLE}{THINGS}"));
    let store = Script::start(move |request, _| {
        let query = request.query();
        if query.contains("?one") && query.contains("worksAt") {
            return Reply::Hang;
        }
        Reply::answer(&data, &query)
    })
    .await;
    let server = store.server(&format!("timeout_s = 8\n{PREFIX}")).await;
    let found =
        server.ok("schema_path", json!({ "from": "Person", "to": "Firm", "limit": 1 })).await;
    assert!(each(&found["paths"], "pattern")[0].contains("madeBy"));
    assert_eq!(found["truncated"], true);
}
