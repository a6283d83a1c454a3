//! Generated updates. The dry run, a SELECT with the same WHERE and the write agree with a model of
//! the specification, or the write is refused and changes nothing.

use std::collections::BTreeSet;

use oxrdf::{Dataset, GraphName, NamedNode, Quad, Term};
use serde_json::{Value, json};
use spareval::{QueryEvaluator, QueryResults};

use crate::harness::random::Random;
use crate::harness::real::Stores;
use crate::harness::{Server, text};

const GRAPHS: &str = "<urn:g1> <urn:g2> <urn:g3> <urn:g4>";
const NODES: &str = "<urn:a> <urn:b> <urn:c>";
const OBJECTS: &str =
    "<urn:a> <urn:b> <urn:c> \"x\" \"y\"@en \"7\"^^<http://www.w3.org/2001/XMLSchema#integer>";
const PREDICATES: &str = "<urn:p> <urn:q>";
const VARIABLES: [&str; 3] = ["g", "s", "o"];

/// A graph, subject, predicate and object, as SPARQL writes them. No graph is the empty string.
type Statement = [String; 4];
type State = BTreeSet<Statement>;
/// The values of [`VARIABLES`].
type Row = [Option<String>; 3];

enum Operation {
    Edit {
        delete: Vec<Statement>,
        insert: Vec<Statement>,
        pattern: String,
    },
    /// An edit under WITH.
    With(&'static str, Box<Operation>),
    Transfer {
        verb: &'static str,
        from: &'static str,
        to: &'static str,
    },
    Clear(&'static str),
    ClearAll,
}

struct Generator(Random);

impl Generator {
    fn statement(&mut self, graphs: &str, subjects: &str, objects: &str) -> Statement {
        [graphs, subjects, PREDICATES, objects].map(|words| self.0.word(words).to_owned())
    }

    fn data(&mut self, count: usize) -> Vec<Statement> {
        (0..count).map(|_| self.statement("<urn:g1> <urn:g2> <urn:g3>", NODES, OBJECTS)).collect()
    }

    fn pattern(&mut self) -> String {
        let graph = self.0.word("<urn:g1> <urn:g2> ?g ?g");
        let other = self.0.word(GRAPHS);
        let first = self.0.word(PREDICATES);
        let second = self.0.word(PREDICATES);
        let base = format!("GRAPH {graph} {{ ?s {first} ?o }}");
        match self.0.below(13) {
            8 => format!("{{ {base} }} UNION {{ GRAPH {other} {{ ?s {second} ?o }} }}"),
            9 => format!("GRAPH {graph} {{ ?x {first} ?s }} BIND(?x AS ?o)"),
            10 => format!("VALUES ?s {{ <urn:a> <urn:c> }} {base}"),
            11 => {
                format!("{{ SELECT DISTINCT ?s {{ GRAPH {other} {{ ?s {second} ?x }} }} }} {base}")
            }
            12 => format!("{base} FILTER(isLiteral(?o))"),
            0 => format!("?s {first} ?o"),
            1 => format!("{base} FILTER NOT EXISTS {{ ?s {second} <urn:a> }}"),
            2 => format!("{base} FILTER EXISTS {{ ?s {second} <urn:b> }}"),
            3 => format!("{base} MINUS {{ GRAPH {other} {{ ?s {second} ?x }} }}"),
            4 => format!("{base} GRAPH {other} {{ ?s {second} ?x }}"),
            5 => format!("{base} FILTER(?o != <urn:c>)"),
            6 => format!(
                "GRAPH {graph} {{ ?s {first} ?x }} OPTIONAL {{ GRAPH {other} {{ ?s {second} ?o }} \
                 }}"
            ),
            _ => base,
        }
    }

    fn operation(&mut self) -> (String, Operation) {
        let silent = if self.0.below(2) == 0 { " SILENT" } else { "" };
        match self.0.below(21) {
            0..=2 => {
                let insert = self.data(3);
                let text = format!("INSERT DATA {{ {} }}", template(&insert));
                (text, Operation::Edit { delete: Vec::new(), insert, pattern: String::new() })
            }
            3 => {
                let delete = self.data(3);
                let text = format!("DELETE DATA {{ {} }}", template(&delete));
                (text, Operation::Edit { delete, insert: Vec::new(), pattern: String::new() })
            }
            4..=5 => {
                let delete = vec![self.statement("<urn:g1> ?g ?g", "?s", "?o <urn:a>")];
                let pattern = template(&delete);
                (
                    format!("DELETE WHERE {{ {pattern} }}"),
                    Operation::Edit { delete, insert: Vec::new(), pattern },
                )
            }
            6..=12 => self.modify(),
            13..=14 => {
                let graph = self.0.word("<urn:g1> <urn:g2>");
                let pattern = self.pattern();
                let delete = vec![self.statement(graph, "?s", "?o")];
                let insert = vec![self.statement(graph, "?s ?o", "?o <urn:a>")];
                let [deleted, inserted] =
                    [&delete[0], &insert[0]].map(|statement| statement[1..].join(" "));
                let text = format!(
                    "WITH {graph} DELETE {{ {deleted} }} INSERT {{ {inserted} }} WHERE {{ \
                     {pattern} }}"
                );
                (
                    text,
                    Operation::With(graph, Box::new(Operation::Edit { delete, insert, pattern })),
                )
            }
            15..=17 => {
                let verb = self.0.word("COPY MOVE ADD");
                let from = self.0.word(GRAPHS);
                let to = self.0.word("<urn:g1> <urn:g2> <urn:g3>");
                (format!("{verb}{silent} {from} TO {to}"), Operation::Transfer { verb, from, to })
            }
            18..=19 => {
                let graph = self.0.word(GRAPHS);
                (
                    format!("{}{silent} GRAPH {graph}", self.0.word("DROP CLEAR")),
                    Operation::Clear(graph),
                )
            }
            _ => (
                format!("{} {}", self.0.word("DROP CLEAR"), self.0.word("ALL NAMED")),
                Operation::ClearAll,
            ),
        }
    }

    fn modify(&mut self) -> (String, Operation) {
        let pattern = self.pattern();
        let graphs =
            if pattern.contains("?g") { "?g ?g <urn:g3>" } else { "<urn:g1> <urn:g2> <urn:g3>" };
        let mut delete = vec![self.statement(graphs, "?s", "?o")];
        let mut insert = vec![self.statement(graphs, "?s ?s <urn:c> ?o", "?o ?s")];
        match self.0.below(7) {
            0..=1 => delete.clear(),
            2..=3 => insert.clear(),
            4 => delete[0][0].clear(),
            5 => {
                delete.push(self.statement(graphs, "?s <urn:b>", "?o ?s"));
                insert.push(self.statement(graphs, "?s", OBJECTS));
            }
            _ => {}
        }
        let mut text = String::new();
        for (keyword, statements) in [("DELETE", &delete), ("INSERT", &insert)] {
            if !statements.is_empty() {
                text += &format!("{keyword} {{ {} }} ", template(statements));
            }
        }
        (format!("{text}WHERE {{ {pattern} }}"), Operation::Edit { delete, insert, pattern })
    }
}

fn template(statements: &[Statement]) -> String {
    let write = |[g, s, p, o]: &Statement| match g.is_empty() {
        true => format!("{s} {p} {o} . "),
        false => format!("GRAPH {g} {{ {s} {p} {o} }} "),
    };
    statements.iter().map(write).collect()
}

fn select(pattern: &str) -> String {
    format!("SELECT ?g ?s ?o {{ {pattern} }}")
}

struct Model {
    state: State,
    default_is_union: bool,
}

impl Model {
    fn rows(&self, pattern: &str, with: Option<&str>) -> BTreeSet<Row> {
        let iri = |text: &str| text.parse::<NamedNode>().unwrap();
        let mut data = Dataset::new();
        for [g, s, p, o] in &self.state {
            let quad = Quad::new(iri(s), iri(p), o.parse::<Term>().unwrap(), iri(g));
            data.insert(&quad);
            if with.map_or(self.default_is_union, |graph| graph == g) {
                data.insert(&Quad { graph_name: GraphName::DefaultGraph, ..quad });
            }
        }
        let query = spargebra::SparqlParser::new().parse_query(&select(pattern)).unwrap();
        let evaluator = QueryEvaluator::new();
        let QueryResults::Solutions(rows) = evaluator.prepare(&query).execute(&data).unwrap()
        else {
            unreachable!()
        };
        rows.map(|row| VARIABLES.map(|name| row.as_ref().unwrap().get(name).map(Term::to_string)))
            .collect()
    }

    fn apply(&mut self, operation: &Operation, with: Option<&str>) {
        match operation {
            Operation::With(graph, edit) => self.apply(edit, Some(graph)),
            Operation::Edit { delete, insert, pattern } => {
                let rows = self.rows(pattern, with);
                self.state =
                    &(&self.state - &instantiate(delete, &rows)) | &instantiate(insert, &rows);
            }
            Operation::Transfer { verb, from, to } => {
                let source: Vec<_> =
                    self.state.iter().filter(|[graph, ..]| graph == from).cloned().collect();
                // A missing source is a failure, which SILENT only keeps quiet about.
                if source.is_empty() || from == to {
                    return;
                }
                self.state.retain(|[graph, ..]| {
                    (*verb == "ADD" || graph != to) && (*verb != "MOVE" || graph != from)
                });
                self.state.extend(source.into_iter().map(|[_, s, p, o]| [(*to).into(), s, p, o]));
            }
            Operation::Clear(target) => self.state.retain(|[graph, ..]| graph != target),
            Operation::ClearAll => self.state.clear(),
        }
    }
}

/// Leaves out what has an unbound variable, or a literal as its subject.
fn instantiate(templates: &[Statement], rows: &BTreeSet<Row>) -> State {
    let mut statements = State::new();
    for row in rows {
        let value =
            |term: &String| match VARIABLES.iter().position(|name| *term == format!("?{name}")) {
                Some(column) => row[column].clone(),
                None => Some(term.clone()),
            };
        for template in templates {
            if let [Some(g), Some(s), Some(p), Some(o)] = template.each_ref().map(value)
                && s.starts_with('<')
            {
                statements.insert([g, s, p, o]);
            }
        }
    }
    statements
}

async fn table<const N: usize>(
    server: &Server,
    query: &str,
    columns: [&str; N],
) -> BTreeSet<[Option<String>; N]> {
    let result =
        server.ok("sparql_select", json!({ "query": query, "fresh": true, "limit": 5000 })).await;
    let term = |cell: &str| {
        let is_its = |term: &&str| term[1..].starts_with(cell);
        GRAPHS
            .split(' ')
            .chain(PREDICATES.split(' '))
            .chain(OBJECTS.split(' '))
            .find(is_its)
            .expect(cell)
            .to_owned()
    };
    let row = |row: &Value| columns.map(|name| row[name].as_str().map(term));
    result["rows"].as_array().unwrap().iter().map(row).collect()
}

async fn stored(server: &Server) -> State {
    let query = "SELECT * { GRAPH ?g { ?s ?p ?o } FILTER(?p IN (<urn:p>, <urn:q>)) }";
    table(server, query, ["g", "s", "p", "o"])
        .await
        .into_iter()
        .map(|row| row.map(Option::unwrap))
        .collect()
}

async fn assert_writes_agree(server: &Server, name: &str, default_is_union: bool, cases: usize) {
    let mut generator = Generator(Random::new(12));
    let mut model = Model { state: State::new(), default_is_union };
    let mut changes = 0;
    for _ in 0..cases {
        if model.state.len() < 10 {
            let data = generator.data(14);
            server.update(&format!("INSERT DATA {{ {} }}", template(&data))).await;
            model.state.extend(data);
        }
        let length = 1 + generator.0.below(3);
        let (texts, operations): (Vec<_>, Vec<_>) =
            (0..length).map(|_| generator.operation()).unzip();
        let update = texts.join(" ; ");
        let before = model.state.clone();
        let case =
            format!("on {name}: {update}\nwith {}", template(&Vec::from_iter(before.clone())));
        if let Operation::Edit { pattern, .. } = &operations[0] {
            assert_eq!(
                table(server, &select(pattern), VARIABLES).await,
                model.rows(pattern, None),
                "the SELECT {case}"
            );
        }
        let preview =
            server.call("sparql_update", json!({ "update": update, "dry_run": true })).await;
        let write = server.call("sparql_update", json!({ "update": update })).await;
        assert_eq!(preview["success"], write["success"], "{preview} {write} {case}");
        if write["success"] == true {
            operations.iter().for_each(|operation| model.apply(operation, None));
            let expected =
                [model.state.difference(&before).count(), before.difference(&model.state).count()];
            assert_eq!(
                json!([preview["added"], preview["removed"]]),
                json!(expected),
                "the dry run {case}"
            );
            changes += usize::from(model.state != before);
        } else {
            assert_eq!(text(&write, "outcome"), "unchanged", "{write} {case}");
        }
        let after = stored(server).await;
        assert!(after == model.state, "{write} differs in {:?} {case}", &after ^ &model.state);
    }
    println!("{name}: {changes} of {cases} updates changed the data");
    assert!(changes > cases / 2, "{name} refuses too much");
}

#[tokio::test]
async fn generated_writes_agree_on_embedded_data() {
    for is_union in [true, false] {
        let server =
            Server::embedded("", &format!("writable = true\nunion_default_graph = {is_union}"))
                .await;
        assert_writes_agree(&server, "embedded data", is_union, 200).await;
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn generated_writes_agree_on_real_stores() {
    let stores = Stores::take().await;
    for store in &stores.all {
        let server = Server::start(&store.table("writable = true")).await;
        assert_writes_agree(&server, &store.name, store.is_virtuoso, 200).await;
        if !store.is_virtuoso {
            store.replace_all("").await;
            let server =
                Server::start(&store.table("writable = true\nunion_default_graph = true")).await;
            assert_writes_agree(&server, "Oxigraph with a union", true, 200).await;
        }
    }
}
