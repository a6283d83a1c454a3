//! Tests of the scalar functions, and what they share.

mod agreement;
mod corrections;
mod order;

use oxrdf::{BlankNode, Literal, NamedNode, Term, Triple};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use spargebra::algebra::{Expression, GraphPattern};
use spargebra::{Query, SparqlParser};

use super::{
    Accumulator, Arithmetic, Comparison, Environment, Function, SortKey, Value, negate, unary_plus,
};
use crate::error::Result;
use crate::rdf::xsd;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn typed(text: impl Into<String>, name: &str) -> Term {
    let datatype = NamedNode::new_unchecked(format!("{}{name}", xsd::NAMESPACE));
    Literal::new_typed_literal(text, datatype).into()
}

/// The value of an expression without variables.
fn evaluate(expression: &str) -> Result<Option<Term>> {
    let text = format!("PREFIX xsd: <{}> ASK {{ FILTER({expression}) }}", xsd::NAMESPACE);
    let Query::Ask { mut pattern, .. } = SparqlParser::new().parse_query(&text).unwrap() else {
        unreachable!()
    };
    if let GraphPattern::Project { inner, .. } = pattern {
        pattern = *inner;
    }
    let GraphPattern::Filter { expr, .. } = pattern else { unreachable!() };
    Ok(value_of(&expr)?.map(Value::into_term))
}

fn term(expression: &str) -> Term {
    evaluate(expression).unwrap().unwrap()
}

fn value_of(expression: &Expression) -> Result<Option<Value<'static>>> {
    let operand = |operand: &Expression| Ok(value_of(operand)?.unwrap());
    let compute = |operator: Arithmetic, a, b| operator.apply(&operand(a)?, &operand(b)?);
    let compare = |operator: Comparison, a, b| -> Result<_> {
        Ok(operator.holds(&operand(a)?, &operand(b)?).map(Value::from))
    };
    match expression {
        Expression::NamedNode(iri) => Ok(Some(Value::constant(iri.clone().into()))),
        Expression::Literal(literal) => Ok(Some(Value::constant(literal.clone().into()))),
        Expression::Add(a, b) => compute(Arithmetic::Add, a, b),
        Expression::Subtract(a, b) => compute(Arithmetic::Subtract, a, b),
        Expression::Multiply(a, b) => compute(Arithmetic::Multiply, a, b),
        Expression::Divide(a, b) => compute(Arithmetic::Divide, a, b),
        Expression::Equal(a, b) => compare(Comparison::Equal, a, b),
        Expression::Less(a, b) => compare(Comparison::Less, a, b),
        Expression::LessOrEqual(a, b) => compare(Comparison::LessOrEqual, a, b),
        Expression::UnaryMinus(a) => Ok(negate(&operand(a)?)),
        Expression::UnaryPlus(a) => Ok(unary_plus(&operand(a)?)),
        Expression::Not(a) => Ok(operand(a)?.effective_boolean().map(|truth| (!truth).into())),
        Expression::SameTerm(a, b) => Ok(Some(operand(a)?.same_term(&operand(b)?).into())),
        Expression::FunctionCall(name, arguments) => {
            let values = arguments.iter().map(operand).collect::<Result<Vec<Value<'_>>>>()?;
            let terms: Vec<_> = values.iter().map(|value| value.borrowed().into_term()).collect();
            let constants: Vec<_> = terms.iter().map(Some).collect();
            Function::new(name, &constants, &Environment::new(None))?.call(&values)
        }
        other => unreachable!("{other}"),
    }
}

/// Canonical numbers of a size at which spareval's are right.
fn ordinary_numbers() -> impl Strategy<Value = Term> {
    prop_oneof![
        (-4..9_i64).prop_map(|number| Literal::from(number).into()),
        (-400..400).prop_map(|number| typed((f64::from(number) / 100.0).to_string(), "decimal")),
        (-40..40).prop_map(|number| Literal::from(f64::from(number) / 10.0).into()),
        (-40..40_i16).prop_map(|number| Literal::from(f32::from(number) / 10.0).into()),
    ]
}

fn strings() -> impl Strategy<Value = Term> {
    let texts =
        vec!["", "a", "ab", "Ab aB", "éaß", "en", "EN-gb", "*", "1", "2.5", "urn:a", "true"];
    (select(texts), select(vec!["", "", "", "@en", "@en-gb", "@ar--rtl"]))
        .prop_map(|(text, tag)| format!("\"{text}\"{tag}").parse().unwrap())
}

/// Terms in their canonical form that are neither numbers nor strings.
fn others() -> Vec<Term> {
    let iri = NamedNode::new_unchecked("urn:a");
    let triple = |object: Term| Triple::new(iri.clone(), iri.clone(), object).into();
    let mut terms = vec![
        iri.clone().into(),
        NamedNode::new_unchecked("urn:b").into(),
        BlankNode::new_unchecked("x").into(),
        triple(typed("1", "integer")),
        triple(typed("1", "double")),
        triple(typed("2", "integer")),
    ];
    for (name, texts) in [
        ("boolean", "true false"),
        ("dateTime", "2020-01-01T00:00:00Z 2020-01-01T02:00:00+02:00 2020-01-01T05:00:00"),
        ("dateTime", "2020-01-01T09:00:00Z 2019-12-31T23:30:00-01:00 2020-03-01T00:00:00.5"),
        ("date", "2020-01-01 2020-02-29 2021-01-01+05:00"),
        ("time", "10:00:00 10:00:00Z 11:00:00+01:00"),
        ("gYear", "1999 2020"),
        ("gMonthDay", "--02-03"),
        ("duration", "P1M1D -P1Y"),
        ("yearMonthDuration", "P1M -P1Y"),
        ("dayTimeDuration", "P27D P30D PT1H"),
        ("hexBinary", "0A 0B"),
    ] {
        terms.extend(texts.split(' ').map(|text| typed(text, name)));
    }
    terms
}

fn ordinary_terms() -> impl Strategy<Value = Term> {
    prop_oneof![ordinary_numbers(), strings(), select(others())]
}

#[test]
fn values_are_small_and_can_be_shared() {
    fn size<T: Send + Sync>() -> usize {
        size_of::<T>()
    }
    assert!(size::<Value<'_>>() <= 64);
    assert!(size::<SortKey<'_>>() <= 64);
    assert!(size::<Accumulator<'_>>() <= 96);
    assert!(size::<Function>() <= 128);
}
