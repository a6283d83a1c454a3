//! Arithmetic in which the evaluator gives up: `0 / 1.5`, `1 / 3 * 1.5`, and numbers that are too
//! long for it.

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use oxrdf::vocab::xsd as datatype;
use oxrdf::{Literal, Term};
use oxsdatatypes::{Decimal, Double, Float};
use spareval::ExpressionTerm as Value;

use crate::rdf::xsd;
use crate::rdf::xsd::{FRACTION_DIGITS, is_long_number};

pub fn multiply(arguments: &[Term]) -> Option<Term> {
    if any_is_long(arguments) {
        return multiply_long(arguments);
    }
    Some(
        match operands(arguments)? {
            (Value::IntegerLiteral(a), Value::IntegerLiteral(b))
                if let Some(product) = a.checked_mul(b) =>
            {
                Value::IntegerLiteral(product)
            }
            (a, b) if let (Some(a), Some(b)) = (units(&a), units(&b)) => {
                from_units(a * b / one()).or_else(|| multiply_long(arguments).map(Value::from))?
            }
            (a, b) => floating(&a, &b, |a, b| a * b)?,
        }
        .into(),
    )
}

pub fn divide(arguments: &[Term]) -> Option<Term> {
    if any_is_long(arguments) {
        return divide_long(arguments);
    }
    Some(
        match operands(arguments)? {
            (a, b) if let (Some(a), Some(b)) = (units(&a), units(&b)) => {
                from_units((a * one()).checked_div(&b)?)?
            }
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
            let is_long = is_long_number(&Literal::new_typed_literal(value, datatype.clone()));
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
    Some(if is_double {
        Value::DoubleLiteral(result)
    } else {
        Value::FloatLiteral(Float::from(result))
    })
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

pub fn any_is_long(terms: &[Term]) -> bool {
    terms.iter().any(|term| matches!(term, Term::Literal(literal) if is_long_number(literal)))
}

/// The value of an integer or a decimal of any length.
pub fn value(term: &Term) -> Option<BigDecimal> {
    if let Term::Literal(literal) = term { xsd::exact_value(literal) } else { None }
}

fn multiply_long(arguments: &[Term]) -> Option<Term> {
    let [a, b] = arguments else { return None };
    // Repeated products double a number's length, with no checkpoint between them.
    crate::cpu::reserve(crate::rdf::lexical(a).len().saturating_mul(crate::rdf::lexical(b).len()));
    arithmetic(a, b, |a, b| a * b, |a, b| a * b)
}

/// A quotient is a decimal, with at least as many digits after the point as the evaluator's have.
fn divide_long(arguments: &[Term]) -> Option<Term> {
    let [a, b] = arguments else { return None };
    let quotient = |a: BigDecimal, b: BigDecimal| {
        let digits = a.fractional_digit_count().max(FRACTION_DIGITS as i64);
        let (dividend, _) =
            a.with_scale(digits + b.fractional_digit_count()).into_bigint_and_exponent();
        let (divisor, _) = b.into_bigint_and_exponent();
        Some(BigDecimal::new(dividend.checked_div(&divisor)?, digits))
    };

    match (value(a), value(b)) {
        (Some(a), Some(b)) => Some(term(&quotient(a, b)?, false)),
        _ => floating(&a.clone().into(), &b.clone().into(), |a, b| a / b).map(Term::from),
    }
}

pub fn arithmetic(
    a: &Term,
    b: &Term,
    exactly: fn(BigDecimal, BigDecimal) -> BigDecimal,
    roughly: fn(Double, Double) -> Double,
) -> Option<Term> {
    match (value(a), value(b)) {
        (Some(x), Some(y)) => Some(term(&exactly(x, y), is_integer(a) && is_integer(b))),
        _ => floating(&a.clone().into(), &b.clone().into(), roughly).map(Term::from),
    }
}

pub fn is_integer(term: &Term) -> bool {
    matches!(term, Term::Literal(literal) if xsd::is_integer(literal.datatype().as_str()))
}

pub fn term(number: &BigDecimal, is_integer: bool) -> Term {
    let kind = if is_integer { datatype::INTEGER } else { datatype::DECIMAL };
    Literal::new_typed_literal(number.normalized().to_plain_string(), kind).into()
}
