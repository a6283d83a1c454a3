//! The choice of tools, for the server and for each principal.

use std::sync::Arc;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::http::{Site, principal};
use crate::harness::{Server, assert_mentions, command, text};
use crate::rights::data;

const CORE: [&str; 4] = ["dataset_list", "dataset_schema", "entity_search", "sparql_select"];

fn names(server: &Server) -> Vec<&str> {
    server.tools.iter().map(|tool| &*tool.name).collect()
}

/// A writable dataset with a saved query and a saved update. `keys` are those of `[tools]`.
async fn with_tools(keys: &str) -> Server {
    let config = format!(
        "[tools]\n{keys}\n[datasets.d]\nkind = 'embedded'\nwritable = true\nhistory = 'h'\n\
         queries = ['.']\nexamples = ['probe.rq']"
    );
    Server::with_files(&config, &[("probe.rq", "ASK {}"), ("wipe.ru", "DROP ALL")]).await
}

#[tokio::test]
async fn each_set_has_its_tools() {
    let writes = ["sparql_update", "graph_put", "graph_post", "graph_delete", "change_revert"];
    let saved = ["probe", "wipe"];
    assert_eq!(names(&with_tools("enabled = ['core']").await), CORE);
    assert_eq!(names(&with_tools("enabled = ['write']").await), writes);
    assert_eq!(names(&with_tools("enabled = ['saved', 'catalog']").await), saved);
    assert!(with_tools("enabled = []").await.tools.is_empty());
    let mixed = with_tools("enabled = ['saved', 'graph_get']\ndisabled = ['wipe']").await;
    assert_eq!(names(&mixed), ["graph_get", "probe"]);

    let all = with_tools("").await;
    let mut reads = names(&all);
    reads.retain(|name| !writes.contains(name) && !saved.contains(name));
    assert_eq!(names(&with_tools("enabled = ['read']").await), reads);
    assert_eq!(names(&with_tools("disabled = ['write', 'saved']").await), reads);
}

#[tokio::test]
async fn the_core_set_is_small() {
    let mut command = command();
    command.args(["--tools", "core"]);
    let server = Server::launch(command, Arc::new(TempDir::new().unwrap())).await;
    assert_eq!(names(&server), CORE);
    let described = server.tools.iter().map(|tool| {
        json!({
            "name": tool.name,
            "description": tool.description,
            "inputSchema": tool.input_schema,
        })
    });
    let bytes = Value::from_iter(described).to_string().len();
    println!("the core set has {bytes} bytes");
    assert!(bytes < 4_500, "{bytes}");
}

#[tokio::test]
async fn the_instructions_and_the_advice_name_only_tools_that_the_caller_has() {
    let all = with_tools("").await;
    for choice in ["core", "read", "write", "saved", "sparql_query"] {
        let server = with_tools(&format!("enabled = ['{choice}']")).await;
        let instructions = server.client.peer_info().unwrap().instructions.clone().unwrap();
        let mistyped = server.call("sparql_selec", json!({})).await;
        let update = server.call("sparql_select", json!({ "query": "DROP ALL" })).await;
        let said = format!("{instructions} {} {}", mistyped["hint"], update["hint"]);
        let words: Vec<_> = said.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for tool in names(&all).into_iter().filter(|tool| !names(&server).contains(tool)) {
            assert!(!words.contains(&tool), "{choice} names {tool}: {said}");
        }
        assert_eq!(instructions.contains("saved query"), choice == "saved", "{instructions}");
    }
    let update = all.call("sparql_select", json!({ "query": "DROP ALL" })).await;
    assert_mentions(&update, "hint", "sparql_update");
}

#[tokio::test]
async fn the_command_line_calls_only_the_chosen_tools() {
    let run = async |words: &[&str]| {
        let output = command().args(words).output().await.unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let (code, output) = run(&["call", "tagged_columns", "--tools", "dataset_list, saved"]).await;
    assert_eq!(code, Some(0), "{output}");
    let (code, output) = run(&["--tools", "saved", "call", "graph_list"]).await;
    assert_eq!(code, Some(1));
    assert!(output.contains("forbidden") && output.contains("--tools"), "{output}");
    let (code, output) = run(&["--tools", "core,svaed", "call", "dataset_list"]).await;
    assert_eq!(code, Some(2));
    assert!(output.contains("the nearest is `saved`"), "{output}");
}

fn site_config(readers_tools: &str) -> String {
    let table = |name: &str, queries: &str| {
        format!(
            "[datasets.{name}]\nkind = 'embedded'\nwritable = true\nfiles = ['d.ttl']\n\
             queries = [{queries}]\n"
        )
    };
    [
        "http.audit_log = 'audit.jsonl'\n".to_owned(),
        table("open", "'labelled.rq', 'wipe.ru'"),
        table("closed", "'secret_count.rq'"),
        principal("admin", "admin = true"),
        principal("reader", &format!("read = ['open']\ntools = [{readers_tools}]")),
        principal("writer", "write = ['open']\ntools = ['wipe']"),
    ]
    .concat()
}

async fn site() -> Site {
    let files = [
        ("d.ttl", data("d")),
        ("labelled.rq", "SELECT ?s { ?s rdfs:label ?_content }".to_owned()),
        ("wipe.ru", "DROP ALL".to_owned()),
        ("secret_count.rq", "ASK { ?s ?p ?_code }".to_owned()),
    ];
    Site::start(&site_config("'saved'"), &files).await
}

#[tokio::test]
async fn a_principal_limited_to_saved_can_neither_list_nor_run_anything_else() {
    let site = site().await;
    assert_eq!(site.tool_names("reader").await, ["labelled"]);
    assert_eq!(site.tool_names("writer").await, ["wipe"]);
    let found = site.call("reader", "labelled", json!({ "content": "thing in d" })).await;
    assert_eq!(found["count"], 1, "{found}");

    let mut others = site.tool_names("admin").await;
    others.retain(|tool| tool != "labelled");
    assert!(others.len() > 20);
    for tool in others {
        // With `_meta`, a call goes through rmcp. Without, it goes straight to the router.
        let plain = json!({ "name": tool, "arguments": {} });
        let with_meta = json!({ "name": tool, "arguments": {}, "_meta": {} });
        for parameters in [plain, with_meta] {
            let reply = site.rpc("reader", "tools/call", parameters).await;
            let result = &reply["result"]["structuredContent"];
            match tool.as_str() {
                "secret_count" => assert_mentions(result, "error", "there is no tool"),
                "wipe" => assert_mentions(result, "hint", "principals.reader.write"),
                _ => assert_mentions(result, "hint", "principals.reader.tools"),
            }
        }
    }
    let mistyped = site.call("reader", "secret_coun", json!({})).await;
    assert_eq!(text(&mistyped, "hint"), "The nearest tool is labelled.");

    let resources = site.rpc("reader", "resources/list", json!({})).await;
    assert_eq!(resources["result"]["resources"], json!([]));
    let schema = json!({ "uri": "sparqlmux://datasets/open/schema" });
    assert!(site.rpc("admin", "resources/read", schema.clone()).await["error"].is_null());
    assert!(site.rpc("reader", "resources/read", schema).await["result"].is_null());
}

#[tokio::test]
async fn only_a_caller_who_could_write_the_query_gets_its_diagnosis() {
    let site = site().await;
    let near_miss = json!({ "content": "Thing in d" });
    assert!(site.call("admin", "labelled", near_miss.clone()).await["diagnosis"].is_array());
    let confined = site.call("reader", "labelled", near_miss).await;
    assert_eq!(confined["count"], 0);
    assert!(confined["diagnosis"].is_null(), "{confined}");
}

#[tokio::test]
async fn the_audit_log_has_a_saved_querys_arguments() {
    let site = site().await;
    site.call("reader", "labelled", json!({ "content": "a" })).await;
    let log = std::fs::read_to_string(site.folder.path().join("audit.jsonl")).unwrap();
    let line: Value = log.lines().last().unwrap().parse().unwrap();
    assert_eq!(line["tool"], "labelled");
    assert_eq!(line["dataset"], "open");
    assert_eq!(line["arguments"], json!({ "content": "a" }));
}

#[cfg(unix)]
#[tokio::test]
async fn a_reload_changes_a_principals_tools_and_refuses_an_unknown_one() {
    let site = site().await;
    assert!(!site.reload(&site_config("'labeled'")).await);
    assert!(site.log().contains("`principals.reader.tools` names `labeled`"));
    assert!(site.log().contains("the nearest is `labelled`"));
    assert!(site.reload(&site_config("'core'")).await);
    assert_eq!(site.tool_names("reader").await, CORE);
    let gone = site.call("reader", "labelled", json!({ "content": "a" })).await;
    assert_mentions(&gone, "error", "there is no tool");
}

#[tokio::test]
async fn a_saved_query_that_joins_a_dataset_is_hidden_from_who_may_not_read_that() {
    let config = format!(
        "[datasets.a]\nkind = 'embedded'\nqueries = ['joined.rq']\n[datasets.b]\nkind = 'embedded'\n{}{}",
        principal("reader", "read = ['a']\ntools = ['saved']"),
        principal("writer", "read = ['a', 'b']\ntools = ['saved']"),
    );
    let files = [("joined.rq", "SELECT * { SERVICE <dataset:b> { ?s ?p ?o } }".to_owned())];
    let site = Site::start(&config, &files).await;
    assert_eq!(site.tool_names("writer").await, ["joined"]);
    assert_eq!(site.tool_names("reader").await, [""; 0]);
}
