//! `INSTA_UPDATE=always cargo test --lib engine` writes the snapshots anew.

use super::{NAMESPACE, building, evaluation};

/// Each query, followed by its plan for a building of 1,000 rooms.
fn plans(queries: &[&str]) -> String {
    let quads = building(1_000);
    let show = |term: &oxrdf::Term| match term {
        oxrdf::Term::NamedNode(iri) => iri.as_str().replace(NAMESPACE, ":"),
        _ => crate::rdf::lexical(term).into_owned(),
    };
    let mut text = String::new();
    for query in queries {
        text += &format!("# {query}\n{}\n", evaluation(&quads, query).explain(&show).unwrap());
    }
    text
}

#[test]
fn joins() {
    insta::assert_snapshot!(plans(&[
        "SELECT * { ?fan :kind :Fan ; :in ?room . ?room :area ?area ; :within :floor3 }",
        "SELECT * { ?room :area ?area OPTIONAL { ?fan :in ?room } ?room :within :floor3 }",
        "SELECT * { ?room :area ?area ; :within ?floor FILTER(?area > 5 && ?floor = :floor3) }",
        "SELECT * { ?room :area ?area . ?fan :serves ?n FILTER(?area = ?n) }",
        "SELECT * { ?room :kind :Room { ?room :area ?v BIND(1 AS ?n) } UNION { ?v :in ?room } }",
        "SELECT * { :fan2 :in ?room { ?other :area 0 OPTIONAL { ?other :within ?room } } }",
    ]));
}

#[test]
fn negation() {
    insta::assert_snapshot!(plans(&[
        "SELECT * { ?room :kind :Room FILTER NOT EXISTS { ?fan :kind :Fan ; :in ?room } }",
        "SELECT * { ?room :kind :Room MINUS { ?fan :kind :Fan ; :in ?room } }",
        "SELECT * { ?room :kind :Room OPTIONAL { ?fan :in ?room } MINUS { ?fan :serves 2e0 } }",
        "SELECT * { ?room :area ?area FILTER(?area < 3 || EXISTS { ?room :within* :floor1 }) }",
    ]));
}

#[test]
fn paths_and_graphs() {
    insta::assert_snapshot!(plans(&[
        "SELECT * { ?room :kind :Room OPTIONAL { ?room :within+ ?place . ?place :kind :Floor } }",
        "SELECT * { :fan2 :in/(:within|:area) ?value }",
        "SELECT * { GRAPH ?g { SELECT (COUNT(*) AS ?n) { ?s ?p ?o } } }",
    ]));
}

#[test]
fn modifiers() {
    insta::assert_snapshot!(plans(&[
        "SELECT ?room { ?room :area ?area } ORDER BY DESC(?area) LIMIT 10",
        "SELECT ?floor (AVG(?a) AS ?mean) { ?room :within ?floor ; :area ?a } GROUP BY ?floor",
        "SELECT ?kind (COUNT(*) AS ?n) { ?s :kind ?kind } GROUP BY ?kind",
        "SELECT DISTINCT ?p { ?s ?p ?o }",
        "SELECT DISTINCT ?floor { ?floor :kind :Floor . ?r :within ?floor OPTIONAL { ?r ?p ?o } }",
        "SELECT * { ?room :area ?area { SELECT (MAX(?a) AS ?area) { ?other :area ?a } } }",
        "ASK { ?fan :in ?room . ?room :within ?floor }",
    ]));
}
