//! The guard, the reading of replies and bounded writing, each beside the library call that does
//! the bare job.

use std::hint::black_box;
use std::ops::ControlFlow::Continue;
use std::time::Instant;

use oxrdf::{Literal, NamedNode, Variable};
use sparesults::{
    QueryResultsFormat, QueryResultsParser, QueryResultsSerializer, ReaderQueryResultsParserOutput,
};
use spargebra::SparqlParser;
use sparqlmux::benchmarked::{
    Budget, CheckedQuery, Collector, Item, Policy, Prefixes, ReplyFormat, Row, Shape, Sink,
    TableFormat, View,
};

use crate::measure::{Contestant, header, interleaved};

const ROUNDS: usize = 500;
/// A budget in which all the rows fit.
const AMPLE_BYTES: usize = 80_000;
const COLUMNS: [&str; 2] = ["product", "name"];

const QUERY: &str = "PREFIX ex: <https://example.org/>
SELECT ?team (COUNT(DISTINCT ?table) AS ?tables) {
  ?table a ex:Table ; ex:owner/ex:memberOf ?team ; ex:column ?column .
  OPTIONAL { ?column ex:description ?text FILTER(LANG(?text) = 'en') }
  FILTER NOT EXISTS { ?column ex:tag ex:Checked }
} GROUP BY ?team ORDER BY DESC(?tables) LIMIT 20";

pub fn run() {
    header(&["Work", "µs", "Compared with", "µs", "Ratio"]);
    let values: String =
        (0..1_000).map(|number| format!("<https://example.org/{number}> ")).collect();
    guard("The guard, a typical query", QUERY);
    guard("The guard, 1,000 VALUES", &format!("SELECT * {{ VALUES ?s {{ {values} }} ?s ?p ?o }}"));

    let rows: Vec<Row> = (0..500).map(row).collect();
    read("Reading 500 rows of JSON", &serialize(rows.clone()));

    let json = Shape::Table(TableFormat::Json);
    write("Writing 500 rows as objects", &rows, Shape::Objects, AMPLE_BYTES);
    write("Writing 500 rows as JSON results", &rows, json, AMPLE_BYTES);
    write("The same, cut at 30 kB", &rows, json, 30_000);
}

fn guard(name: &str, query: &str) {
    let policy = Policy::default();
    let ours = || CheckedQuery::new(query, &policy).unwrap();
    let bare = || SparqlParser::new().parse_query(query).unwrap();
    compare(name, ours, "spargebra's parser", bare);
}

fn read(name: &str, reply: &[u8]) {
    let discard = |item| {
        black_box(item);
        Ok(Continue(()))
    };
    let ours = || ReplyFormat::Json.read(reply, "", &[], &mut { discard }).unwrap();
    let bare = || {
        let parser = QueryResultsParser::from_format(QueryResultsFormat::Json);
        match parser.for_reader(reply).unwrap() {
            ReaderQueryResultsParserOutput::Solutions(rows) => rows.map(Result::unwrap).count(),
            ReaderQueryResultsParserOutput::Boolean(_) => unreachable!(),
        }
    };
    compare(name, ours, "sparesults' parser", bare);
}

fn write(name: &str, rows: &[Row], shape: Shape, max_bytes: usize) {
    let budget = Budget::internal(max_bytes);
    let view = View { shape, budget, offset: 0, limit: 5_000, paging: None };
    let ours = || {
        let mut collector = Collector::new(view, Prefixes::default());
        let _ = collector.accept(Item::Columns(COLUMNS.map(String::from).into())).unwrap();
        for row in rows {
            if collector.accept(Item::Row(row.clone())).unwrap().is_break() {
                break;
            }
        }
        collector.finish().unwrap()
    };
    assert_eq!(ours().truncated, max_bytes < AMPLE_BYTES);
    compare(name, ours, "sparesults' serializer", || serialize(rows.to_vec()));
}

/// Prints a row of the table, with each side's median in microseconds.
fn compare<A, B>(name: &str, ours: impl Fn() -> A, other_name: &str, other: impl Fn() -> B) {
    fn timed<'a, T>(work: impl Fn() -> T + 'a) -> Contestant<'a> {
        Box::new(move || {
            let started = Instant::now();
            black_box(work());
            started.elapsed()
        })
    }
    let medians = interleaved(ROUNDS, &mut [timed(ours), timed(other)]);
    let ours = medians[0] * 1000.0;
    let other = medians[1] * 1000.0;
    println!("| {name} | {ours:.0} | {other_name} | {other:.0} | {:.2} |", ours / other);
}

fn row(number: usize) -> Row {
    let product = NamedNode::new_unchecked(format!("https://example.org/products/{number}"));
    vec![Some(product.into()), Some(Literal::from(format!("Product number {number}")).into())]
}

fn serialize(rows: Vec<Row>) -> Vec<u8> {
    let variables = COLUMNS.map(Variable::new_unchecked);
    let serializer = QueryResultsSerializer::from_format(QueryResultsFormat::Json);
    let mut writer =
        serializer.serialize_solutions_to_writer(Vec::new(), variables.to_vec()).unwrap();
    for row in rows {
        writer.serialize(variables.iter().zip(row.iter().flatten())).unwrap();
    }
    writer.finish().unwrap()
}
