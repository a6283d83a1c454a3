//! The [casts](https://www.w3.org/TR/sparql11-query/#FunctionMapping) to XML Schema datatypes.

use std::ops::RangeInclusive;

use oxrdf::vocab::xsd as datatype;
use oxrdf::{Literal, LiteralRef, NamedNode};
use spargebra::algebra::Function;

use super::digits::Digits;
use super::number::{Number, exact_literal};
use super::parsed::Parsed;
use super::terms::{as_literal, lexical_form, plain};
use super::{Value, library};
use crate::rdf::xsd;

/// The names of the datatypes of dates, times and durations to which spareval casts.
const TEMPORAL: [&str; 11] = [
    "dateTime",
    "date",
    "time",
    "gYear",
    "gYearMonth",
    "gMonth",
    "gMonthDay",
    "gDay",
    "duration",
    "yearMonthDuration",
    "dayTimeDuration",
];

#[derive(Clone)]
pub struct Cast {
    datatype: NamedNode,
    target: Target,
}

#[derive(Clone)]
enum Target {
    String,
    Boolean,
    Integer,
    Decimal,
    Float,
    Double,
    Temporal,
    /// A type that is derived from `xsd:integer`, with its values.
    DerivedInteger(RangeInclusive<i128>),
    /// One of [`xsd::STRINGS`].
    DerivedString(&'static str),
}

impl Cast {
    /// `None` if there is no cast of this name.
    pub fn new(datatype: &NamedNode) -> Option<Self> {
        let target = match datatype.as_str().strip_prefix(xsd::NAMESPACE)? {
            "string" => Target::String,
            "boolean" => Target::Boolean,
            "integer" => Target::Integer,
            "decimal" => Target::Decimal,
            "float" => Target::Float,
            "double" => Target::Double,
            name if TEMPORAL.contains(&name) => Target::Temporal,
            name => match xsd::INTEGERS.into_iter().find(|(own, _)| *own == name) {
                Some((_, range)) => Target::DerivedInteger(range),
                None => Target::DerivedString(xsd::STRINGS.into_iter().find(|own| *own == name)?),
            },
        };
        Some(Self { datatype: datatype.clone(), target })
    }

    pub fn apply<'a>(&self, value: &Value<'a>) -> Option<Value<'a>> {
        match (&self.target, value.parsed()) {
            (Target::String, _) => to_string(value),
            (Target::DerivedString(name), _) => {
                let text = to_string(value)?.with_term(|term| tidy(name, lexical_form(term)?))?;
                Some(self.literal(text))
            }
            (Target::DerivedInteger(range), _) => {
                let integer = to_integer(value)?;
                range.contains(&integer).then(|| self.literal(integer.to_string()))
            }
            (_, Parsed::Number(number)) => self.of_number(number),
            (_, Parsed::String(text)) => self.of_text(text.trim_ascii()),
            _ => self.by_library(value.borrowed()),
        }
    }

    fn of_number(&self, number: Number<'_>) -> Option<Value<'static>> {
        Some(match (&self.target, number) {
            (Target::Boolean, _) => number.is_true().into(),
            (Target::Float, _) => Value::number(Number::Float(number.to_float())),
            (Target::Double, _) => Value::number(Number::Double(number.to_double())),
            (Target::Integer, Number::Integer(_)) | (Target::Decimal, Number::Decimal(_)) => {
                Value::number(number)
            }
            (Target::Decimal, Number::Integer(integer)) => {
                Value::number(Number::Decimal(integer.into()))
            }
            (Target::Temporal, _) => return None,
            (_, Number::Float(_) | Number::Double(_)) if !number.to_double().is_finite() => {
                return None;
            }
            // The library multiplies in floating point, and so makes 99999 of 100000e0.
            (Target::Decimal, _) => {
                Value::literal(exact_literal(Digits::new(&number.to_text()), false))
            }
            _ => Value::literal(exact_literal(Digits::new(&number.to_text()).truncated(), true)),
        })
    }

    /// A cast reads a string as a literal of its own datatype.
    fn of_text(&self, text: &str) -> Option<Value<'static>> {
        let literal = LiteralRef::new_typed_literal(text, &self.datatype);
        match Parsed::new(literal.into()) {
            Parsed::Number(number) => Some(Value::number(number)),
            Parsed::Boolean(truth) => Some(truth.into()),
            Parsed::Unknown(_) => None,
            _ => self.by_library(plain(text).into()),
        }
    }

    fn by_library(&self, value: Value<'_>) -> Option<Value<'static>> {
        library::call(Function::Custom(self.datatype.clone()), &[value])
    }

    fn literal(&self, text: String) -> Value<'static> {
        Value::literal(Literal::new_typed_literal(text, self.datatype.clone()))
    }
}

/// Unlike STR, it gives the canonical form of a value.
fn to_string<'a>(value: &Value<'a>) -> Option<Value<'a>> {
    match value.parsed() {
        Parsed::String(_) => Some(value.clone()),
        _ => library::call(Function::Custom(datatype::STRING.into()), &[value.borrowed()]),
    }
}

/// The [XPath cast](https://www.w3.org/TR/xpath-functions-31/#casting-to-integer) to an integer.
fn to_integer(value: &Value<'_>) -> Option<i128> {
    match value.parsed() {
        Parsed::Boolean(truth) => Some(truth.into()),
        Parsed::Number(Number::Integer(integer)) => Some(integer.into()),
        Parsed::Number(number) if number.is_exact() => {
            Digits::new(&number.to_text()).truncated().to_string().parse().ok()
        }
        Parsed::Number(number) => {
            let double = number.to_double();
            (double.abs() < 1e38).then_some(double as i128)
        }
        _ => {
            let literal = as_literal(value.as_term()?)?;
            if !literal.datatype().as_str().starts_with(xsd::NAMESPACE) {
                return None;
            }
            literal.value().trim().parse().ok()
        }
    }
}

/// The text with its white space as the named type has it. `None` if it is not of that type.
fn tidy(name: &str, text: &str) -> Option<String> {
    let tidied = match name {
        "normalizedString" => text.replace(['\t', '\n', '\r'], " "),
        _ => text.split_ascii_whitespace().collect::<Vec<_>>().join(" "),
    };
    xsd::is_string_of(name, &tidied).then_some(tidied)
}
