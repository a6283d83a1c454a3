//! get_entity_lineage.

use serde_json::{Value, json};

use super::{CATALOG, OM_PREFIX, catalog, edges, entity, pages, sorted};
use crate::harness::rdf::dataset;
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, each};

fn tables(names: &str) -> String {
    names.split(' ').map(|name| entity("Table", name, "")).collect()
}

async fn lineage(server: &Server, root: &str, mut more: Value) -> Value {
    more["fqn"] = format!("s.{root}").into();
    server.ok("get_entity_lineage", more).await
}

#[tokio::test]
async fn a_cycle_ends_and_a_depth_is_marked() {
    // Each edge is written in another of the ways that OpenMetadata has had.
    let links =
        ":a om:downstream :b . :c om:upstream :b . :c om:UPSTREAM :a . :c om:downstream :c .";
    let server = catalog(&(tables("a b c") + links)).await;
    let whole = lineage(&server, "a", json!({ "downstreamDepth": 99, "upstreamDepth": 0 })).await;
    assert_eq!(edges(&whole["downstream"]), ["s.a > s.b", "s.b > s.c", "s.c > s.a", "s.c > s.c"]);
    assert_eq!(whole["upstream"], json!([]));
    assert_eq!([&whole["hasMoreDownstream"], &whole["hasMoreUpstream"]], [false, true]);
    assert_mentions(&whole, "warning", "at most 10 hops");
    let near = lineage(&server, "a", json!({ "downstreamDepth": 1, "upstreamDepth": 1 })).await;
    assert_eq!(edges(&near["upstream"]), ["s.c > s.a"]);
    assert_eq!([&near["hasMoreDownstream"], &near["edgesTruncated"]], [true, false]);
}

#[tokio::test]
async fn lineage_follows_neither_deleted_entities_nor_inferred_edges() {
    let links = ":a om:downstream :old, :b . :old om:isDeleted true ; om:downstream :c . :b om:downstream :d .
        <https://open-metadata.org/graph/inferred/t> { :d <http://www.w3.org/ns/prov#wasDerivedFrom> :a }";
    let server = catalog(&(tables("a b c old") + &entity("Dashboard", "d", "") + links)).await;
    assert_eq!(
        edges(&lineage(&server, "a", json!({})).await["downstream"]),
        ["s.a > s.b", "s.b > s.d"]
    );
    assert_eq!(lineage(&server, "a", json!({ "includeDeleted": true })).await["totalEdges"], 4);
    for filter in
        [json!({ "entityTypes": ["dashboard"] }), json!({ "excludeEntityTypes": ["table"] })]
    {
        let result = lineage(&server, "a", filter).await;
        assert_eq!(edges(&result["downstream"]), ["s.b > s.d"]);
        assert_eq!(result["filteredEdges"], 1);
    }
    assert_eq!(lineage(&server, "a", json!({ "services": ["other"] })).await["filteredEdges"], 2);
}

#[tokio::test]
async fn a_wide_lineage_is_paged_and_one_past_the_limit_says_so() {
    let mut data = tables("hub big");
    for number in 0..5_100 {
        let source = if number < 700 { ":hub, :big" } else { ":big" };
        data +=
            &format!(":t{number} om:fullyQualifiedName 's.t{number}' ; om:upstream {source} .\n");
    }
    let server = catalog(&data).await;
    let pages = pages(&server, "get_entity_lineage", json!({ "fqn": "s.hub" })).await;
    assert_eq!(each(&json!(pages), "edgesTruncated"), ["true", "false"]);
    let all = pages.iter().flat_map(|page| edges(&page["downstream"])).collect();
    assert_eq!(
        sorted(all),
        sorted((0..700).map(|number| format!("s.hub > s.t{number}")).collect())
    );

    let last = lineage(&server, "big", json!({ "cursor": "4990" })).await;
    assert_eq!(
        [&last["hasMore"], &last["edgesTruncated"], &last["hasMoreDownstream"]],
        [false, true, true]
    );
    assert_mentions(&last, "warning", "nearest 5000 edges");
}

#[tokio::test]
async fn details_go_to_the_edge_that_their_iri_names() {
    let long = "x".repeat(100_000);
    let links = format!(
        ":a om:downstream :b, :c ; om:hasLineageDetails <urn:om/lineageDetails/a/b>, <urn:om/lineageDetails/a/c> .
         <urn:om/lineageDetails/a/b> om:sqlQuery '{long}' .
         <urn:om/lineageDetails/a/c> om:sqlQuery 'SELECT 1' ; om:lineageSource 'QueryLineage' ."
    );
    let server = catalog(&(tables("a b c") + &links)).await;
    let plain = lineage(&server, "a", json!({})).await;
    assert_eq!(each(&plain["downstream"], "hasSql"), ["true", "true"]);
    assert_eq!(each(&plain["downstream"], "sqlQuery"), ["null", "null"]);
    assert_eq!(each(&plain["downstream"], "source"), ["null", "QueryLineage"]);
    let with_sql = lineage(&server, "a", json!({ "includeSql": true })).await;
    assert_eq!(each(&with_sql["downstream"], "sqlTruncated"), ["true", "null"]);
    assert_eq!(with_sql["downstream"][1]["sqlQuery"], "SELECT 1");
    assert_eq!(with_sql["edgesTruncated"], true);
}

#[tokio::test]
async fn a_column_is_followed_as_deep_as_asked_and_must_exist() {
    let mut data = tables("a b c d") + ":x a om:Column ; om:fullyQualifiedName 's.a.x' .";
    for (from, to, columns) in [("a", "b", "x y"), ("b", "c", "y z"), ("b", "d", "other w")] {
        let (source, target) = columns.split_once(' ').unwrap();
        data += &format!(
            ":{from} om:downstream :{to} ; om:hasLineageDetails [ om:hasColumnLineage
               [ om:fromColumn 's.{from}.{source}' ; om:toColumn 's.{to}.{target}' ] ] ."
        );
    }
    let server = catalog(&data).await;
    let whole = lineage(&server, "a", json!({ "column": "s.a.x" })).await;
    assert_eq!(edges(&whole["downstream"]), ["s.a > s.b", "s.b > s.c"]);
    assert_eq!(
        [&whole["hasMoreDownstream"], &whole["columnUnmappedEdges"]],
        [&json!(false), &json!(0)]
    );
    let near = lineage(&server, "a", json!({ "column": "x", "downstreamDepth": 1 })).await;
    assert_eq!([&near["totalEdges"], &near["hasMoreDownstream"]], [&json!(1), &json!(true)]);
    let asked = json!({ "fqn": "s.a", "column": "s.b.y" });
    assert_mentions(
        &server.fails("not_found", "get_entity_lineage", asked).await,
        "error",
        "`column`",
    );
}

#[tokio::test]
async fn a_column_with_a_dot_is_found_and_a_cut_among_its_unmapped_assets_is_marked() {
    let mut data = tables("a") + r#":x a om:Column ; om:fullyQualifiedName 's.a."x.y"' ."#;
    for number in 0..40 {
        data += &entity("Dashboard", &format!("d{number}"), "; om:upstream :a");
    }
    let server = catalog(&data).await;
    let result = lineage(&server, "a", json!({ "column": "x.y", "maxBytes": 1024 })).await;
    assert_eq!([&result["columnUnmappedEdges"], &result["truncated"]], [&json!(40), &json!(true)]);
    let both = json!({ "fqn": result["column"], "column": "other" });
    server.fails("invalid_argument", "get_entity_lineage", both).await;
    assert_mentions(
        &lineage(&server, "a", json!({ "entityTypes": ["dashboards"] })).await,
        "warning",
        "types: dashboard.",
    );
}

#[tokio::test]
async fn a_store_that_fails_is_not_taken_for_a_missing_column() {
    let data = tables("a") + r#":x a om:Column ; om:fullyQualifiedName 's.a."x.y"' ."#;
    for failing_name in ["s.a.x.y", r#"s.a.\"x.y\""#] {
        let data = dataset(&format!("{OM_PREFIX}{data}"));
        let store = Script::start(move |request, _| {
            if request.query().contains(failing_name) {
                return Reply::new(500, "text/plain", "out of order");
            }
            Reply::answer(&data, &request.query())
        })
        .await;
        let arguments = json!({ "fqn": "s.a", "column": "x.y" });
        store.server(CATALOG).await.fails("store_error", "get_entity_lineage", arguments).await;
    }
}
