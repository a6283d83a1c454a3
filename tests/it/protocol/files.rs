//! The argument `output_file` of sparql_query.

use oxrdfio::RdfFormat;
use serde_json::json;

use super::numbers;
use crate::harness::rdf::{assert_same, parse, turtle};
use crate::harness::script::{RESULTS_JSON, Reply, Script};
use crate::harness::{Server, assert_mentions};

const ROOT: &str = "[files]\nroot = '.'";
const VALUES: &str = "SELECT ?o { ?s ?p ?o } ORDER BY ?o";

#[tokio::test]
async fn the_whole_answer_goes_to_a_file_in_the_format_of_its_extension() {
    let server = Server::embedded(&numbers(6_000), ROOT).await;
    let read = |name| std::fs::read_to_string(server.path(name)).unwrap();

    let result =
        server.ok("sparql_query", json!({ "query": VALUES, "output_file": "out/a.CSV" })).await;
    let expected: String = (0..6_000).map(|number| format!("{number}\r\n")).collect();
    assert!(read("out/a.CSV") == format!("o\r\n{expected}"));
    assert_eq!(result["row_count"], 6_000);
    assert_eq!(result["byteCount"], expected.len() + 3);
    assert_eq!(result["format"], "csv");
    assert_eq!(result["truncated"], false);
    assert!(result["body"].is_null());
    assert_mentions(&result, "file_path", "a.CSV");

    let graph = json!({ "query": "CONSTRUCT WHERE { ?s ?p ?o }", "output_file": "b.nt" });
    server.ok("sparql_query", graph).await;
    assert_same(&parse(RdfFormat::NTriples, &read("b.nt")), &turtle(&numbers(6_000)));
}

#[tokio::test]
async fn only_a_new_file_of_an_answers_kind_under_the_root_is_written() {
    let server = Server::embedded(&numbers(3), ROOT).await;
    std::fs::write(server.path("old.csv"), "kept").unwrap();
    for (name, format, code, words) in [
        ("old.csv", None, "conflict", "another file"),
        ("run.sh", None, "invalid_argument", ".csv"),
        ("a.ttl", None, "invalid_argument", ".json"),
        ("a.csv", Some("json"), "invalid_argument", ".srj"),
        ("a.tsv", Some("table"), "invalid_argument", ".table"),
        ("../a.csv", None, "forbidden", ""),
    ] {
        let arguments = json!({ "query": VALUES, "output_file": name, "format": format });
        assert_mentions(&server.fails(code, "sparql_query", arguments).await, "hint", words);
    }
    assert_eq!(std::fs::read_to_string(server.path("old.csv")).unwrap(), "kept");
}

#[tokio::test]
async fn an_answer_that_breaks_off_leaves_no_file() {
    let store = Script::always(Reply::Stream {
        media_type: RESULTS_JSON,
        head: r#"{"head":{"vars":["x"]},"results":{"bindings":["#.into(),
        piece: r#"{"x":{"type":"literal","value":"one of many rows"}},"#.repeat(100),
        times: 200,
    })
    .await;
    let server = store.server(ROOT).await;
    let arguments = json!({ "query": "SELECT ?x {}", "output_file": "a.csv" });
    server.fails("store_error", "sparql_query", arguments).await;
    assert_eq!(store.requests().len(), 2);
    assert!(!server.path("a.csv").exists());
}
