//! The arithmetic operators, and the functions of one number.

use std::fmt;

use bigdecimal::{BigDecimal, RoundingMode};
use oxsdatatypes::{Decimal, Double};
use sparopt::algebra::Expression;

use super::digits::Digits;
use super::number::{MILLION, Number, ONE, Pair, exact_literal};
use super::parsed::Parsed;
use super::{Value, library, long};
use crate::error::Result;

#[derive(Clone, Copy, Debug)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Arithmetic {
    /// Integers and decimals never overflow. Fails if one has too many digits to compute with.
    pub fn apply(self, a: &Value<'_>, b: &Value<'_>) -> Result<Option<Value<'static>>> {
        Ok(match (self, a.parsed(), b.parsed()) {
            (_, Parsed::Number(a), Parsed::Number(b)) => match self.on_short(a.promote(b)) {
                Some(result) => Some(Value::number(result)),
                None => long::apply(self, a, b)?,
            },
            (Self::Add, Parsed::Duration(_), Parsed::Moment(..)) => {
                library::binary(Expression::Add, b, a)
            }
            (Self::Add, _, Parsed::Duration(_)) => library::binary(Expression::Add, a, b),
            (Self::Subtract, _, Parsed::Duration(_) | Parsed::Moment(..)) => {
                library::binary(Expression::Subtract, a, b)
            }
            _ => None,
        })
    }

    /// `None` if it takes more than machine arithmetic to find the result.
    #[inline]
    fn on_short(self, operands: Pair) -> Option<Number<'static>> {
        match operands {
            Pair::Integers(a, b) => match self {
                Self::Add => a.checked_add(b).map(Number::Integer),
                Self::Subtract => a.checked_sub(b).map(Number::Integer),
                Self::Multiply => a.checked_mul(b).map(Number::Integer),
                Self::Divide => (i128::from(a) * ONE).checked_div(b.into()).map(Number::from_units),
            },
            Pair::Decimals(a, b) => self.on_units(a, b).map(Number::from_units),
            Pair::Floats(a, b) => Some(Number::Float(self.on_doubles(a.into(), b.into()) as f32)),
            Pair::Doubles(a, b) => Some(Number::Double(self.on_doubles(a, b))),
            Pair::Long => None,
        }
    }

    /// The library's product and quotient give up on operands as plain as `0 / 1.5`.
    fn on_units(self, a: i128, b: i128) -> Option<i128> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => {
                // The three parts have one sign, so cutting off the last cuts off their sum.
                let fraction = a % ONE;
                let large = (a / ONE).checked_mul(b)?;
                let middle = fraction.checked_mul(b / ONE)?;
                large.checked_add(middle)?.checked_add(fraction * (b % ONE) / ONE)
            }
            Self::Divide if b % ONE == 0 => a.checked_div(b / ONE),
            Self::Divide if b % (ONE / MILLION) == 0 => {
                a.checked_mul(MILLION)?.checked_div(b / (ONE / MILLION))
            }
            Self::Divide => a.checked_mul(ONE)?.checked_div(b),
        }
    }

    fn on_doubles(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
        }
    }
}

impl fmt::Display for Arithmetic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
        })
    }
}

pub fn negate(value: &Value<'_>) -> Option<Value<'static>> {
    let Parsed::Number(number) = value.parsed() else {
        return library::unary(Expression::UnaryMinus, value);
    };
    let short = match number {
        Number::Integer(integer) => integer.checked_neg().map(Number::Integer),
        Number::Decimal(decimal) => decimal.checked_neg().map(Number::Decimal),
        Number::Float(float) => Some(Number::Float(-float)),
        Number::Double(double) => Some(Number::Double(-double)),
        Number::Long { .. } => None,
    };
    if let Some(short) = short {
        return Some(Value::number(short));
    }
    let text = number.to_text();
    Some(Value::literal(exact_literal(Digits::new(&text).negated(), number.is_integer())))
}

pub fn unary_plus(value: &Value<'_>) -> Option<Value<'static>> {
    match value.parsed() {
        Parsed::Number(number) => Some(Value::number(number)),
        _ => library::unary(Expression::UnaryPlus, value),
    }
}

/// A function of one number, as each type of number has it.
pub struct Unary {
    integer: fn(i64) -> Option<i64>,
    decimal: fn(Decimal) -> Option<Decimal>,
    double: fn(Double) -> Double,
    long: fn(BigDecimal) -> BigDecimal,
}

impl Unary {
    pub const ABS: Self = Self {
        integer: i64::checked_abs,
        decimal: Decimal::checked_abs,
        double: Double::abs,
        long: |number| number.abs(),
    };
    pub const CEIL: Self = Self {
        integer: Some,
        decimal: Decimal::checked_ceil,
        double: Double::ceil,
        long: |number| number.with_scale_round(0, RoundingMode::Ceiling),
    };
    pub const FLOOR: Self = Self {
        integer: Some,
        decimal: Decimal::checked_floor,
        double: Double::floor,
        long: |number| number.with_scale_round(0, RoundingMode::Floor),
    };
    pub const ROUND: Self = Self {
        integer: Some,
        decimal: Decimal::checked_round,
        double: Double::round,
        long: |number| {
            (number + BigDecimal::new(5.into(), 1)).with_scale_round(0, RoundingMode::Floor)
        },
    };

    pub fn apply(&self, value: &Value<'_>) -> Result<Option<Value<'static>>> {
        let Parsed::Number(number) = value.parsed() else { return Ok(None) };
        let on_double = |double: f64| f64::from((self.double)(double.into()));
        let short = match number {
            Number::Integer(integer) => (self.integer)(integer).map(Number::Integer),
            Number::Decimal(decimal) => (self.decimal)(decimal).map(Number::Decimal),
            Number::Float(float) => Some(Number::Float(on_double(float.into()) as f32)),
            Number::Double(double) => Some(Number::Double(on_double(double))),
            Number::Long { .. } => None,
        };
        match short {
            Some(short) => Ok(Some(Value::number(short))),
            None => long::map(number, self.long).map(Some),
        }
    }
}
