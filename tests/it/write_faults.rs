//! Writes to scripted stores: what goes on the wire, and what a failure says.

use serde_json::json;

use crate::harness::script::{Reply, Script};
use crate::harness::{assert_mentions, text};
use crate::writes::content;

const INSERT: &str = "INSERT DATA { <urn:a> <urn:b> 1 }";

#[tokio::test]
async fn uploads_are_whole_triples_with_a_length_and_any_accept() {
    let store = Script::always(Reply::new(204, "text/plain", "")).await;
    let server = store.server("kind = 'fuseki'\nwritable = true").await;
    let json_ld = json!({ "graph_uri": "urn:g", "content": r#"{"@id":"urn:a","urn:p":"v"}"#, "rdf_format": "json-ld" });
    assert_eq!(server.ok("graph_put", json_ld).await["http_status"], 204);
    // Fuseki would empty the target for N-Quads that name another graph.
    assert_eq!(
        server
            .call(
                "graph_put",
                json!({ "graph_uri": "urn:g", "content": "<urn:a> <urn:b> <urn:c> <urn:other> ." })
            )
            .await["success"],
        false
    );
    let large = format!("INSERT DATA {{ <urn:a> <urn:b> '{}' }}", "x".repeat(1_200_000));
    server.ok("sparql_update", json!({ "update": large })).await;
    let [put, update] = store.requests().try_into().unwrap();
    assert_eq!(
        (put.method.as_str(), put.target.as_str(), put.body.as_str()),
        ("PUT", "/data?graph=urn%3Ag", "<urn:a> <urn:p> \"v\" .\n")
    );
    assert!(
        update.body == large
            && update.headers["content-type"].starts_with("application/sparql-update")
    );
    assert!([put, update].iter().all(|request| request.headers["accept"] == "*/*"
        && !request.headers.contains_key("transfer-encoding")));
}

#[tokio::test]
async fn a_failed_write_is_sent_once_says_what_is_known_and_clears_the_cache() {
    for (reply, code, outcome) in [
        (Reply::new(400, "text/plain", "refused"), "store_error", "unchanged"),
        (Reply::new(500, "text/plain", "broke"), "store_error", "unknown"),
        (Reply::new(504, "text/plain", "late"), "timeout", "unknown"),
        (Reply::Raw(String::new()), "unreachable", "unknown"),
    ] {
        let store = Script::start(move |request, n| {
            if request.form("update").is_some() { reply.clone() } else { Reply::rows([n]) }
        })
        .await;
        let server = store.server("writable = true").await;
        assert_eq!(
            [server.column("SELECT ?x {}").await, server.column("SELECT ?x {}").await],
            [["0"], ["0"]]
        );
        let result = server.fails(code, "sparql_update", json!({ "update": INSERT })).await;
        assert_eq!((&result["outcome"], &result["retryable"]), (&json!(outcome), &json!(false)));
        assert_eq!(server.column("SELECT ?x {}").await, ["2"]);
    }
}

#[tokio::test]
async fn an_update_that_a_query_url_refuses_names_the_settings_for_another_url() {
    let store = Script::always(Reply::new(400, "text/plain", "no query was given")).await;
    let update = json!({ "update": INSERT });

    let server = store.server("writable = true").await;
    let result = server.fails("store_error", "sparql_update", update.clone()).await;
    assert_mentions(&result, "hint", "change the request");
    assert_mentions(&result, "hint", "`kind` or its `update_url`");

    for setting in ["kind = 'oxigraph'".to_owned(), format!("update_url = '{}'", store.url)] {
        let server = store.server(&format!("writable = true\n{setting}")).await;
        let result = server.fails("store_error", "sparql_update", update.clone()).await;
        assert!(!text(&result, "hint").contains("update_url"), "{result}");
    }
}

#[tokio::test]
async fn a_read_that_overlapped_a_write_is_neither_kept_nor_shared() {
    let store =
        Script::start(
            |_, n| if n == 0 { Reply::rows(["old"]).held() } else { Reply::rows(["new"]) },
        )
        .await;
    let server = store.server("writable = true").await;
    tokio::join!(server.column("SELECT ?x {}"), async {
        store.await_requests(1).await;
        server.update(INSERT).await;
        assert_eq!(server.column("SELECT ?x {}").await, ["new"]);
        store.release();
    });
    assert_eq!(server.column("SELECT ?x {}").await, ["new"]);
}

#[tokio::test]
async fn a_staging_graph_that_may_be_the_only_copy_is_kept_and_named() {
    let fails_to_move = |update: String| update.starts_with("MOVE");
    let store = Script::start(move |request, _| {
        Reply::new(
            if request.form("update").is_some_and(fails_to_move) { 500 } else { 200 },
            "text/plain",
            "",
        )
    })
    .await;
    let server = store.server("kind = 'virtuoso'\nwritable = true").await;
    let result = server.fails("store_error", "graph_put", content(":a :p 1 .")).await;
    assert_mentions(&result, "error", "urn:sparqlmux:staging:");
    assert_eq!((&result["outcome"], store.requests().len()), (&json!("unknown"), 2));
}

#[tokio::test]
async fn nothing_is_cached_or_cleaned_up_while_a_write_may_still_land() {
    for status in [202, 502] {
        let store = Script::start(move |request, n| match request.form("update") {
            Some(update) => Reply::new(
                if update.contains("ADD SILENT") { status } else { 200 },
                "text/plain",
                "",
            ),
            None => Reply::rows([n]),
        })
        .await;
        let server = store
            .server(&format!(
                "kind = 'virtuoso'\nwritable = true\n[fetch]\nallow = ['{}']",
                store.url
            ))
            .await;
        let update =
            format!("DROP SILENT GRAPH <urn:g> ; LOAD <{}/a.ttl> INTO GRAPH <urn:g>", store.url);
        let result = server.call("sparql_update", json!({ "update": update })).await;
        assert_eq!((&result["outcome"], store.requests().len()), (&json!("unknown"), 2));
        assert_mentions(&result, "error", "urn:sparqlmux:staging:");
        assert_eq!(
            [server.column("SELECT ?x {}").await, server.column("SELECT ?x {}").await],
            [["2"], ["3"]]
        );
    }
}

#[tokio::test]
async fn an_upload_that_is_only_queued_is_not_moved_over_its_target() {
    let store = Script::always(Reply::new(202, "text/plain", "")).await;
    let server = store.server("kind = 'virtuoso'\nwritable = true").await;
    assert_eq!(
        server.fails("store_error", "graph_put", content(":a :p 1 .")).await["outcome"],
        "unchanged"
    );
    assert!(store.requests().iter().all(|request| !request.body.contains("MOVE")));
}
