//! What the audit log says of writes, refusals and reloads.
#![cfg(unix)]

use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::http::{Site, principal};
use crate::harness::script::{Reply, Script};
use crate::harness::{each, eventually};

fn config(dataset: &str) -> String {
    format!(
        "http.audit_log = 'audit'\n[datasets.d]\nwritable = true\n{dataset}\n{}",
        principal("admin", "admin = true")
    )
}

fn lines(site: &Site) -> Vec<Value> {
    let log = std::fs::read_to_string(site.folder.path().join("audit")).unwrap();
    log.lines().map(|line| line.parse().unwrap_or_default()).collect()
}

#[tokio::test]
async fn every_operation_of_a_long_update_is_logged() {
    let site = Site::start(&config("kind = 'embedded'"), &[]).await;
    let text = "x".repeat(30_000);
    let update = format!(
        "INSERT DATA {{ GRAPH <urn:a> {{ <urn:s> <urn:p> '{text}' }} }} ; CLEAR SILENT GRAPH \
         <urn:b>"
    );
    site.call("admin", "sparql_update", json!({ "update": update })).await;
    let operations = &lines(&site)[0]["operations"];
    assert_eq!(each(operations, "operation"), ["INSERT DATA", "CLEAR"]);
    assert_eq!(each(operations, "graphs"), [r#"["urn:a"]"#, r#"["urn:b"]"#]);
}

#[tokio::test]
async fn a_write_whose_caller_left_is_logged_with_its_outcome() {
    let store = Script::always(Reply::new(204, "text/plain", "").held()).await;
    let site = Site::start(&config(&format!("url = '{}'", store.url)), &[]).await;
    tokio::select! {
        _ = site.call("admin", "sparql_update", json!({ "update": "INSERT DATA { <urn:a> <urn:b> 1 }" })) => unreachable!(),
        () = store.await_requests(1) => {}
    }
    // The server needs a moment to see that the connection has closed.
    tokio::time::sleep(Duration::from_millis(300)).await;
    store.release();
    eventually("the call was logged", async || !lines(&site).is_empty()).await;
    let line = &lines(&site)[0];
    assert_eq!(json!([line["outcome"], line["dataset"]]), json!(["ok", "d"]));
}

#[tokio::test]
async fn refusals_and_reloads_are_logged_whole_after_a_torn_line() {
    let config = config("kind = 'embedded'");
    let site = Site::start(&config, &[("audit", r#"{"time":"20"#.into())]).await;
    assert_eq!(site.get("stranger", "/mcp").await.status(), 401);
    assert!(site.reload(&config).await);
    eventually("both were logged", async || lines(&site).len() == 3).await;
    assert_eq!(each(&json!(lines(&site)[1..]), "event"), ["refusal", "reload"]);
}
