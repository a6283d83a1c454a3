//! The operators of §17.3, on the few kinds of term that the generated data has.

use std::cmp::Ordering;

use oxrdf::vocab::xsd;
use oxrdf::{Literal, Term};
use oxsdatatypes::Decimal;

use super::{Undecided, Value, Verdict};

/// A term by its value. The kinds are in the order of §15.1, as far as that gives one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    BlankNode(String),
    Iri(String),
    Number(Decimal),
    String(String),
    Boolean(bool),
    /// A text and its language.
    Tagged(String, String),
}

impl Scalar {
    pub fn of(value: Value) -> Self {
        let literal = match value.term() {
            Term::BlankNode(node) => return Self::BlankNode(node.into_string()),
            Term::NamedNode(iri) => return Self::Iri(iri.into_string()),
            Term::Literal(literal) => literal,
            Term::Triple(_) => panic!("SPARQL 1.1 has no triple terms"),
        };
        let text = literal.value();
        match (literal.datatype(), literal.language()) {
            (_, Some(language)) => Self::Tagged(text.to_owned(), language.to_owned()),
            (xsd::INTEGER | xsd::DECIMAL, _) => Self::Number(text.parse().unwrap()),
            (xsd::BOOLEAN, _) => Self::Boolean(text == "true"),
            (xsd::STRING, _) => Self::String(text.to_owned()),
            _ => panic!("the judge does not know the type of {literal}"),
        }
    }

    pub fn is_literal(&self) -> bool {
        !matches!(self, Self::BlankNode(_) | Self::Iri(_))
    }

    /// Whether `<` is defined on the two.
    pub fn is_comparable_with(&self, other: &Self) -> bool {
        matches!(
            (self, other),
            (Self::Number(_), Self::Number(_))
                | (Self::String(_), Self::String(_))
                | (Self::Boolean(_), Self::Boolean(_))
        )
    }
}

pub fn boolean(value: bool) -> Value {
    Value::of(Literal::from(value))
}

pub fn integer(value: usize) -> Value {
    Value::of(Literal::from(i64::try_from(value).unwrap()))
}

/// Literals of different known types are unequal, as the W3C's `KnownTypesDefault2Neq` tests ask.
pub fn equal(left: Value, right: Value) -> bool {
    left == right || Scalar::of(left) == Scalar::of(right)
}

/// What `<` and its kin go by. `None` is a type error.
pub fn compare(left: Value, right: Value) -> Verdict<Option<Ordering>> {
    let left = Scalar::of(left);
    let right = Scalar::of(right);
    if left.is_comparable_with(&right) {
        return Ok(Some(left.cmp(&right)));
    }
    // §17.3.1 lets an engine give a value in place of an error, and these are where engines do.
    if left == right || matches!((left, right), (Scalar::Tagged(..), Scalar::Tagged(..))) {
        return Err(Undecided::Open);
    }
    Ok(None)
}

/// `None` is a type error.
pub fn effective_boolean(value: Value) -> Verdict<Option<bool>> {
    match Scalar::of(value) {
        Scalar::Boolean(value) => Ok(Some(value)),
        Scalar::Number(number) => Ok(Some(number != Decimal::from(0))),
        Scalar::String(text) => Ok(Some(!text.is_empty())),
        Scalar::BlankNode(_) | Scalar::Iri(_) => Ok(None),
        // SPARQL 1.1 and 1.2 differ.
        Scalar::Tagged(..) => Err(Undecided::Open),
    }
}

pub fn number(value: Value) -> Option<Decimal> {
    match Scalar::of(value) {
        Scalar::Number(number) => Some(number),
        _ => None,
    }
}

/// A sum, difference or product. `None` is a type error.
pub fn calculate(
    operation: fn(Decimal, Decimal) -> Option<Decimal>,
    left: Value,
    right: Value,
) -> Option<Value> {
    let is_integer =
        |value: Value| matches!(value.term(), Term::Literal(it) if it.datatype() == xsd::INTEGER);
    let result = operation(number(left)?, number(right)?).expect("the numbers are small");
    let datatype = if is_integer(left) && is_integer(right) { xsd::INTEGER } else { xsd::DECIMAL };
    Some(Value::of(Literal::new_typed_literal(result.to_string(), datatype)))
}

/// What STR gives. `None` for a blank node.
pub fn lexical_form(value: Value) -> Option<String> {
    match value.term() {
        Term::NamedNode(iri) => Some(iri.into_string()),
        Term::Literal(literal) => Some(literal.value().to_owned()),
        _ => None,
    }
}
