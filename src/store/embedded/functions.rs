//! The functions that sparqlmux adds to the evaluator.

use std::sync::Arc;

use oxrdf::vocab::xsd as datatype;
use oxrdf::{Literal, NamedNode, NamedNodeRef, Term};
use parking_lot::Mutex;
use spareval::QueryEvaluator;

use crate::rdf::xsd;

/// STR and DATATYPE of a variable, answered from the term as it is stored.
pub const STR: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:function:str");
pub const DATATYPE: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:function:datatype");
/// Gives a number that is equal for terms that can be compared with each other.
pub const SORT_CLASS: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:function:sort-class");
/// Gives its first argument, after checking that replacing all of it with the second would fit in memory.
pub const REPLACEABLE: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:function:replaceable");

/// The typed literal that the evaluator read last.
///
/// The evaluator turns a literal into its value before any function sees it, so `"05"^^xsd:int` would
/// have the string `5` and the type `xsd:integer`. A function whose one argument is a variable finds the original here.
#[derive(Clone, Default)]
pub struct LastLiteral(Arc<Mutex<Option<Literal>>>);

impl LastLiteral {
    pub fn record(&self, term: &Term) {
        *self.0.lock() = match term {
            Term::Literal(literal) if literal.language().is_none() && literal.datatype() != datatype::STRING => {
                Some(literal.clone())
            }
            _ => None,
        };
    }

    fn or(&self, literal: &Literal) -> Literal {
        self.0.lock().take().unwrap_or_else(|| literal.clone())
    }
}

pub fn evaluator(last: &LastLiteral) -> QueryEvaluator {
    let (for_str, for_datatype) = (last.clone(), last.clone());
    let mut evaluator = QueryEvaluator::new()
        .with_custom_function(STR.into(), move |arguments| match arguments {
            [Term::NamedNode(iri)] => Some(Literal::from(iri.as_str()).into()),
            [Term::Literal(literal)] => Some(Literal::from(for_str.or(literal).destruct().0).into()),
            _ => None,
        })
        .with_custom_function(DATATYPE.into(), move |arguments| match arguments {
            [Term::Literal(literal)] => Some(for_datatype.or(literal).datatype().into()),
            _ => None,
        })
        .with_custom_function(SORT_CLASS.into(), |arguments| Some(Literal::from(sort_class(arguments.first()?)).into()))
        .with_custom_function(REPLACEABLE.into(), |arguments| {
            let [Term::Literal(text), Term::Literal(replacement)] = arguments else { return None };
            crate::cpu::reserve((text.value().len() + 1).saturating_mul(replacement.value().len()));
            Some(text.clone().into())
        });
    let iri = |name| NamedNode::new_unchecked(format!("{}{name}", xsd::NAMESPACE));
    for (name, values) in xsd::INTEGERS {
        evaluator = evaluator.with_custom_function(iri(name), move |arguments| {
            let value = to_integer(arguments).filter(|value| values.contains(value))?;
            Some(Literal::new_typed_literal(value.to_string(), iri(name)).into())
        });
    }
    for name in xsd::STRINGS {
        evaluator = evaluator.with_custom_function(iri(name), move |arguments| {
            Some(Literal::new_typed_literal(to_string(name, arguments)?, iri(name)).into())
        });
    }
    evaluator
}

/// The [XPath cast](https://www.w3.org/TR/xpath-functions-31/#casting-to-integer) to an integer.
fn to_integer(arguments: &[Term]) -> Option<i128> {
    let [Term::Literal(literal)] = arguments else { return None };
    let text = literal.value().trim();
    match literal.datatype() {
        datatype::BOOLEAN => crate::rdf::truth(text).map(i128::from),
        datatype::DECIMAL => text.split('.').next()?.parse().ok(),
        datatype::DOUBLE | datatype::FLOAT => {
            text.parse::<f64>().ok().filter(|value| value.abs() < 1e38).map(|value| value as i128)
        }
        other if other.as_str().starts_with(xsd::NAMESPACE) => text.parse().ok(),
        _ => None,
    }
}

fn to_string(name: &str, arguments: &[Term]) -> Option<String> {
    let text = match arguments {
        [Term::Literal(literal)] => literal.value(),
        [Term::NamedNode(iri)] => iri.as_str(),
        _ => return None,
    };
    let tidy = match name {
        "normalizedString" => text.replace(['\t', '\n', '\r'], " "),
        _ => text.split_ascii_whitespace().collect::<Vec<_>>().join(" "),
    };
    xsd::is_string_of(name, &tidy).then_some(tidy)
}

fn sort_class(term: &Term) -> i64 {
    use spareval::ExpressionTerm as Value;
    let Term::Literal(literal) = term else {
        return if term.is_triple() { i64::MAX } else { 0 };
    };
    match Value::from(term.clone()) {
        Value::DoubleLiteral(_) | Value::FloatLiteral(_) if literal.value() == "NaN" => 2,
        Value::IntegerLiteral(_) | Value::DecimalLiteral(_) | Value::DoubleLiteral(_) | Value::FloatLiteral(_) => 1,
        Value::BooleanLiteral(_) => 3,
        Value::DateTimeLiteral(_) => 4,
        Value::DateLiteral(_) => 5,
        Value::TimeLiteral(_) => 6,
        Value::DurationLiteral(_) | Value::YearMonthDurationLiteral(_) | Value::DayTimeDurationLiteral(_) => 7,
        Value::GYearLiteral(_) => 8,
        Value::GYearMonthLiteral(_) | Value::GMonthLiteral(_) | Value::GMonthDayLiteral(_) | Value::GDayLiteral(_) => 9,
        _ => 50,
    }
}
