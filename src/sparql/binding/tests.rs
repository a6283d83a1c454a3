use oxrdf::{Literal, NamedNode};

use super::*;
use crate::sparql::CheckedQuery;
use crate::text::one_line;

/// The text with `?_a` as `<urn:a>`, `?_n` as 5 and `?__o` left out, which must pass the guard.
fn bound(text: &str) -> String {
    let bindings = HashMap::from([
        ("_a", Binding::Term(NamedNode::new_unchecked("urn:a").into())),
        ("_n", Binding::Term(Literal::from(5).into())),
        ("__o", Binding::LeftOut),
    ]);
    let bound = Parameterized::new(text.into()).bind(&bindings).unwrap();
    CheckedQuery::new(bound.as_str(), &Policy::default()).unwrap();
    assert_eq!(bound.as_str().lines().count(), text.lines().count());
    one_line(bound.as_str())
}

#[test]
fn strings_iris_and_comments_stay() {
    assert_eq!(
        bound("ASK { $_a <urn:p?_a> '?_a', ?_ab } # ?_a"),
        "ASK { <urn:a> <urn:p?_a> '?_a', ?_ab } # ?_a"
    );
}

#[test]
fn a_selected_parameter_keeps_its_column() {
    assert_eq!(
        bound("SELECT ?_a { { SELECT DISTINCT ?_a ?b { ?_a ?p ?b } } { SELECT ?_a {} } }"),
        "SELECT (<urn:a> AS ?_a) { { SELECT DISTINCT ?b { <urn:a> ?p ?b } } \
         { SELECT (<urn:a> AS ?_a_1) {} } }"
    );
}

#[test]
fn a_constant_is_no_key() {
    assert_eq!(
        bound("SELECT ?b { ?_a ?p ?b } GROUP BY ?_a ?b ORDER BY DESC(?_n)\n?b (?_a)"),
        "SELECT ?b { <urn:a> ?p ?b } GROUP BY ?b ORDER BY ?b"
    );
    assert_eq!(
        bound("SELECT (COUNT(*) AS ?c) {} GROUP BY ?_n ORDER\nBY ?_n LIMIT 1"),
        "SELECT (COUNT(*) AS ?c) {} GROUP BY (<urn:sparqlmux:all> AS ?_n_1) LIMIT 1"
    );
}

#[test]
fn only_a_parameter_with_a_value_is_bound() {
    assert_eq!(
        bound("ASK { FILTER BOUND(?_a) FILTER(!BOUND(?__o)) }"),
        "ASK { FILTER ( true ) FILTER(!BOUND(?__o)) }"
    );
}

#[test]
fn a_parameter_may_be_left_out_where_no_variable_can_stand() {
    assert_eq!(
        bound("SELECT * { VALUES ?x { ?_a ?__o } } LIMIT ?_n OFFSET ?__o"),
        "SELECT * { VALUES ?x { <urn:a> UNDEF } } LIMIT 5"
    );
}

#[test]
fn a_minus_gets_a_link_only_if_it_has_lost_its_own() {
    assert_eq!(
        bound("ASK { ?_a ?p ?b MINUS { ?_a a ?c } }"),
        "ASK { <urn:a> ?p ?b VALUES ?_a_1 { <urn:a> } MINUS { VALUES ?_a_1 { <urn:a> } \
         { <urn:a> a ?c } } }"
    );
    for linked_or_apart in ["?b ?p ?_a MINUS { ?b a ?_a }", "?b ?p ?c MINUS { ?d a ?_a }"] {
        assert!(!bound(&format!("ASK {{ {linked_or_apart} }}")).contains("VALUES"));
    }
}

#[test]
fn no_escape_appears_in_a_value() {
    let binding = Binding::Term(Literal::from(r"\u0022\\U").into());
    assert_eq!(binding.spelling().unwrap(), r#""\\\u00750022\\\\\u0055""#);
}

#[test]
fn roles_are_told_apart() {
    let request = Parameterized::new("SELECT (?a AS ?b) {\nVALUES (?c) { (?d) } } LIMIT ?e".into());
    let occurrences = request.occurrences().unwrap();
    let roles: Vec<_> = occurrences.iter().map(|found| (found.line, found.role)).collect();
    let expected = [
        (1, Role::Term),
        (1, Role::Assigned),
        (2, Role::Assigned),
        (2, Role::Term),
        (2, Role::Count),
    ];
    assert_eq!(roles, expected);
}
