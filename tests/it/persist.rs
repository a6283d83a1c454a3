//! Embedded datasets with `persist`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use serde_json::json;
use tempfile::TempDir;

use crate::harness::rdf::{self, turtle};
use crate::harness::{Server, assert_mentions, command, eventually, text};

const SETTINGS: &str = "writable = true\npersist = 'saved/d.nq'";
const LOG: &str = "saved/d.nq.log";

/// Waits until the server has let go of its file, and gives its folder.
async fn ended(server: Server) -> Arc<TempDir> {
    let lock = std::fs::File::open(server.path("saved/d.nq.lock")).unwrap();
    eventually("the process ended", async || lock.try_lock().is_ok()).await;
    server.folder
}

/// Ends the server without notice.
async fn kill(server: Server) -> Arc<TempDir> {
    server.signal("KILL");
    ended(server).await
}

/// Ends the server as a client does, by closing its input.
pub async fn stop(server: Server) -> Arc<TempDir> {
    server.client.cancel().await.unwrap();
    server.folder
}

async fn kill_and_reopen(server: Server) -> Server {
    Server::open(kill(server).await).await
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

/// Each write replaces a long text, so the log soon passes its share of the file, and is folded.
#[cfg(unix)]
#[tokio::test]
async fn two_hundred_kills_lose_no_acknowledged_write_and_show_no_half_one() {
    let ballast: String = (0..300).map(|n| format!(":ballast :p {n} .")).collect();
    let mut server = Server::embedded(&ballast, SETTINGS).await;
    let acknowledged = AtomicUsize::new(0);
    let padding = "x".repeat(12_000);
    let mut kills_in_folds = 0;
    for round in 0..200_u64 {
        let before = acknowledged.load(SeqCst);
        let writing = async {
            for number in before.. {
                let update = format!(
                    "DELETE WHERE {{ :last :is ?old }} ; INSERT DATA {{ :count :is {number} . \
                     :last :is '{number} {padding}' . :twin :is {number} }}"
                );
                server.update(&update).await;
                acknowledged.store(number + 1, SeqCst);
            }
        };
        let unfinished = server.path("saved/d.nq.tmp");
        let waiting = async {
            // Every other kill is aimed at a fold, and all are spread over the phases of the work.
            let began = Instant::now();
            while acknowledged.load(SeqCst) == before || (round % 2 == 1 && !unfinished.exists()) {
                assert!(began.elapsed() < Duration::from_secs(60), "nothing was folded");
                tokio::task::yield_now().await;
            }
            std::thread::sleep(Duration::from_micros(round / 2 * 53));
        };
        tokio::select! { () = writing => {}, () = waiting => {} }
        let folder = kill(server).await;
        kills_in_folds += usize::from(unfinished.exists());
        let _ = std::fs::remove_file(&unfinished);
        server = Server::open(folder).await;

        let query = "SELECT (MAX(?n) AS ?last) (COUNT(*) AS ?all) (COUNT(?twin) AS ?twins) {
            :count :is ?n OPTIONAL { ?twin :is ?n FILTER(?twin = :twin) } }";
        let stored = &server.select(query).await["rows"][0];
        let [last, all, twins] =
            ["last", "all", "twins"].map(|name| text(stored, name).parse::<usize>().unwrap());
        assert!(all == last + 1 && all >= acknowledged.load(SeqCst), "round {round}: {stored}");
        assert_eq!(twins, all, "a write was applied in part");
        let texts = server.column("SELECT (STRBEFORE(?text, ' ') AS ?n) { :last :is ?text }").await;
        assert_eq!(texts, [last.to_string()], "a write was applied in part");
    }
    println!("{kills_in_folds} of 200 kills came while the file was being written");
    assert!(kills_in_folds > 0);
}

/// A dataset that was killed with three writes in its log.
async fn killed_with_a_log() -> Arc<TempDir> {
    let server = Server::embedded("", SETTINGS).await;
    for number in 0..4 {
        server.update(&format!("INSERT DATA {{ :a :p {number} }}")).await;
    }
    kill(server).await
}

const VALUES: &str = "SELECT ?o { ?s ?p ?o } ORDER BY ?o";

#[cfg(unix)]
#[tokio::test]
async fn a_torn_tail_is_dropped_and_the_log_goes_on() {
    let folder = killed_with_a_log().await;
    let log = std::fs::File::options().write(true).open(folder.path().join(LOG)).unwrap();
    log.set_len(log.metadata().unwrap().len() - 20).unwrap();
    let server = Server::open(folder).await;
    assert_eq!(server.column(VALUES).await, ["0", "1", "2"]);
    server.update("INSERT DATA { :a :p 4 }").await;
    assert_eq!(kill_and_reopen(server).await.column(VALUES).await, ["0", "1", "2", "4"]);
}

#[cfg(unix)]
#[tokio::test]
async fn damage_further_in_is_an_error_that_loses_nothing_more() {
    let folder = killed_with_a_log().await;
    let path = folder.path().join(LOG);
    let whole = std::fs::read_to_string(&path).unwrap();
    let damaged = whole.replace("\"2\"", "\"7\"");
    std::fs::write(&path, &damaged).unwrap();
    let server = Server::open(folder.clone()).await;
    let error = server.fails("unreachable", "sparql_update", json!({ "update": "DROP ALL" })).await;
    assert_mentions(&error, "error", "damaged");
    stop(server).await;
    assert_eq!(std::fs::read_to_string(&path).unwrap(), damaged);

    let bytes = text(&error, "hint").split("cut the file to ").nth(1).unwrap();
    let bytes: usize = bytes.split(' ').next().unwrap().parse().unwrap();
    std::fs::write(&path, &damaged[..bytes]).unwrap();
    assert_eq!(Server::open(folder).await.column(VALUES).await, ["0", "1"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_log_is_not_replayed_on_another_file() {
    for restored in [None, Some("<urn:from> <urn:a> <urn:backup> .\n")] {
        let folder = killed_with_a_log().await;
        let file = folder.path().join("saved/d.nq");
        match restored {
            Some(content) => std::fs::write(file, content).unwrap(),
            None => std::fs::remove_file(file).unwrap(),
        }
        let server = Server::open(folder).await;
        let error = server.fails("unreachable", "sparql_select", json!({ "query": VALUES })).await;
        assert_mentions(&error, "hint", "remove the log");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn after_a_clean_stop_of_any_kind_the_file_alone_is_whole() {
    let folder = killed_with_a_log().await;
    let is_whole = |lines| {
        let saved = std::fs::read_to_string(folder.path().join("saved/d.nq")).unwrap();
        saved.lines().count() == lines && !folder.path().join(LOG).exists()
    };
    stop(Server::open(folder.clone()).await).await;
    assert!(is_whole(4));

    let server = Server::open(folder.clone()).await;
    server.update("INSERT DATA { :a :p 4 }").await;
    server.signal("TERM");
    ended(server).await;
    assert!(is_whole(5));

    let update = "update=INSERT DATA { <urn:a> <urn:b> 5 }";
    let arguments = ["call", "--config", "config.toml", "sparql_update", update];
    assert!(
        command().args(arguments).current_dir(&*folder).output().await.unwrap().status.success()
    );
    assert!(is_whole(6));
}

#[tokio::test]
async fn the_log_is_folded_in_the_background_and_a_reader_sees_it_meanwhile() {
    let server = Server::embedded("", SETTINGS).await;
    server.update("INSERT DATA { :a :p 1 }").await;
    server.update("INSERT DATA { :a :p 2 }").await;
    let config =
        format!("[datasets.d]\nkind = 'embedded'\npersist = {:?}", server.path("saved/d.nq"));
    assert_eq!(Server::start(&config).await.column(VALUES).await, ["1", "2"]);
    eventually("the log was folded", async || !server.path(LOG).exists()).await;
    assert_eq!(std::fs::read_to_string(server.path("saved/d.nq")).unwrap().lines().count(), 2);
}

#[cfg(unix)]
#[tokio::test]
async fn blank_nodes_keep_their_labels_through_the_file_and_the_log() {
    let query = "SELECT ?s { ?s :p ?n } ORDER BY ?n";
    let mut server = Server::embedded("[] :p 1 . [] :p 2 .", SETTINGS).await;
    server.update("DELETE WHERE { ?s :p 1 } ; INSERT DATA { [] :p 3 }").await;
    server.update("INSERT { ?s :p 5 } WHERE { ?s :p 2 } ; INSERT DATA { [] :p 4 }").await;
    let labels = server.column(query).await;
    server = kill_and_reopen(server).await;
    assert_eq!(server.column(query).await, labels);
    assert_eq!(Server::open(stop(server).await).await.column(query).await, labels);
}

#[cfg(unix)]
#[tokio::test]
async fn a_full_disk_refuses_a_write_whole_and_loses_no_acknowledged_one() {
    let folder = Arc::new(TempDir::new().unwrap());
    std::fs::write(
        folder.path().join("config.toml"),
        format!("[datasets.d]\nkind = 'embedded'\n{SETTINGS}"),
    )
    .unwrap();
    // No file can grow past a few kilobytes, so a write fails half-way, as on a full disk.
    let limited = || {
        let mut shell = tokio::process::Command::new("sh");
        let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" --config config.toml";
        shell.args(["-c", script, &crate::harness::program()]).env("RUST_LOG", "off");
        shell
    };
    let mut server = Server::launch(limited(), folder).await;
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

    // The log fills up, and then the file has no room to take it in.
    let mut acknowledged = vec!["1".to_owned()];
    for round in 0..2 {
        let insertion = |number: usize| format!("INSERT DATA {{ <urn:a> <urn:b> {number} }}");
        let update = |number| json!({ "update": insertion(number) });
        let refusal = loop {
            let number = acknowledged.len() + 1;
            let result = server.call("sparql_update", update(number)).await;
            if result["success"] == false {
                break result;
            }
            acknowledged.push(number.to_string());
        };
        assert_eq!(refusal["outcome"], "unchanged");
        assert_eq!(server.column(VALUES).await, acknowledged);
        let folder = stop(server).await;
        server = if round == 0 {
            Server::launch(limited(), folder).await
        } else {
            Server::open(folder).await
        };
    }
    assert!(server.path(LOG).exists(), "the last fold had room");
    assert_eq!(server.column(VALUES).await, acknowledged);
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
    let folder = stop(server).await;
    let rewritten = std::fs::read_to_string(folder.path().join("saved/d.nq")).unwrap();
    assert_eq!(quads(&rewritten), quads(&format!("{saved}<urn:a> <urn:b> <urn:c> .\n")));
}
