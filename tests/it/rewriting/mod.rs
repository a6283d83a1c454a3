//! Inference on data that may not be copied whole: a rewritten query, or one on a partial copy,
//! gives what the query gives on the closure.

mod cases;
mod closure;
mod world;

use serde_json::json;

use crate::harness::random::Random;
use crate::harness::rdf::PREFIXES;
use crate::harness::real::{Store, Stores};
use crate::harness::{Server, sorted_rows};
use world::{DEFAULT, World, query, turtle};

const QUERIES: usize = 25;
const ROOM: &str = "[limits]\nmax_bytes = 4000000\nmax_rows = 9000\n";

/// What may be copied.
#[derive(Clone, Copy)]
enum Copies {
    Nothing,
    /// The triples that rules speak of, and not the filler.
    Part,
}

#[derive(Default)]
struct Tally {
    whole: usize,
    with_rows: usize,
    warned: usize,
    faults: Vec<String>,
}

impl Tally {
    /// An answer may be incomplete only with a warning, and most must be whole.
    fn settle(self, name: &str, whole_in_100: usize) {
        let Self { whole, with_rows, warned, faults } = self;
        println!("{name}: {whole} whole answers, {with_rows} with rows; {warned} with a warning");
        let first = faults.iter().take(4).cloned().collect::<Vec<_>>().join("\n\n");
        assert!(faults.is_empty(), "{name}: {} answers differ:\n{first}", faults.len());
        assert!(whole * 100 >= whole_in_100 * (whole + warned) && with_rows * 3 > whole, "{name}");
    }
}

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("SPARQLMUX_REWRITING_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

/// Compares the answers on one world, which is embedded unless there is a `store`.
async fn compare(seed: u64, store: Option<&Store>, copies: Copies, tally: &mut Tally) {
    let mut random = Random::from_number(seed);
    let (max_copy_triples, filler) = match copies {
        Copies::Nothing => (1, 0),
        Copies::Part => (120, 125),
    };
    let world = World::new(&mut random, store.is_none_or(|store| !store.is_virtuoso), filler);
    let mut config =
        String::from("[datasets.closure]\nkind = 'embedded'\nfiles = ['closure.trig']\n");
    let mut name = "d";
    if let Some(store) = store {
        name = &store.name;
        store.clear().await;
        for (graph, triples) in &world.graphs {
            let iri = graph.replace(':', "http://example.org/");
            let graph = if *graph == DEFAULT { None } else { Some(&*iri) };
            store.load(graph, &format!("{PREFIXES}{}", turtle(triples))).await;
        }
        config += &store.table("");
    } else {
        config += "[datasets.d]\nkind = 'embedded'\nfiles = ['d.trig']\n";
        config += &format!("union_default_graph = {}\n", random.one_in(2));
    }
    if !world.file.is_empty() {
        config += "ontology = ['ontology.ttl']\n";
    }
    config += &format!("{ROOM}max_copy_triples = {max_copy_triples}");
    let files = [
        ("closure.trig", world.closure()),
        ("d.trig", world.trig()),
        ("ontology.ttl", format!("{PREFIXES}{}", turtle(&world.file))),
    ];
    let server = Server::with_files(&config, &files).await;
    for _ in 0..QUERIES {
        let query = query(&mut random);
        let expected =
            server.ok("sparql_select", json!({ "query": query, "dataset": "closure" })).await;
        if expected["has_more"] == true {
            continue;
        }
        let mut arguments =
            json!({ "query": query, "dataset": name, "inferenceLevel": world.level });
        let actual = server.call("sparql_select", arguments.clone()).await;
        if actual["warning"].as_str().is_some_and(|text| text.contains("Inference was")) {
            tally.warned += 1;
        } else if actual["rows"].is_array() && sorted_rows(&actual) == sorted_rows(&expected) {
            tally.whole += 1;
            tally.with_rows += usize::from(expected["count"] != 0);
        } else {
            arguments["explain"] = true.into();
            let plan = server.call("sparql_select", arguments).await;
            let outcome =
                format!("{} rows for {}: {actual:.600}", actual["count"], expected["count"]);
            tally.faults.push(format!(
                "seed {seed}, {}: {query}\n{outcome:.600}\n{}",
                world.level, plan["plan"]
            ));
        }
    }
}

#[tokio::test]
async fn a_rewritten_query_equals_the_query_on_the_closure() {
    let mut tally = Tally::default();
    for seed in seeds(16) {
        compare(seed, None, Copies::Nothing, &mut tally).await;
    }
    tally.settle("embedded", 85);
}

#[tokio::test]
async fn a_query_on_a_partial_copy_equals_the_query_on_the_closure() {
    let mut tally = Tally::default();
    for seed in seeds(8) {
        compare(1000 + seed, None, Copies::Part, &mut tally).await;
    }
    tally.settle("embedded", 95);
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn real_stores_give_the_answers_of_the_closure() {
    let stores = Stores::take().await;
    let mut tallies = Vec::new();
    for store in &stores.all {
        let mut tally = Tally::default();
        for seed in seeds(10) {
            let copies = if seed % 2 == 0 { Copies::Nothing } else { Copies::Part };
            compare(2000 + seed, Some(store), copies, &mut tally).await;
        }
        tallies.push((&store.name, tally));
    }
    for (name, tally) in tallies {
        tally.settle(name, 85);
    }
}
