//! The W3C SPARQL 1.1 Update tests, through `sparql_update` on embedded datasets.

use std::collections::BTreeMap;

use oxrdf::Graph;
use oxrdf::vocab::rdfs;
use serde_json::json;

use crate::harness::manifest::{self, MF, Node};
use crate::harness::{Server, corpus, each, rdf};

const UT: &str = "http://www.w3.org/2009/sparql/tests/test-update#";

const EXCEPTIONS: &[(&str, &str)] = &[
    (
        "update-silent/load-silent",
        "it loads a URL that is not http(s), and SILENT does not hide a refusal by `fetch.allow`",
    ),
    ("update-silent/load-into-silent", "the same"),
];

/// A state's files, by the name of their graph. The default graph's is empty.
fn files(state: &Node) -> Vec<(String, Node)> {
    let named = |data: Node| {
        (
            data.get(rdfs::LABEL.as_str(), "").unwrap().value().to_owned(),
            data.get(UT, "graph").unwrap(),
        )
    };
    state
        .all(UT, "data")
        .into_iter()
        .map(|file| (String::new(), file))
        .chain(state.all(UT, "graphData").into_iter().map(named))
        .collect()
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn updates_and_syntax() {
    let tests = manifest::entries(&corpus("w3c-sparql/sparql11/manifest-sparql11-update.ttl"));
    let table = |(number, test): (usize, &Node)| {
        let entry = |(graph, file): (String, Node)| match graph.is_empty() {
            true => format!("{:?}", file.path()),
            false => format!("{{ path = {:?}, graph = '{graph}' }}", file.path()),
        };
        let files: Vec<_> =
            files(&test.get(MF, "action").unwrap()).into_iter().map(entry).collect();
        format!(
            "[datasets.t{number}]\nkind = 'embedded'\nwritable = true\nunion_default_graph = \
             false\nfiles = [{}]\n",
            files.join(", ")
        )
    };
    let server = Server::start(&tests.iter().enumerate().map(table).collect::<String>()).await;
    let mut outcomes = BTreeMap::new();
    for (number, test) in tests.iter().enumerate() {
        outcomes.insert(test.name(), run(&server, &format!("t{number}"), test).await);
    }
    manifest::settle("SPARQL 1.1 Update", &outcomes, 157, EXCEPTIONS);
}

async fn run(server: &Server, dataset: &str, test: &Node) -> Result<(), String> {
    let action = test.get(MF, "action").unwrap();
    let update = action.get(UT, "request").unwrap_or(action).request();
    let result =
        server.call("sparql_update", json!({ "dataset": dataset, "update": update })).await;
    let passes = match test.kind().as_str() {
        // A valid update may name a graph that is not there, or a URL that nothing allows.
        kind if kind.starts_with("Positive") => {
            result["success"] == true
                || result["code"] == "not_found"
                || result["code"] == "url_not_allowed"
        }
        kind if kind.starts_with("Negative") => result["code"] == "syntax_error",
        _ if result["success"] == false => false,
        _ => {
            let mut expected = BTreeMap::<_, Graph>::new();
            for (graph, file) in files(&test.get(MF, "result").unwrap()) {
                expected.entry(graph).or_default().extend(&manifest::read_graph(&file.path()));
            }
            let mut actual = BTreeMap::new();
            let named = each(
                &server.ok("graph_list", json!({ "dataset": dataset })).await["graphs"],
                "uri",
            );
            for graph in named.into_iter().chain([String::new()]) {
                actual.insert(graph.clone(), server.graph(dataset, &graph).await);
            }
            let normal = |graphs: BTreeMap<String, Graph>| -> Vec<_> {
                graphs
                    .into_iter()
                    .filter(|(_, graph)| !graph.is_empty())
                    .map(|(name, graph)| (name, rdf::canonical(&graph)))
                    .collect()
            };
            normal(actual) == normal(expected)
        }
    };
    if passes { Ok(()) } else { Err(result.to_string()) }
}
