//! The order of ORDER BY, and the hash of `=`.

use std::collections::HashSet;

use oxrdf::Term;

use super::super::{Comparison, SortKey, Value, value_order};
use super::{others, term, typed};

/// Terms that include each pair on which rounding or a missing time zone could break an order.
fn awkward_terms() -> Vec<Term> {
    let huge = format!("1{}", "0".repeat(400));
    let numbers = format!(
        "0 1 01 0.1 0.10000000000000001 0.1000000000000000000001 16777216 16777217 \
         9007199254740992 9007199254740993 9223372036854775807 9223372036854775808 \
         10000000000000000000 10000000000000000000.5 {huge} 0.{}1 INF NaN",
        "0".repeat(400)
    );
    let mut terms = others();
    for number in numbers.split(' ') {
        for name in ["integer", "decimal", "float", "double"] {
            terms.push(typed(number, name));
            terms.push(typed(format!("-{number}"), name));
        }
    }
    terms.extend(["''", "'a'", "'a'@en", "'B'@en", "'1'^^xsd:int", "'1'^^xsd:boolean"].map(term));
    terms
}

fn key(term: &Term) -> SortKey<'_> {
    SortKey::new(Some(term.as_ref().into()))
}

#[test]
fn the_order_is_total() {
    let terms = awkward_terms();
    let mut keys: Vec<_> = terms.iter().map(key).collect();
    keys.push(SortKey::new(None));
    keys.sort();
    // It is total if each two keys compare as their ranks do.
    let runs = keys.chunk_by(|a, b| a == b).enumerate();
    let ranked: Vec<_> =
        runs.flat_map(|(rank, run)| run.iter().map(move |key| (rank, key))).collect();
    for (rank, key) in &ranked {
        for (other_rank, other) in &ranked {
            assert_eq!(key.cmp(other), rank.cmp(other_rank), "{key:?} and {other:?}");
        }
    }
}

#[test]
fn the_order_agrees_with_less_than() {
    let terms = awkward_terms();
    for a in &terms {
        for b in terms.iter().filter(|b| value_order(a, b).is_some_and(|order| order.is_lt())) {
            assert!(key(a) < key(b), "{a} and {b}");
        }
    }
}

#[test]
fn unbound_comes_before_blank_nodes_iris_and_literals() {
    let terms = ["BNODE()", "<urn:a>", "-1", "'a'"].map(term);
    let mut keys = vec![SortKey::new(None)];
    keys.extend(terms.iter().map(key));
    assert!(keys.is_sorted_by(|a, b| a < b));
}

#[test]
fn equal_numbers_leave_the_order_to_the_next_key() {
    for number in ["0.10", "1e-1"] {
        assert_eq!(key(&term(number)), key(&term("0.1")));
    }
}

#[test]
fn a_key_does_not_depend_on_who_owns_the_term() {
    for term in awkward_terms() {
        assert_eq!(SortKey::new(Some(term.clone().into())), key(&term));
    }
}

#[test]
fn equal_values_have_one_hash() {
    let values: Vec<_> = awkward_terms().into_iter().map(Value::constant).collect();
    for a in &values {
        for b in values.iter().filter(|b| Comparison::Equal.holds(a, b) == Some(true)) {
            if let Some((own, other)) = a.equality_hash().zip(b.equality_hash()) {
                assert_eq!(own, other, "{a:?} and {b:?}");
            }
        }
    }
}

#[test]
fn the_low_bits_of_hashes_are_spread() {
    for first in [0_i64, 4_006_381_000_000] {
        let hash = |number| Value::from(first + number).equality_hash().unwrap();
        let buckets: HashSet<_> = (0..1000).map(|number| hash(number) % 4096).collect();
        assert!(buckets.len() > 800);
    }
}
