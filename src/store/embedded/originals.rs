//! Carries literals past the evaluator in the form in which they are stored.
//!
//! The evaluator turns a literal into its value before any function sees it, and back into
//! canonical text afterwards. So `"05"^^xsd:int` would have the string `5`, and the MAX of `19.90`
//! would not join with `19.90`.

use std::cmp::Ordering;
use std::sync::Arc;

use oxrdf::vocab::xsd;
use oxrdf::{Literal, NamedNode, Term};
use oxsdatatypes::Duration;
use parking_lot::Mutex;
use spareval::{AggregateFunctionAccumulator, ExpressionTerm as Value};
use spargebra::term::GroundTerm;

use super::numbers::{self, decimal, double};

/// No valid IRI starts with this, because it holds a space.
const WRAPPED: &str = "sparqlmux: ";

/// The way in: the typed literal that the evaluator read last. A function of one variable finds its
/// argument's original here.
#[derive(Clone, Default)]
pub struct LastLiteral(Arc<Mutex<Option<Literal>>>);

impl LastLiteral {
    pub fn record(&self, term: &Term) {
        *self.0.lock() = match term {
            Term::Literal(literal)
                if literal.language().is_none() && literal.datatype() != xsd::STRING =>
            {
                Some(literal.clone())
            }
            _ => None,
        };
    }

    pub fn original(&self, argument: &Term) -> Term {
        self.0.lock().take().map_or_else(|| argument.clone(), Into::into)
    }
}

/// The way out: an IRI, which the evaluator leaves alone, that becomes `term` when it is bound to a
/// variable.
pub fn wrap(term: &Term) -> NamedNode {
    NamedNode::new_unchecked(format!("{WRAPPED}{term}"))
}

/// A term as algebra can hold it. A query cannot name a blank node, so that is wrapped.
pub fn as_constant(term: &Term) -> GroundTerm {
    match term {
        Term::NamedNode(iri) => iri.clone().into(),
        Term::Literal(literal) => literal.clone().into(),
        other => wrap(other).into(),
    }
}

pub fn unwrap(term: Term) -> Term {
    match &term {
        Term::NamedNode(iri) => {
            iri.as_str().strip_prefix(WRAPPED).and_then(|text| text.parse().ok()).unwrap_or(term)
        }
        _ => term,
    }
}

/// MIN or MAX of a variable.
pub struct Extreme {
    pub last: LastLiteral,
    /// How a better term compares with the best so far.
    pub better: Ordering,
    pub best: Option<(Value, Term)>,
}

impl AggregateFunctionAccumulator for Extreme {
    fn accumulate(&mut self, argument: Term) {
        let (term, value) = (self.last.original(&argument), Value::from(argument));
        if self
            .best
            .as_ref()
            .is_none_or(|best| compare((&value, &term), (&best.0, &best.1)) == self.better)
        {
            self.best = Some((value, term));
        }
    }

    fn finish(&mut self) -> Option<Term> {
        self.best.take().map(|(_, term)| if term.is_literal() { wrap(&term).into() } else { term })
    }
}

/// A number that is equal for values that can be compared with each other, and orders those that
/// cannot.
pub fn sort_class(value: &Value) -> u8 {
    match value {
        Value::BlankNode(_) => 0,
        Value::NamedNode(_) => 1,
        _ if let Some(number) = double(value) => 2 + u8::from(number.is_nan()),
        Value::BooleanLiteral(_) => 4,
        Value::DateTimeLiteral(_) => 5,
        Value::DateLiteral(_) => 6,
        Value::TimeLiteral(_) => 7,
        _ if duration(value).is_some() => 8,
        Value::GYearLiteral(_) => 9,
        Value::GYearMonthLiteral(_)
        | Value::GMonthLiteral(_)
        | Value::GMonthDayLiteral(_)
        | Value::GDayLiteral(_) => 10,
        Value::Triple(_) => 12,
        _ => 11,
    }
}

/// The order of ORDER BY.
fn compare((a, a_term): (&Value, &Term), (b, b_term): (&Value, &Term)) -> Ordering {
    let by_text = || crate::rdf::lexical(a_term).cmp(&crate::rdf::lexical(b_term));
    sort_class(a).cmp(&sort_class(b)).then_with(|| by_value(a, b).unwrap_or_else(by_text))
}

/// The order of `<`, for terms that have one.
pub fn value_order(a: &Term, b: &Term) -> Option<Ordering> {
    by_value(&a.clone().into(), &b.clone().into())
}

fn by_value(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        _ if let (Some(a), Some(b)) = (decimal(a), decimal(b)) => a.partial_cmp(&b),
        (Value::OtherTypedLiteral { .. }, _) | (_, Value::OtherTypedLiteral { .. })
            if let (Some(a), Some(b)) =
                (numbers::value(&a.clone().into()), numbers::value(&b.clone().into())) =>
        {
            Some(a.cmp(&b))
        }
        _ if let (Some(a), Some(b)) = (double(a), double(b)) => a.partial_cmp(&b),
        _ if let (Some(a), Some(b)) = (duration(a), duration(b)) => a.partial_cmp(&b),
        (Value::BooleanLiteral(a), Value::BooleanLiteral(b)) => a.partial_cmp(b),
        (Value::DateTimeLiteral(a), Value::DateTimeLiteral(b)) => a.partial_cmp(b),
        (Value::DateLiteral(a), Value::DateLiteral(b)) => a.partial_cmp(b),
        (Value::TimeLiteral(a), Value::TimeLiteral(b)) => a.partial_cmp(b),
        (Value::GYearLiteral(a), Value::GYearLiteral(b)) => a.partial_cmp(b),
        (Value::GYearMonthLiteral(a), Value::GYearMonthLiteral(b)) => a.partial_cmp(b),
        (Value::StringLiteral(a), Value::StringLiteral(b)) => a.partial_cmp(b),
        _ => None,
    }
}

fn duration(value: &Value) -> Option<Duration> {
    match value {
        Value::DurationLiteral(duration) => Some(*duration),
        Value::YearMonthDurationLiteral(duration) => Some((*duration).into()),
        Value::DayTimeDurationLiteral(duration) => Some((*duration).into()),
        _ => None,
    }
}
