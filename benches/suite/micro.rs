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

use crate::measure::{Contestant, header, interleaved};
use crate::rdf::{
    Budget, Collector, Item, Prefixes, ReplyFormat, Row, Shape, Sink, TableFormat, View,
};
use crate::sparql::{Checked, Policy};

const ROUNDS: usize = 500;
const COLUMNS: [&str; 2] = ["product", "name"];

const QUERY: &str = "PREFIX ex: <https://example.org/>
SELECT ?team (COUNT(DISTINCT ?table) AS ?tables) {
  ?table a ex:Table ; ex:owner/ex:memberOf ?team ; ex:column ?column .
  OPTIONAL { ?column ex:description ?text FILTER(LANG(?text) = 'en') }
  FILTER NOT EXISTS { ?column ex:tag ex:Checked }
} GROUP BY ?team ORDER BY DESC(?tables) LIMIT 20";

pub fn run() {
    header(&["Work", "µs", "Beside", "µs", "Ratio"]);
    let policy = Policy::default();
    let values: String =
        (0..1_000).map(|number| format!("<https://example.org/{number}> ")).collect();
    let long = format!("SELECT * {{ VALUES ?s {{ {values} }} ?s ?p ?o }}");
    for (name, query) in [("The guard, a typical query", QUERY), ("The guard, 1,000 VALUES", &long)]
    {
        let guard = || Checked::new(query, &policy).unwrap();
        compare(name, guard, "spargebra's parser", || {
            SparqlParser::new().parse_query(query).unwrap()
        });
    }

    let rows: Vec<Row> = (0..500).map(row).collect();
    let reply = serialize(rows.clone());
    let discard = |item| {
        black_box(item);
        Ok(Continue(()))
    };
    let read = || ReplyFormat::Json.read(&reply[..], "", &[], &mut { discard }).unwrap();
    compare("Reading 500 rows of JSON", read, "sparesults' parser", || {
        match QueryResultsParser::from_format(QueryResultsFormat::Json)
            .for_reader(&reply[..])
            .unwrap()
        {
            ReaderQueryResultsParserOutput::Solutions(rows) => rows.map(Result::unwrap).count(),
            ReaderQueryResultsParserOutput::Boolean(_) => unreachable!(),
        }
    });

    let json = Shape::Table(TableFormat::Json);
    for (name, shape, bytes) in [
        ("Writing 500 rows as objects", Shape::Objects, 80_000),
        ("Writing 500 rows as JSON results", json, 80_000),
        ("The same, cut at 30 kB", json, 30_000),
    ] {
        let view =
            View { shape, budget: Budget::internal(bytes), offset: 0, limit: 5_000, paging: None };
        let write = || {
            let mut collector = Collector::new(view, Prefixes::default());
            let _ = collector.accept(Item::Columns(COLUMNS.map(String::from).into())).unwrap();
            rows.iter()
                .find(|row| collector.accept(Item::Row(Row::clone(row))).unwrap().is_break());
            collector.finish().unwrap()
        };
        assert_eq!(write().truncated, bytes < 80_000);
        compare(name, write, "sparesults' serializer", || serialize(rows.clone()));
    }
}

fn compare<A, B>(name: &str, ours: impl Fn() -> A, other_name: &str, other: impl Fn() -> B) {
    fn timed<'a, T>(work: impl Fn() -> T + 'a) -> Contestant<'a> {
        Box::new(move || {
            let started = Instant::now();
            black_box(work());
            started.elapsed()
        })
    }
    let medians = interleaved(ROUNDS, &mut [timed(ours), timed(other)]);
    let (ours, other) = (medians[0] * 1000.0, medians[1] * 1000.0);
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
