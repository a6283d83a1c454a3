//! The W3C SPARQL 1.0 and 1.1 query and syntax tests, through `sparql_query` on embedded datasets.

use std::collections::{BTreeMap, BTreeSet};

use oxrdf::{BlankNode, Graph, Literal, NamedNode, Term, Triple};
use oxrdfio::RdfFormat;
use serde_json::{Value, json};
use sparesults::{QueryResultsFormat, QueryResultsParser, SliceQueryResultsParserOutput};
use spargebra::{Query, SparqlParser};
use url::Url;

use crate::harness::manifest::{self, MF, Node, QT};
use crate::harness::{Server, corpus, rdf, text};

const EXCEPTIONS: &[(&str, &str)] = &[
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
    manifest::settle("SPARQL 1.1 query", &run_all(&tests).await, 332, EXCEPTIONS);
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn queries_and_syntax_of_sparql_1_0() {
    let tests = manifest::entries(&corpus("w3c-sparql/sparql10/manifest.ttl"));
    manifest::settle("SPARQL 1.0 query", &run_all(&tests).await, 482, &[]);
}

async fn run_all(tests: &[Node]) -> BTreeMap<String, Result<(), String>> {
    let tables: String =
        tests.iter().enumerate().map(|(number, test)| dataset(number, test, "")).collect();
    let server = Server::start(&tables).await;
    let mut outcomes = BTreeMap::new();
    for (number, test) in tests.iter().enumerate() {
        let outcome = run(&server, test, json!({ "dataset": format!("t{number}") })).await;
        assert!(outcomes.insert(test.name(), outcome).is_none(), "two tests are {}", test.name());
    }
    outcomes
}

/// The files that a test's query names in FROM and FROM NAMED. The store holds them as graphs.
fn files_in_query(test: &Node) -> BTreeSet<String> {
    let Some(query) = test.get(MF, "action").unwrap().get(QT, "query") else {
        return BTreeSet::new();
    };
    let parsed = SparqlParser::new().parse_query(&query.request());
    let Some(clauses) = parsed.as_ref().ok().and_then(Query::dataset) else {
        return BTreeSet::new();
    };
    let graphs = clauses.default.iter().chain(clauses.named.iter().flatten());
    graphs.map(|graph| graph.as_str().to_owned()).collect()
}

/// The configuration of a test's own dataset.
pub fn dataset(number: usize, test: &Node, settings: &str) -> String {
    let action = test.get(MF, "action").unwrap();
    let default =
        action.all(QT, "data").into_iter().map(|file| format!("'{}'", file.path().display()));
    let mut graphs = files_in_query(test);
    graphs.extend(action.all(QT, "graphData").iter().map(|file| file.value().to_owned()));
    let named = graphs.iter().map(|graph| {
        let path = Url::parse(graph).unwrap().to_file_path().unwrap();
        format!("{{ path = '{}', graph = '{graph}' }}", path.display())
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
        "PositiveSyntaxTest" | "PositiveSyntaxTest11" => {
            result["success"] == true || text(&result, "error").contains("custom function")
        }
        "NegativeSyntaxTest" | "NegativeSyntaxTest11" => result["code"] == "syntax_error",
        _ if result["success"] == false => false,
        _ if test.get(MF, "resultCardinality").is_some() => {
            return compare_reduced(&result, &test.get(MF, "result").unwrap());
        }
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

/// REDUCED gives each row at least once, and at most as often as the expected table has it.
fn compare_reduced(result: &Value, expected: &Node) -> Result<(), String> {
    let counts = |table: Table| {
        let mut counts: BTreeMap<BTreeSet<String>, usize> = BTreeMap::new();
        for row in table {
            let row = row.iter().map(|(name, term)| format!("{name} {term}")).collect();
            *counts.entry(row).or_default() += 1;
        }
        counts
    };
    let body = text(result, "body");
    let actual = counts(table(QueryResultsFormat::Json, body.as_bytes()));
    let most = counts(table(QueryResultsFormat::Xml, &std::fs::read(expected.path()).unwrap()));
    if actual.keys().eq(most.keys()) && actual.iter().all(|(row, count)| *count <= most[row]) {
        return Ok(());
    }
    Err(format!("gave {body}"))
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
    let boolean = NamedNode::new(format!("{RS}boolean")).unwrap();
    if let Some(triple) = graph.triples_for_predicate(&boolean).next() {
        return vec![vec![("boolean".into(), triple.object.into())]];
    }
    let solution = NamedNode::new(format!("{RS}solution")).unwrap();
    let graph = std::sync::Arc::new(graph);
    let mut rows: Vec<_> = graph
        .triples_for_predicate(&solution)
        .map(|triple| Node { graph: graph.clone(), term: triple.object.into() })
        .collect();
    rows.sort_by_key(|row| row.get(RS, "index").map(|index| index.value().parse::<u32>().unwrap()));
    let pair = |binding: &Node| {
        (
            binding.get(RS, "variable").unwrap().value().to_owned(),
            binding.get(RS, "value").unwrap().term,
        )
    };
    rows.iter().map(|row| row.all(RS, "binding").iter().map(pair).collect()).collect()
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
