//! A write that removes much must say how much.

use serde_json::json;

use crate::harness::real::Stores;
use crate::harness::{Server, assert_mentions};

const SETTINGS: &str = "writable = true\nmax_removed = 2";
const FIVE: &str = "<urn:a> <urn:p> 1, 2, 3, 4, 5 .";

async fn assert_large_removals_need_their_number(server: &Server) {
    let count =
        async || server.column("SELECT (COUNT(*) AS ?n) { GRAPH <urn:g> { ?s ?p ?o } }").await;
    let update = |text: &str| json!({ "update": text });
    for (tool, mut arguments, removed, left) in [
        ("graph_delete", json!({ "graph_uri": "urn:g" }), 5, "0"),
        ("graph_put", json!({ "graph_uri": "urn:g", "content": "<urn:a> <urn:p> 1, 6 ." }), 4, "2"),
        ("sparql_update", update("CLEAR GRAPH <urn:g>"), 5, "0"),
        (
            "sparql_update",
            update("WITH <urn:g> DELETE { ?s ?p ?o } WHERE { ?s ?p ?o FILTER(?o > 2) }"),
            3,
            "2",
        ),
    ] {
        server.ok("graph_post", json!({ "graph_uri": "urn:g", "content": FIVE })).await;
        server.update("DELETE DATA { GRAPH <urn:g> { <urn:a> <urn:p> 6, 7, 8, 9 } }").await;
        for expected in [None, Some(removed - 1), Some(removed + 1)] {
            arguments["expect_removed"] = json!(expected);
            let error = server.fails("confirmation_required", tool, arguments.clone()).await;
            let fields = json!([error["statusCode"], error["removed"], error["outcome"]]);
            assert_eq!(fields, json!([409, removed, "unchanged"]));
        }
        let mut dry_run = arguments.clone();
        dry_run["dry_run"] = true.into();
        assert_mentions(&server.ok(tool, dry_run).await, "warning", "expect_removed");
        assert_eq!(count().await, ["5"]);
        arguments["expect_removed"] = removed.into();
        server.ok(tool, arguments).await;
        assert_eq!(count().await, [left]);
    }
    server.ok("graph_delete", json!({ "graph_uri": "urn:g" })).await;
}

#[tokio::test]
async fn on_embedded_data() {
    assert_large_removals_need_their_number(&Server::embedded("", SETTINGS).await).await;
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn on_real_stores() {
    let stores = Stores::take().await;
    for store in &stores.all {
        let server = Server::start(&store.table(SETTINGS)).await;
        assert_large_removals_need_their_number(&server).await;
        let by_chance = "WITH <urn:g> DELETE { ?s ?p ?o } WHERE { ?s ?p ?o FILTER(RAND() < 0.5) }";
        server.fails("unsupported", "sparql_update", json!({ "update": by_chance })).await;
    }
}
