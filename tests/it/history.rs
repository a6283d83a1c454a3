//! `history`, change_list and change_revert.

use serde_json::{Value, json};

use crate::harness::http::{Site, principal};
use crate::harness::real::{Store, Stores};
use crate::harness::script::{Reply, Script};
use crate::harness::simulated::Simulated;
use crate::harness::{Server, assert_mentions, command, each, eventually, text};
use crate::persist::stop;

const SETTINGS: &str = "writable = true\nhistory = 'kept/history'";
const VALUES: &str = "SELECT ?o { GRAPH <http://example.org/g> { ?s ?p ?o } } ORDER BY ?o";

fn of(write: &Value) -> Value {
    json!({ "change_id": text(write, "change_id") })
}

fn with(mut arguments: Value, name: &str, value: impl Into<Value>) -> Value {
    arguments[name] = value.into();
    arguments
}

async fn changes(server: &Server, arguments: Value) -> Value {
    server.ok("change_list", arguments).await["changes"].take()
}

#[tokio::test]
async fn each_write_is_listed_with_its_statements_and_a_revert_is_a_write_too() {
    let server = Server::embedded("GRAPH :g { :a :p 1 }", SETTINGS).await;
    let first = server.update("WITH :g DELETE { :a :p 1 } INSERT { :a :p 2, 3 } WHERE {}").await;
    let content = json!({ "graph_uri": "urn:other", "content": "<urn:a> <urn:b> 4 ." });
    let second = server.ok("graph_post", content).await;
    server.ok("sparql_update", json!({ "update": "DROP ALL", "dry_run": true })).await;
    server.fails("not_found", "graph_delete", json!({ "graph_uri": "urn:none" })).await;

    let listed = changes(&server, json!({})).await;
    assert_eq!(each(&listed, "id"), [text(&second, "change_id"), text(&first, "change_id")]);
    assert_eq!(each(&listed, "tool"), ["graph_post", "sparql_update"]);
    assert_eq!([each(&listed, "added"), each(&listed, "removed")], [["1", "2"], ["0", "1"]]);
    for since in [&first["change_id"], &listed[0]["time"]] {
        assert_eq!(changes(&server, json!({ "since": since })).await, json!([listed[0]]));
    }
    let pages = server.pages("change_list", with(of(&first), "limit", 2)).await;
    let sizes = |list| {
        Vec::from_iter(pages.iter().map(|page| page["statements"][list].as_array().unwrap().len()))
    };
    assert_eq!([sizes("added"), sizes("removed")], [[2, 0], [0, 1]]);
    assert!(pages[1]["statements"]["removed"][0].as_str().unwrap().ends_with("/g> ."));

    let preview = server.ok("change_revert", with(of(&first), "dry_run", true)).await;
    assert_eq!(
        json!([preview["added"], preview["removed"], preview["change_id"]]),
        json!([1, 2, null])
    );
    assert_eq!(server.column(VALUES).await, ["2", "3"]);
    let revert = server.ok("change_revert", of(&first)).await;
    assert_eq!(server.column(VALUES).await, ["1"]);
    assert_eq!(changes(&server, json!({})).await[0]["reverts"], first["change_id"]);
    server.fails("conflict", "change_revert", of(&first)).await;
    server.ok("change_revert", of(&revert)).await;
    assert_eq!(server.column(VALUES).await, ["2", "3"]);
    server.fails("not_found", "change_revert", json!({ "change_id": "c0" })).await;
    server.fails("not_found", "change_list", json!({ "since": "yesterday" })).await;
}

#[tokio::test]
async fn only_a_change_to_the_same_subject_and_predicate_is_a_conflict() {
    let server = Server::embedded("GRAPH :g { :a :p 1 }", SETTINGS).await;
    let write = server.update("WITH :g DELETE { :a :p 1 } INSERT { :a :p 2 } WHERE {}").await;
    server.update("INSERT DATA { GRAPH :g { :a :q 7 . :b :p 8 } GRAPH :h { :a :p 9 } }").await;
    server.ok("change_revert", with(of(&write), "dry_run", true)).await;
    server.update("INSERT DATA { GRAPH :g { :a :p 3 } }").await;
    let conflict = server.fails("conflict", "change_revert", of(&write)).await;
    assert_mentions(&conflict, "error", "<http://example.org/a> for <http://example.org/p>");
    server.ok("change_revert", with(of(&write), "force", true)).await;
    assert_eq!(server.column(VALUES).await, ["1", "3", "7", "8"]);
}

#[tokio::test]
async fn a_change_with_blank_nodes_is_reverted_after_a_restart() {
    let settings = format!("{SETTINGS}\npersist = 'd.nq'");
    let server = Server::embedded(":a :p [ :q 1 ], [ :q 2 ; :r [ :q 3 ] ] .", &settings).await;
    let query = "SELECT * { ?s ?p ?o } ORDER BY ?s ?p ?o";
    let before = server.select(query).await["rows"].take();
    let write =
        server.update("DELETE WHERE { ?s :q 1 . ?t :r ?o } ; INSERT DATA { :a :p [] }").await;
    let server = Server::open(stop(server).await).await;
    server.ok("change_revert", of(&write)).await;
    assert_eq!(server.select(query).await["rows"], before);
}

#[tokio::test]
async fn a_revert_is_validated_like_any_write() {
    let shapes = ":S sh:targetClass :T ; sh:property [ sh:path :name ; sh:minCount 1 ] .";
    let server = Server::embedded(shapes, &format!("{SETTINGS}\nvalidate_writes = true")).await;
    let name = server.update("INSERT DATA { :a :name 'a' }").await;
    server.update("INSERT DATA { :a a :T }").await;
    server.fails("validation_failed", "change_revert", of(&name)).await;
    assert_eq!(changes(&server, json!({})).await.as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn changes_expire_and_leave_the_file() {
    let server = Server::embedded("", &format!("{SETTINGS}\nhistory_days = 0.00001")).await;
    let write = server.update("INSERT DATA { :a :p 'secret' }").await;
    eventually("it expired", async || changes(&server, json!({})).await == json!([])).await;
    server.fails("not_found", "change_revert", of(&write)).await;
    assert!(!std::fs::read_to_string(server.path("kept/history")).unwrap().contains("secret"));
}

#[tokio::test]
async fn a_write_that_the_history_cannot_take_is_not_made() {
    let server = Server::embedded("", SETTINGS).await;
    server.update("INSERT DATA { GRAPH :g { :a :p 1 } }").await;
    let path = server.path("kept/history");
    let damaged = std::fs::read_to_string(&path).unwrap().replace("\"1\"", "\"2\"");
    std::fs::remove_file(&path).unwrap();
    std::fs::write(&path, damaged).unwrap();
    let error = server.fails("store_error", "sparql_update", json!({ "update": "DROP ALL" })).await;
    assert_eq!(error["outcome"], "unchanged");
    assert_eq!(server.column(VALUES).await, ["1"]);
}

#[tokio::test]
async fn a_history_takes_no_file_that_has_another_use() {
    let server = Server::embedded("", "").await;
    std::fs::write(server.path("notes.txt"), "mine").unwrap();
    let other = "[datasets.e]\nkind = 'embedded'\nhistory = 'h'";
    for settings in [
        "history = 'd.trig'",
        "history = 'notes.txt'",
        "persist = 'h'\nhistory = 'h.log'",
        &format!("history = 'h'\n{other}"),
    ] {
        let config = format!("[datasets.d]\nkind = 'embedded'\nfiles = ['d.trig']\n{settings}");
        std::fs::write(server.path("config.toml"), config).unwrap();
        assert_eq!(server.check().await.status.code(), Some(2), "{settings}");
    }
}

#[tokio::test]
async fn the_command_line_lists_what_a_running_server_has_written() {
    let store = Simulated::start("").await;
    let server = store.server(SETTINGS).await;
    let write = server.update("DELETE DATA { :a :p :b }").await;
    let arguments = ["call", "--config", "config.toml", "change_list"];
    let output = command().args(arguments).current_dir(&*server.folder).output().await.unwrap();
    let listed: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(listed["changes"][0]["id"], write["change_id"]);
}

#[tokio::test]
async fn a_remote_change_that_is_not_known_exactly_is_listed_as_not_revertible() {
    // It acknowledges writes and makes none.
    let store = Simulated::start(":a :p 1, 2, 3 .").await;
    let server = store.server(&format!("{SETTINGS}\n[limits]\nmax_copy_triples = 2")).await;
    for (update, reason) in [
        ("INSERT DATA { :b :p 4 }", "other statements than were foreseen"),
        ("DELETE { :a :p ?o } WHERE { :a :p ?o FILTER(RAND() < 0.5) }", "chance"),
        ("CLEAR DEFAULT", "more than 2 triples"),
    ] {
        let write = server.update(update).await;
        assert_mentions(&write, "warning", reason);
        let listed = &changes(&server, json!({})).await[0];
        assert_eq!(
            json!([listed["revertible"], listed["added"], write["added"]]),
            json!([false, null, null])
        );
        server.fails("unsupported", "change_revert", with(of(&write), "force", true)).await;
    }
}

#[tokio::test]
async fn a_write_of_unknown_outcome_is_listed_and_a_refused_one_is_not() {
    for (status, count) in [(403, 0), (500, 1)] {
        let store = Script::start(move |request, _| match request.form("query") {
            Some(query) => Reply::answer(&Default::default(), &query),
            None => Reply::new(status, "text/plain", "no"),
        })
        .await;
        let server = store.server(SETTINGS).await;
        let update = json!({ "update": "INSERT DATA { <urn:a> <urn:b> 1 }" });
        let error = server.fails("store_error", "sparql_update", update).await;
        let listed = changes(&server, json!({})).await;
        assert_eq!(each(&listed, "revertible"), vec!["false"; count]);
        assert_eq!(listed[0]["id"], error["change_id"]);
    }
}

#[tokio::test]
async fn a_principal_sees_the_history_that_it_may_read_and_reverts_where_it_may_write() {
    let table = |name| {
        format!(
            "[datasets.{name}]\nkind = 'embedded'\nwritable = true\nhistory = '{name}.history'\n"
        )
    };
    let config = [
        "files.root = '.'\nhttp.audit_log = 'audit'\n".into(),
        table("open"),
        table("closed"),
        principal("admin", "admin = true"),
        principal("writer", "read = ['*']\nwrite = ['open']"),
        principal("reader", "read = ['open']"),
        principal("bot", "read = ['open']\nwrite = ['open']"),
        principal("nobody", ""),
    ];
    let site = Site::start(&config.concat(), &[]).await;
    let mut writes = Vec::new();
    for dataset in ["open", "closed"] {
        let update = format!("INSERT DATA {{ <urn:a> <urn:in> '{dataset}' }}");
        let write =
            site.call("admin", "sparql_update", json!({ "dataset": dataset, "update": update }));
        writes.push(with(of(&write.await), "dataset", dataset));
    }
    for (who, may_list, may_revert) in [
        ("admin", [true, true], [true, true]),
        ("writer", [true, true], [true, false]),
        ("reader", [true, false], [false, false]),
        ("nobody", [false, false], [false, false]),
    ] {
        let tools = each(&site.rpc(who, "tools/list", json!({})).await["result"]["tools"], "name");
        for (tool, rights) in [("change_list", may_list), ("change_revert", may_revert)] {
            assert_eq!(tools.contains(&tool.into()), rights[0], "{who} {tool}");
            for (write, may) in writes.iter().zip(rights) {
                let arguments = if tool == "change_revert" {
                    with(write.clone(), "dry_run", true)
                } else {
                    write.clone()
                };
                let code = if may { Value::Null } else { "forbidden".into() };
                assert_eq!(
                    site.call(who, tool, arguments).await["code"],
                    code,
                    "{who} {tool} {write}"
                );
            }
        }
    }
    let borrowed = with(writes[1].clone(), "dataset", "open");
    for tool in ["change_list", "change_revert"] {
        assert_eq!(site.call("bot", tool, borrowed.clone()).await["code"], "not_found");
    }
    let as_file = json!({ "graph_uri": "urn:g", "source_file": "closed.history" });
    assert_eq!(site.call("bot", "graph_post", as_file).await["code"], "forbidden");

    let revert = site.call("writer", "change_revert", writes[0].clone()).await;
    let listed = site.call("writer", "change_list", json!({ "dataset": "open" })).await;
    assert_eq!(each(&listed["changes"], "principal"), ["writer", "admin"]);
    let listed = site.call("reader", "change_list", json!({})).await;
    let authors = listed["changes"].as_array().unwrap().iter().map(|change| &change["principal"]);
    assert_eq!(authors.collect::<Vec<_>>(), [&Value::Null; 2]);
    let log = std::fs::read_to_string(site.folder.path().join("audit")).unwrap();
    let line: Value = log.lines().rev().nth(2).unwrap().parse().unwrap();
    assert_eq!(
        json!([line["change_id"], line["added"], line["removed"]]),
        json!([revert["change_id"], 0, 1])
    );
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_revert_over_a_change_made_directly_in_the_store_is_a_conflict() {
    const GRAPH: &str = "http://example.org/g";
    let stores = Stores::take().await;
    for store in &stores.all {
        let server = Server::start(&store.table(SETTINGS)).await;
        let directly = async |turtle: &str| {
            store.replace(GRAPH, &format!("@prefix : <http://example.org/> . {turtle}")).await
        };
        let values = async || {
            let query =
                json!({ "query": VALUES.replace("?p", "<http://example.org/p>"), "fresh": true });
            each(&server.ok("sparql_select", query).await["rows"], "o")
        };
        directly(":a :p 1 .").await;
        let write = server
            .update("WITH :g DELETE { :a :p ?o } INSERT { :a :p 2, 3 } WHERE { :a :p ?o }")
            .await;
        assert_eq!(json!([write["added"], write["removed"]]), json!([2, 1]));
        for changed in [":a :p 2 .", ":a :p 2, 4 .", ":a :p 2, 3, 4 ."] {
            directly(changed).await;
            server.fails("conflict", "change_revert", of(&write)).await;
        }
        server.ok("change_revert", with(of(&write), "force", true)).await;
        assert_eq!(values().await, ["1", "4"]);

        let write = server.update("INSERT { GRAPH :g { :b :q [ :p 5 ] } } WHERE {}").await;
        directly(":b :q [ :p 5, 6 ] .").await;
        server.fails("conflict", "change_revert", of(&write)).await;
        directly(":b :q [ :p 5 ] . :c :q [ :p 5 ] . :a :p 7 .").await;
        server.ok("change_revert", of(&write)).await;
        assert_eq!(values().await, ["5", "7"], "{}", store.name);
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_large_graph_with_blank_nodes_is_put_back() {
    let list: String = (0..40).map(|number| format!("{number} ")).collect();
    let mut content = format!("@prefix : <http://example.org/> . :a :p ( {list} ) .");
    for number in 0..1_500 {
        content += &format!(":n{number} :p {number}, 'n{number}' .");
        if number % 5 == 0 {
            content += &format!(":n{number} :q [ :p {number} ; :q [ :p 'deep' ] ] .");
        }
    }
    let stores = Stores::take().await;
    for store in &stores.all {
        let server = Server::start(&store.table(SETTINGS)).await;
        let put = server.ok("graph_put", json!({ "graph_uri": "urn:g", "content": content })).await;
        let delete = server.ok("graph_delete", json!({ "graph_uri": "urn:g" })).await;
        assert_eq!(delete["removed"], put["triple_count"], "{}: {delete}", store.name);
        for (write, len) in [(&delete, &put["triple_count"]), (&put, &json!(0))] {
            let revert = server.ok("change_revert", of(write)).await;
            assert!(revert["warning"].is_null(), "{}: {revert}", store.name);
            assert_eq!(json!(store.statements().await.len()), *len);
        }
    }
}

/// Runs `test` on a real Oxigraph that holds this TriG.
async fn on_oxigraph(trig: &str, settings: &str, test: impl AsyncFnOnce(&Server, &Store)) {
    let stores = Stores::take().await;
    let store = stores.all.iter().find(|store| !store.is_virtuoso).unwrap();
    store.replace_all(&format!("@prefix : <http://example.org/> . {trig}")).await;
    test(&Server::start(&store.table(&format!("{SETTINGS}\n{settings}"))).await, store).await;
}

async fn holds(store: &Store, pattern: &str) -> bool {
    let query = format!("PREFIX : <http://example.org/> ASK {{ {pattern} }}");
    store.ask_directly(&query).await.unwrap()["boolean"] == true
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_revert_keeps_a_blank_node_that_is_also_used_out_of_sight() {
    let data = ":a :p _:x . GRAPH :g { _:x :v 1 ; :w [], [] . :r :says <<( _:x :v 1 )>> }";
    for settings in ["", "default_graphs = ['http://example.org/g']"] {
        on_oxigraph(data, settings, async |server, store| {
            let write = server.update("DELETE WHERE { GRAPH :g { ?s :v 1 } }").await;
            let revert = server.ok("change_revert", of(&write)).await;
            assert_eq!(json!([revert["added"], revert["removed"]]), json!([1, 0]), "{revert}");
            let whole = ":a :p ?x GRAPH :g { ?x :v 1 ; :w ?y . :r :says <<( ?x :v 1 )>> }";
            assert!(holds(store, whole).await);
        })
        .await;
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_forced_revert_never_doubles_a_blank_node() {
    let stores = Stores::take().await;
    for store in &stores.all {
        let server = Server::start(&store.table(SETTINGS)).await;
        let directly = async |turtle: &str| {
            let turtle = format!("@prefix : <http://example.org/> . {turtle}");
            store.replace("http://example.org/g", &turtle).await
        };
        directly(":a :p [ :v 1 ; :w 1 ] .").await;
        let edit = "WITH :g DELETE { ?b :v 1 } INSERT { ?b :v 2 } WHERE { ?b :v 1 }";
        let forced = with(of(&server.update(edit).await), "force", true);
        directly(":a :p [ :v 2 ; :w 1 ; :zip 9 ] .").await;
        server.fails("conflict", "change_revert", forced).await;

        let delete = server.update("DELETE WHERE { GRAPH :g { ?s ?p ?o } }").await;
        for added in [4, 0] {
            let revert = server.ok("change_revert", with(of(&delete), "force", true)).await;
            assert_eq!(revert["added"], added, "{}", store.name);
            assert_eq!(store.statements().await.len(), 4);
        }
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_removal_counts_whichever_way_its_number_is_spelt() {
    let data = ":a :v <<( :a :p 1.50 )>> ; :w [ :n 1.50 ] .";
    on_oxigraph(data, "", async |server, store| {
        for update in [
            "DELETE DATA { :a :v <<( :a :p 1.50 )>> }",
            "DELETE { ?b :n ?v } WHERE { ?b :n ?v FILTER(sameTerm(?v, 1.50)) }",
        ] {
            let write = server.update(update).await;
            assert_eq!(write["removed"], 1, "{update}");
            server.ok("change_revert", of(&write)).await;
            assert!(holds(store, ":a :v <<( :a :p 1.5 )>> ; :w [ :n 1.5 ]").await, "{update}");
        }
    })
    .await;
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn what_the_clock_or_a_hidden_graph_decides_is_not_taken_for_known() {
    let data = ":a :p 1, 2, 3 . GRAPH :g { :a :q 1 }";
    let view = "default_graphs = ['http://example.org/g']";
    on_oxigraph(data, view, async |server, _| {
        let expiry = "WITH :g DELETE { ?s :ends ?t } WHERE { ?s :ends ?t FILTER(?t < NOW()) }";
        for update in [expiry, "DROP ALL"] {
            let write = server.update(update).await;
            assert!(write["removed"].is_null(), "{write}");
            server.fails("unsupported", "change_revert", of(&write)).await;
        }
    })
    .await;
    on_oxigraph(data, &format!("{view}\nmax_removed = 2"), async |server, store| {
        server.fails("unsupported", "sparql_update", json!({ "update": "CLEAR ALL" })).await;
        assert!(holds(store, ":a :p 1").await);
    })
    .await;
}

#[tokio::test]
async fn a_label_from_another_version_of_a_file_is_not_trusted() {
    let folder = tempfile::TempDir::new().unwrap();
    let config = format!("[datasets.d]\nkind = 'embedded'\nfiles = ['d.ttl']\n{SETTINGS}");
    std::fs::write(folder.path().join("c.toml"), config).unwrap();
    let call = async |data: &str, tool: &str, argument: &str| {
        std::fs::write(folder.path().join("d.ttl"), data).unwrap();
        let arguments = ["call", "--config", "c.toml", tool, argument];
        let output = command().args(arguments).current_dir(&folder).output().await.unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    };
    let city = "<urn:a> <urn:p> [ <urn:city> 'Oslo' ] .";
    let zip = "<urn:b> <urn:p> [ <urn:zip> 2 ] .";
    let update = "update=DELETE WHERE { ?b <urn:city> ?city }";
    let write = call(&format!("{city}{zip}"), "sparql_update", update).await;
    let id = format!("change_id={}", text(&write, "change_id"));
    let revert = call(&format!("{zip}{city}"), "change_revert", &id).await;
    assert_eq!(revert["code"], "unsupported", "{revert}");
}
