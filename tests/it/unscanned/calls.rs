//! Calls of every tool on the demo's catalogue, with what each must give whatever the store's size.
//!
//! The callers' own queries name an entity, so any scan is sparqlmux's.

use serde_json::{Value, json};

pub enum Outcome {
    /// A success that has this text.
    Has(&'static str),
    /// It cannot be done without a scan, and the error says so.
    Refused,
}

pub struct Call {
    pub tool: &'static str,
    pub arguments: Value,
    pub outcome: Outcome,
}

const KNOWLEDGE: &str = "https://open-metadata.org/graph/knowledge";
const ORDERS: &str = "https://open-metadata.org/entity/table/orders";
const SENSITIVE: &str = "https://open-metadata.org/entity/tag/PII.Sensitive";

fn gives(tool: &'static str, arguments: Value, text: &'static str) -> Call {
    Call { tool, arguments, outcome: Outcome::Has(text) }
}

fn refused(tool: &'static str, arguments: Value) -> Call {
    Call { tool, arguments, outcome: Outcome::Refused }
}

fn select(pattern: &str, text: &'static str) -> Call {
    gives("sparql_select", json!({ "query": query(pattern) }), text)
}

fn query(pattern: &str) -> String {
    format!("SELECT ?x {{ {} }}", pattern.replace("$orders", &format!("<{ORDERS}>")))
}

pub fn discovery() -> Vec<Call> {
    vec![
        gives("dataset_list", json!({}), "\"d\""),
        gives("endpoint_ping", json!({}), "reachable"),
        gives("dataset_schema", json!({}), "om:hasColumn"),
        gives("dataset_schema", json!({ "class": "om:Table" }), "om:belongsToSchema"),
        gives("dataset_schema", json!({ "question": "Columns of Orders?" }), "om:hasColumn"),
        gives("schema_path", json!({ "from": "Table", "to": "Column" }), "hasColumn"),
        gives("schema_path", json!({ "from": SENSITIVE, "to": "Table" }), "hasTag"),
        gives("schema_path", json!({ "from": ORDERS, "to": "Dashboard" }), "pattern"),
        gives("entity_search", json!({ "text": "Orders" }), "table/orders"),
        gives("entity_search", json!({ "text": "orders", "type": "Table" }), "table/orders"),
        gives("entity_search", json!({ "text": "orders", "dataset": "*" }), "table/orders"),
        gives("entity_search", json!({ "text": "nothing like it" }), "\"results\":[]"),
        gives("query_examples", json!({ "question": "tables" }), "examples"),
        gives("sparql_describe", json!({ "resource_uri": ORDERS }), "shop.sales.orders"),
        gives("sparql_describe", json!({ "resource_uri": SENSITIVE }), "hasTag"),
        gives("sparql_describe", json!({ "resource_uri": "om:Column" }), "subClassOf"),
        gives("ontology_describe", json!({}), "om:Pipeline"),
        gives("ontology_describe", json!({ "resource": "Table" }), "om:hasColumn"),
        gives("entity_neighborhood", json!({ "entityUri": ORDERS, "depth": 3 }), "hasColumn"),
        gives("entity_neighborhood", json!({ "entityUri": SENSITIVE }), "incoming"),
        gives("find_by_tag", json!({ "tagFqn": "PII.Sensitive" }), "shop.crm.customers.email"),
        gives("find_by_tag", json!({ "tagFqn": "Tier.Tier1", "entityType": "table" }), "dim_cu"),
        gives("find_by_tag", json!({ "tagFqn": "Tier.Tier1", "entityType": "tag" }), "in use"),
        gives("find_by_tag", json!({ "tagFqn": "PII.Sensitiv" }), "Nothing has"),
        gives("graph_get", json!({ "graph_uri": KNOWLEDGE, "limit": 9 }), "\"has_more\":true"),
        gives("graph_get", json!({ "limit": 9, "offset": 9 }), "\"has_more\":true"),
        refused("graph_get", json!({ "graph_uri": KNOWLEDGE, "output_file": "all.nt" })),
        refused("graph_list", json!({})),
    ]
}

pub fn catalog() -> Vec<Call> {
    let include = ["lineage", "context"];
    let email = "shop.crm.customers.email";
    vec![
        gives("search_metadata", json!({ "query": "orders" }), "shop.sales.orders"),
        gives("search_metadata", json!({}), "totalFound"),
        gives("search_metadata", json!({ "query": "email", "entityType": "column" }), email),
        gives("search_metadata", json!({ "entityType": "tag" }), "Tier.Tier5"),
        gives("semantic_search", json!({ "query": "orders" }), "shop.sales.orders"),
        gives("find_context", json!({ "query": "Customer" }), "analytics.dim_customer"),
        gives(
            "get_entity_details",
            json!({ "fqn": "shop.sales.orders", "include": include }),
            "AVG",
        ),
        gives("get_entity_lineage", json!({ "fqn": "shop.sales.orders" }), "bi.sales_overview"),
        gives("get_entity_lineage", json!({ "fqn": email }), "newsletter_list.address"),
    ]
}

pub fn queries() -> Vec<Call> {
    let label = query("$orders rdfs:label ?x");
    let owner = query("$orders om:hasOwner ?team . ?team foaf:mbox ?x");
    vec![
        select("$orders rdfs:label ?x", "orders"),
        gives("sparql_query", json!({ "query": label, "format": "csv" }), "orders"),
        gives("sparql_ask", json!({ "query": format!("ASK {{ <{ORDERS}> a om:Table }}") }), "true"),
        gives(
            "sparql_construct",
            json!({ "query": format!("CONSTRUCT WHERE {{ <{ORDERS}> ?p ?o }}") }),
            "hasColumn",
        ),
        // Each empty answer is diagnosed.
        select("$orders om:hasColum ?x", "ontology/hasColumn"),
        select("$orders om:hasColumn ?x . ?x a om:Colum", "unknown_class"),
        select("<https://open-metadata.org/entity/table/order> ?p ?x", "unknown_iri"),
        select("$orders rdfs:label 'orders'@en", "language_tag"),
        select("?x om:hasColumn $orders", "reversed"),
        select("GRAPH <urn:none> { $orders rdfs:label ?x }", "\"count\":0"),
        select("$orders om:hasColumn ?x . ?x om:hasTier ?tier", "empty_pattern"),
        select("$orders rdfs:label ?x FILTER(LANG(?x) = 'fr')", "language_tag"),
        select("$orders rdfs:label ?x FILTER(?x < 5)", "datatype"),
        select("$orders om:downstream+/om:nothing ?x", "unknown_predicate"),
        // A join first asks each source what it holds.
        gives("sparql_select", json!({ "query": owner, "datasets": ["d", "people"] }), "platform@"),
        gives("sparql_select", json!({ "query": owner, "dataset": "both" }), "platform@"),
        gives(
            "sparql_select",
            json!({ "query": owner, "dataset": "both", "explain": true }),
            "plan",
        ),
        gives("dataset_schema", json!({ "dataset": "both" }), "om:memberOf"),
        gives(
            "schema_path",
            json!({ "from": "Table", "to": "Team", "dataset": "both" }),
            "hasOwner",
        ),
        gives("entity_search", json!({ "text": "orders", "dataset": "both" }), "table/orders"),
        gives("sparql_describe", json!({ "resource_uri": ORDERS, "dataset": "both" }), "hasColumn"),
        gives("entity_neighborhood", json!({ "entityUri": ORDERS, "dataset": "both" }), "mbox"),
        gives("find_by_tag", json!({ "tagFqn": "Tier.Tier1", "dataset": "both" }), "dim_customer"),
    ]
}

pub fn inference() -> Vec<Call> {
    let at =
        |level: &str, pattern: &str| json!({ "query": query(pattern), "inferenceLevel": level });
    vec![
        gives("sparql_select", at("rdfs", "$orders a ?x"), "DataAsset"),
        gives("sparql_query", at("rdfs", "$orders a om:Entity ; rdfs:label ?x"), "orders"),
        gives("sparql_query", at("owl", "$orders om:downstream ?x"), "revenue_by_country"),
        gives("sparql_query", at("custom", "$orders om:hasTag ?x"), "success"),
    ]
}

pub fn validation_and_writes() -> Vec<Call> {
    let describe = format!("<{ORDERS}> <http://purl.org/dc/terms/description> 'Orders.' .");
    let insert = format!("INSERT DATA {{ GRAPH <{KNOWLEDGE}> {{ {describe} }} }}");
    let relabel = format!(
        "DELETE {{ GRAPH <{KNOWLEDGE}> {{ <{ORDERS}> rdfs:label ?old }} }}
         INSERT {{ GRAPH <{KNOWLEDGE}> {{ <{ORDERS}> rdfs:label 'Orders' }} }}
         WHERE {{ GRAPH <{KNOWLEDGE}> {{ <{ORDERS}> rdfs:label ?old }} }}"
    );
    let shapes = "[] a <http://www.w3.org/ns/shacl#NodeShape> .";
    let mut calls = vec![
        gives("validate_shacl", json!({ "data_graph": describe, "shapes_graph": shapes }), "true"),
        gives("shacl_validate", json!({ "entityUri": ORDERS }), "\"conforms\":true"),
        refused("shacl_validate", json!({ "fullGraph": true })),
    ];
    for dry_run in [true, false] {
        let done = if dry_run { "added" } else { "http_status" };
        let into = |graph| json!({ "graph_uri": graph, "content": describe, "dry_run": dry_run });
        calls.extend([
            gives("sparql_update", json!({ "update": insert, "dry_run": dry_run }), done),
            gives("sparql_update", json!({ "update": relabel, "dry_run": dry_run }), done),
            gives("graph_post", into(KNOWLEDGE), done),
            gives("graph_put", into("urn:notes"), done),
        ]);
    }
    calls
}

/// Calls that are refused only because the graph that they name is large.
pub fn on_a_whole_graph() -> Vec<Call> {
    let content = "<urn:a> <urn:b> <urn:c> .";
    let mut calls = Vec::new();
    for dry_run in [true, false] {
        calls.extend([
            refused("graph_delete", json!({ "graph_uri": KNOWLEDGE, "dry_run": dry_run })),
            refused(
                "graph_put",
                json!({ "graph_uri": KNOWLEDGE, "content": content, "dry_run": dry_run }),
            ),
            refused("sparql_update", json!({ "update": "CLEAR ALL", "dry_run": dry_run })),
        ]);
    }
    calls
}
