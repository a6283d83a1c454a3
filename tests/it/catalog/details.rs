//! get_entity_details.

use serde_json::json;

use super::{catalog, entity};
use crate::harness::{assert_mentions, each};

#[tokio::test]
async fn a_wide_table_pages_through_all_its_columns_in_order() {
    let mut data = entity("Table", "wide", "");
    for position in 0..2_000 {
        let more = format!("; om:ordinalPosition {position} ; om:columnDataType 'INT'");
        data += &entity("Column", &format!("c{position}"), &more);
        data += &format!(":wide om:hasColumn :c{position} .");
    }
    let server = catalog(&data).await;
    let mut columns = Vec::new();
    loop {
        let asked =
            json!({ "entityType": "table", "fqn": "s.wide", "columnOffset": columns.len() });
        let page = server.ok("get_entity_details", asked).await;
        assert_eq!(
            [&page["totalColumns"], &page["columnsTruncated"]],
            [&json!(2_000), &json!(true)]
        );
        columns.extend(each(&page["columns"], "name"));
        if page["hasMoreColumns"] == false {
            break;
        }
    }
    assert_eq!(columns, (0..2_000).map(|position| format!("c{position}")).collect::<Vec<_>>());
    let asked = json!({ "fqn": "s.wide", "columnOffset": 7, "columnLimit": 2 });
    assert_eq!(
        each(&server.ok("get_entity_details", asked).await["columns"], "name"),
        ["c7", "c8"]
    );
}

#[tokio::test]
async fn columns_that_are_nested_too_deep_are_marked_as_left_out() {
    let mut data = entity("Table", "t", "; om:hasColumn :c1") + &entity("Column", "c22", "");
    for depth in 1..22 {
        let child = format!("; om:hasChildColumn :c{}", depth + 1);
        data += &entity("Column", &format!("c{depth}"), &child);
    }
    let server = catalog(&data).await;
    let table = server.ok("get_entity_details", json!({ "fqn": "s.t" })).await;
    assert_mentions(&table, "warning", "nested more than 20 deep");
    let mut deepest = &table["columns"][0];
    while deepest["children"].is_array() {
        deepest = &deepest["children"][0];
    }
    assert_eq!(deepest["name"], "c20");
    assert_eq!(deepest["childrenTruncated"], true);

    let cut = server.ok("get_entity_details", json!({ "fqn": "s.c20" })).await;
    assert_eq!(cut["table"]["name"], "t");
    assert_eq!(each(&cut["columns"], "name"), ["c21"]);
    let beyond = server.ok("get_entity_details", json!({ "fqn": "s.c21" })).await;
    assert!(beyond["table"].is_null(), "{beyond}");
}

#[tokio::test]
async fn a_name_that_is_wrong_shared_or_deleted_says_so() {
    let data = entity("Chart", "sales", "")
        + ":d a om:Dashboard ; om:fullyQualifiedName 's.sales' ."
        + &entity("Table", "old", "; om:isDeleted true ; om:hasColumn :id")
        + &entity("Column", "id", "");
    let server = catalog(&data).await;
    for (code, asked, field, words) in [
        ("not_found", json!({ "fqn": "s.\" } \\ >" }), "error", "no entity has"),
        ("invalid_argument", json!({ "fqn": "s.sales" }), "hint", "dashboard or chart"),
        ("not_found", json!({ "entityType": "topic", "fqn": "s.old" }), "hint", "is table"),
        ("not_found", json!({ "entityType": "table", "fqn": "s.old" }), "error", "soft-deleted"),
        ("not_found", json!({ "entityType": "column", "fqn": "s.id" }), "error", "soft-deleted"),
        ("invalid_argument", json!({ "entities": vec!["chart:s.sales"; 11] }), "hint", "up to 10"),
    ] {
        assert_mentions(&server.fails(code, "get_entity_details", asked).await, field, words);
    }
    let asked = json!({ "entities": ["chart:s.sales", "table:s.gone", "table:s.old"], "includeDeleted": true });
    let result = server.ok("get_entity_details", asked).await;
    assert_eq!(each(&result["entities"], "deleted"), ["false", "null", "true"]);
    assert_eq!(result["entities"][1]["requested"], "table:s.gone");
}

#[tokio::test]
async fn a_column_has_only_the_tags_that_someone_set() {
    let tags = ":c om:hasTag :both . <urn:knowledge> { :c om:hasTag :both }
        <https://open-metadata.org/graph/inferred/r> { :c om:hasTag :both, :inferred }";
    let server = catalog(&(entity("Table", "t", "; om:hasColumn :c") + tags)).await;
    let result = server.ok("get_entity_details", json!({ "fqn": "s.t" })).await;
    assert_eq!(each(&result["columns"][0]["tags"], "tagFQN"), ["both"]);
}

#[tokio::test]
async fn odd_data_neither_breaks_the_result_nor_takes_its_fields() {
    let long = "x".repeat(200_000);
    let more = format!(
        "; om:success false ; om:schemaDefinition '{long}' ; om:hasColumn :loop ; om:hasExtension \
         [ om:hasExtensionProperty [ om:extensionKey 'costCenter' ; om:extensionValue 7 ] ]"
    );
    let data = entity("Table", "t", &more) + &entity("Column", "loop", "; om:hasChildColumn :loop");
    let server = catalog(&data).await;
    let result =
        server.ok("get_entity_details", json!({ "fqn": "s.t", "include": ["quality"] })).await;
    assert_eq!(result["otherProperties"], json!({ "success": false }));
    assert_eq!(result["extension"], json!({ "costCenter": 7 }));
    assert_eq!(each(&result["columns"], "children"), ["null"]);
    assert_eq!(result["truncated"], true);
    assert_mentions(&result, "warning", "`quality` is unsupported");
}

#[tokio::test]
async fn a_context_with_more_metrics_than_are_read_is_marked() {
    // Deleted metrics are left out, so it is not the budget that cuts the list.
    let mut data = entity("Table", "a", "");
    for number in 0..301 {
        data += &entity("Metric", &format!("m{number}"), "; om:appliedTo :a ; om:isDeleted true");
    }
    let arguments = json!({ "entityType": "table", "fqn": "s.a", "include": ["context"] });
    let result = catalog(&data).await.ok("get_entity_details", arguments).await;
    assert_eq!(result["context"]["content"], "");
    assert_eq!(result["context"]["truncated"], true);
}
