//! Generated writes, reverted in reverse order, give each earlier state back.

use std::collections::BTreeSet;

use oxrdf::{Dataset, Term};
use serde_json::{Value, json};

use crate::harness::random::Random;
use crate::harness::rdf::{PREFIXES, quads_of_results};
use crate::harness::real::{Store, Stores};
use crate::harness::{Server, text};

const SETTINGS: &str = "writable = true\nhistory = 'history'";

const GRAPHS: &str = ":g1 :g1 :g2 :g3";
const NODES: &str = ":a :b :c";
const PREDICATES: &str = ":p :q";
/// No two of the numbers are equal, since Virtuoso would keep only one.
const VALUES: &str = ":a :b 'x' 'x'^^xsd:string 'y'@en-GB 7 2.50 1.5E3 0.1234567891e0 true \
                      '2020-01-02'^^xsd:date 'v'^^:type 'a\\n\"b\"'";

struct Generator {
    random: Random,
    has_default_graph: bool,
}

impl Generator {
    /// Triples, of which about half have blank nodes.
    fn triples(&mut self) -> String {
        let mut triples = String::new();
        for _ in 0..=self.random.below(3) {
            let [subject, predicate, value, other] =
                [NODES, PREDICATES, VALUES, PREDICATES].map(|words| self.random.word(words));
            let label = self.random.below(1_000_000);
            triples += &match self.random.below(12) {
                0 => format!("{subject} {predicate} [ {other} 'x' ] . "),
                1 => format!("{subject} {predicate} [ {other} 'x' ; :r [ :p {value} ] ] . "),
                2 => format!("{subject} {predicate} ( 'x' {value} 'x' ) . "),
                3 => format!("[] a :Event ; {predicate} {value} . "),
                4 => format!(
                    "{subject} :p _:n{label} . :c :q _:n{label} . _:n{label} :r _:n{label} . "
                ),
                5 => format!("{subject} {predicate} [] . "),
                _ => format!("{subject} {predicate} {value} . "),
            };
        }
        triples
    }

    fn in_some_graph(&mut self, triples: &str) -> String {
        if self.has_default_graph && self.random.one_in(5) {
            return triples.into();
        }
        format!("GRAPH {} {{ {triples} }}", self.random.word(GRAPHS))
    }

    fn operation(&mut self) -> String {
        let [graph, other, subject, predicate, value] =
            [GRAPHS, GRAPHS, NODES, PREDICATES, VALUES].map(|words| self.random.word(words));
        match self.random.below(12) {
            0..=3 => {
                let triples = self.triples();
                format!("INSERT {{ {} }} WHERE {{}}", self.in_some_graph(&triples))
            }
            4 => {
                let triple = format!("{subject} {predicate} {value}");
                format!("DELETE DATA {{ {} }}", self.in_some_graph(&triple))
            }
            5 => format!("DELETE WHERE {{ GRAPH {graph} {{ {subject} {predicate} ?o }} }}"),
            6 => format!("DELETE WHERE {{ GRAPH {graph} {{ ?s {predicate} ?o }} }}"),
            7 => format!(
                "INSERT {{ GRAPH {graph} {{ ?o :r {value} }} }} WHERE {{ GRAPH {graph} {{ \
                 {subject} {predicate} ?o FILTER(!isLiteral(?o)) }} }}"
            ),
            8 => format!(
                "DELETE {{ GRAPH {graph} {{ ?s :p ?o }} }} INSERT {{ GRAPH {graph} {{ ?s :q ?o }} \
                 }} WHERE {{ GRAPH {graph} {{ ?s :p ?o }} }}"
            ),
            9 | 10 => format!("{} SILENT {graph} TO {other}", self.random.word("COPY MOVE ADD")),
            _ => format!("DROP SILENT GRAPH {graph}"),
        }
    }

    fn write(&mut self) -> (&'static str, Value) {
        let graph = self.random.word(GRAPHS).replace(':', "http://example.org/");
        match self.random.below(10) {
            0 => ("graph_delete", json!({ "graph_uri": graph })),
            1..=3 => {
                let content = format!("{PREFIXES}{}", self.triples());
                let tool = self.random.word("graph_put graph_post graph_post");
                (tool, json!({ "graph_uri": graph, "content": content }))
            }
            _ => {
                let operations: Vec<_> =
                    (0..=self.random.below(2)).map(|_| self.operation()).collect();
                let update = format!("PREFIX : <http://example.org/> {}", operations.join(" ; "));
                ("sparql_update", json!({ "update": update }))
            }
        }
    }
}

/// A dataset's statements, with each blank node replaced by a hash of what is around it. Datasets
/// that differ only in labels give the same.
fn shapes(data: &Dataset) -> Vec<String> {
    use std::collections::HashMap;
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

    let rows: Vec<_> = data.iter().map(|quad| quad.into_owned()).collect();
    let mut names = HashMap::<Term, String>::new();
    let line = |quad: &oxrdf::Quad, names: &HashMap<Term, String>, own: Option<&Term>| {
        let name = |term: Term| match term {
            term if Some(&term) == own => "self".to_owned(),
            Term::BlankNode(_) => names.get(&term).cloned().unwrap_or_default(),
            term => term.to_string(),
        };
        let [subject, object] = [quad.subject.clone().into(), quad.object.clone()].map(name);
        format!("{subject} {} {object} {}", quad.predicate, quad.graph_name)
    };
    for _ in 0..6 {
        let mut around = HashMap::<Term, Vec<String>>::new();
        for quad in &rows {
            for node in [quad.subject.clone().into(), quad.object.clone()] {
                if node.is_blank_node() {
                    around.entry(node.clone()).or_default().push(line(quad, &names, Some(&node)));
                }
            }
        }
        for (node, mut lines) in around {
            lines.sort();
            let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(lines);
            names.insert(node, format!("_:{hash:x}"));
        }
    }
    let mut lines: Vec<_> = rows.iter().map(|quad| line(quad, &names, None)).collect();
    lines.sort();
    lines
}

/// The data as a remote store has it, or exactly as an embedded dataset does, labels and all.
async fn state(server: &Server, store: Option<&Store>) -> Vec<String> {
    if let Some(store) = store {
        return shapes(&store.statements().await);
    }
    let query = "SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }";
    let result = server.ok("sparql_query", json!({ "query": query, "format": "json" })).await;
    assert_eq!(result["truncated"], false);
    let quads = quads_of_results(&text(&result, "body").parse().unwrap());
    Vec::from_iter(BTreeSet::from_iter(quads.iter().map(|quad| quad.to_string())))
}

/// How the writes of some rounds went.
#[derive(Debug, Default)]
struct Tally {
    reverted: usize,
    refused: usize,
    not_revertible: usize,
}

async fn run_rounds(server: &Server, store: Option<&Store>, rounds: u64) -> Tally {
    let mut tally = Tally::default();
    for seed in 0..rounds {
        let has_default_graph = store.is_none_or(|store| !store.is_virtuoso);
        let mut generator = Generator { random: Random::from_number(seed), has_default_graph };
        let mut made = Vec::new();
        while made.len() < 8 {
            let (tool, arguments) = generator.write();
            let before = state(server, store).await;
            let result = server.call(tool, arguments.clone()).await;
            let Some(id) = result["change_id"].as_str() else {
                assert_eq!(result["outcome"], "unchanged", "{arguments}: {result}");
                tally.refused += 1;
                continue;
            };
            let listed = &server.ok("change_list", json!({ "limit": 1 })).await["changes"][0];
            assert_eq!(listed["id"], id);
            if listed["revertible"] == false {
                println!("not revertible: {arguments}: {}", listed["reason"]);
                tally.not_revertible += 1;
                made.clear();
                continue;
            }
            made.push((id.to_owned(), arguments, before));
        }
        // The first two stay, so that later rounds have more to go wrong with.
        for (id, arguments, before) in made.into_iter().skip(2).rev() {
            let revert = server.call("change_revert", json!({ "change_id": id })).await;
            let after = state(server, store).await;
            let only = |a: &[String], b: &[String]| a.iter().filter(|own| !b.contains(own)).count();
            assert!(
                revert["success"] == true && after == before,
                "seed {seed}: the revert of {arguments} gave {revert}, with {} statements too many \
                 and {} too few: {before:#?} {after:#?}",
                only(&after, &before),
                only(&before, &after)
            );
            assert!(revert["warning"].is_null(), "seed {seed}: {arguments}: {revert}");
            tally.reverted += 1;
        }
    }
    println!("{}: {tally:?}", store.map_or("embedded", |store| &store.name));
    tally
}

fn rounds(default: u64) -> u64 {
    std::env::var("SPARQLMUX_REVERT_ROUNDS").map_or(default, |rounds| rounds.parse().unwrap())
}

#[tokio::test]
async fn on_embedded_data() {
    let settings = format!("{SETTINGS}\nunion_default_graph = false\npersist = 'd.nq'");
    let server = Server::embedded(":a :p [ :q 1 ] .", &settings).await;
    assert_eq!(run_rounds(&server, None, rounds(20)).await.not_revertible, 0);
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn on_real_stores() {
    let stores = Stores::take().await;
    for store in &stores.all {
        let server = Server::start(&store.table(SETTINGS)).await;
        let Tally { reverted, not_revertible, .. } =
            run_rounds(&server, Some(store), rounds(12)).await;
        // Virtuoso keeps a string with and without its datatype apart, which RDF does not.
        assert!(not_revertible <= if store.is_virtuoso { reverted / 10 } else { 0 });
    }
}
