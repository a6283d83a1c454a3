//! Generated datasets, and updates that name their triples.

use std::collections::BTreeSet;

use oxrdf::GraphName;
use oxrdfio::{RdfFormat, RdfParser};

use crate::harness::random::Random;
use crate::harness::rdf::PREFIXES;
use crate::judge::{Quad, Store, Value};

/// The labels of all blank nodes in any dataset.
pub const BLANK_NODES: [&str; 2] = ["one", "two"];

/// Graph names and a predicate are nodes too, so that one variable can stand in both places.
const NODES: &str =
    ":n0 :n0 :n0 :n1 :n1 :n1 :n2 :n2 :n2 :n3 :n3 :n4 :n4 :g1 :g1 :g2 :p _:one _:two";

/// Some are different terms of one value.
const NUMBERS: &str = "0 1 1 1 2 2 2 3 3 5 2.5 '1'^^xsd:decimal 02";
const NAMES: &str = "'x' 'x' 'y' 'y' 'zz' '' 'x'@en 'x'@fr true 1";
const GRAPHS: &str = "- - - - - :g1 :g1 :g1 :g2 :g2 :g3";

/// A dense graph on a few nodes, so that it has cycles and most patterns match.
pub fn small(random: &mut Random) -> Store {
    let count = 25 + random.below(50);
    let triples = (0..count).map(|_| small_triple(random)).collect();
    spread(random, triples)
}

fn small_triple(random: &mut Random) -> String {
    let subject = random.word(NODES);
    match random.below(12) {
        0..=2 => format!("{subject} :num {}", random.word(NUMBERS)),
        3 => format!("{subject} :name {}", random.word(NAMES)),
        _ => format!("{subject} {} {}", random.word(":p :p :p :q :q :r"), random.word(NODES)),
    }
}

/// Some thousands of triples. `:p` leads to a few hubs, `:q` makes short cycles, and `:r` is rare.
pub fn large(random: &mut Random) -> Store {
    let nodes = 1100 + random.below(700);
    let mut triples: Vec<_> = (0..40).map(|_| small_triple(random)).collect();
    for node in 0..nodes {
        let bound = [5, 40, node + 1][random.below(3)];
        triples.push(format!(":n{node} :p :n{}", random.below(bound)));
        if random.one_in(2) {
            triples.push(format!(":n{node} :q :n{}", node / 4 * 4 + random.below(4)));
        }
        if random.one_in(30) {
            triples.push(format!(":n{node} :r :n{}", random.below(nodes)));
        }
        if random.one_in(2) {
            let bound = [4, 2000][random.below(2)];
            triples.push(format!(":n{node} :num {}", random.below(bound)));
        }
        if random.one_in(10) {
            triples.push(format!(":n{node} :name {}", random.word(NAMES)));
        }
    }
    spread(random, triples)
}

/// Puts each triple in one graph or in several. Now and then there is only the default graph.
fn spread(random: &mut Random, triples: Vec<String>) -> Store {
    let graphs = match random.below(10) {
        0 => "-",
        1..=3 => "- - - - - - - - :g1 :g2",
        _ => GRAPHS,
    };
    let mut trig = String::new();
    for triple in triples {
        for _ in 0..1 + random.below(5) / 2 {
            trig += &format!("{} {{ {triple} }}\n", random.word(graphs).trim_matches('-'));
        }
    }
    Store { quads: parse(&trig), union_default_graph: random.one_in(2) }
}

fn parse(trig: &str) -> BTreeSet<Quad> {
    let text = format!("{PREFIXES}{trig}");
    let convert = |quad: oxrdf::Quad| {
        let graph = match quad.graph_name {
            GraphName::NamedNode(iri) => Some(Value::of(iri)),
            _ => None,
        };
        (graph, [Value::of(quad.subject), Value::of(quad.predicate), Value::of(quad.object)])
    };
    RdfParser::from_format(RdfFormat::TriG)
        .for_slice(&text)
        .map(Result::unwrap)
        .map(convert)
        .collect()
}

/// An update that removes some of a store's quads and adds others, and the store after it.
pub fn edit(random: &mut Random, store: &Store) -> (String, Store) {
    let is_ground = |(_, triple): &Quad| triple.iter().all(|value| !value.term().is_blank_node());
    let mut after = store.clone();
    let mut removed = store.clone();
    let mut kept_graphs = BTreeSet::new();
    // Each graph keeps its first quad, since a store may keep an empty graph or drop it.
    removed.quads.retain(|quad| !kept_graphs.insert(quad.0) && is_ground(quad) && random.one_in(8));
    let mut added = small(random);
    added.quads.extend(removed.quads.iter().take(20));
    added.quads.retain(|quad| is_ground(quad) && random.one_in(6));
    after.quads.retain(|quad| !removed.quads.contains(quad));
    after.quads.extend(&added.quads);
    let update =
        format!("DELETE DATA {{\n{}}} ;\nINSERT DATA {{\n{}}}", removed.trig(), added.trig());
    (update, after)
}
