//! A saved update takes the commit path.

use serde_json::json;

use super::{listed, server};
use crate::harness::each;
use crate::harness::script::{Reply, Script};

const FORGET: &str = "DELETE WHERE { ?_who_iri :knows ?__friend_iri }";
const FRIENDSHIPS: &str = "SELECT ?o { ?s <http://example.org/knows> ?o }";

#[tokio::test]
async fn it_is_tried_limited_and_recorded() {
    let settings = "writable = true\nhistory = 'history'\nmax_removed = 1";
    let server = server(&[("forget.ru", FORGET)], settings).await;
    let tool = listed(&server, "forget");
    assert_eq!(tool["annotations"]["destructiveHint"], true);
    assert_eq!(tool["annotations"]["readOnlyHint"], false);

    let one = json!({ "who": ":ann", "friend": ":bob", "dry_run": true });
    assert_eq!(server.ok("forget", one).await["removed"], 1);
    server.fails("confirmation_required", "forget", json!({ "who": ":ann" })).await;
    assert_eq!(server.column(FRIENDSHIPS).await.len(), 3);

    let done = server.ok("forget", json!({ "who": ":ann", "expect_removed": 2 })).await;
    assert_eq!(server.column(FRIENDSHIPS).await.len(), 1);
    let changes = server.ok("change_list", json!({})).await;
    assert_eq!(each(&changes["changes"], "tool"), ["forget"]);
    assert_eq!(changes["changes"][0]["id"], done["change_id"]);
}

#[tokio::test]
async fn a_blank_argument_does_not_widen_a_removal() {
    let queries = [("forget.ru", FORGET), ("unname.ru", "DELETE WHERE { ?s :name ?__name }")];
    let server = server(&queries, "writable = true").await;
    for blank in ["", " ", "null"] {
        let arguments = json!({ "who": ":ann", "friend": blank });
        let refused = server.fails("invalid_argument", "forget", arguments).await;
        assert_eq!(refused["outcome"], "unchanged");
    }
    assert_eq!(server.ok("unname", json!({ "name": "" })).await["removed"], 0);
    assert_eq!(server.ok("unname", json!({ "name": "null" })).await["removed"], 1);
}

#[tokio::test]
async fn data_takes_values_and_is_validated() {
    let shape = "PREFIX sh: <http://www.w3.org/ns/shacl#> INSERT DATA { :Adult sh:targetClass \
                 :Adult ; sh:property [ sh:path :age ; sh:minInclusive 18 ] }";
    let add = "INSERT DATA { ?_who_iri a :Adult ; :age ?_age_integer }";
    let server = server(&[("add.ru", add)], "writable = true\nvalidate_writes = true").await;
    server.update(shape).await;
    assert_eq!(server.ok("add", json!({ "who": ":di", "age": 40 })).await["added"], 2);
    server.fails("validation_failed", "add", json!({ "who": ":ed", "age": 4 })).await;
}

#[tokio::test]
async fn a_source_to_load_meets_the_allowlist() {
    let document = Script::always(Reply::new(200, "text/turtle", "<urn:a> <urn:b> 1 .")).await;
    let settings = format!("writable = true\n[fetch]\nallow = ['{}/open/']", document.url);
    let server = server(&[("load.ru", "LOAD ?_source_iri")], &settings).await;
    let source = |folder: &str| json!({ "source": format!("{}/{folder}/a.ttl", document.url) });
    server.fails("url_not_allowed", "load", source("closed")).await;
    assert!(document.requests().is_empty());
    assert_eq!(server.ok("load", source("open")).await["added"], 1);
}

#[tokio::test]
async fn on_a_read_only_dataset_it_is_neither_listed_nor_run() {
    let server = server(&[("forget.ru", FORGET)], "").await;
    assert!(listed(&server, "forget").is_null());
    server.fails("read_only", "forget", json!({ "who": ":ann" })).await;
}
