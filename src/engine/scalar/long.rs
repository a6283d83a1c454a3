//! Exact arithmetic on integers and decimals of any length.

use bigdecimal::BigDecimal;

use super::digits::Digits;
use super::number::{Number, exact_literal};
use super::{Arithmetic, Value};
use crate::error::{Code, Error, Result};
use crate::rdf::xsd::FRACTION_DIGITS;

/// The longest operand. Time grows with the square of it, and each product can double it.
const MAX_DIGITS: usize = 10_000;

/// `None` for a division by zero.
pub fn apply(operator: Arithmetic, a: Number<'_>, b: Number<'_>) -> Result<Option<Value<'static>>> {
    let is_integer = a.is_integer() && b.is_integer();
    let a = parse(a)?;
    let b = parse(b)?;
    Ok(match operator {
        Arithmetic::Add => Some(to_value(&(a + b), is_integer)),
        Arithmetic::Subtract => Some(to_value(&(a - b), is_integer)),
        Arithmetic::Multiply => Some(to_value(&(a * b), is_integer)),
        Arithmetic::Divide => divide(&a, b).map(|quotient| to_value(&quotient, false)),
    })
}

/// Applies a function whose result has the type of its operand.
pub fn map(number: Number<'_>, function: fn(BigDecimal) -> BigDecimal) -> Result<Value<'static>> {
    Ok(to_value(&function(parse(number)?), number.is_integer()))
}

/// A quotient has as many digits after the point as a short decimal, or as the dividend.
fn divide(dividend: &BigDecimal, divisor: BigDecimal) -> Option<BigDecimal> {
    let scale = dividend.fractional_digit_count().max(FRACTION_DIGITS as i64);
    let (divisor, divisor_scale) = divisor.into_bigint_and_exponent();
    let (dividend, _) = dividend.with_scale(scale + divisor_scale).into_bigint_and_exponent();
    Some(BigDecimal::new(dividend.checked_div(&divisor)?, scale))
}

fn parse(number: Number<'_>) -> Result<BigDecimal> {
    let text = number.to_text();
    let digits = Digits::new(&text);
    if digits.count() > MAX_DIGITS {
        let message = format!("the query computes with a number of over {MAX_DIGITS} digits");
        return Err(Code::TooLarge.error(message, "Cast it to xsd:double."));
    }
    digits.to_string().parse().map_err(Error::internal)
}

fn to_value(number: &BigDecimal, is_integer: bool) -> Value<'static> {
    Value::literal(exact_literal(Digits::new(&number.to_plain_string()), is_integer))
}
