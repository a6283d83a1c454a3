//! The W3C SPARQL 1.1 query and syntax tests, through `sparql_query` on embedded datasets.

use std::collections::BTreeMap;

use oxrdf::{BlankNode, Graph, Literal, NamedNode, Term, Triple};
use oxrdfio::RdfFormat;
use serde_json::{Value, json};
use sparesults::{QueryResultsFormat, QueryResultsParser, SliceQueryResultsParserOutput};

use crate::harness::manifest::{self, MF, Node, QT};
use crate::harness::{Server, corpus, rdf, text};

const EXCEPTIONS: &[(&str, &str)] = &[
    (
        "functions/bnode01",
        "the evaluator gives BNODE(name) one node for the whole query, not one for each solution",
    ),
    (
        "syntax-query/test_codepoint_escape_bad_02",
        "refused as unsafe_query, not syntax_error: stores disagree on such escapes",
    ),
    ("syntax-query/test_codepoint_escape_bad_03", "the same"),
];

const RS: &str = "http://www.w3.org/2001/sw/DataAccess/tests/result-set#";

#[tokio::test]
#[ignore = "needs the corpus"]
async fn queries_and_syntax() {
    let mut tests = manifest::entries(&corpus("w3c-sparql/sparql11/manifest-sparql11-query.ttl"));
    tests.extend(manifest::entries(&corpus("w3c-sparql/sparql11/json-res/manifest.ttl")));
    let tables: String =
        tests.iter().enumerate().map(|(number, test)| dataset(number, test, "")).collect();
    let server = Server::start(&tables).await;
    let mut outcomes = BTreeMap::new();
    for (number, test) in tests.iter().enumerate() {
        outcomes.insert(
            test.name(),
            run(&server, test, json!({ "dataset": format!("t{number}") })).await,
        );
    }
    manifest::settle("SPARQL 1.1 query", &outcomes, 332, EXCEPTIONS);
}

/// The configuration of a test's own dataset.
pub fn dataset(number: usize, test: &Node, settings: &str) -> String {
    let action = test.get(MF, "action").unwrap();
    let default =
        action.all(QT, "data").into_iter().map(|file| format!("'{}'", file.path().display()));
    let named = action.all(QT, "graphData").into_iter().map(|file| {
        format!("{{ path = '{}', graph = '{}' }}", file.path().display(), file.value())
    });
    let files: Vec<_> = default.chain(named).collect();
    format!(
        "[datasets.t{number}]\nkind = 'embedded'\nunion_default_graph = false\nfunctions = ['http://example/', 'http://example.org/']\nfiles = [{}]\n{settings}\n",
        files.join(", ")
    )
}

pub async fn run(server: &Server, test: &Node, mut arguments: Value) -> Result<(), String> {
    let action = test.get(MF, "action").unwrap();
    let query = action.get(QT, "query").unwrap_or(action).request();
    arguments["query"] = query.as_str().into();
    let result = server.call("sparql_query", arguments).await;
    let passes = match test.kind().as_str() {
        // A query may be valid and use a function that nobody has.
        "PositiveSyntaxTest11" => {
            result["success"] == true || text(&result, "error").contains("custom function")
        }
        "NegativeSyntaxTest11" => result["code"] == "syntax_error",
        _ if result["success"] == false => false,
        _ => {
            return compare(
                &result,
                &test.get(MF, "result").unwrap(),
                query.to_uppercase().rsplit('}').next().unwrap().contains("ORDER BY"),
            );
        }
    };
    if passes { Ok(()) } else { Err(result.to_string()) }
}

pub fn compare(result: &Value, expected: &Node, ordered: bool) -> Result<(), String> {
    let (body, path) = (text(result, "body"), expected.path());
    let format = QueryResultsFormat::from_extension(path.extension().unwrap().to_str().unwrap());
    let (actual, expected) = if result["format"] == "turtle" {
        (rdf::parse(RdfFormat::Turtle, body), manifest::read_graph(&path))
    } else {
        let expected = format.map_or_else(
            || result_set(manifest::read_graph(&path)),
            |format| table(format, &std::fs::read(&path).unwrap()),
        );
        (
            as_graph(table(QueryResultsFormat::Json, body.as_bytes()), ordered),
            as_graph(expected, ordered),
        )
    };
    let (actual, expected) = (rdf::canonical(&actual), rdf::canonical(&expected));
    if actual == expected { Ok(()) } else { Err(format!("gave {body}")) }
}

type Table = Vec<Vec<(String, Term)>>;

fn table(format: QueryResultsFormat, bytes: &[u8]) -> Table {
    match QueryResultsParser::from_format(format).for_slice(bytes).unwrap() {
        SliceQueryResultsParserOutput::Boolean(value) => {
            vec![vec![("boolean".into(), Literal::from(value).into())]]
        }
        SliceQueryResultsParserOutput::Solutions(rows) => rows
            .map(|row| {
                row.unwrap()
                    .iter()
                    .map(|(name, term)| (name.as_str().to_owned(), term.clone()))
                    .collect()
            })
            .collect(),
    }
}

/// Results that are written in RDF.
fn result_set(graph: Graph) -> Table {
    let solution = NamedNode::new(format!("{RS}solution")).unwrap();
    let graph = std::sync::Arc::new(graph);
    let rows = graph
        .triples_for_predicate(&solution)
        .map(|triple| Node { graph: graph.clone(), term: triple.object.into() });
    let pair = |binding: &Node| {
        (
            binding.get(RS, "variable").unwrap().value().to_owned(),
            binding.get(RS, "value").unwrap().term,
        )
    };
    rows.map(|row| row.all(RS, "binding").iter().map(pair).collect()).collect()
}

/// Two tables are the same, blank node labels aside, if these graphs are isomorphic.
fn as_graph(table: Table, ordered: bool) -> Graph {
    let mut graph = Graph::new();
    for (position, row) in table.into_iter().enumerate() {
        let node = BlankNode::default();
        let position = (
            "-position".to_owned(),
            Literal::from(if ordered { position as i64 } else { 0 }).into(),
        );
        for (name, term) in row.into_iter().chain([position]) {
            graph.insert(&Triple::new(
                node.clone(),
                NamedNode::new_unchecked(format!("urn:{name}")),
                term,
            ));
        }
    }
    graph
}
