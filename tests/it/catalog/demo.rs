//! Exact answers on the demo.

use serde_json::json;

use super::{CATALOG, edges, found, names, sorted};
use crate::harness::real::Stores;
use crate::harness::{Server, assert_mentions, each};

async fn assert_searches(server: &Server) {
    let result = server.ok("search_metadata", json!({ "query": "dim_customer" })).await;
    assert_eq!(
        result["results"],
        json!([{
            "id": "dim_customer",
            "uri": "https://open-metadata.org/entity/table/dim_customer",
            "name": "dim_customer",
            "displayName": null,
            "fullyQualifiedName": "warehouse.analytics.dim_customer",
            "entityType": "table",
            "description": "Customers, cleaned and without duplicates.",
            "tags": ["Business.Customer"],
            "columnTags": ["PII.Sensitive"],
            "owners": ["analytics"],
            "tier": "Tier.Tier1",
            "service": "warehouse",
            "databaseSchema": "warehouse.analytics",
            "columnNames": ["country", "customer_key", "email", "name"],
        }])
    );
    assert_eq!(
        sorted(found(server, json!({ "query": "email" })).await),
        ["shop.crm.customers", "warehouse.analytics.dim_customer"]
    );
    assert_eq!(
        sorted(found(server, json!({ "query": "tier1 tables" })).await),
        ["warehouse.analytics.dim_customer", "warehouse.analytics.revenue_by_country"]
    );
    assert_eq!(
        sorted(found(server, json!({ "entityType": "dashboard" })).await),
        ["bi.campaign_reach", "bi.sales_overview"]
    );
    let filters =
        json!({ "entityType": ["table"], "owners": ["platform"], "tags": ["PII.Sensitive"] });
    let result =
        server.ok("semantic_search", json!({ "query": "customers", "filters": filters })).await;
    assert_eq!(names(&result["results"]), ["shop.crm.customers"]);
    assert_mentions(&result, "warning", "went by words");
}

async fn assert_context(server: &Server) {
    let result = server.ok("find_context", json!({ "query": "What is our revenue?" })).await;
    assert_eq!(
        result["content"],
        "## Revenue (glossaryTerm Business.Revenue)\n> The value of paid orders, without tax.\n\n\
         Assets:\n- bi.sales_overview (dashboard)\n- warehouse.analytics.revenue_by_country (table)\n"
    );
    let asked = json!({ "query": "average order value", "size": 1, "format": "json" });
    let result = server.ok("find_context", asked).await;
    assert_eq!(
        each(&result["items"], "content"),
        ["What a paid order brings in on average, without tax.\n\
          Expression: SELECT AVG(total) FROM shop.sales.orders"]
    );
    assert_eq!(
        result["candidateAssets"],
        json!([{
            "fullyQualifiedName": "shop.sales.orders",
            "entityType": "table",
            "via": "average_order_value",
        }])
    );
}

async fn assert_details(server: &Server) {
    let asked = json!({ "entityType": "table", "fqn": "shop.sales.orders", "include": ["lineage", "context"] });
    let result = server.ok("get_entity_details", asked).await;
    assert_eq!(names(&result["owners"]), ["platform"]);
    assert_eq!(result["tags"], json!([{ "tagFQN": "Tier.Tier2", "source": "Classification" }]));
    assert_eq!(each(&result["columns"], "name"), ["customer_id", "id", "total"]);
    assert_eq!(each(&result["columns"], "dataType"), ["BIGINT", "BIGINT", "DECIMAL"]);
    assert_eq!(
        result["lineage"],
        json!({
            "upstream": [],
            "downstream": ["warehouse.analytics.revenue_by_country"],
            "hasMoreUpstream": false,
            "hasMoreDownstream": true,
            "truncated": false,
        })
    );
    assert_mentions(&result["context"], "content", "## Average order value (metric");
    let named = json!({ "entityType": result["entityType"], "entityId": result["id"] });
    assert_eq!(server.ok("entity_neighborhood", named).await["entityUri"], result["uri"]);
}

async fn assert_lineage(server: &Server) {
    let asked = json!({ "entityType": "table", "fqn": "warehouse.analytics.dim_customer" });
    let result = server.ok("get_entity_lineage", asked).await;
    assert_eq!(
        edges(&result["upstream"]),
        ["shop.crm.customers > warehouse.analytics.dim_customer"]
    );
    assert_eq!(
        edges(&result["downstream"]),
        [
            "warehouse.analytics.dim_customer > warehouse.analytics.revenue_by_country",
            "warehouse.analytics.dim_customer > warehouse.marketing.newsletter_list",
            "warehouse.analytics.revenue_by_country > bi.sales_overview",
            "warehouse.marketing.newsletter_list > bi.campaign_reach",
        ]
    );
    assert_eq!(
        each(&result["downstream"], "pipelineFQN"),
        ["etl.nightly_load", "null", "null", "null"]
    );
    let asked = json!({ "entityType": "table", "fqn": "shop.crm.customers", "column": "email" });
    let result = server.ok("get_entity_lineage", asked).await;
    assert_eq!(
        each(&result["downstream"], "columnsLineage"),
        [
            ["shop.crm.customers.email", "warehouse.analytics.dim_customer.email"],
            [
                "warehouse.analytics.dim_customer.email",
                "warehouse.marketing.newsletter_list.address"
            ],
        ]
        .map(|[from, to]| json!([{ "fromColumns": [from], "toColumn": to }]).to_string())
    );
    assert_eq!(result["columnUnmappedAssets"], json!(["bi.campaign_reach"]));
}

async fn assert_answers(server: &Server) {
    assert_searches(server).await;
    assert_context(server).await;
    assert_details(server).await;
    assert_lineage(server).await;
}

#[tokio::test]
async fn each_tool_has_exact_answers_on_the_demo() {
    assert_answers(&Server::demo().await).await;
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn each_tool_has_the_same_answers_on_real_stores() {
    let stores = Stores::take().await;
    for store in &stores.all {
        store.load_demo().await;
        for server in store.readers(CATALOG).await {
            assert_answers(&server).await;
        }
    }
}

#[tokio::test]
async fn the_tools_are_listed_for_a_catalogue_and_find_it_by_themselves() {
    let plain = "[datasets.plain]\nkind = 'embedded'\n";
    let is_listed =
        |server: &Server| server.tools.iter().any(|tool| tool.name == "search_metadata");
    assert!(!is_listed(&Server::start(plain).await));

    let both =
        format!("default_dataset = 'plain'\n{plain}[datasets.c]\nkind = 'embedded'\n{CATALOG}");
    let server = Server::start(&both).await;
    assert!(is_listed(&server));
    assert_eq!(server.ok("search_metadata", json!({})).await["dataset"], "c");
    let refusal =
        server.fails("unsupported", "search_metadata", json!({ "dataset": "plain" })).await;
    assert_mentions(&refusal, "hint", ": c.");
}
