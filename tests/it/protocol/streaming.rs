//! Large answers: their memory, their pace, and what happens when a store fails on the way.

use std::time::Duration;

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{CSV, ask, embedded, lines, numbers};
use crate::harness::eventually;
use crate::harness::http::Site;
use crate::harness::script::{RESULTS_JSON, Reply, Script};

const QUERY: &str = "SELECT ?x {}";
const HEAD: &str = r#"{"head":{"vars":["x"]},"results":{"bindings":["#;

async fn in_front_of(store: &Script, settings: &str) -> Site {
    Site::start(&format!("[datasets.d]\nurl = '{}'\n{settings}", store.url), &[]).await
}

/// Rows of a kilobyte each, and then the connection closes in the middle of the document.
fn unfinished(rows: usize) -> Reply {
    let piece = format!(r#"{{"x":{{"type":"literal","value":"{}"}}}},"#, "x".repeat(1000));
    Reply::Stream { media_type: RESULTS_JSON, head: HEAD.into(), piece, times: rows }
}

/// The number after a keyword of a query.
fn clause(query: &str, keyword: &str) -> Option<usize> {
    query.split_once(keyword)?.1.split_whitespace().next()?.parse().ok()
}

/// A store that has the rows that `value` gives for 0 to `total`, and replies with at most `cap`.
async fn capped(total: usize, cap: usize, value: fn(usize, usize) -> usize) -> Script {
    Script::start(move |request, number| {
        let query = request.query();
        let offset = clause(&query, "OFFSET").unwrap_or(0);
        let limit = clause(&query, "LIMIT").unwrap_or(usize::MAX).min(cap);
        Reply::rows((offset..total).take(limit).map(|row| value(row, number)))
    })
    .await
}

#[tokio::test]
async fn a_store_that_fails_midway_never_gives_a_reply_that_looks_whole() {
    // It fails within the first page, and long after it.
    for (rows, has_begun) in [(100, false), (8_000, true)] {
        let store = Script::always(unfinished(rows)).await;
        let site = in_front_of(&store, "[http]\naudit_log = 'audit.jsonl'").await;
        for accept in [CSV, RESULTS_JSON] {
            let response = ask(&site, "/sparql", QUERY, accept).await;
            assert_eq!(response.status(), if has_begun { 200 } else { 502 });
            assert_eq!(response.bytes().await.is_err(), has_begun);
        }
        let log = std::fs::read_to_string(site.folder.path().join("audit.jsonl")).unwrap();
        assert_eq!(log.matches(r#""outcome":"store_error""#).count(), 2, "{log}");
    }
}

#[tokio::test]
async fn a_store_that_falls_silent_is_given_up() {
    let store =
        Script::start(|_, number| if number == 0 { unfinished(5_100) } else { Reply::Hang });
    let store = store.await;
    let site = in_front_of(&store, "timeout_s = 5").await;
    let response = ask(&site, "/sparql", QUERY, CSV).await;
    assert_eq!(response.status(), 504);
    assert!(response.text().await.unwrap().contains("did not go on"));
}

/// Only its end tells where a reply over HTTP/1.0 ends.
#[tokio::test]
async fn an_old_client_gets_no_large_answer_whose_cut_would_not_show() {
    let site = embedded(&numbers(8_000), "").await;
    for (limit, accept, status) in [(10, CSV, 200), (8_000, CSV, 505), (8_000, RESULTS_JSON, 200)] {
        let mut connection = TcpStream::connect(&site.url["http://".len()..]).await.unwrap();
        let request = format!(
            "GET /sparql?query=SELECT*%7B?s?p?o%7DLIMIT+{limit} HTTP/1.0\r\nHost: localhost\r\n\
             Accept: {accept}\r\n\r\n"
        );
        connection.write_all(request.as_bytes()).await.unwrap();
        let mut response = String::new();
        connection.read_to_string(&mut response).await.unwrap();
        assert!(response.starts_with(&format!("HTTP/1.0 {status}")), "{response:.300}");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_store_is_read_at_the_clients_pace_and_left_when_the_client_leaves() {
    let store = Script::always(unfinished(100 << 20)).await;
    // The client's pause is longer than the timeout, which is for the store.
    let settings = "timeout_s = 5\n[limits]\nconcurrent = 1\nqueue_wait_s = 1\n\
                    [http]\naudit_log = 'audit.jsonl'";
    let site = in_front_of(&store, settings).await;
    let megabytes = || crate::harness::process::megabytes(site.process.id().unwrap(), "RssAnon");
    let mut response = ask(&site, "/sparql", QUERY, CSV).await;
    let at_start = megabytes();
    let mut received = 0;
    while received < 100 << 20 {
        received += response.chunk().await.unwrap().unwrap().len();
    }
    let other = site.call("admin", "sparql_ask", json!({ "query": "ASK { ?s ?p ?o }" })).await;
    assert_eq!(other["code"], "busy", "the answer holds a slot");
    tokio::time::sleep(Duration::from_secs(5)).await;
    assert!(megabytes() < at_start + 15, "{} MB after {at_start}", megabytes());
    while received < 130 << 20 {
        received += response.chunk().await.unwrap().unwrap().len();
    }
    drop(response);
    eventually("both requests were dropped", async || store.abandoned() == 2).await;
    eventually("the call was logged as cancelled", async || {
        let log = std::fs::read_to_string(site.folder.path().join("audit.jsonl")).unwrap();
        log.contains(r#""outcome":"cancelled""#)
    })
    .await;
}

#[tokio::test]
async fn an_answer_that_a_store_cuts_without_a_sign_is_read_to_its_end() {
    for total in [1_000, 2_345] {
        let store = capped(total, 1_000, |row, _| row).await;
        let site = in_front_of(&store, "").await;
        let expected: Vec<_> = (0..total).map(|row| row.to_string()).collect();
        assert!(lines(&site, "/sparql", QUERY).await == expected, "{total}");
    }
}

#[tokio::test]
async fn a_graph_that_a_store_cuts_without_a_sign_is_no_answer() {
    for (cap, status) in [(1_000, 413), (5_000, 200)] {
        let store = Script::start(move |request, _| match clause(&request.query(), "LIMIT") {
            Some(limit) if request.query().contains("VALUES") => Reply::rows(0..limit.min(cap)),
            _ => Reply::new(200, "text/turtle", numbers(1_000)),
        })
        .await;
        let site = in_front_of(&store, "").await;
        let response = ask(&site, "/sparql", "CONSTRUCT WHERE { ?s ?p ?o }", "text/turtle").await;
        assert_eq!(response.status(), status);
    }
}

#[tokio::test]
async fn replies_that_do_not_join_up_are_no_answer() {
    let store = capped(2_345, 1_000, |row, reply| row + reply).await;
    let site = in_front_of(&store, "").await;
    let response = ask(&site, "/sparql", QUERY, CSV).await;
    assert_eq!(response.status(), 409);
    assert!(response.text().await.unwrap().contains("ORDER BY"));
}
