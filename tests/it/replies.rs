//! How each kind of store is asked, and the odd but whole replies that must be understood.

use serde_json::json;

use crate::faults::select;
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, rdf, text};

#[tokio::test]
async fn each_kind_is_asked_at_its_own_url_with_a_timeout_only_where_that_is_safe() {
    let store = Script::always(Reply::rows([1])).await;
    for (kind, query, update, graph_store, timeout) in [
        ("generic", "", "", None, None),
        ("fuseki", "/query", "/update", Some("/data"), Some(30)),
        ("oxigraph", "/query", "/update", Some("/store"), None),
        ("virtuoso", "/sparql", "/sparql-auth", Some("/sparql-graph-crud-auth"), None),
        ("graphdb", "", "/statements", Some("/rdf-graphs/service"), Some(30)),
        ("rdf4j", "", "/statements", Some("/rdf-graphs/service"), Some(30)),
        ("stardog", "/query", "/update", None, Some(30_000)),
        ("blazegraph", "", "", None, Some(30)),
        ("wikidata", "", "", None, Some(30)),
        ("qlever", "", "", Some(""), None),
        ("neptune", "/sparql", "/sparql", Some("/sparql/gsp/"), None),
    ] {
        let server =
            Server::start(&format!("[datasets.d]\nkind = '{kind}'\nurl = '{}/base'", store.url))
                .await;
        server.ok("sparql_select", select()).await;
        let request = store.requests().pop().unwrap();
        assert_eq!(
            (request.method.as_str(), request.target.as_str()),
            ("POST", format!("/base{query}").as_str())
        );
        assert_eq!(request.headers["content-type"], "application/x-www-form-urlencoded");
        assert!(
            request.headers["accept"].starts_with("application/sparql-results+json")
                && request.headers["user-agent"].starts_with("sparqlmux/")
        );
        // It is the time that is left, in the vendor's unit.
        let sent = request.form("timeout").map(|value| value.parse::<u64>().unwrap());
        assert!(
            sent.is_some() == timeout.is_some()
                && sent <= timeout
                && sent >= timeout.map(|whole| whole / 100 + 1),
            "{kind}: {sent:?}"
        );
        let ping = server.ok("endpoint_ping", json!({})).await;
        let url = |path| format!("{}/base{path}", store.url);
        assert_eq!(
            (&ping["update_url"], &ping["graph_store_url"]),
            (&json!(url(update)), &json!(graph_store.map(url)))
        );
    }
}

#[tokio::test]
async fn nonstandard_json_is_read() {
    let store = Script::always(Reply::json(json!({
        "head": { "link": [], "vars": ["callret-0", ".1", "s"] },
        "results": { "distinct": false, "bindings": [{
            "s": { "type": "bnode", "value": "nodeID://b1" },
            "callret-0": { "type": "typed-literal", "datatype": "http://www.w3.org/2001/XMLSchema#boolean", "value": "1" },
            ".1": { "value": "relative iri", "type": "uri" },
        }, {}] },
    })))
    .await;
    let server = store.server("vendor_syntax = true").await;
    let query = "SELECT COUNT(*), ?s {}";
    let rows = json!([{ "callret-0": "1", ".1": "relative iri", "s": "_:b1" }, { "callret-0": null, ".1": null, "s": null }]);
    assert_eq!(server.select(query).await["rows"], rows);
    let tsv = server.ok("sparql_query", json!({ "query": query, "format": "tsv" })).await;
    assert!(text(&tsv, "body").starts_with("?callret_0\t?_1\t?s\n"), "{tsv}");
}

#[tokio::test]
async fn columns_follow_the_query_wherever_the_head_stands() {
    let store = Script::always(Reply::json(
        r#"{"results":{"bindings":[{"a":{"type":"uri","value":"urn:a"}}]},"head":{"vars":["a","z"]}}"#,
    ))
    .await;
    let server = store.server("vendor_syntax = true").await;
    assert_eq!(server.select("SELECT * { ?z <urn:p> ?a }").await["columns"], json!(["z", "a"]));
    assert_eq!(
        server.select("SELECT ?a, ?z {}").await["rows"],
        json!([{ "a": "urn:a", "z": null }])
    );
}

#[tokio::test]
async fn ask_may_be_answered_with_a_table() {
    let table = |rows| {
        Reply::json(
            json!({ "head": { "vars": ["__ASK_RETVAL"] }, "results": { "bindings": rows } }),
        )
    };
    let row = |value| json!([{ "__ASK_RETVAL": { "type": "typed-literal", "value": value } }]);
    let xml = r#"<sparql xmlns="http://www.w3.org/2005/sparql-results#"><head/><boolean>true</boolean></sparql>"#;
    for (reply, expected) in [
        (table(row("1")), true),
        (table(row("0")), false),
        (table(json!([])), false),
        (Reply::new(200, "application/sparql-results+xml", xml), true),
    ] {
        let store = Script::always(reply).await;
        assert_eq!(
            store.server("").await.ok("sparql_ask", json!({ "query": "ASK { ?s ?p ?o }" })).await["result"],
            expected
        );
    }
}

#[tokio::test]
async fn a_graph_is_asked_for_as_one_and_read_by_its_content_type() {
    let uri = |value| json!({ "type": "uri", "value": value });
    let as_table = json!({ "head": { "vars": ["s", "p", "o"] }, "results": { "bindings": [{ "s": uri("urn:a"), "p": uri("urn:x/p"), "o": uri("urn:b") }] } });
    let as_xml = r#"<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:x="urn:x/"><rdf:Description rdf:about="urn:a"><x:p rdf:resource="urn:b"/></rdf:Description></rdf:RDF>"#;
    for reply in [
        Reply::json(as_table),
        Reply::new(200, "text/turtle; charset=UTF-8", "<urn:a> <urn:x/p> <urn:b>, <urn:b> ."),
        Reply::new(200, "application/rdf+xml", as_xml),
    ] {
        let store = Script::always(reply).await;
        let result = store
            .server("")
            .await
            .ok("sparql_construct", json!({ "query": "CONSTRUCT WHERE { ?s ?p ?o }" }))
            .await;
        rdf::assert_same(
            &rdf::turtle(text(&result, "graph")),
            &rdf::turtle("<urn:a> <urn:x/p> <urn:b> ."),
        );
        assert_eq!(result["triple_count"], 1);
        assert!(!store.requests()[0].headers["accept"].contains("sparql-results"));
    }
}

#[tokio::test]
async fn a_cap_is_flagged_only_if_it_cut_something() {
    for (total, cut) in [(3, false), (4, true)] {
        let store = Script::start(move |request, _| match request.query().contains("OFFSET 3") {
            true => Reply::rows(3..total),
            false => Reply::rows(0..3).header("X-SPARQL-MaxRows", 3),
        })
        .await;
        let result = store.server("kind = 'virtuoso'").await.ok("sparql_select", select()).await;
        assert_eq!(
            (&result["has_more"], &result["truncated"], result.get("warning").is_some()),
            (&json!(cut), &json!(cut), cut)
        );
    }
}

#[tokio::test]
async fn blank_nodes_are_not_exported_across_two_replies() {
    let term = |kind, value| json!({ "type": kind, "value": value });
    let row =
        json!({ "s": term("bnode", "b0"), "p": term("uri", "urn:p"), "o": term("uri", "urn:o") });
    let store = Script::always(Reply::json(
        json!({ "head": { "vars": ["s", "p", "o"] }, "results": { "bindings": [row, row] } }),
    ))
    .await;
    let server = store.server("kind = 'fuseki'").await;
    let part = |offset| json!({ "graph_uri": "urn:g", "limit": 1, "offset": offset, "output_file": "out.nt" });
    server.ok("graph_get", part(0)).await;
    assert_mentions(
        &server.fails("unsupported", "graph_get", part(1)).await,
        "hint",
        "Leave out `limit`",
    );
    assert_eq!(rdf::turtle(&std::fs::read_to_string(server.path("out.nt")).unwrap()).len(), 1);
}
