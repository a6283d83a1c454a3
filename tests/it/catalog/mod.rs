//! The five catalogue tools.

mod demo;
mod details;
mod lineage;
mod openmetadata;
mod search;

use serde_json::Value;

use crate::harness::{Server, each, text};

const OM_PREFIX: &str = "@prefix om: <https://open-metadata.org/ontology/> .\n";
const CATALOG: &str = "catalog = 'openmetadata'\n";

/// A writable catalogue that holds this TriG.
async fn catalog(data: &str) -> Server {
    let data = format!("{OM_PREFIX}{data}");
    Server::embedded(&data, &format!("{CATALOG}writable = true")).await
}

/// An entity of a class, whose IRI ends in its name.
fn entity(class: &str, name: &str, more: &str) -> String {
    format!(
        ":{name} a om:{class} ; rdfs:label '{name}' ; om:fullyQualifiedName 's.{name}' {more} .\n"
    )
}

/// The names that a search gives, in its order. It must give them all, and without a warning.
async fn found(server: &Server, arguments: Value) -> Vec<String> {
    let result = server.ok("search_metadata", arguments).await;
    assert!(result["warning"].is_null(), "{result}");
    assert_eq!(result["totalFound"], result["returnedCount"], "{result}");
    names(&result["results"])
}

fn names(list: &Value) -> Vec<String> {
    each(list, "fullyQualifiedName")
}

fn sorted(mut names: Vec<String>) -> Vec<String> {
    names.sort();
    names
}

/// Each edge as `from > to`.
fn edges(list: &Value) -> Vec<String> {
    let show = |edge| format!("{} > {}", text(edge, "fromFQN"), text(edge, "toFQN"));
    list.as_array().unwrap().iter().map(show).collect()
}

/// Follows `nextCursor` to the end, and gives the pages.
async fn pages(server: &Server, tool: &str, mut arguments: Value) -> Vec<Value> {
    let mut pages = Vec::new();
    loop {
        let page = server.ok(tool, arguments.clone()).await;
        assert_eq!(page["hasMore"], page["nextCursor"].is_string());
        let cursor = page["nextCursor"].clone();
        pages.push(page);
        if cursor.is_null() {
            return pages;
        }
        assert_ne!(cursor, arguments["cursor"], "paging does not advance");
        arguments["cursor"] = cursor;
    }
}
