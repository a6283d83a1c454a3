//! Arithmetic in which the evaluator gives up: `0 / 1.5`, `1 / 3 * 1.5`, and numbers with many digits.

use num_bigint::BigInt;
use oxrdf::{Literal, Term};
use oxsdatatypes::{Decimal, Double, Float};
use spareval::ExpressionTerm as Value;

use crate::rdf::xsd;

/// A `Decimal` counts in units of 10⁻¹⁸.
const FRACTION_DIGITS: usize = 18;

/// A term's value. A number with more digits than the evaluator holds is rounded, where it would be taken for text.
pub fn value(term: Term) -> Value {
    let value = Value::from(term);
    let Value::OtherTypedLiteral { value: text, datatype } = &value else { return value };
    let is_number = xsd::is_derived_integer(datatype.as_str())
        || matches!(datatype.as_str().strip_prefix(xsd::NAMESPACE), Some("integer" | "decimal"));
    if !is_number || !xsd::is_well_formed(&Literal::new_typed_literal(text, datatype.clone())) {
        return value;
    }
    let short = &text[..text.find('.').map_or(text.len(), |dot| text.len().min(dot + 1 + FRACTION_DIGITS))];
    short.parse().map(Value::DecimalLiteral).or_else(|_| text.parse().map(Value::DoubleLiteral)).unwrap_or(value)
}

pub fn multiply(arguments: &[Term]) -> Option<Term> {
    Some(
        match operands(arguments)? {
            (Value::IntegerLiteral(a), Value::IntegerLiteral(b)) if let Some(product) = a.checked_mul(b) => {
                Value::IntegerLiteral(product)
            }
            (a, b) if let (Some(a), Some(b)) = (units(&a), units(&b)) => from_units(a * b / one())?,
            (a, b) => floating(&a, &b, |a, b| a * b)?,
        }
        .into(),
    )
}

pub fn divide(arguments: &[Term]) -> Option<Term> {
    Some(
        match operands(arguments)? {
            (a, b) if let (Some(a), Some(b)) = (units(&a), units(&b)) => from_units((a * one()).checked_div(&b)?)?,
            (a, b) => floating(&a, &b, |a, b| a / b)?,
        }
        .into(),
    )
}

pub fn decimal(value: &Value) -> Option<Decimal> {
    match value {
        Value::IntegerLiteral(number) => Some((*number).into()),
        Value::DecimalLiteral(number) => Some(*number),
        _ => None,
    }
}

pub fn double(value: &Value) -> Option<Double> {
    match value {
        Value::DoubleLiteral(number) => Some(*number),
        Value::FloatLiteral(number) => Some((*number).into()),
        _ => decimal(value).map(Into::into),
    }
}

fn operands(arguments: &[Term]) -> Option<(Value, Value)> {
    let [a, b] = arguments else { return None };
    Some((value(a.clone()), value(b.clone())))
}

fn floating(a: &Value, b: &Value, operation: fn(Double, Double) -> Double) -> Option<Value> {
    let result = operation(double(a)?, double(b)?);
    let is_double = [a, b].iter().any(|operand| matches!(operand, Value::DoubleLiteral(_)));
    Some(if is_double { Value::DoubleLiteral(result) } else { Value::FloatLiteral(Float::from(result)) })
}

fn one() -> BigInt {
    10_u64.pow(FRACTION_DIGITS as u32).into()
}

fn units(value: &Value) -> Option<BigInt> {
    decimal(value).map(|number| i128::from_be_bytes(number.to_be_bytes()).into())
}

fn from_units(units: BigInt) -> Option<Value> {
    Some(Value::DecimalLiteral(Decimal::from_be_bytes(i128::try_from(units).ok()?.to_be_bytes())))
}
