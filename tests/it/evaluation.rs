//! Queries that evaluators are known to get wrong, each with the answer of the specification.
//! `evaluation_at_size` has those that they make slow or large.

use serde_json::{Value, json};

use crate::harness::{Server, rdf};

pub const PROLOGUE: &str = "PREFIX : <http://example.org/> ";

/// The rows in their order. Each is its cells with spaces between them, and `-` for no value.
pub fn rows(result: &Value) -> Vec<String> {
    let columns = result["columns"].as_array().unwrap();
    let row = |row: &Value| {
        let cells = columns.iter().map(|name| row[name.as_str().unwrap()].as_str().unwrap_or("-"));
        cells.collect::<Vec<_>>().join(" ").replace("http://example.org/", ":")
    };
    result["rows"].as_array().unwrap().iter().map(row).collect()
}

/// Each query comes with its rows, which are sorted as text and have commas between them.
pub async fn assert_answers(server: &Server, cases: &[(&str, &str)]) {
    assert_answers_with(server, json!({}), cases).await;
}

async fn assert_answers_with(server: &Server, mut arguments: Value, cases: &[(&str, &str)]) {
    let mut faults = Vec::new();
    for (query, expected) in cases {
        arguments["query"] = format!("{PROLOGUE}{query}").into();
        let result = server.call("sparql_select", arguments.clone()).await;
        if result["success"] != true {
            faults.push(format!("{query}\n  failed with {}", result["error"]));
            continue;
        }
        let mut rows = rows(&result);
        rows.sort();
        if rows.join(", ") != *expected {
            faults.push(format!("{query}\n  gave [{:.300}], not [{expected}]", rows.join(", ")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// The datasets `left` and `right`.
async fn two_datasets(left: &str, right: &str) -> Server {
    let table = |name| format!("[datasets.{name}]\nkind = 'embedded'\nfiles = ['{name}.ttl']\n");
    let files = [("left.ttl", left), ("right.ttl", right)]
        .map(|(name, data)| (name, format!("{}{data}", rdf::PREFIXES)));
    Server::with_files(&(table("left") + &table("right")), &files).await
}

#[tokio::test]
async fn an_alternative_path_matches_once_for_each_branch() {
    let server = Server::embedded(":o :fee 5 ; :tax 5 ; :next :o . :b :part :o .", "").await;
    let cases = [
        ("SELECT (SUM(?x) AS ?n) { :o :fee|:tax ?x }", "10"),
        ("SELECT ?s { ?s :fee|:tax 5 }", ":o, :o"),
        ("SELECT ?s ?x { ?s :fee|:fee|:tax ?x }", ":o 5, :o 5, :o 5"),
        ("SELECT (COUNT(*) AS ?n) { :o :fee|:tax 5 }", "2"),
        ("SELECT ?x { :b :part/(:fee|:tax) ?x }", "5, 5"),
        ("SELECT ?x { :b (:part/:fee)|(:part/:tax) ?x }", "5, 5"),
        ("SELECT ?x { :o :next|^:next ?x }", ":o, :o"),
        ("SELECT ?x { :o :next*|:next+ ?x }", ":o, :o"),
        ("SELECT ?x { :o (:fee|:tax)+ ?x }", "5"),
        ("SELECT ?x { :o (:fee|:tax)? ?x }", "5, :o"),
        ("SELECT ?x { :o !:next ?x }", "5"),
    ];
    assert_answers(&server, &cases).await;
}

#[tokio::test]
async fn a_graph_pattern_is_evaluated_in_each_graph_without_its_name() {
    let data = ":g1 { :a :p :b ; :about :g1 . :b :q :c } :g2 { :a :p :b ; :about :g1 . :d :p :e }";
    let server = Server::embedded(data, "union_default_graph = false").await;
    let cases = [
        ("SELECT ?g { GRAPH ?g { } }", ":g1, :g2"),
        ("SELECT ?g { VALUES ?g { :a :g1 } GRAPH ?g { :b :p* ?x } }", ":g1"),
        (
            "SELECT ?g { VALUES ?g { :a :b } FILTER EXISTS { VALUES ?g { :a } MINUS { VALUES ?g { UNDEF } } } }",
            ":a",
        ),
        ("SELECT (COUNT(*) AS ?n) { GRAPH :absent { } }", "0"),
        ("SELECT ?x { GRAPH :absent { BIND(1 AS ?x) } }", ""),
        ("SELECT ?g { GRAPH ?g { FILTER(BOUND(?g)) } }", ""),
        ("SELECT ?g { GRAPH ?g { :a :p ?o FILTER(?g = :g1) } }", ""),
        ("SELECT ?g ?x { GRAPH ?g { :a :p ?o BIND(?g AS ?x) } }", ":g1 -, :g2 -"),
        ("SELECT ?g { GRAPH ?g { :a :about ?g } }", ":g1"),
        ("SELECT ?g ?s { GRAPH ?g { ?s :p ?o OPTIONAL { ?s :about ?g } } }", ":g1 :a, :g2 :d"),
        ("SELECT ?g ?c { GRAPH ?g { OPTIONAL { :b :q ?c } } }", ":g1 :c, :g2 -"),
        ("SELECT ?g ?s { GRAPH ?g { ?s :p ?o MINUS { ?x :q ?y } } }", ":g1 :a, :g2 :a, :g2 :d"),
        ("SELECT ?g ?s { GRAPH ?g { ?s :p ?o MINUS { ?o :q ?y } } }", ":g2 :a, :g2 :d"),
        ("SELECT ?g { GRAPH ?g { FILTER NOT EXISTS { ?s :q ?o } } }", ":g2"),
        ("SELECT ?g ?x { GRAPH ?g { VALUES ?x { 1 } } }", ":g1 1, :g2 1"),
        ("SELECT ?g ?n { GRAPH ?g { SELECT (COUNT(*) AS ?n) { ?s :q ?o } } }", ":g1 1, :g2 0"),
        (
            "SELECT ?g ?s { GRAPH ?g { SELECT ?s { ?s :p ?o } ORDER BY DESC(?s) LIMIT 1 } }",
            ":g1 :a, :g2 :d",
        ),
        ("SELECT ?g ?h { GRAPH ?g { GRAPH ?h { :b :q :c } } }", ":g1 :g1, :g2 :g1"),
        ("SELECT ?g ?o { GRAPH ?g { :a :p/:q? ?o } }", ":g1 :b, :g1 :c, :g2 :b"),
    ];
    assert_answers(&server, &cases).await;
}

#[tokio::test]
async fn a_date_and_a_duration_add_up_whatever_their_variables_are_called() {
    let server = Server::embedded("", "").await;
    for name in ["d", "day", "date", "start", "when", "x", "due", "t0"] {
        let sum = |start: &str, duration: &str| {
            format!(
                "SELECT (?{name} + {duration} AS ?next) (?{name} + ?by AS ?same) {{ VALUES \
                 (?{name} ?by) {{ ({start} {duration}) }} FILTER(?{name} + ?by > ?{name}) }}"
            )
        };
        let week = sum("'2024-02-26'^^xsd:date", "'P7D'^^xsd:dayTimeDuration");
        let month = sum("'2024-01-31T08:00:00Z'^^xsd:dateTime", "'P1M'^^xsd:yearMonthDuration");
        let hour = sum("'08:30:00'^^xsd:time", "'PT1H'^^xsd:dayTimeDuration");
        let cases = [
            (week.as_str(), "2024-03-04 2024-03-04"),
            (&month, "2024-02-29T08:00:00Z 2024-02-29T08:00:00Z"),
            (&hour, "09:30:00 09:30:00"),
        ];
        assert_answers(&server, &cases).await;
    }
}

const ZERO_LENGTH: &[(&str, &str)] = &[
    ("SELECT ?c { :Barge (rdfs:subClassOf*|:p) ?c }", ":Barge"),
    ("SELECT ?c { ?c (:p|rdfs:subClassOf?) :Barge }", ":Barge"),
    ("SELECT ?c { :Barge (:p*|:q?) ?c }", ":Barge, :Barge"),
    ("SELECT ?c { :Barge (:q?)+ ?c }", ":Barge"),
    ("SELECT ?c { ?c (^(:q*))+ :Barge }", ":Barge"),
    ("SELECT ?c { :a (:q?)+ ?c }", ":a, :b, :c"),
    ("SELECT (COUNT(*) AS ?n) { :Barge (:q*|:p) :Barge }", "1"),
    ("SELECT (COUNT(*) AS ?n) { :Barge (:q*|:p) :Ferry }", "0"),
    ("SELECT ?c { :Barge (:q|:p)+ ?c }", ""),
    // Between two variables it matches only nodes of the graph.
    ("SELECT ?c { VALUES ?s { :Barge :c } ?s :q* ?c }", ":c"),
    ("SELECT (COUNT(*) AS ?n) { ?s (:q?)+ ?c }", "8"),
];

#[tokio::test]
async fn a_path_of_length_zero_matches_a_constant_that_the_data_lacks() {
    let server = Server::embedded(":a :q :b . :b :q :c . :Tug rdfs:subClassOf :Boat .", "").await;
    assert_answers(&server, ZERO_LENGTH).await;
}

#[tokio::test]
async fn a_path_of_length_zero_matches_the_same_in_a_union_of_datasets() {
    let server = two_datasets(":a :q :b .", ":b :q :c . :Tug rdfs:subClassOf :Boat .").await;
    assert_answers_with(&server, json!({ "datasets": ["left", "right"] }), ZERO_LENGTH).await;
}

#[tokio::test]
async fn distinct_solutions_do_not_differ_by_the_nodes_inside_a_path() {
    let server = Server::embedded(":a :p :m , :n . :m :q :z . :n :q :z .", "").await;
    let cases = [
        ("SELECT (COUNT(DISTINCT *) AS ?n) { ?s :p/:q ?o }", "1"),
        ("SELECT (COUNT(*) AS ?n) { ?s :p/:q ?o }", "2"),
        ("SELECT (COUNT(DISTINCT *) AS ?n) { ?s :p [ :q ?o ] }", "1"),
        ("SELECT (COUNT(DISTINCT *) AS ?n) { ?s :p/:q+ ?o }", "1"),
        ("SELECT (COUNT(DISTINCT *) AS ?n) { :a :p [] }", "1"),
        ("SELECT (COUNT(DISTINCT *) AS ?n) { ?s :p ?m . ?m :q ?o }", "2"),
        ("SELECT ?s (COUNT(DISTINCT *) AS ?n) { ?s ^:q/^:p ?o } GROUP BY ?s", ":z 1"),
        ("SELECT (COUNT(DISTINCT *) AS ?n) { SELECT ?s { ?s :p ?m } }", "1"),
        ("SELECT DISTINCT * { ?s :p/:q ?o }", ":a :z"),
    ];
    assert_answers(&server, &cases).await;
}

#[tokio::test]
async fn a_group_does_not_see_the_variables_of_its_neighbours() {
    let server = Server::embedded(":a :q :d . :d :p :c ; :r :c .", "").await;
    let groups = [
        ("?z :r ?x FILTER NOT EXISTS { :d :p ?y }", ""),
        ("?z :r ?x FILTER EXISTS { :d :p ?y }", ":c"),
        ("?z :r ?x FILTER(BOUND(?y))", ""),
        ("?z :r ?x FILTER(!BOUND(?y))", ":c"),
        ("?z :r ?x FILTER(false || NOT EXISTS { :d :p ?y })", ""),
        ("?z :r ?w BIND(EXISTS { :d :p ?y } AS ?x)", "true"),
        ("?z :r ?w BIND(?y AS ?x)", "-"),
        ("?z :r ?x OPTIONAL { :d :p ?y }", ""),
        ("?z :r ?x MINUS { ?z :p ?y }", ""),
        ("?z :r ?x MINUS { ?y :q ?w }", ":c"),
        ("SELECT ?x { ?y :r ?x }", ":c"),
    ];
    for (group, expected) in groups {
        let after = format!("SELECT ?x {{ ?y :q ?z {{ {group} }} }}");
        let before = format!("SELECT ?x {{ {{ {group} }} ?y :q ?z }}");
        assert_answers(&server, &[(&after, expected), (&before, expected)]).await;
    }
}

#[tokio::test]
async fn distinct_in_an_aggregate_tells_terms_apart_and_not_their_texts() {
    let data = ":a :label 'Paris'@en , 'Paris'@fr ; :size 1 , 01 , 1.0 . :b :label 'Paris'@fr , \
                'Paris' ; :size 1 .";
    let server = Server::embedded(data, "").await;
    let cases = [
        ("SELECT (GROUP_CONCAT(DISTINCT ?l) AS ?all) { :a :label ?l }", "Paris Paris"),
        (
            "SELECT (GROUP_CONCAT(DISTINCT ?l; SEPARATOR = '/') AS ?all) { ?s :label ?l }",
            "Paris/Paris/Paris",
        ),
        (
            "SELECT ?s (GROUP_CONCAT(DISTINCT ?l) AS ?all) { ?s :label ?l } GROUP BY ?s",
            ":a Paris Paris, :b Paris Paris",
        ),
        ("SELECT (GROUP_CONCAT(DISTINCT STR(?l)) AS ?all) { ?s :label ?l }", "Paris"),
        ("SELECT (COUNT(DISTINCT ?l) AS ?n) { ?s :label ?l }", "3"),
        ("SELECT (COUNT(DISTINCT ?x) AS ?n) { ?s :size ?x }", "3"),
        ("SELECT (SUM(DISTINCT ?x) = 3 AS ?is) { ?s :size ?x }", "true"),
    ];
    assert_answers(&server, &cases).await;
}

#[tokio::test]
async fn a_union_of_datasets_answers_very_many_patterns_or_refuses_them() {
    let server = two_datasets(":a :p :b .", ":b :p :a .").await;
    let star: String = (0..101).map(|number| format!("?v0 :p ?w{number} . ")).collect();
    let chain: String =
        (0..150).map(|number| format!("?v{number} :p ?v{} . ", number + 1)).collect();
    for patterns in [star, chain] {
        let query = format!("{PROLOGUE}SELECT ?v0 {{ {patterns} }} ORDER BY ?v0");
        let arguments = json!({ "datasets": ["left", "right"], "query": query });
        let result = server.call("sparql_select", arguments).await;
        if result["success"] == true {
            assert_eq!(rows(&result), [":a", ":b"]);
        } else {
            assert_eq!(result["code"], "too_large", "{result}");
        }
    }
}
