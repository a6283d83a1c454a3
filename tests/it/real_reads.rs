//! Reading from Oxigraph and both Virtuosos.

use std::collections::HashSet;

use serde_json::json;

use crate::embedded::{DESCRIBED, describes_the_same};
use crate::harness::rdf::{self, PREFIXES};
use crate::harness::real::Stores;
use crate::harness::{Server, assert_mentions, each, text};
use crate::paging::{every_row_comes_once, items};

#[tokio::test]
#[ignore = "needs real stores"]
async fn paging_gives_every_row_once() {
    let stores = Stores::take().await;
    for (store, server) in stores.readers("").await {
        store.clear().await;
        store.load(None, &format!("{PREFIXES}{}", items(60))).await;
        let trailing = store
            .ask_directly(
                "SELECT ?n { ?s <http://example.org/n> ?n ; <http://example.org/group> ?g } ORDER \
                 BY ?n VALUES ?g { 0 1 2 }",
            )
            .await;
        every_row_comes_once(&server, &store.name, trailing.is_ok()).await;
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn answers_past_virtuosos_limits_are_paged_or_flagged() {
    let stores = Stores::take().await;
    let data = items(4000);
    for (store, server) in stores.readers("[limits]\nmax_rows = 20000\nmax_bytes = 5000000").await {
        store.clear().await;
        store.load(Some("urn:test:big"), &format!("{PREFIXES}{data}")).await;
        let query = "SELECT ?s ?p FROM <urn:test:big> { ?s ?p ?o } ORDER BY ?s ?p";
        for limit in [3500, 20_000] {
            let pages = server
                .pages(
                    "sparql_select",
                    json!({ "dataset": store.name, "query": query, "limit": limit }),
                )
                .await;
            let rows: Vec<_> =
                pages.iter().flat_map(|page| page["rows"].as_array().unwrap()).collect();
            assert_eq!(
                (rows.len(), rows.iter().collect::<HashSet<_>>().len()),
                (12_000, 12_000),
                "{}",
                store.name
            );
            assert_eq!(pages[0]["truncated"], store.is_virtuoso && limit > 10_000);
        }

        let graph = server
            .call(
                "sparql_construct",
                json!({ "dataset": store.name, "query": "CONSTRUCT { ?s ?p ?o } FROM <urn:test:big> { ?s ?p ?o }" }),
            )
            .await;
        match graph["triple_count"].as_u64() {
            Some(count) => assert_eq!(graph["truncated"], count < 12_000, "{}", store.name),
            None => assert_mentions(&graph, "hint", "graph_get"),
        }

        let file = format!("{}.ttl", store.name);
        let export = server
            .ok(
                "graph_get",
                json!({ "dataset": store.name, "graph_uri": "urn:test:big", "limit": 1_000_000, "output_file": file }),
            )
            .await;
        assert_eq!((&export["triple_count"], &export["has_more"]), (&json!(12_000), &json!(false)));
        rdf::assert_same(
            &rdf::turtle(&std::fs::read_to_string(server.path(&file)).unwrap()),
            &rdf::turtle(&data),
        );
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn graphs_and_descriptions_are_the_same_on_every_store() {
    let stores = Stores::take().await;
    for (store, server) in stores.readers("").await {
        store.clear().await;
        store.load(Some("urn:test:b"), &format!("{PREFIXES}{}", DESCRIBED[0])).await;
        store.load(Some("urn:test:a"), &format!("{PREFIXES}{}", DESCRIBED[1])).await;
        describes_the_same(&server, &store.name).await;
        let graphs = server.ok("graph_list", json!({ "dataset": store.name })).await;
        assert_eq!(
            graphs["graphs"],
            json!([{ "uri": "urn:test:a", "triple_count": 4 }, { "uri": "urn:test:b", "triple_count": 40 }])
        );
        let system = json!({ "dataset": store.name, "resource_uri": "http://www.openlinksw.com/schemas/virtrdf#QuadMap" });
        assert_eq!(server.ok("sparql_describe", system).await["triple_count"], 0);
        assert_eq!(
            server
                .ok("graph_get", json!({ "dataset": store.name, "graph_uri": "urn:test:missing" }))
                .await["triple_count"],
            0
        );
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn each_stores_dialect_is_read() {
    let stores = Stores::take().await;
    for (store, server) in stores.readers("vendor_syntax = true").await {
        store.clear().await;
        store.load(None, &format!("{PREFIXES}[] :flag true ; :price 1.50 ; :name 'é'@fr .")).await;
        let call = async |tool: &str, query: &str| {
            server.call(tool, json!({ "dataset": store.name, "query": query })).await
        };
        let long =
            format!("SELECT * {{ ?s <http://example.org/price> ?price }} #{}", "x".repeat(20_000));
        let rows = call("sparql_select", &long).await;
        assert!(
            text(&rows["rows"][0], "s").starts_with("_:")
                && !text(&rows["rows"][0], "s").contains('/'),
            "{rows}"
        );
        assert_eq!(each(&rows["rows"], "price")[0].parse(), Ok(1.5));
        for (pattern, expected) in
            [("?s <http://example.org/flag> ?o", true), ("?s <urn:none> ?o", false)]
        {
            assert_eq!(
                call("sparql_ask", &format!("ASK {{ {pattern} }}")).await["result"],
                expected
            );
        }
        let graph =
            call("sparql_construct", "CONSTRUCT WHERE { ?s <http://example.org/name> ?o }").await;
        rdf::assert_same(&rdf::turtle(text(&graph, "graph")), &rdf::turtle("[] :name 'é'@fr ."));
        if store.is_virtuoso {
            assert_eq!(
                call("sparql_select", "SELECT COUNT(*) { ?s <http://example.org/flag> ?o }").await
                    ["rows"],
                json!([{ "callret-0": "1" }])
            );
            assert_mentions(
                &call("sparql_select", "SELECT * { ?a <http://example.org/p>+ ?b }").await,
                "hint",
                "one end",
            );
            let values: String = (0..5000).map(|n| format!("<urn:{n}> ")).collect();
            assert_mentions(
                &call(
                    "sparql_select",
                    &format!("SELECT * {{ VALUES ?s {{ {values} }} ?s ?p ?o }}"),
                )
                .await,
                "hint",
                "4,000",
            );
        }
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_window_does_not_change_a_count() {
    let stores = Stores::take().await;
    for (store, server) in stores.readers("").await {
        store.clear().await;
        store.load(Some("urn:g"), "<urn:a> <urn:p> 1, 2, 3, 4, 5 .").await;
        let query =
            "SELECT (COUNT(*) AS ?n) { SELECT ?s { GRAPH <urn:g> { ?s ?p ?o } } LIMIT 100 }";
        let result = server
            .ok("sparql_select", json!({ "dataset": store.name, "query": query, "limit": 1 }))
            .await;
        assert_eq!(result["rows"], json!([{ "n": "5" }]));
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn chosen_default_graphs_hold_alone_in_unions_and_in_every_tool() {
    for store in &Stores::take().await.all {
        store
            .load(Some("urn:in"), &format!("{PREFIXES}:a a :Ship ; rdfs:label 'Ship Alma' ."))
            .await;
        store
            .load(Some("urn:out"), &format!("{PREFIXES}:b a :Ship ; rdfs:label 'Ship Berta' ."))
            .await;
        let path = if store.is_virtuoso { "sparql" } else { "query" };
        let in_url = format!(
            "[datasets.{}]\nquery_url = '{}/{path}?default-graph-uri=urn:in'\n",
            store.name, store.url
        );
        for table in [store.table("default_graphs = ['urn:in']"), in_url] {
            let server =
                Server::start(&format!("{table}[datasets.empty]\nkind = 'embedded'")).await;
            let query = "SELECT ?s { ?s a <http://example.org/Ship> }";
            for target in
                [json!({ "dataset": store.name }), json!({ "datasets": [store.name, "empty"] })]
            {
                let mut arguments = target;
                arguments["query"] = query.into();
                assert_eq!(
                    each(&server.ok("sparql_select", arguments).await["rows"], "s"),
                    ["http://example.org/a"]
                );
            }
            let found = server
                .ok("entity_search", json!({ "dataset": store.name, "text": "ship" }))
                .await
                .to_string();
            assert!(found.contains("Alma") && !found.contains("Berta"), "{found}");
        }
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_union_default_graph_shows_every_graph() {
    for store in &Stores::take().await.all {
        store.load(Some("urn:g"), "<urn:a> <urn:p> <urn:b> .").await;
        store.load(Some("urn:h"), "<urn:b> <urn:p> <urn:c> .").await;
        let server = Server::start(&store.table("union_default_graph = true")).await;
        assert_eq!(server.column("SELECT ?o { <urn:a> <urn:p>/<urn:p> ?o }").await, ["urn:c"]);
        assert_eq!(server.column("SELECT ?o FROM <urn:g> { ?s <urn:p> ?o }").await, ["urn:b"]);
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_change_between_pages_hides_no_row() {
    for store in &Stores::take().await.all {
        let server = Server::start(&store.table("writable = true")).await;
        crate::paging::no_untouched_row_is_missed(&server).await;
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_limit_applies_after_a_closing_values() {
    let stores = Stores::take().await;
    let turtle: String = (10..40).map(|n| format!("<urn:s{n}> <urn:p> {n} .\n")).collect();
    let query = "SELECT ?n ?s { GRAPH <urn:g> { ?s <urn:p> ?n } } ORDER BY ?n LIMIT 2 \
                 VALUES ?s { <urn:s37> <urn:s38> <urn:s39> }";
    for store in &stores.all {
        store.load(Some("urn:g"), &turtle).await;
        for server in store.readers("").await {
            assert_eq!(server.column(query).await, ["37", "38"], "{}", store.name);
            assert_eq!(server.column(&query.replace("?n ?s", "?n")).await, ["37", "38"]);
            let grouped = query.replace("?n ?s", "?n ?s (COUNT(*) AS ?rows)");
            let grouped = grouped.replace("ORDER BY ?n", "GROUP BY ?n ?s ORDER BY DESC(?n)");
            assert_eq!(server.column(&grouped).await, ["39", "38"], "{}", store.name);
            let table = server.ok("sparql_query", json!({ "query": query, "format": "csv" })).await;
            assert_eq!(table["body"], "n,s\r\n37,urn:s37\r\n38,urn:s38\r\n", "{}", store.name);
        }
    }
}
