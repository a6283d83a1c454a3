//! The functions that sparqlmux adds to the evaluator.

use std::cmp::Ordering;
use std::sync::Arc;

use oxrdf::vocab::{rdf, xsd as datatype};
use oxrdf::{Literal, NamedNode, NamedNodeRef, Term};
use spareval::{AggregateFunctionAccumulator, QueryEvaluator};

use super::originals::{Extreme, LastLiteral, sort_class, wrap};
use super::{exact, numbers};
use crate::cpu;
use crate::rdf::{Regex, lexical, with_value, xsd};

/// STR and DATATYPE of a variable, answered from the term as it is stored.
pub const STR: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:function:str");
pub const DATATYPE: NamedNodeRef<'_> =
    NamedNodeRef::new_unchecked("urn:sparqlmux:function:datatype");
/// A variable's term, MIN, MAX and STRDT, each wrapped to keep its form. Their results can only be
/// bound.
pub const ORIGINAL: NamedNodeRef<'_> =
    NamedNodeRef::new_unchecked("urn:sparqlmux:function:original");
pub const MIN: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:function:min");
pub const MAX: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:function:max");
pub const STRDT: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:function:strdt");
/// Gives a number that is equal for terms that can be compared with each other.
pub const SORT_CLASS: NamedNodeRef<'_> =
    NamedNodeRef::new_unchecked("urn:sparqlmux:function:sort-class");
/// The evaluator's own give no value for many valid arguments, and an update would then delete what
/// it meant to change.
pub const REGEX: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:function:regex");
pub const REPLACE: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:function:replace");
pub const MULTIPLY: NamedNodeRef<'_> =
    NamedNodeRef::new_unchecked("urn:sparqlmux:function:multiply");
pub const DIVIDE: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:function:divide");

pub fn evaluator(last: &LastLiteral) -> QueryEvaluator {
    let of_original = |function: fn(Term) -> Option<Term>| {
        let last = last.clone();
        move |arguments: &[Term]| function(last.original(arguments.first()?))
    };
    let extreme = |better| {
        let last = last.clone();
        move || -> Box<dyn AggregateFunctionAccumulator + Send + Sync> {
            Box::new(Extreme { last: last.clone(), better, best: None })
        }
    };
    let mut evaluator = QueryEvaluator::new()
        .with_custom_function(
            STR.into(),
            of_original(|term| {
                (term.is_named_node() || term.is_literal())
                    .then(|| Literal::from(lexical(&term)).into())
            }),
        )
        .with_custom_function(
            DATATYPE.into(),
            of_original(|term| Some(Literal::try_from(term).ok()?.datatype().into())),
        )
        .with_custom_function(
            ORIGINAL.into(),
            of_original(|term| Some(if term.is_literal() { wrap(&term).into() } else { term })),
        )
        .with_custom_aggregate_function(MIN.into(), extreme(Ordering::Less))
        .with_custom_aggregate_function(MAX.into(), extreme(Ordering::Greater))
        .with_custom_function(STRDT.into(), |arguments| match arguments {
            [Term::Literal(text), Term::NamedNode(iri)]
                if text.datatype() == datatype::STRING
                    && *iri != rdf::LANG_STRING
                    && *iri != rdf::DIR_LANG_STRING =>
            {
                Some(wrap(&Literal::new_typed_literal(text.value(), iri.clone()).into()).into())
            }
            _ => None,
        })
        .with_custom_function(SORT_CLASS.into(), |arguments| {
            Some(Literal::from(i64::from(sort_class(&arguments.first()?.clone().into()))).into())
        })
        .with_custom_function(REGEX.into(), regex)
        .with_custom_function(REPLACE.into(), replace)
        .with_custom_function(MULTIPLY.into(), numbers::multiply)
        .with_custom_function(DIVIDE.into(), numbers::divide)
        .with_custom_function(exact::APPLY.into(), exact::apply)
        .with_custom_function(exact::SORT_KEY.into(), exact::sort_key)
        .with_custom_aggregate_function(exact::SUM.into(), || Box::new(exact::Total::new(false)))
        .with_custom_aggregate_function(exact::AVG.into(), || Box::new(exact::Total::new(true)));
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

fn string(term: &Term) -> Option<&Literal> {
    let Term::Literal(literal) = term else { return None };
    (literal.language().is_some() || literal.datatype() == datatype::STRING).then_some(literal)
}

fn compiled(pattern: &Term, flags: &[Term]) -> Option<Arc<Regex>> {
    Regex::new(
        string(pattern)?.value(),
        flags.first().map_or(Some(""), |flags| Some(string(flags)?.value()))?,
    )
    .ok()
}

fn regex(arguments: &[Term]) -> Option<Term> {
    let [text, pattern, flags @ ..] = arguments else { return None };
    Some(
        Literal::from(
            compiled(pattern, flags)?
                .is_match(string(text)?.value())
                .unwrap_or_else(|error| cpu::fail(error)),
        )
        .into(),
    )
}

fn replace(arguments: &[Term]) -> Option<Term> {
    let [text, pattern, replacement, flags @ ..] = arguments else { return None };
    let (text, replacement) = (string(text)?, string(replacement)?.value());
    // Nested calls multiply a string's length, with no checkpoint between them.
    cpu::reserve((text.value().len() + 1).saturating_mul(replacement.len()));
    let replaced = compiled(pattern, flags)?
        .replace(text.value(), replacement)
        .unwrap_or_else(|error| cpu::fail(error))?;
    Some(with_value(text, replaced).into())
}

/// The [XPath cast](https://www.w3.org/TR/xpath-functions-31/#casting-to-integer) to an integer.
fn to_integer(arguments: &[Term]) -> Option<i128> {
    let [Term::Literal(literal)] = arguments else { return None };
    let text = literal.value().trim();
    match literal.datatype() {
        datatype::BOOLEAN => crate::rdf::parse_boolean(text).map(i128::from),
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
