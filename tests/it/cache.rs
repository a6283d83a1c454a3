//! What is cached, for how long, and what is shared while it is on its way.

use futures_util::future::join_all;
use serde_json::json;

use crate::faults::{begin, select};
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, eventually};

async fn stat(server: &Server, name: &str) -> u64 {
    server.ok("dataset_list", json!({})).await["datasets"][0]["cache"][name].as_u64().unwrap()
}

#[tokio::test]
async fn a_repeated_read_is_cached_until_it_is_refreshed() {
    let store = Script::start(|_, number| Reply::rows([number])).await;
    let server = store.server("").await;
    let fresh = json!({ "query": select()["query"], "fresh": true });
    for (arguments, value, cached) in
        [(select(), "0", false), (select(), "0", true), (fresh, "1", false), (select(), "1", true)]
    {
        let result = server.ok("sparql_select", arguments).await;
        assert_eq!((&result["rows"][0]["x"], &result["cached"]), (&json!(value), &json!(cached)));
    }
    assert_eq!((stat(&server, "hits").await, stat(&server, "misses").await), (2, 1));
}

#[tokio::test]
async fn entries_expire() {
    let store = Script::start(|_, number| Reply::rows([number])).await;
    let server = store.server("cache_ttl_s = 0.2").await;
    eventually("the store is asked again", async || {
        server.ok("sparql_select", select()).await["rows"][0]["x"] == "1"
    })
    .await;
}

#[tokio::test]
async fn window_and_budget_are_part_of_the_key_and_flags_are_kept() {
    let store = Script::always(Reply::rows(0..500)).await;
    let server = store.server("").await;
    let small = json!({ "query": select()["query"], "maxBytes": 1024 });
    let mut first = server.ok("sparql_select", small.clone()).await;
    assert_eq!(first["truncated"], true);
    assert_eq!(server.ok("sparql_select", select()).await["count"], 500);
    assert_eq!(
        server.ok("sparql_select", json!({ "query": select()["query"], "limit": 3 })).await["count"],
        3
    );
    first["cached"] = true.into();
    assert_eq!(server.ok("sparql_select", small).await, first);
}

#[tokio::test]
async fn the_cache_keeps_to_its_size() {
    let store = Script::always(Reply::rows(["x".repeat(70_000)])).await;
    let server = store.server("cache_mb = 1").await;
    for number in 0..40 {
        server.select(&format!("SELECT ?x {{ ?x ?p {number} }}")).await;
    }
    assert!((500_000..=1 << 20).contains(&stat(&server, "bytes").await));
}

#[tokio::test]
async fn volatile_queries_are_not_cached() {
    let store = Script::always(Reply::rows([1])).await;
    let server = store.server("functions = ['urn:clock']").await;
    for (call, cached) in [
        ("NOW()", false),
        ("rand()", false),
        ("UUID()", false),
        ("STRUUID()", false),
        ("BNODE()", false),
        ("<urn:clock>()", false),
        ("'NOW()'", true),
    ] {
        let query = format!("SELECT ?x {{ FILTER EXISTS {{ BIND({call} AS ?x) }} }}");
        server.select(&query).await;
        assert_eq!(server.select(&query).await["cached"], cached, "{call}");
    }
}

#[tokio::test]
async fn identical_reads_share_one_request_that_outlives_its_first_caller() {
    let store = Script::always(Reply::rows([1]).held()).await;
    let server = store.server("[limits]\nconcurrent = 1").await;
    let first = begin(&server, "sparql_select", &select()).await;
    store.await_requests(1).await;
    let others = join_all((0..20).map(|_| server.ok("sparql_select", select())));
    let cancel_then_release = async {
        eventually("all have joined", async || stat(&server, "misses").await == 21).await;
        first.cancel(None).await.unwrap();
        server.ok("endpoint_ping", json!({})).await;
        store.release();
    };
    let (results, ()) = tokio::join!(others, cancel_then_release);
    assert!(results.iter().all(|result| result["rows"] == json!([{ "x": "1" }])));
    assert_eq!((store.requests().len(), store.abandoned()), (1, 0));
}
