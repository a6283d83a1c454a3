//! The write tools, on embedded datasets.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use futures_util::future::join_all;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::NotificationContext;
use rmcp::{ClientHandler, RoleClient, ServiceExt};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::harness::rdf::{self, PREFIXES, turtle};
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, command};

const OLD: &str = ":a :p 1, 2 .";

async fn writable(settings: &str) -> Server {
    Server::embedded(&format!("<urn:g> {{ {OLD} }}"), &format!("writable = true\n{settings}")).await
}

pub fn content(turtle: &str) -> Value {
    json!({ "graph_uri": "urn:g", "content": format!("{PREFIXES}{turtle}") })
}

/// One call of each write tool.
fn writes() -> [(&'static str, Value); 4] {
    [
        (
            "sparql_update",
            json!({ "update": "DELETE WHERE { GRAPH ?g { ?s ?p 1 } } ; INSERT DATA { <urn:a> <urn:b> 3 }" }),
        ),
        ("graph_put", content(":a :p 2, 3, 4 .")),
        ("graph_post", content(":a :p 2, 3 .")),
        ("graph_delete", json!({ "graph_uri": "urn:g" })),
    ]
}

#[tokio::test]
async fn graphs_are_replaced_extended_and_deleted() {
    let server = writable("").await;
    let put = server.ok("graph_put", content(":a :p '05'^^xsd:int, _:x . _:x :q 1 .")).await;
    assert_eq!(
        (&put["triple_count"], &put["http_status"], &put["durable"]),
        (&json!(3), &json!(200), &json!(false))
    );
    assert_eq!(server.ok("graph_post", content("_:x :q 2 .")).await["triples_added"], 1);
    let json_ld = json!({ "graph_uri": "urn:g", "rdf_format": "JSON-LD", "content": r#"{"@id":"urn:j","urn:p":"v","unmapped":1}"# });
    server.ok("graph_post", json_ld).await;
    rdf::assert_same(
        &server.graph("d", "urn:g").await,
        &turtle(":a :p '05'^^xsd:int, [ :q 1 ] . [] :q 2 . <urn:j> <urn:p> 'v' ."),
    );
    server.ok("graph_delete", json!({ "graph_uri": "<urn:g>" })).await;
    server.fails("not_found", "graph_delete", json!({ "graph_uri": "urn:g" })).await;
    server.update("CREATE GRAPH <urn:g>").await;
    server.fails("not_found", "graph_delete", json!({ "graph_uri": "urn:g" })).await;
}

#[tokio::test]
async fn a_dry_run_warns_of_what_may_surprise() {
    let data = rdf::dataset(OLD);
    let store = Script::start(move |request, _| Reply::answer(&data, &request.query())).await;
    let servers = [writable("").await, store.server("writable = true").await];
    let misses = json!({ "update": "DELETE WHERE { ?s ?p ?o }", "dry_run": true });
    assert_mentions(
        &servers[0].ok("sparql_update", misses).await,
        "warning",
        "only the default graph itself",
    );
    for (pattern, warns) in [
        ("BIND(STRUUID() AS ?o)", [false, false]),
        ("BIND(1 AS ?o) FILTER(STRUUID() < '8')", [true, true]),
        ("BIND(STR(UUID()) AS ?id) BIND(STRLEN(?id) AS ?o) FILTER(?o > 1)", [true, true]),
        ("SELECT ?o { ?s ?p ?o } LIMIT 1", [false, true]),
        ("SELECT DISTINCT ?o { ?s ?p ?o } ORDER BY ?o LIMIT 1", [false, false]),
        ("SELECT (SAMPLE(?x) AS ?o) { ?s ?p ?x }", [false, true]),
    ] {
        for (server, warns) in servers.iter().zip(warns) {
            let update = format!("INSERT {{ <urn:a> <urn:b> ?o }} WHERE {{ {pattern} }}");
            let result =
                server.ok("sparql_update", json!({ "update": update, "dry_run": true })).await;
            assert_eq!(result["warning"].is_string(), warns, "{pattern}");
        }
    }
}

#[tokio::test]
async fn a_dry_run_shows_what_the_write_then_does() {
    for ((tool, arguments), (added, removed)) in
        writes().into_iter().zip([(1, 1), (2, 1), (1, 0), (0, 2)])
    {
        let server = writable("").await;
        let mut dry = arguments.clone();
        dry["dry_run"] = true.into();
        let shown = server.ok(tool, dry).await;
        assert_eq!(
            (&shown["added"], &shown["removed"]),
            (&json!(added), &json!(removed)),
            "{tool}"
        );
        assert_eq!(
            ["added", "removed"].map(|side| shown["sample"][side].as_array().unwrap().len()),
            [added, removed]
        );
        rdf::assert_same(&server.graph("d", "").await, &turtle(OLD));
        let done = server.ok(tool, arguments).await;
        assert_eq!((&done["added"], &done["removed"]), (&shown["added"], &shown["removed"]));
    }
}

#[tokio::test]
async fn a_bad_write_changes_nothing() {
    let server = writable("[limits]\nmax_content_bytes = 2000").await;
    let broken = server.fails("syntax_error", "graph_put", content(":b :p 1 .\n  :b :p")).await;
    assert_eq!((&broken["line"], &broken["outcome"]), (&json!(3), &json!("unchanged")));
    for (code, tool, arguments) in [
        ("invalid_argument", "graph_put", content("# nothing")),
        ("invalid_argument", "graph_put", json!({ "graph_uri": "urn:g", "content": " " })),
        (
            "invalid_argument",
            "graph_put",
            json!({ "graph_uri": "urn:g", "content": "<urn:a> <urn:b> 1 .", "source_url": "http://127.0.0.1:1/" }),
        ),
        ("invalid_argument", "graph_put", content("<urn:other> { :a :p 1 }")),
        (
            "syntax_error",
            "graph_put",
            json!({ "graph_uri": "urn:g", "content": r#"[{"@id":"urn:a","urn:p":1},{"@id":"http://e/b c","urn:p":2}]"# }),
        ),
        ("too_large", "graph_put", content(&":a :p 1 .".repeat(300))),
        ("syntax_error", "sparql_update", json!({ "update": "DROP ALL ; INSERT DATA {" })),
        ("wrong_query_form", "sparql_update", json!({ "update": "SELECT * {}" })),
        (
            "not_found",
            "sparql_update",
            json!({ "update": "DROP GRAPH <urn:g> ; DROP GRAPH <urn:absent>" }),
        ),
        ("not_found", "sparql_update", json!({ "update": "COPY <urn:typo> TO <urn:g>" })),
        (
            "url_not_allowed",
            "sparql_update",
            json!({ "update": "DROP ALL ; LOAD <http://127.0.0.1:1/a.ttl>" }),
        ),
        (
            "service_not_allowed",
            "sparql_update",
            json!({ "update": "INSERT { ?s ?p ?o } WHERE { SERVICE <http://127.0.0.1:1/> { ?s ?p ?o } }" }),
        ),
    ] {
        server.fails(code, tool, arguments).await;
        rdf::assert_same(&server.graph("d", "").await, &turtle(OLD));
    }
}

#[tokio::test]
async fn no_tool_changes_a_read_only_dataset() {
    let store = Script::always(Reply::new(200, "text/plain", "")).await;
    let config = format!(
        "default_dataset = 'w'\n[datasets.r]\nkind = 'fuseki'\nurl = '{}'\n[datasets.w]\nkind = \
         'embedded'\nwritable = true",
        store.url
    );
    let server = Server::start(&config).await;
    for (tool, mut arguments) in writes() {
        assert_mentions(
            &server.fails("unknown_dataset", tool, arguments.clone()).await,
            "error",
            "must name",
        );
        arguments["dataset"] = "r".into();
        assert_mentions(
            &server.fails("read_only", tool, arguments).await,
            "hint",
            "datasets.r.writable",
        );
    }
    for tool in ["sparql_select", "sparql_ask", "sparql_construct", "sparql_query"] {
        assert_eq!(
            server.call(tool, json!({ "dataset": "r", "query": "DROP ALL" })).await["success"],
            false
        );
    }
    assert!(store.requests().is_empty());
    let demo = Server::demo().await;
    assert!(demo.tools.iter().all(|tool| writes().iter().all(|(name, _)| tool.name != *name)));
    demo.fails("read_only", "sparql_update", json!({ "dataset": "catalog", "update": "DROP ALL" }))
        .await;
}

#[tokio::test]
async fn documents_are_fetched_only_from_allowed_urls() {
    let site = Script::start(|request, _| {
        let redirect = |to| Reply::new(302, "text/plain", "").header("Location", to);
        match request.target.as_str() {
            "/ok/data" | "/secret" => Reply::new(200, "text/turtle", "<urn:new> <urn:p> 1 ."),
            "/ok/moved" => redirect("/ok/data"),
            "/ok/away" => redirect("/secret"),
            "/ok/empty" => Reply::new(200, "text/turtle", ""),
            "/ok/half" => Reply::new(200, "text/turtle", "<urn:new> <urn:p> 1 . <urn:new>"),
            "/ok/endless" => Reply::Stream {
                media_type: "text/turtle",
                head: String::new(),
                piece: "<urn:a> <urn:b> 1 .\n".into(),
                times: usize::MAX,
            },
            _ => Reply::new(404, "text/plain", "no"),
        }
    })
    .await;
    let server = writable(&format!(
        "[fetch]\nallow = ['{}/ok/']\n[limits]\nmax_content_bytes = 5000",
        site.url
    ))
    .await;
    let from =
        |path: &str| json!({ "graph_uri": "urn:g", "source_url": format!("{}{path}", site.url) });
    for (code, path) in [
        ("url_not_allowed", "/secret"),
        ("url_not_allowed", "/ok/%2e%2e/secret"),
        ("url_not_allowed", "/ok/away"),
        ("invalid_argument", "/ok/empty"),
        ("syntax_error", "/ok/half"),
        ("too_large", "/ok/endless"),
        ("not_found", "/ok/absent"),
    ] {
        server.fails(code, "graph_put", from(path)).await;
    }
    server.update(&format!("LOAD SILENT <{}/ok/half> INTO GRAPH <urn:g>", site.url)).await;
    rdf::assert_same(&server.graph("d", "").await, &turtle(OLD));
    assert!(site.requests().iter().all(|request| request.target != "/secret"));
    assert!(server.ok("graph_put", from("/ok/moved")).await["triple_count"].is_null());
    server.update(&format!("LOAD <{}/ok/data> INTO GRAPH <urn:h>", site.url)).await;
    assert_eq!(
        server.column("SELECT ?g { GRAPH ?g { <urn:new> ?p 1 } } ORDER BY ?g").await,
        ["urn:g", "urn:h"]
    );
}

#[tokio::test]
async fn a_long_load_reports_progress() {
    struct Listener(mpsc::UnboundedSender<ProgressNotificationParam>);

    impl ClientHandler for Listener {
        async fn on_progress(
            &self,
            notice: ProgressNotificationParam,
            _: NotificationContext<RoleClient>,
        ) {
            let _ = self.0.send(notice);
        }
    }

    let site = Script::always(Reply::new(200, "text/turtle", "<urn:a> <urn:b> 1 .").held()).await;
    let folder = writable("[fetch]\nallow = ['*']").await.folder;
    let mut command = command();
    command.args(["--config", "config.toml"]).current_dir(folder.path());
    let (sender, mut notices) = mpsc::unbounded_channel();
    let client = Listener(sender)
        .serve(rmcp::transport::TokioChildProcess::new(command).unwrap())
        .await
        .unwrap();
    let load = client.call_tool(Server::request(
        "sparql_update",
        &json!({ "update": format!("LOAD <{}>", site.url) }),
    ));
    let (reply, ()) = tokio::join!(load, async {
        let (first, second) = (notices.recv().await.unwrap(), notices.recv().await.unwrap());
        assert!(second.progress > first.progress && second.message.is_some());
        site.release();
    });
    assert_eq!(reply.unwrap().is_error, Some(false));
}

/// Writers raise counters while readers check that none is below what was acknowledged when the
/// read began.
pub async fn race(server: &Server, dataset: &str) {
    const ROUNDS: u64 = 40;
    let acknowledged = [AtomicU64::new(0), AtomicU64::new(0)];
    let writers = acknowledged.iter().enumerate().map(async |(writer, latest)| {
        for round in 1..=ROUNDS {
            let update = format!(
                "INSERT DATA {{ GRAPH <urn:race> {{ <urn:w{writer}> <urn:round> {round} }} }}"
            );
            server.ok("sparql_update", json!({ "dataset": dataset, "update": update })).await;
            latest.store(round, SeqCst);
            tokio::time::sleep(std::time::Duration::from_millis(round % 8)).await;
        }
    });
    let readers = (0..6).map(async |reader| {
        let (writer, mut least) = (reader % 2, 0);
        while least < ROUNDS {
            least = acknowledged[writer].load(SeqCst);
            let query =
                format!("SELECT ?n {{ GRAPH <urn:race> {{ <urn:w{writer}> <urn:round> ?n }} }}");
            let seen = server
                .ok("sparql_select", json!({ "dataset": dataset, "query": query }))
                .await["count"]
                .as_u64()
                .unwrap();
            assert!(seen >= least, "{dataset}: read {seen} after write {least}");
        }
    });
    tokio::join!(join_all(writers), join_all(readers));
}

#[tokio::test]
async fn no_read_is_older_than_an_acknowledged_write() {
    race(&writable("").await, "d").await;
}

#[tokio::test]
async fn an_updates_where_sees_what_a_query_sees() {
    let server =
        Server::embedded(":g { :root a :Part . :leaf a :Part ; :in :root . }", "writable = true")
            .await;
    let pattern = "{ GRAPH :g { ?part a :Part } FILTER NOT EXISTS { ?part :in ?whole } }";
    assert_eq!(
        server.update(&format!("DELETE {{ ?part a :Part }} WHERE {pattern}")).await["removed"],
        0
    );
    assert_eq!(
        server.update(&format!("DELETE {{ GRAPH :g {{ ?part a :Part }} }} WHERE {pattern}")).await
            ["removed"],
        1
    );
    assert_eq!(server.column("SELECT ?part { ?part a ?class }").await, ["http://example.org/leaf"]);
}

#[tokio::test]
async fn long_numbers_are_compared_exactly() {
    let data = ":a :id 777000000000000000000001 . :b :id 777000000000000000000002 . :c :id \
                777000000000000000000003 .";
    for (filter, removed) in [
        ("?id = 777000000000000000000002", 1),
        ("?id > 777000000000000000000001", 2),
        ("?id IN (777000000000000000000003.0)", 1),
    ] {
        let server = Server::embedded(data, "writable = true").await;
        let update = format!("DELETE {{ ?s :id ?id }} WHERE {{ ?s :id ?id FILTER({filter}) }}");
        assert_eq!(server.update(&update).await["removed"], removed, "{filter}");
    }
}

#[tokio::test]
async fn every_iri_argument_takes_a_known_prefix() {
    let server =
        Server::embedded("", "writable = true\nprefixes = { ex = 'http://example.org/' }").await;
    for tool in ["graph_put", "graph_post"] {
        server
            .ok(
                tool,
                json!({ "graph_uri": "ex:g", "content": "<http://example.org/a> <urn:p> 1 ." }),
            )
            .await;
    }
    assert_eq!(
        server.column("SELECT ?g { GRAPH ?g { ?s ?p ?o } }").await,
        ["http://example.org/g"]
    );
    assert_eq!(server.ok("graph_get", json!({ "graph_uri": "ex:g" })).await["triple_count"], 1);
    assert_eq!(
        server.ok("sparql_describe", json!({ "resource_uri": "ex:a" })).await["triple_count"],
        1
    );
    assert_eq!(server.ok("graph_delete", json!({ "graph_uri": "ex:g" })).await["removed"], 1);
}

#[tokio::test]
async fn each_statement_of_an_update_may_have_a_prologue() {
    let server = Server::embedded(":a :p 1 .", "writable = true").await;
    server.update("DELETE DATA { :a :p 1 } ; PREFIX : <urn:other:> INSERT DATA { :a :p 2 }").await;
    assert_eq!(server.column("SELECT ?s { ?s ?p ?o }").await, ["urn:other:a"]);
    let unseparated =
        json!({ "update": "INSERT DATA { <urn:a> <urn:b> 1 }\nDELETE DATA { <urn:a> <urn:b> 2 }" });
    assert_mentions(
        &server.fails("syntax_error", "sparql_update", unseparated).await,
        "hint",
        "`;`",
    );
}
