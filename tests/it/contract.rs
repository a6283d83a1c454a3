//! What every tool has in common.

use serde_json::{Value, json};

use crate::harness::{Server, assert_mentions, each, text};

#[tokio::test]
async fn every_tool_is_described_in_a_form_that_all_clients_take() {
    let server = Server::embedded("", "writable = true\nhistory = 'history'").await;
    for tool in &server.tools {
        let tool = json!(tool);
        assert!(
            tool["title"].is_string() && text(&tool, "description").chars().count() <= 250,
            "{tool}"
        );
        assert!(
            ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"]
                .iter()
                .all(|hint| tool["annotations"][hint].is_boolean())
        );
        assert!(!tool.to_string().contains("$ref") && tool["inputSchema"]["type"] == "object");
        for property in tool["inputSchema"]["properties"].as_object().unwrap().values() {
            assert!(
                ["string", "integer", "boolean"].contains(&text(property, "type"))
                    || property["items"] == json!({ "type": "string" }),
                "{property}"
            );
            let keys = ["type", "description", "enum", "default", "minimum", "items"];
            assert!(
                property
                    .as_object()
                    .unwrap()
                    .iter()
                    .all(|(key, value)| keys.contains(&key.as_str()) && !value.is_null()),
                "{property}"
            );
        }
    }
    let described = |tool: &rmcp::model::Tool| json!({ "name": tool.name, "description": tool.description, "inputSchema": tool.input_schema });
    let bytes = Value::from_iter(server.tools.iter().map(described)).to_string().len();
    assert!(
        server.tools.len() == 24 && bytes < 16_000,
        "every conversation pays for these {bytes} bytes"
    );
    let server = Server::demo().await;
    assert!(
        server
            .client
            .peer_info()
            .unwrap()
            .instructions
            .as_ref()
            .unwrap()
            .contains("catalog (default), people")
    );
}

#[tokio::test]
async fn the_schemas_of_saved_and_catalogue_tools_stand_by_themselves() {
    for tool in &Server::demo().await.tools {
        assert!(tool.title.is_some() && !json!(tool).to_string().contains("$ref"), "{tool:?}");
    }
}

#[tokio::test]
async fn instructions_lead_to_examples_only_where_there_are_some() {
    let instructions = |server: Server| server.client.peer_info().unwrap().instructions.clone();
    assert!(instructions(Server::demo().await).unwrap().contains("query_examples"));
    let without = instructions(Server::embedded(":a :b :c .", "").await).unwrap();
    assert!(without.contains("schema_path") && !without.contains("query_examples"), "{without}");
}

#[tokio::test]
async fn the_demo_has_two_linked_datasets() {
    let server = Server::demo().await;
    let list = server.ok("dataset_list", json!({})).await;
    assert_eq!(
        (each(&list["datasets"], "name"), each(&list["datasets"], "default")),
        (vec!["catalog".into(), "people".into()], vec!["true".into(), "false".into()])
    );
    let owners = server.column("SELECT DISTINCT ?owner { [] om:hasOwner ?owner }").await;
    assert_eq!(owners.len(), 5);
    for owner in owners {
        assert_eq!(
            server
                .ok("sparql_ask", json!({ "dataset": "people", "query": format!("ASK {{ <{owner}> rdfs:label [] }}") }))
                .await["result"],
            true
        );
    }
    let ping = server.ok("endpoint_ping", json!({})).await;
    assert_eq!(
        (&ping["http_status"], &ping["query_url"], &ping["dataset"]),
        (&json!(200), &Value::Null, &json!("catalog"))
    );
}

#[tokio::test]
async fn arguments_are_forgiving() {
    let server = Server::demo().await;
    for query in [
        "```sparql\r\nSELECT * {\r\n?s ?p ?o }\r\n```",
        "\u{FEFF}SELECT * { ?s ?p ?o }",
        "```SELECT * { ?s ?p ?o }```",
        "```\nSELECT * { ?s ?p ?o }\n```\n",
    ] {
        let arguments = json!({ "query": query, "limit": " 2", "offset": 1.0, "fresh": "True", "dataset": " ", "maxBytes": null });
        assert_eq!(server.ok("sparql_select", arguments).await["next_offset"], 3);
    }
    for spelling in ["ntriples", "N-Triples", "nt"] {
        assert_eq!(
            server
                .ok(
                    "sparql_construct",
                    json!({ "query": "CONSTRUCT WHERE {}", "rdf_format": spelling })
                )
                .await["rdf_format"],
            "n-triples"
        );
        assert_eq!(
            server
                .ok("sparql_query", json!({ "query": "DESCRIBE <urn:a>", "format": spelling }))
                .await["format"],
            "ntriples"
        );
    }
    let mismatched =
        server.ok("sparql_query", json!({ "query": "ASK {}", "format": "turtle" })).await;
    assert_eq!(
        (&mismatched["format"], &mismatched["queryType"], mismatched["warning"].is_string()),
        (&json!("json"), &json!("ASK"), true)
    );
}

#[tokio::test]
async fn bad_arguments_are_named() {
    let server = Server::demo().await;
    for (tool, arguments, words) in [
        ("sparql_select", json!({ "querry": "x" }), "the nearest is `query`"),
        ("sparql_select", json!({ "query": "x", "max_bytes": 1 }), "the nearest is `maxBytes`"),
        ("sparql_select", json!({ "query": " " }), "`query` is missing"),
        ("sparql_select", json!({ "query": "x", "limit": "ten" }), "`limit`"),
        ("sparql_select", json!({ "query": "x", "limit": -1 }), "`limit`"),
        ("sparql_select", json!({ "query": "x", "offset": -1 }), "0 or more"),
        ("sparql_construct", json!({ "query": "x", "rdf_format": "yaml" }), "turtle, json-ld"),
        ("sparql_describe", json!({ "resource_uri": "urn:a> ?p ?o } #" }), "whole IRI"),
        ("sparql_selec", json!({}), "no tool"),
    ] {
        assert_mentions(&server.fails("invalid_argument", tool, arguments).await, "error", words);
    }
    assert_mentions(
        &server.fails("unknown_dataset", "graph_list", json!({ "dataset": "nope" })).await,
        "error",
        "catalog, people",
    );
}

#[tokio::test]
async fn only_usable_tools_are_listed() {
    let names =
        |server: &Server| server.tools.iter().map(|tool| tool.name.to_string()).collect::<Vec<_>>();
    assert_eq!(
        names(&Server::start("[datasets.off]\nenabled = false").await),
        ["dataset_list", "ontology_describe", "validate_shacl"]
    );
    let server = Server::start(
        "tools.disabled = ['graph_get']\n[datasets.a]\nkind = 'embedded'\n[datasets.b]\nkind = \
         'embedded'",
    )
    .await;
    assert!(!names(&server).contains(&"graph_get".into()));
    assert_mentions(
        &server.fails("forbidden", "graph_get", json!({})).await,
        "hint",
        "tools.disabled",
    );
    assert_mentions(
        &server.fails("unknown_dataset", "graph_list", json!({})).await,
        "error",
        "a, b",
    );
}

#[tokio::test]
async fn a_placeholder_for_an_optional_number_means_that_it_is_absent() {
    let server = Server::demo().await;
    let query = "SELECT ?s { ?s a om:Table }";
    let plain = server.select(query).await;
    for placeholders in
        [json!({ "limit": "null", "offset": "null" }), json!({ "limit": 0, "maxBytes": 0 })]
    {
        let mut arguments = placeholders;
        arguments["query"] = query.into();
        assert_eq!(server.ok("sparql_select", arguments).await["rows"], plain["rows"]);
    }
}

#[tokio::test]
async fn a_tool_that_takes_urls_says_so() {
    let server = Server::demo().await;
    let tool = server.tools.iter().find(|tool| tool.name == "validate_shacl");
    assert_eq!(json!(tool)["annotations"]["openWorldHint"], true);
}

#[tokio::test]
async fn a_term_is_described_under_either_name_of_the_argument() {
    let server = Server::demo().await;
    let by_term = server.ok("ontology_describe", json!({ "term": "om:Column" })).await;
    assert_eq!(
        by_term["body"],
        server.ok("ontology_describe", json!({ "resource": "om:Column" })).await["body"]
    );
    assert!(by_term.to_string().contains("https://open-metadata.org/ontology/Column"));
}
