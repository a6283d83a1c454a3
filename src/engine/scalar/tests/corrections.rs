//! The results that differ from spareval's, the aggregates, and the limits.

use oxrdf::{BlankNode, Term};
use spargebra::algebra::{AggregateFunction, Function as Name};

use super::super::{Accumulator, Environment, Function, Value};
use super::{evaluate, term};
use crate::error::Code;

/// Each expression has exactly the term that is beside it, or is an error if that is empty.
fn assert_values(cases: &[(&str, &str)]) {
    for (expression, expected) in cases {
        let expected = (!expected.is_empty()).then(|| term(expected));
        assert_eq!(evaluate(expression).unwrap(), expected, "{expression}");
    }
}

fn code_of(expression: &str) -> Code {
    evaluate(expression).unwrap_err().code
}

#[test]
fn terms_keep_their_form() {
    assert_values(&[
        ("STR('05'^^xsd:int)", "'05'"),
        ("DATATYPE('05'^^xsd:int)", "xsd:int"),
        ("STRDT('5.50', xsd:decimal)", "5.50"),
        ("STRDT('a', <http://www.w3.org/1999/02/22-rdf-syntax-ns#langString>)", ""),
        ("OBJECT(TRIPLE(<urn:a>, <urn:b>, 1.50))", "1.50"),
        ("sameTerm(01, 1)", "false"),
        ("sameTerm(01 + 1, 2)", "true"),
        ("xsd:string('05'^^xsd:int)", "'5'"),
    ]);
}

#[test]
fn products_and_quotients_have_a_value() {
    assert_values(&[
        ("0 / 1.5", "'0'^^xsd:decimal"),
        ("(1 / 3) * 1.5", "0.499999999999999999"),
        ("1000 / (1 / 3)", "3000.000000000000003"),
        ("1 / 0", ""),
        ("1.5 / 0.0", ""),
        ("1e0 / 0", "'INF'^^xsd:double"),
    ]);
}

#[test]
fn numbers_have_any_length() {
    assert_values(&[
        ("9223372036854775807 + 1", "9223372036854775808"),
        ("4294967296 * 4294967296", "18446744073709551616"),
        ("777000000000000000000002 - 777000000000000000000001", "1"),
        ("777000000000000000000001 < 777000000000000000000002", "true"),
        ("777000000000000000000003 = 777000000000000000000003.0", "true"),
        ("777000000000000000000001 / 2", "388500000000000000000000.5"),
        ("0.11111111111111111111111 < 0.2", "true"),
        ("-(0777000000000000000000001)", "'-777000000000000000000001'^^xsd:integer"),
        ("ABS('-9223372036854775808'^^xsd:integer)", "9223372036854775808"),
        ("ROUND(0.50000000000000000000001)", "'1'^^xsd:decimal"),
        ("FLOOR(0.99999999999999999999999)", "'0'^^xsd:decimal"),
        ("CEIL(0.00000000000000000000001)", "'1'^^xsd:decimal"),
        ("isNumeric(777000000000000000000001)", "true"),
        ("!777000000000000000000001", "false"),
        ("xsd:integer(' 777000000000000000000001')", "777000000000000000000001"),
        ("xsd:integer(777000000000000000000001.9)", "777000000000000000000001"),
        ("xsd:double(100000000000000000000000) = 1e23", "true"),
    ]);
}

#[test]
fn comparisons_and_truth_follow_the_specification() {
    assert_values(&[
        ("false < true", "true"),
        ("'NaN'^^xsd:double <= 'NaN'^^xsd:double", "false"),
        ("'NaN'^^xsd:double < 1", "false"),
        ("<urn:a> <= <urn:a>", ""),
        ("'2006-08-23'^^xsd:date = '2006-08-23Z'^^xsd:date", ""),
        ("'2001-01-01'^^xsd:date = '2006-08-23Z'^^xsd:date", "false"),
        ("!'a'@en", "false"),
        ("!'a'^^xsd:integer", "true"),
        ("!'a'^^xsd:date", ""),
    ]);
}

#[test]
fn dates_and_durations_add_up() {
    assert_values(&[
        ("'2020-02-25'^^xsd:date + 'P7D'^^xsd:dayTimeDuration", "'2020-03-03'^^xsd:date"),
        ("'P7D'^^xsd:dayTimeDuration + '2020-02-25'^^xsd:date", "'2020-03-03'^^xsd:date"),
        ("'2020-03-03'^^xsd:date - '2020-02-25'^^xsd:date", "'P7D'^^xsd:dayTimeDuration"),
        ("'P7D'^^xsd:dayTimeDuration - '2020-02-25'^^xsd:date", ""),
    ]);
}

#[test]
fn casts_to_derived_types_check_their_values() {
    assert_values(&[
        ("xsd:int(' 42')", "'42'^^xsd:int"),
        ("xsd:long(-3.9)", "'-3'^^xsd:long"),
        ("xsd:long(.5)", "'0'^^xsd:long"),
        ("xsd:short(1e2) + 1", "101"),
        ("xsd:unsignedByte(true)", "'1'^^xsd:unsignedByte"),
        ("xsd:byte(128)", ""),
        ("xsd:int('1.5')", ""),
        ("xsd:token(' a  b ')", "'a b'^^xsd:token"),
        ("xsd:NCName('a:b')", ""),
    ]);
}

#[test]
fn floating_point_numbers_are_cast_to_their_digits() {
    assert_values(&[
        ("xsd:integer(100000e0)", "100000"),
        ("xsd:integer(-2365.7e0)", "'-2365'^^xsd:integer"),
        ("xsd:integer(1e19)", "10000000000000000000"),
        ("xsd:integer('INF'^^xsd:double)", ""),
        ("xsd:decimal(100000e0)", "'100000'^^xsd:decimal"),
        ("xsd:decimal(0.1e0)", "0.1"),
        ("xsd:decimal('0.1'^^xsd:float)", "0.10000000149011612"),
        ("xsd:decimal('NaN'^^xsd:float)", ""),
    ]);
}

#[test]
fn an_ill_formed_number_is_no_number() {
    assert_values(&[
        ("isNumeric('1200'^^xsd:byte)", "false"),
        ("isNumeric('-1'^^xsd:nonNegativeInteger)", "false"),
        ("isNumeric('120'^^xsd:byte)", "true"),
        ("xsd:double('infinity')", ""),
        ("xsd:float('nan')", ""),
        ("xsd:double('-INF') < 0", "true"),
    ]);
}

#[test]
fn regular_expressions_are_those_of_xpath() {
    assert_values(&[
        (r"REGEX('alice', '^\\w{3,32}$')", "true"),
        ("REGEX('abc', 'a.c', 'q')", "false"),
        (r"REPLACE('ab cd'@en, '^(\\w+).*', '$1x\\$$10')", "'abx$ab0'@en"),
        ("REGEX(1, 'a')", ""),
    ]);
}

#[test]
fn a_bad_pattern_is_refused_only_if_it_is_constant() {
    assert_eq!(code_of("REGEX('a', '(')"), Code::InvalidArgument);
    let regex = Function::new(&Name::Regex, &[None, None], &Environment::new(None)).unwrap();
    assert!(regex.call(&[term("'a'").into(), term("'('").into()]).unwrap().is_none());
}

#[test]
fn unknown_functions_are_refused() {
    for call in ["<urn:f>(1)", "xsd:hexBinary('0A')", "xsd:integer(1, 2)"] {
        assert_eq!(code_of(call), Code::Unsupported, "{call}");
    }
}

#[test]
fn huge_results_are_refused() {
    let long = "a".repeat(10_000);
    let megabyte = format!("REPLACE('{long}', 'a', '{}')", &long[..100]);
    for expression in [
        format!("REPLACE('{long}', 'a', '{long}')"),
        format!("REPLACE({megabyte}, '.+', '{}')", "$0".repeat(100)),
        format!("{0} * {0} * {0} * {0}", "9".repeat(4000)),
    ] {
        assert_eq!(code_of(&expression), Code::TooLarge);
    }
    let megabyte = term(&megabyte);
    let concat = Function::new(&Name::Concat, &[None; 100], &Environment::new(None)).unwrap();
    let error = concat.call(&vec![megabyte.as_ref().into(); 100]).unwrap_err();
    assert_eq!(error.code, Code::TooLarge);
}

#[test]
fn a_long_replacement_of_few_matches_is_made() {
    let long = "a".repeat(10_000);
    assert_values(&[(&format!("STRLEN(REPLACE('{long}b', 'b', '{long}'))"), "20000")]);
}

#[test]
fn a_label_gives_one_node_for_each_solution() {
    let function = Function::new(&Name::BNode, &[None], &Environment::new(None)).unwrap();
    let node = |label: &str, solution: &str| {
        let solution = Term::from(BlankNode::new_unchecked(solution));
        function.call(&[term(label).into(), solution.into()]).unwrap().unwrap().into_term()
    };
    assert_eq!(node("'a b'", "x"), node("'a b'", "x"));
    assert_ne!(node("'a b'", "x"), node("'a b'", "y"));
    assert_ne!(node("'a b'", "x"), node("'c'", "x"));
}

#[test]
fn aggregates_treat_terms_and_errors_as_specified() {
    use AggregateFunction::{Avg, GroupConcat, Max, Min, Sample, Sum};
    let concat = || GroupConcat { separator: Some("|".into()) };
    for (function, values, expected) in [
        (Sum, "", "0"),
        (Sum, "1 2.5", "3.5"),
        (Sum, "9223372036854775807 1", "9223372036854775808"),
        (Sum, "1 'a' 2", ""),
        (Sum, "1 1/0", ""),
        (Avg, "", "0"),
        (Avg, "1 2", "1.5"),
        (Avg, "1 1-2", "'0'^^xsd:decimal"),
        (Min, "", ""),
        (Min, "19.90 5.50 '08'^^xsd:int", "5.50"),
        (Max, "19.90 <urn:a> '08'^^xsd:int", "19.90"),
        (Max, "1 1/0", "1"),
        (Min, "1 1/0", ""),
        (Sample, "1/0 05 6", "05"),
        (concat(), "", "''"),
        (concat(), "'' 'a'@en <urn:a> 05", "'|a|urn:a|05'"),
        (concat(), "'a' BNODE()", ""),
    ] {
        let mut accumulator = Accumulator::new(&function).unwrap().unwrap();
        for value in values.split_whitespace() {
            accumulator.add(evaluate(value).unwrap().map(Value::from)).unwrap();
        }
        let result = accumulator.finish().unwrap().map(Value::into_term);
        let expected = (!expected.is_empty()).then(|| term(expected));
        assert_eq!(result, expected, "{function} of {values}");
    }
}
