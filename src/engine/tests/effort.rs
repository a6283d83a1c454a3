//! How the steps that a query takes grow with the data.

use super::{building, rows_and_steps};

#[test]
fn a_small_question_costs_the_same_on_more_data() {
    let small = building(500);
    let large = building(5_000);
    for query in [
        "SELECT * { ?s ?p ?o } LIMIT 10",
        "SELECT * { ?s :kind ?kind ; ?p ?o } LIMIT 10",
        "SELECT * { ?room :area ?area OPTIONAL { ?fan :in ?room ; :serves ?n } } LIMIT 10",
        "SELECT * { { ?s :area ?o } UNION { ?s :in ?o } } LIMIT 10",
        "SELECT * { ?room :within+ ?place } LIMIT 10",
        "SELECT * { ?a :area ?b . ?c :in ?d } LIMIT 10",
        "SELECT * { { SELECT DISTINCT ?s { ?s ?p ?o } } } LIMIT 2",
        "ASK { ?fan :in ?room . ?room :within ?floor }",
        "ASK { :room7 :within+ :building }",
        "SELECT * { ?s ?p ?o FILTER(?s = :room1 || ?s = :room2) }",
        "SELECT * { ?s ?p ?o FILTER(?s = :room1) BIND(BNODE() AS ?node) }",
        "SELECT * { ?room :area ?area OPTIONAL { ?fan :in ?room } ?room :within :floor3 }",
        "SELECT * { { SELECT ?floor (COUNT(*) AS ?n) { ?room :within ?floor ; :area ?area } GROUP \
         BY ?floor } :room5 :within ?floor }",
        "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }",
        "SELECT DISTINCT ?p { ?s ?p ?o }",
        "SELECT ?kind (COUNT(?s) AS ?n) { ?s :kind ?kind } GROUP BY ?kind",
    ] {
        let (rows, steps) = rows_and_steps(&small, query);
        assert!(rows > 0, "{query}");
        assert!(rows_and_steps(&large, query).1 <= 2 * steps, "{query}");
    }
}

#[test]
fn a_question_about_everything_costs_in_proportion_to_the_data() {
    let small = building(500);
    let large = building(5_000);
    for query in [
        "SELECT * { ?room :kind :Room FILTER NOT EXISTS { ?fan :kind :Fan ; :in ?room } }",
        "SELECT * { ?room :kind :Room MINUS { ?fan :kind :Fan ; :in ?room } }",
        "SELECT * { ?room :kind :Room OPTIONAL { ?fan :in ?room } MINUS { ?fan :serves ?n } }",
        "SELECT * { ?room :kind :Room { ?room :area ?v BIND(1 AS ?n) } UNION { ?v :in ?room \
         BIND(2 AS ?n) } }",
        "SELECT * { ?room :kind :Room OPTIONAL { ?room :within+ ?place . ?place :kind :Floor } }",
        "SELECT * { ?room :area ?area . ?fan :serves ?n FILTER(?area = ?n) }",
        "SELECT * { ?room :area ?area . ?fan :serves ?n FILTER(?area = ?n) BIND(UUID() AS ?id) }",
        "SELECT * { { ?a :area ?x BIND(STR(?x) AS ?k) } { ?b :serves ?y BIND(STR(?y) AS ?k) } }",
        "SELECT * { ?a :area ?x . ?b :serves ?y BIND(STR(?x) AS ?k) BIND(STR(?y) AS ?l) \
         FILTER(?k = ?l && ?a != ?b) }",
        "SELECT * { ?room :area ?area OPTIONAL { ?fan :serves ?n FILTER(?n = ?area + 1) } }",
        "SELECT * { ?room :area ?area FILTER NOT EXISTS { ?fan :serves ?n FILTER(?n = ?area) } }",
        "SELECT * { ?room :kind ?kind FILTER EXISTS { ?other :kind ?kind ; :area ?area } }",
        "SELECT * { ?room :area ?area { SELECT (MAX(?a) AS ?area) { ?other :area ?a } } }",
        "SELECT * { ?s :kind ?kind OPTIONAL { ?t :kind ?kind ; :area ?a FILTER(?a < 2) } }",
        "SELECT DISTINCT ?room { ?room :kind ?kind ; :area ?area . ?other :kind ?kind }",
    ] {
        let (rows, steps) = rows_and_steps(&small, query);
        assert!(rows > 0, "{query}");
        assert!(rows_and_steps(&large, query).1 <= 15 * steps, "{query}");
    }
}

#[test]
fn the_order_of_patterns_does_not_change_the_cost() {
    use itertools::Itertools;

    let quads = building(1_000);
    let patterns =
        ["?fan :kind :Fan .", "?fan :in ?room .", "?room :within :floor3 .", "?room :area ?a ."];
    let query = |order: Vec<&&str>| format!("SELECT * {{ {} }}", order.iter().join(" "));
    for order in patterns.iter().permutations(patterns.len()) {
        let (rows, steps) = rows_and_steps(&quads, &query(order));
        assert_eq!(rows, 5);
        assert!(steps < 100, "{steps}");
    }
}
