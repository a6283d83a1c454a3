//! Arithmetic in which the evaluator gives up: `0 / 1.5` and `1 / 3 * 1.5`.

use bigdecimal::num_bigint::BigInt;
use oxrdf::Term;
use oxsdatatypes::{Decimal, Double, Float};
use spareval::ExpressionTerm as Value;

use super::exact;

/// A `Decimal` counts in units of 10⁻¹⁸.
pub const FRACTION_DIGITS: usize = 18;

pub fn multiply(arguments: &[Term]) -> Option<Term> {
    if exact::any_is_long(arguments) {
        return exact::multiply(arguments);
    }
    Some(
        match operands(arguments)? {
            (Value::IntegerLiteral(a), Value::IntegerLiteral(b)) if let Some(product) = a.checked_mul(b) => {
                Value::IntegerLiteral(product)
            }
            (a, b) if let (Some(a), Some(b)) = (units(&a), units(&b)) => {
                from_units(a * b / one()).or_else(|| exact::multiply(arguments).map(Value::from))?
            }
            (a, b) => floating(&a, &b, |a, b| a * b)?,
        }
        .into(),
    )
}

pub fn divide(arguments: &[Term]) -> Option<Term> {
    if exact::any_is_long(arguments) {
        return exact::divide(arguments);
    }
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
        Value::OtherTypedLiteral { value, datatype } => {
            let is_long = exact::is_long(&oxrdf::Literal::new_typed_literal(value, datatype.clone()));
            if is_long { value.parse().ok() } else { None }
        }
        _ => decimal(value).map(Into::into),
    }
}

fn operands(arguments: &[Term]) -> Option<(Value, Value)> {
    let [a, b] = arguments else { return None };
    Some((a.clone().into(), b.clone().into()))
}

pub fn floating(a: &Value, b: &Value, operation: fn(Double, Double) -> Double) -> Option<Value> {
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
