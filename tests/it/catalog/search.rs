//! search_metadata, semantic_search and find_context.

use serde_json::json;

use super::{CATALOG, catalog, entity, found, names, pages, sorted};
use crate::harness::{Server, assert_mentions, each};
use crate::meaning_by_model::EMBEDDINGS;

/// Tables `orders_0` and on, of which every tenth is deleted and every other is the team's.
fn many_tables(count: usize) -> String {
    let mut data = entity("Team", "sales", "");
    for number in 0..count {
        let owner = if number % 2 == 1 { "; om:hasOwner :sales" } else { "" };
        let more = format!("; om:isDeleted {} {owner}", number % 10 == 0);
        data += &entity("Table", &format!("orders_{number}"), &more);
    }
    data
}

#[tokio::test]
async fn all_matches_are_counted_and_the_pages_give_each_once() {
    let server = catalog(&many_tables(400)).await;
    let live =
        (0..400).filter(|number| number % 10 != 0).map(|number| format!("s.orders_{number}"));
    let live = sorted(live.collect());
    for more in [json!({ "query": "orders" }), json!({ "query": "*", "maxBytes": 9000 })] {
        let mut asked = json!({ "entityType": "table", "size": 500 });
        asked.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let pages = pages(&server, "search_metadata", asked).await;
        assert!(pages.iter().all(|page| page["totalFound"] == 360 && page["returnedCount"].as_u64() <= Some(50)));
        assert_eq!(sorted(pages.iter().flat_map(|page| names(&page["results"])).collect()), live);
    }
    let asked = json!({ "query": "orders", "includeAggregations": true, "size": 1 });
    let result = server.ok("search_metadata", asked).await;
    assert_eq!(
        result["aggregations"]["owners"]["buckets"],
        json!([{ "key": "s.sales", "doc_count": 200 }])
    );
}

#[tokio::test]
async fn a_search_says_when_it_has_not_found_just_the_words() {
    let data = entity("Table", "price_list", "")
        + &entity("Table", "prices", "")
        + &entity("Topic", "tier2", "");
    let server = catalog(&data).await;
    assert_eq!(found(&server, json!({ "query": "price" })).await, ["s.prices", "s.price_list"]);
    assert_eq!(found(&server, json!({ "query": "price_list" })).await, ["s.price_list"]);
    assert_eq!(found(&server, json!({ "query": "tier3" })).await, [""; 0]);
    assert_eq!(found(&server, json!({ "excludeEntityTypes": ["Table"] })).await, ["s.tier2"]);
    for (asked, warning) in [
        (json!({ "query": "pirce" }), "the word `pirce`"),
        (json!({ "query": "price tier2" }), "all the words"),
        (json!({ "query": "price", "entityType": "tabel" }), "the entityType `tabel`"),
        (json!({ "query": "price", "fields": "columns,aiContext" }), "no `aiContext`"),
    ] {
        assert_mentions(&server.ok("search_metadata", asked).await, "warning", warning);
    }
}

#[tokio::test]
async fn what_a_graph_cannot_answer_is_refused_by_name() {
    let server = Server::demo().await;
    for (code, tool, asked, name) in [
        ("unsupported", "search_metadata", json!({ "queryFilter": "{}" }), "`queryFilter`"),
        ("invalid_argument", "search_metadata", json!({ "cursor": "eyJ9" }), "`cursor`"),
        ("invalid_argument", "search_metadata", json!({ "query": "\"}" }), "`query`"),
        (
            "invalid_argument",
            "semantic_search",
            json!({ "query": "a", "threshold": 2 }),
            "`threshold`",
        ),
        (
            "invalid_argument",
            "semantic_search",
            json!({ "query": "a", "filters": { "colour": ["red"] } }),
            "`colour`",
        ),
        (
            "unsupported",
            "semantic_search",
            json!({ "query": "a", "filters": { "customProperties.x": ["1"] } }),
            "`customProperties.x`",
        ),
    ] {
        assert_mentions(&server.fails(code, tool, asked).await, "error", name);
    }
}

#[tokio::test]
async fn more_fields_are_added_to_each_result() {
    let server = Server::demo().await;
    let asked = json!({ "query": "newsletter_list", "fields": "columns, upstreamLineage" });
    let result = &server.ok("search_metadata", asked).await["results"][0];
    assert_eq!(each(&result["columns"], "dataType"), ["VARCHAR"]);
    assert_eq!(result["upstreamLineage"], json!(["warehouse.analytics.dim_customer"]));
}

#[tokio::test]
async fn a_search_shows_each_write_at_once() {
    let columns = ":a om:hasChildColumn :b . :b a om:Column ; rdfs:label 'street' .";
    let data = entity("Table", "t", "; om:hasColumn :a ; om:hasOwner :sales")
        + &entity("Team", "sales", "");
    let server = catalog(&(data + columns)).await;
    let tables =
        async |word: &str| found(&server, json!({ "query": word, "entityType": "table" })).await;
    assert_eq!(tables("street").await, ["s.t"]);
    for (update, lost, gained) in [
        (
            "DELETE WHERE { :b rdfs:label ?o } ; INSERT DATA { :b rdfs:label 'road' }",
            "street",
            "road",
        ),
        (
            "DELETE WHERE { :sales om:fullyQualifiedName ?o } ; INSERT DATA { :sales om:fullyQualifiedName 'growth' }",
            "sales",
            "growth",
        ),
        ("DELETE DATA { :t om:hasColumn :a }", "road", "t"),
    ] {
        server.update(update).await;
        assert_eq!(tables(lost).await, [""; 0], "{update}");
        assert_eq!(tables(gained).await, ["s.t"], "{update}");
    }
    server
        .update(
            "INSERT DATA { :t om:isDeleted true . :u a om:Table ; om:fullyQualifiedName 's.u' }",
        )
        .await;
    assert_eq!(tables("*").await, ["s.u"]);
}

#[tokio::test]
async fn a_search_by_meaning_marks_where_its_ranking_ends() {
    let server = catalog(&many_tables(60)).await;
    let pages = pages(&server, "semantic_search", json!({ "query": "orders", "k": 25 })).await;
    assert_eq!(each(&json!(pages), "returnedCount"), ["10", "10", "5"]);
    assert_eq!(pages[2]["totalIsLowerBound"], true);
    assert_mentions(&pages[2], "warning", "Raise `k`");
    let result =
        server.ok("semantic_search", json!({ "query": "orders 7", "threshold": "0.9" })).await;
    assert_eq!(names(&result["results"]), ["s.orders_7"]);
    assert!(result["totalIsLowerBound"].is_null());
}

#[tokio::test]
async fn context_leaves_out_drafts_and_leads_from_a_column_to_its_table() {
    let mut data = entity(
        "GlossaryTerm",
        "margin",
        "; <http://purl.org/dc/terms/description> 'Profit.\\n## Costs'",
    );
    data += &entity("GlossaryTerm", "net_margin", "; om:entityStatus 'Draft'");
    data += &entity("Table", "books", "; om:hasColumn :m");
    data += &entity("Column", "m", "; om:hasGlossaryTerm :margin");
    let server = catalog(&data).await;
    let result = server.ok("find_context", json!({ "query": "margin" })).await;
    assert_eq!(
        result["content"],
        "## margin (glossaryTerm s.margin)\n> Profit.\n> ## Costs\n\nAssets:\n- s.books (table)\n"
    );
    let many: String = (0..30)
        .map(|n| format!(":t{n} om:fullyQualifiedName 's.t{n}' ; om:hasTag :margin ."))
        .collect();
    server.update(&format!("INSERT DATA {{ {many} }}")).await;
    let result = server.ok("find_context", json!({ "query": "margin", "format": "json" })).await;
    assert_eq!(names(&result["candidateAssets"]).len(), 25);
    assert_eq!(result["truncated"], true);
}

#[tokio::test]
#[ignore = "needs a model"]
async fn with_a_model_a_question_finds_what_shares_no_word_with_it() {
    let demo = concat!(env!("CARGO_MANIFEST_DIR"), "/demo/catalog.ttl");
    let table =
        format!("[datasets.d]\nkind = 'embedded'\nfiles = [{demo:?}]\ntimeout_s = 600\n{CATALOG}");
    let server = Server::start(&format!("{table}{EMBEDDINGS}")).await;
    let asked = json!({ "query": "mailing subscribers", "filters": { "entityType": ["table"] }, "fresh": true });
    let result = server.ok("semantic_search", asked).await;
    assert!(result["warning"].is_null(), "{result}");
    assert_eq!(names(&result["results"])[0], "warehouse.marketing.newsletter_list");
    let asked = json!({ "query": "income", "format": "json", "size": 1 });
    assert_eq!(names(&server.ok("find_context", asked).await["items"]), ["Business.Revenue"]);
}

#[tokio::test]
async fn the_very_name_comes_first_and_a_large_result_stops_no_page() {
    let description = format!(
        "; <http://purl.org/dc/terms/description> 'Kunden'@de, 'Patrons {}'@en",
        "x".repeat(600)
    );
    let mut data = entity("Table", "Orders", "") + &entity("Table", "orders", &description);
    for number in 0..60 {
        data += &format!(
            ":orders om:hasColumn :c{number} . :c{number} rdfs:label 'a_long_name_{number}' ."
        );
    }
    let server = catalog(&data).await;
    assert_eq!(found(&server, json!({ "query": "s.orders" })).await, ["s.orders", "s.Orders"]);
    assert_eq!(found(&server, json!({ "query": "patrons" })).await, ["s.orders"]);
    let pages = pages(&server, "search_metadata", json!({ "maxBytes": 1024 })).await;
    assert_eq!(each(&json!(pages), "returnedCount"), ["1", "1"]);
    assert_eq!(pages[1]["results"][0]["columnNamesTruncated"], true);
}

#[tokio::test]
async fn columns_are_found_by_their_tags() {
    let asked = json!({ "query": "PII.NonSensitive", "entityType": "tableColumn" });
    assert_eq!(found(&Server::demo().await, asked).await, ["shop.crm.customers.country"]);
}
