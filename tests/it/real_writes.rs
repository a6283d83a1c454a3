//! Writes to real stores: one test for each way in which they are known to lose data.

use oxrdfio::RdfFormat;
use serde_json::{Value, json};

use crate::harness::rdf::{self, PREFIXES, turtle};
use crate::harness::real::{Store, Stores};
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, corpus, text};
use crate::writes::{content, race};

const OLD: &str = ":a :p 1, 2 .";

/// The store twice: by the Graph Store Protocol, and by SPARQL Update alone.
async fn both_ways(store: &Store) -> [Server; 2] {
    let usual = format!("fetch.allow = ['*']\n{}", store.table("writable = true\ntimeout_s = 120"));
    let [query, update] = if store.is_virtuoso { ["sparql-auth"; 2] } else { ["query", "update"] };
    let url = &store.url;
    let by_update = usual.replace(
        &format!("url = '{url}'"),
        &format!("query_url = '{url}/{query}'\nupdate_url = '{url}/{update}'"),
    );
    [Server::start(&usual).await, Server::start(&by_update).await]
}

async fn site() -> Script {
    Script::start(|request, _| match request.target.as_str() {
        "/good.ttl" => Reply::new(200, "text/turtle", "<urn:new> <urn:p> 1 ."),
        "/empty.ttl" => Reply::new(200, "text/turtle", "# nothing\n"),
        "/half.ttl" => Reply::new(
            200,
            "text/turtle",
            (0..3000).map(|n| format!("<urn:new> <urn:p> {n} .\n")).collect::<String>()
                + "<urn:new> oops",
        ),
        _ => Reply::new(404, "text/plain", "no"),
    })
    .await
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_failed_replacement_leaves_the_old_graph_and_no_other() {
    let (stores, site) = (Stores::take().await, site().await);
    let from = |file: &str| json!({ "graph_uri": "urn:g", "source_url": format!("{}/{file}.ttl", site.url) });
    let chain = |file: &str| json!({ "update": format!("DROP SILENT GRAPH <urn:g> ; LOAD <{}/{file}.ttl> INTO GRAPH <urn:g>", site.url) });
    for store in &stores.all {
        for server in both_ways(store).await {
            server.ok("graph_put", content(OLD)).await;
            for (tool, arguments) in [
                ("graph_put", content(":b :p 1 . :b")),
                ("graph_put", from("absent")),
                ("graph_put", from("half")),
                ("graph_put", from("empty")),
                ("graph_post", from("half")),
                ("sparql_update", json!({ "update": "COPY <urn:typo> TO <urn:g>" })),
                ("sparql_update", chain("absent")),
                ("sparql_update", chain("half")),
            ] {
                let result = server.call(tool, arguments.clone()).await;
                assert_eq!(result["outcome"], "unchanged", "{arguments} gave {result}");
                rdf::assert_same(&server.graph("", "urn:g").await, &turtle(OLD));
                assert_eq!(store.graphs().await, ["urn:g"], "{arguments} gave {result}");
            }
            for (tool, arguments) in [
                ("graph_put", from("good")),
                ("sparql_update", chain("good")),
                ("graph_post", from("good")),
            ] {
                server.ok(tool, arguments).await;
                rdf::assert_same(
                    &server.graph("", "urn:g").await,
                    &turtle("<urn:new> <urn:p> 1 ."),
                );
                assert_eq!(store.graphs().await, ["urn:g"]);
            }
            server.ok("graph_delete", json!({ "graph_uri": "urn:g" })).await;
            server.fails("not_found", "graph_delete", json!({ "graph_uri": "urn:g" })).await;
        }
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn any_format_and_blank_nodes_arrive_and_dry_runs_send_nothing() {
    let stores = Stores::take().await;
    for store in &stores.all {
        for server in both_ways(store).await {
            let json_ld = r#"{"@id":"http://example.org/a","http://example.org/p":{"http://example.org/q":"é \"x\"\n"}}"#;
            server
                .ok(
                    "graph_put",
                    json!({ "graph_uri": "urn:g", "content": json_ld, "rdf_format": "json-ld" }),
                )
                .await;
            server.ok("graph_post", content(OLD)).await;
            let dry = |mut arguments: Value| {
                arguments["dry_run"] = true.into();
                arguments
            };
            for (tool, arguments, counts) in [
                ("graph_put", content(":a :p 2, 3 ."), (1, 3)),
                ("graph_delete", json!({ "graph_uri": "urn:g" }), (0, 4)),
                (
                    "sparql_update",
                    json!({ "update": "DELETE WHERE { GRAPH ?g { ?s ?p 1 } }" }),
                    (0, 1),
                ),
            ] {
                let shown = server.ok(tool, dry(arguments)).await;
                assert_eq!(
                    (&shown["added"], &shown["removed"]),
                    (&json!(counts.0), &json!(counts.1)),
                    "{shown}"
                );
            }
            rdf::assert_same(
                &server.graph("", "urn:g").await,
                &turtle(r#":a :p 1, 2, [ :q "é \"x\"\n" ] ."#),
            );
        }
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn virtuosos_refusals_come_as_plain_text_with_a_way_out() {
    let stores = Stores::take().await;
    let many: String = (0..10_000).map(|n| format!("<urn:a> <urn:p> {n} . ")).collect();
    for store in stores.all.iter().filter(|store| store.is_virtuoso) {
        let [server, _] = both_ways(store).await;
        server.ok("graph_put", content(OLD)).await;
        for (update, advice) in [
            (format!("DELETE DATA {{ GRAPH <urn:h> {{ {many} }} }}"), "DELETE { … } WHERE"),
            (format!("INSERT DATA {{ GRAPH <urn:g> {{ {many} }} }}"), "graph_post"),
            ("INSERT DATA { GRAPH <urn:h> { [] <urn:b> 1 } }".into(), "graph_post"),
        ] {
            let result = server.call("sparql_update", json!({ "update": update })).await;
            // Only 7.2.5 refuses a blank node.
            if result["success"] == false || !update.contains("[]") {
                assert_mentions(&result, "hint", advice);
                assert!(
                    result["code"] == "store_error"
                        && !text(&result, "error").to_lowercase().contains("<html"),
                    "{result}"
                );
            }
        }
        rdf::assert_same(&server.graph("", "urn:g").await, &turtle(OLD));
        server
            .fails(
                "forbidden",
                "graph_delete",
                json!({ "graph_uri": "http://www.openlinksw.com/schemas/virtrdf#" }),
            )
            .await;
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_missing_source_in_a_chain_changes_nothing() {
    for store in &Stores::take().await.all {
        let [server, _] = both_ways(store).await;
        server.ok("graph_put", content(OLD)).await;
        let chain =
            "INSERT DATA { GRAPH <urn:notes> { <urn:a> <urn:b> 1 } } ; MOVE <urn:gg> TO <urn:g>";
        server.fails("not_found", "sparql_update", json!({ "update": chain })).await;
        server.update("COPY SILENT <urn:gg> TO <urn:g>").await;
        rdf::assert_same(&server.graph("", "urn:g").await, &turtle(OLD));
        assert_eq!(store.graphs().await, ["urn:g"]);
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn virtuosos_own_graphs_change_only_when_they_are_named() {
    for store in Stores::take().await.all.iter().filter(|store| store.is_virtuoso) {
        let [server, _] = both_ways(store).await;
        let count = "SELECT (COUNT(*) AS ?n) { GRAPH <http://www.openlinksw.com/schemas/virtrdf#> \
                     { ?s ?p ?o } }";
        let before = store.ask_directly(count).await;
        for graph in ["urn:g", "urn:h"] {
            store.load(Some(graph), "<urn:a> a <urn:Boat> .").await;
        }
        for update in ["CLEAR ALL", "INSERT DATA { <urn:a> <urn:b> 1 }"] {
            for dry_run in [true, false] {
                server
                    .fails(
                        "unsupported",
                        "sparql_update",
                        json!({ "update": update, "dry_run": dry_run }),
                    )
                    .await;
            }
        }
        let update = "DELETE WHERE { GRAPH ?graph { ?thing a ?class } }";
        assert_eq!(
            server.ok("sparql_update", json!({ "update": update, "dry_run": true })).await["removed"],
            2
        );
        server.update(update).await;
        assert_eq!(store.graphs().await, [""; 0]);
        assert_eq!(store.ask_directly(count).await, before);
    }
}

#[tokio::test]
#[ignore = "needs the corpus and real stores"]
async fn ck25_comes_back_as_it_went_in() {
    let stores = Stores::take().await;
    let data = std::fs::read_to_string(corpus("ck25/prod-inst.ttl")).unwrap();
    let expected = rdf::parse(RdfFormat::Turtle, &format!("{PREFIXES}{data}"));
    for store in &stores.all {
        for server in both_ways(store).await {
            server.ok("graph_put", content(OLD)).await;
            assert_eq!(
                server.ok("graph_put", json!({ "graph_uri": "urn:g", "content": data })).await["triple_count"],
                26_903
            );
            server
                .ok(
                    "graph_get",
                    json!({ "graph_uri": "urn:g", "limit": 100_000, "output_file": "out.ttl" }),
                )
                .await;
            rdf::assert_same(
                &turtle(&std::fs::read_to_string(server.path("out.ttl")).unwrap()),
                &expected,
            );
            assert_eq!(store.graphs().await, ["urn:g"]);
            assert_eq!(
                server.ok("graph_delete", json!({ "graph_uri": "urn:g", "dry_run": true })).await["removed"],
                26_903
            );
        }
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn no_read_is_older_than_an_acknowledged_write() {
    let stores = Stores::take().await;
    let server = stores.server("writable = true").await;
    for store in &stores.all {
        race(&server, &store.name).await;
    }
}
