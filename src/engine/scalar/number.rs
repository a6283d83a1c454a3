//! Numbers, their promotion to a common type, and their order.

use std::borrow::Cow;
use std::cmp::Ordering;

use oxrdf::vocab::xsd as datatype;
use oxrdf::{Literal, LiteralRef};
use oxsdatatypes::Decimal;

use super::digits::Digits;
use crate::rdf::xsd;

/// The units of a [`Decimal`] that make one.
pub const ONE: i128 = 10_i128.pow(xsd::FRACTION_DIGITS as u32);
pub const MILLION: i128 = 1_000_000;

#[derive(Clone, Copy, Debug)]
pub enum Number<'a> {
    Integer(i64),
    Decimal(Decimal),
    Float(f32),
    Double(f64),
    /// An integer or a decimal with more digits than those types hold.
    Long {
        text: &'a str,
        is_integer: bool,
    },
}

/// Two numbers after [type promotion](https://www.w3.org/TR/xpath20/#promotion).
pub enum Pair {
    Integers(i64, i64),
    /// In units, of which [`ONE`] make one.
    Decimals(i128, i128),
    Floats(f32, f32),
    Doubles(f64, f64),
    /// Both are exact, and one is long.
    Long,
}

impl<'a> Number<'a> {
    /// `None` unless the literal is a well-formed number that no other variant can hold.
    pub fn long(literal: LiteralRef<'a>) -> Option<Self> {
        let is_integer = literal.datatype() != datatype::DECIMAL;
        xsd::is_long_number(&literal.into_owned())
            .then_some(Self::Long { text: literal.value(), is_integer })
    }

    pub fn from_units(units: i128) -> Self {
        Self::Decimal(Decimal::from_be_bytes(units.to_be_bytes()))
    }

    /// The same number, unless it borrows text.
    #[inline]
    pub fn detached(self) -> Option<Number<'static>> {
        match self {
            Self::Integer(integer) => Some(Number::Integer(integer)),
            Self::Decimal(decimal) => Some(Number::Decimal(decimal)),
            Self::Float(float) => Some(Number::Float(float)),
            Self::Double(double) => Some(Number::Double(double)),
            Self::Long { .. } => None,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Integer(_) | Self::Long { is_integer: true, .. })
    }

    pub fn is_exact(self) -> bool {
        !matches!(self, Self::Float(_) | Self::Double(_))
    }

    pub fn is_nan(self) -> bool {
        !self.is_exact() && self.to_double().is_nan()
    }

    /// Whether it is neither zero nor NaN.
    pub fn is_true(self) -> bool {
        self.compare(Self::Integer(0)).is_some_and(Ordering::is_ne)
    }

    /// The nearest double.
    #[inline]
    pub fn to_double(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Decimal(decimal) => nearest_double(decimal),
            Self::Float(float) => float.into(),
            Self::Double(double) => double,
            Self::Long { text, .. } => text.parse().unwrap_or(f64::NAN),
        }
    }

    pub fn to_float(self) -> f32 {
        self.to_double() as f32
    }

    /// The number without an exponent. A double has the fewest digits that identify it.
    pub fn to_text(self) -> Cow<'a, str> {
        match self {
            Self::Integer(integer) => integer.to_string().into(),
            Self::Decimal(decimal) => decimal.to_string().into(),
            Self::Float(_) | Self::Double(_) => self.to_double().to_string().into(),
            Self::Long { text, .. } => text.into(),
        }
    }

    /// The number in its canonical form.
    pub fn to_literal(self) -> Literal {
        match self {
            Self::Integer(integer) => integer.into(),
            Self::Decimal(decimal) => decimal.into(),
            Self::Float(float) => float.into(),
            Self::Double(double) => double.into(),
            Self::Long { text, is_integer } => exact_literal(Digits::new(text), is_integer),
        }
    }

    #[inline]
    pub fn promote(self, other: Self) -> Pair {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Pair::Integers(a, b),
            (Self::Double(_), _) | (_, Self::Double(_)) => {
                Pair::Doubles(self.to_double(), other.to_double())
            }
            (Self::Float(_), _) | (_, Self::Float(_)) => {
                Pair::Floats(self.to_float(), other.to_float())
            }
            _ => match (self.units(), other.units()) {
                (Some(a), Some(b)) => Pair::Decimals(a, b),
                _ => Pair::Long,
            },
        }
    }

    /// The order of `<`. `None` if either is NaN.
    #[inline]
    pub fn compare(self, other: Self) -> Option<Ordering> {
        match self.promote(other) {
            Pair::Integers(a, b) => Some(a.cmp(&b)),
            Pair::Decimals(a, b) => Some(a.cmp(&b)),
            Pair::Floats(a, b) => a.partial_cmp(&b),
            Pair::Doubles(a, b) => a.partial_cmp(&b),
            Pair::Long => Some(self.compare_digits(other)),
        }
    }

    /// A total order of all numbers but NaN, which agrees with `<` wherever that holds.
    ///
    /// Promotion is not transitive, since two integers may both equal one double. So a double
    /// counts as the one decimal that [`Self::to_text`] gives.
    #[inline]
    pub fn compare_totally(self, other: Self) -> Ordering {
        if self.is_exact() && other.is_exact() {
            return self.compare(other).unwrap_or(Ordering::Equal);
        }
        let rough = self.to_double();
        let order = rough.partial_cmp(&other.to_double()).unwrap_or(Ordering::Equal);
        if order.is_ne() || self.is_exact() == other.is_exact() {
            order
        } else if rough == f64::INFINITY {
            other.is_exact().cmp(&self.is_exact())
        } else if rough == f64::NEG_INFINITY {
            self.is_exact().cmp(&other.is_exact())
        } else {
            self.compare_digits(other)
        }
    }

    fn compare_digits(self, other: Self) -> Ordering {
        Digits::new(&self.to_text()).cmp(&Digits::new(&other.to_text()))
    }

    #[inline]
    fn units(self) -> Option<i128> {
        match self {
            Self::Integer(integer) => Some(i128::from(integer) * ONE),
            Self::Decimal(decimal) => Some(i128::from_be_bytes(decimal.to_be_bytes())),
            _ => None,
        }
    }
}

pub fn exact_literal(digits: Digits<'_>, is_integer: bool) -> Literal {
    let datatype = if is_integer { datatype::INTEGER } else { datatype::DECIMAL };
    Literal::new_typed_literal(digits.to_string(), datatype)
}

/// The library's own conversion is slower, and rounds twice.
fn nearest_double(decimal: Decimal) -> f64 {
    let units = i128::from_be_bytes(decimal.to_be_bytes());
    let millionths = units / (ONE / MILLION);
    if millionths * (ONE / MILLION) == units && millionths.abs() < 1 << f64::MANTISSA_DIGITS {
        return millionths as i64 as f64 / MILLION as f64;
    }
    decimal.to_string().parse().unwrap_or(f64::NAN)
}
