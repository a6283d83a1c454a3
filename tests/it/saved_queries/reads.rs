//! A saved read is a tool like any other.

use serde_json::json;

use super::{listed, rows, server};
use crate::harness::{Server, assert_mentions, each};

const EVERYONE: &str = "SELECT ?s ?n { ?s :name ?n } ORDER BY ?s";

#[tokio::test]
async fn the_schema_has_types_choices_defaults_and_what_is_required() {
    let query = "#+ summary: Finds people.\n#+ description: By age.\n#+ tags: [a]\n\
                 #+ defaults:\n#+   - age: 30\n\
                 #+ enumerate:\n#+   - age:\n#+     - 0\n#+     - 30\n\
                 ASK { ?_who_iri :age ?_age_integer ; :name ?__name ; :height ?__height_number }";
    let server = server(&[("is_aged.rq", query)], "").await;
    let tool = listed(&server, "is_aged");
    let expected = json!({
        "type": "object",
        "properties": {
            "who": { "type": "string", "description": "An IRI, whole or as a prefixed name." },
            "age": { "type": "integer", "enum": [0, 30], "default": 30 },
            "name": { "type": "string" },
            "height": { "type": "number" },
            "fresh": { "type": "boolean", "description": "Bypass the cache." },
        },
        "required": ["who"],
    });
    assert_eq!(tool["inputSchema"], expected);
    assert_eq!(tool["title"], "Finds people.");
    assert_eq!(tool["description"], "Finds people.\nBy age.");
    assert_eq!(tool["annotations"]["readOnlyHint"], true);
}

#[tokio::test]
async fn each_form_returns_what_its_tool_does() {
    let forms = [
        ("select.rq", "sparql_select", "SELECT ?n { ?_who_iri :name ?n }"),
        ("ask.rq", "sparql_ask", "ASK { ?_who_iri :age 30 }"),
        ("construct.rq", "sparql_construct", "CONSTRUCT WHERE { ?_who_iri :name ?n }"),
        ("nested/describe.sparql", "sparql_construct", "DESCRIBE ?_who_iri"),
    ];
    let server = server(&forms.map(|(file, _, query)| (file, query)), "").await;
    for (file, tool, query) in forms {
        let name = file.trim_start_matches("nested/").split('.').next().unwrap();
        let query = format!("{} {}", super::PROLOGUE, query.replace("?_who_iri", ":ann"));
        assert_eq!(
            server.ok(name, json!({ "who": ":ann", "fresh": true })).await,
            server.ok(tool, json!({ "query": query, "fresh": true })).await
        );
        assert_eq!(listed(&server, name)["outputSchema"], listed(&server, tool)["outputSchema"]);
    }
    let as_lines = json!({ "who": ":ann", "rdf_format": "nt" });
    assert_eq!(server.ok("construct", as_lines).await["rdf_format"], "n-triples");
}

#[tokio::test]
async fn a_select_is_paged_cached_and_held_to_the_budget() {
    let wide = "SELECT * { ?a ?b ?c . ?d ?e ?f }";
    let server = server(&[("everyone.rq", EVERYONE), ("wide.rq", wide)], "").await;
    let pages = server.pages("everyone", json!({ "limit": 2 })).await;
    let pages: Vec<_> = pages.iter().map(rows).collect();
    assert_eq!(pages, [vec!["ann Ann", "bob Bob"], vec!["cy null"]]);
    assert_eq!(server.ok("everyone", json!({ "limit": 0 })).await["count"], 3);
    assert_eq!(server.ok("everyone", json!({})).await["cached"], true);
    assert_eq!(server.ok("everyone", json!({ "fresh": true })).await["cached"], false);
    let cut = server.ok("wide", json!({ "maxBytes": 1024 })).await;
    assert_eq!(cut["has_more"], true);
    assert!(cut["rows"].to_string().len() <= 1024);
}

#[tokio::test]
async fn a_parameter_may_have_the_name_of_one_of_the_tools_own_arguments() {
    let query = "SELECT ?s ?_dataset_iri ?_fresh ?_maxBytes_integer ?_query { ?s a :Person } \
                 ORDER BY ?s LIMIT ?_limit_integer OFFSET ?_offset_integer";
    let server = server(&[("clash.rq", query)], "").await;
    let mut arguments = json!({
        "dataset": "urn:d", "fresh": "f", "maxBytes": 0, "query": "q", "limit": 2, "offset": 1,
    });
    let whole = server.ok("clash", arguments.clone()).await;
    assert_eq!(rows(&whole), ["bob urn:d f 0 q", "cy urn:d f 0 q"]);
    arguments["page_offset"] = 1.into();
    arguments["page_limit"] = 1.into();
    arguments["bypass_cache"] = true.into();
    arguments["max_bytes"] = 2000.into();
    assert_eq!(rows(&server.ok("clash", arguments).await), ["cy urn:d f 0 q"]);
    assert_mentions(&listed(&server, "clash"), "description", "page_offset");
}

#[tokio::test]
async fn the_demo_has_two_that_need_no_argument() {
    let server = Server::demo().await;
    let downstream = server.ok("downstream_assets", json!({})).await;
    let assets = each(&downstream["rows"], "asset");
    assert!(assets.contains(&"warehouse.analytics.revenue_by_country".into()), "{assets:?}");
    let of_table = server.ok("tagged_columns", json!({ "table": "shop.crm.customers" })).await;
    assert_eq!(
        each(&of_table["rows"], "column"),
        ["shop.crm.customers.email", "shop.crm.customers.full_name"]
    );
    assert!(server.ok("tagged_columns", json!({})).await["count"].as_u64().unwrap() > 2);
}
