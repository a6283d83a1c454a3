//! Embedded datasets with `persist`.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde_json::json;

use crate::harness::rdf::{self, turtle};
use crate::harness::{Server, assert_mentions, command, eventually};

const SETTINGS: &str = "writable = true\npersist = 'saved/d.nq'";

/// Ends the server without notice, and starts another on its folder.
async fn kill_and_reopen(server: Server) -> Server {
    server.signal("KILL");
    let (folder, lock) =
        (server.folder.clone(), std::fs::File::open(server.path("saved/d.nq.lock")).unwrap());
    eventually("the process ended", async || lock.try_lock().is_ok()).await;
    lock.unlock().unwrap();
    Server::open(folder).await
}

#[cfg(unix)]
#[tokio::test]
async fn terms_come_back_as_given_and_the_input_files_stay() {
    let server = Server::embedded(":seed :p 1 .", SETTINGS).await;
    let input = std::fs::read(server.path("d.trig")).unwrap();
    let terms = r#"'05'^^xsd:int, 1.50, 'a\n"\u0001é'@en, [ :q [] ]"#;
    assert_eq!(
        server
            .update(&format!(
                "DELETE DATA {{ :seed :p 1 }} ; INSERT DATA {{ GRAPH :g {{ :a :p {terms} }} }}"
            ))
            .await["durable"],
        true
    );
    let server = kill_and_reopen(server).await;
    rdf::assert_same(&server.graph("d", "").await, &turtle(&format!(":a :p {terms} .")));
    assert_eq!(
        server
            .column("SELECT ?o { GRAPH ?g { ?s ?p ?o } FILTER(isNumeric(?o)) } ORDER BY ?o")
            .await,
        ["1.50", "05"]
    );
    assert_eq!(std::fs::read(server.path("d.trig")).unwrap(), input);
}

#[tokio::test]
async fn a_second_process_is_refused() {
    let first = Server::embedded("", SETTINGS).await;
    first.update("INSERT DATA { :a :p 1 }").await;
    let second = Server::open(first.folder.clone()).await;
    assert_mentions(
        &second.fails("unreachable", "sparql_update", json!({ "update": "DROP ALL" })).await,
        "error",
        "locked by another process",
    );
    assert_eq!(std::fs::read_to_string(first.path("saved/d.nq")).unwrap().lines().count(), 1);
}

#[cfg(unix)]
#[tokio::test]
async fn fifty_kills_lose_no_acknowledged_write() {
    let ballast: String = (0..300).map(|n| format!(":ballast :p {n} .")).collect();
    let mut server = Server::embedded(&ballast, SETTINGS).await;
    let acknowledged = AtomicUsize::new(0);
    for round in 0..50_u64 {
        let before = acknowledged.load(SeqCst);
        let writing = async {
            for number in before.. {
                server
                    .update(&format!("INSERT DATA {{ :count :is {number} . :twin :is {number} }}"))
                    .await;
                acknowledged.store(number + 1, SeqCst);
            }
        };
        let waiting = async {
            eventually("a write was acknowledged", async || acknowledged.load(SeqCst) > before)
                .await;
            // Spreads the kills over the phases of a write.
            tokio::time::sleep(Duration::from_micros(round * 397)).await;
        };
        tokio::select! { () = writing => {}, () = waiting => {} }
        server = kill_and_reopen(server).await;
        let [count, twin] = ["count", "twin"]
            .map(|name| format!("SELECT ?n {{ <http://example.org/{name}> ?p ?n }} ORDER BY ?n"));
        let (stored, wanted) = (server.column(&count).await, acknowledged.load(SeqCst));
        assert!(
            stored.len() >= wanted && stored[wanted - 1] == (wanted - 1).to_string(),
            "round {round}"
        );
        assert_eq!(server.column(&twin).await, stored, "a write was applied in part");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_full_disk_leaves_memory_and_file_as_they_were() {
    let folder = std::sync::Arc::new(tempfile::TempDir::new().unwrap());
    std::fs::write(
        folder.path().join("config.toml"),
        format!("[datasets.d]\nkind = 'embedded'\n{SETTINGS}"),
    )
    .unwrap();
    // No file can grow past a few kilobytes, so a write fails half-way, as on a full disk.
    let mut limited = tokio::process::Command::new("sh");
    limited.args([
        "-c",
        "trap '' XFSZ; ulimit -f 8; exec \"$0\" --config config.toml",
        env!("CARGO_BIN_EXE_sparqlmux"),
    ]);
    let server = Server::launch(limited, folder).await;
    server.update("INSERT DATA { :a :p 1 }").await;
    let saved = std::fs::read(server.path("saved/d.nq")).unwrap();
    let large = format!("INSERT DATA {{ <urn:a> <urn:b> '{}' }}", "x".repeat(20_000));
    let result = server.fails("store_error", "sparql_update", json!({ "update": large })).await;
    assert_mentions(&result, "hint", "free space");
    assert_eq!(
        (
            server.column("SELECT ?o { ?s ?p ?o }").await,
            std::fs::read(server.path("saved/d.nq")).unwrap()
        ),
        (vec!["1".into()], saved)
    );
    assert!(!server.path("saved/d.nq.tmp").exists());
    server.update("INSERT DATA { :a :p 3 }").await;
    assert_eq!(
        kill_and_reopen(server).await.column("SELECT ?o { ?s ?p ?o } ORDER BY ?o").await,
        ["1", "3"]
    );
}

#[tokio::test]
async fn a_damaged_file_is_never_overwritten() {
    let server = Server::with_files(
        &format!("[datasets.d]\nkind = 'embedded'\n{SETTINGS}"),
        &[("saved/d.nq", "<urn:a> <urn:b> <urn:c> .\n<urn:a")],
    )
    .await;
    assert_mentions(
        &server.fails("unreachable", "sparql_update", json!({ "update": "DROP ALL" })).await,
        "error",
        "line 2",
    );
    assert!(std::fs::read_to_string(server.path("saved/d.nq")).unwrap().ends_with("<urn:a"));
    std::fs::write(
        server.path("same.toml"),
        "[datasets.d]\nkind = 'embedded'\nfiles = ['saved/d.nq']\npersist = 'saved/d.nq'",
    )
    .unwrap();
    let check =
        command().args(["check", "--config"]).arg(server.path("same.toml")).output().await.unwrap();
    assert_eq!(check.status.code(), Some(2));
}

#[tokio::test]
async fn a_file_of_format_version_1_opens_whole() {
    let saved = include_str!("../fixtures/persist-1.nq");
    let quads = |text: &str| {
        let parser = oxrdfio::RdfParser::from_format(oxrdfio::RdfFormat::NQuads);
        let mut quads: oxrdf::Dataset = parser.for_slice(text).map(Result::unwrap).collect();
        quads.canonicalize(oxrdf::dataset::CanonicalizationAlgorithm::Unstable);
        quads
    };
    let config = format!("[datasets.d]\nkind = 'embedded'\n{SETTINGS}");
    let server = Server::with_files(&config, &[("saved/d.nq", saved)]).await;
    assert_eq!(server.column("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }").await, ["17"]);
    server.update("INSERT DATA { <urn:a> <urn:b> <urn:c> }").await;
    let rewritten = std::fs::read_to_string(server.path("saved/d.nq")).unwrap();
    assert_eq!(quads(&rewritten), quads(&format!("{saved}<urn:a> <urn:b> <urn:c> .\n")));
}
