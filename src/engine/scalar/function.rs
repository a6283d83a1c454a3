//! A function call, prepared once and made for each row.

use std::fmt;
use std::sync::Arc;

use oxiri::Iri;
use oxrdf::{Literal, NamedNode, Term, TermRef};
use oxsdatatypes::DateTime;
use spargebra::algebra::Function as Name;

use super::arithmetic::Unary;
use super::cast::Cast;
use super::parsed::{Calendar, Parsed};
use super::patterns::Pattern;
use super::terms::{as_literal, as_triple, lexical_form, plain};
use super::{Value, library, strings, terms};
use crate::error::{Code, Error, Result};

/// What all the function calls of one query share.
#[derive(Clone)]
pub struct Environment {
    base: Option<Arc<Iri<String>>>,
    now: Value<'static>,
}

impl Environment {
    /// Fixes the time that NOW gives.
    pub fn new(base: Option<Iri<String>>) -> Self {
        let now = Value::constant(Literal::from(DateTime::now()).into());
        Self { base: base.map(Arc::new), now }
    }
}

#[derive(Clone)]
pub struct Function {
    name: Name,
    prepared: Prepared,
}

#[derive(Clone)]
enum Prepared {
    /// The function needs nothing but its arguments.
    Plain,
    Unary(&'static Unary),
    Concat,
    Regex(Pattern),
    Replace(Pattern),
    Iri(Option<Arc<Iri<String>>>),
    Now(Value<'static>),
    Cast(Cast),
}

impl Function {
    /// `constants` has an entry for each argument, which is `Some` if that is a constant.
    ///
    /// Fails for an unknown function, a cast of other than one argument, or a constant regular
    /// expression that is not valid.
    pub fn new(
        name: &Name,
        constants: &[Option<&Term>],
        environment: &Environment,
    ) -> Result<Self> {
        let prepared = match (name, constants) {
            (Name::Abs, _) => Prepared::Unary(&Unary::ABS),
            (Name::Ceil, _) => Prepared::Unary(&Unary::CEIL),
            (Name::Floor, _) => Prepared::Unary(&Unary::FLOOR),
            (Name::Round, _) => Prepared::Unary(&Unary::ROUND),
            (Name::Concat, _) => Prepared::Concat,
            (Name::Regex, [_, pattern, flags @ ..]) => {
                Prepared::Regex(Pattern::new(*pattern, flags)?)
            }
            (Name::Replace, [_, pattern, _, flags @ ..]) => {
                Prepared::Replace(Pattern::new(*pattern, flags)?)
            }
            (Name::Iri, _) => Prepared::Iri(environment.base.clone()),
            (Name::Now, _) => Prepared::Now(environment.now.clone()),
            (Name::Custom(iri), _) => {
                let cast = Cast::new(iri).ok_or_else(|| unknown(iri))?;
                if constants.len() != 1 {
                    let count = constants.len();
                    return Err(unsupported(iri, &format!("takes one argument, not {count}")));
                }
                Prepared::Cast(cast)
            }
            _ => Prepared::Plain,
        };
        Ok(Self { name: name.clone(), prepared })
    }

    /// BNODE of a label takes a second value: a blank node that is fresh for each solution.
    pub fn call<'a>(&self, arguments: &[Value<'a>]) -> Result<Option<Value<'a>>> {
        match (&self.prepared, arguments) {
            (Prepared::Plain, _) => Ok(call_plain(&self.name, arguments)),
            (Prepared::Unary(function), [number]) => function.apply(number),
            (Prepared::Concat, _) => strings::concatenate(arguments),
            (Prepared::Regex(pattern), _) => pattern.test(arguments),
            (Prepared::Replace(pattern), _) => pattern.replace(arguments),
            (Prepared::Iri(base), [value]) => Ok(terms::iri(value, base.as_deref())),
            (Prepared::Now(now), _) => Ok(Some(now.clone())),
            (Prepared::Cast(cast), [value]) => Ok(cast.apply(value)),
            _ => Ok(None),
        }
    }

    /// Whether two calls with the same arguments may give different results.
    pub fn is_volatile(&self) -> bool {
        matches!(self.name, Name::Rand | Name::Uuid | Name::StrUuid | Name::BNode)
    }
}

impl fmt::Display for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(formatter)
    }
}

fn call_plain<'a>(name: &Name, arguments: &[Value<'a>]) -> Option<Value<'a>> {
    match (name, arguments) {
        (_, [value]) => test(name, value).map(Value::from).or_else(|| map_one(name, value)),
        (Name::Contains, [a, b]) => strings::compatible(a, b).map(|(a, b)| a.contains(b).into()),
        (Name::StrStarts, [a, b]) => {
            strings::compatible(a, b).map(|(a, b)| a.starts_with(b).into())
        }
        (Name::StrEnds, [a, b]) => strings::compatible(a, b).map(|(a, b)| a.ends_with(b).into()),
        (Name::StrBefore, [text, marker]) => strings::before(text, marker),
        (Name::StrAfter, [text, marker]) => strings::after(text, marker),
        (Name::SubStr, [text, start, length @ ..]) => {
            strings::substring(text, start, length.first())
        }
        (Name::LangMatches, [tag, range]) => strings::language_matches(tag, range).map(Value::from),
        (Name::StrDt, [text, datatype]) => terms::typed_literal(text, datatype),
        (Name::BNode, [label, solution]) => terms::labelled_node(label, solution),
        (Name::Triple, [subject, predicate, object]) => terms::triple([subject, predicate, object]),
        _ => library::call(name.clone(), arguments),
    }
}

/// `None` if the function is not a test of a term's kind.
fn test(name: &Name, value: &Value<'_>) -> Option<bool> {
    let literal = || value.as_term().and_then(as_literal);
    Some(match name {
        Name::IsIri => value.as_term().is_some_and(|term| term.is_named_node()),
        Name::IsBlank => value.as_term().is_some_and(|term| term.is_blank_node()),
        Name::IsLiteral => value.as_term().is_none_or(|term| term.is_literal()),
        Name::IsTriple => matches!(value.as_term(), Some(TermRef::Triple(_))),
        Name::IsNumeric => matches!(value.parsed(), Parsed::Number(_)),
        Name::HasLang => literal().is_some_and(|literal| literal.language().is_some()),
        Name::HasLangDir => literal().is_some_and(|literal| literal.direction().is_some()),
        _ => return None,
    })
}

fn map_one<'a>(name: &Name, value: &Value<'a>) -> Option<Value<'a>> {
    match name {
        Name::Str => value.part(|term| lexical_form(term).map(plain)),
        Name::Lang => value.part(|term| Some(plain(as_literal(term)?.language().unwrap_or("")))),
        Name::Datatype => value.part(|term| Some(as_literal(term)?.datatype().into())),
        Name::Subject => value.part(|term| Some(as_triple(term)?.subject.as_ref().into())),
        Name::Predicate => value.part(|term| Some(as_triple(term)?.predicate.as_ref().into())),
        Name::Object => value.part(|term| Some(as_triple(term)?.object.as_ref())),
        Name::StrLen => strings::length(value).map(Value::from),
        Name::LCase => strings::map_case(value, str::to_lowercase),
        Name::UCase => strings::map_case(value, str::to_uppercase),
        Name::Year if let Some(day) = as_day(value) => Some(day.year().into()),
        Name::Month if let Some(day) = as_day(value) => Some(i64::from(day.month()).into()),
        Name::Day if let Some(day) = as_day(value) => Some(i64::from(day.day()).into()),
        _ => library::call(name.clone(), &[value.borrowed()]),
    }
}

/// A value that has a year, a month and a day.
fn as_day(value: &Value<'_>) -> Option<DateTime> {
    match value.parsed() {
        Parsed::Moment(Calendar::DateTime | Calendar::Date, instant) => Some(instant),
        _ => None,
    }
}

pub(super) fn unknown(function: &NamedNode) -> Error {
    unsupported(function, "is not supported")
}

fn unsupported(function: &NamedNode, fault: &str) -> Error {
    let hint = "Local evaluation has the standard SPARQL functions and the XSD casts.";
    Code::Unsupported.error(format!("The custom function {function} {fault}"), hint)
}
