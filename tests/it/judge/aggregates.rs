//! Grouping, and the set functions of §18.5.1.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use oxrdf::vocab::xsd;
use oxrdf::{Literal, Variable};
use oxsdatatypes::Decimal;
use spargebra::algebra::{AggregateExpression, AggregateFunction};

use super::order::compare_terms;
use super::scalars::{self, Scalar};
use super::{Context, Name, Solution, Undecided, Value, Verdict};

impl Context<'_> {
    pub(super) fn group(
        self,
        solutions: Vec<Solution>,
        keys: &[Variable],
        aggregates: &[(Variable, AggregateExpression)],
    ) -> Verdict<Vec<Solution>> {
        let keys: Vec<_> = keys.iter().map(Name::of).collect();
        let mut groups: BTreeMap<Solution, Vec<Solution>> = BTreeMap::new();
        if keys.is_empty() {
            groups.insert(Solution::default(), Vec::new());
        }
        for solution in solutions {
            // A key that only μ binds could be read as an expression or as a variable.
            if keys.iter().any(|key| solution.get(*key).is_none() && self.outer.get(*key).is_some())
            {
                return Err(Undecided::Open);
            }
            groups
                .entry(solution.restricted(|name| keys.contains(&name)))
                .or_default()
                .push(solution);
        }
        let mut results = Vec::new();
        for (mut result, members) in groups {
            for (variable, aggregate) in aggregates {
                if let Some(value) = self.aggregate(aggregate, &members)? {
                    result.bind(Name::of(variable), value);
                }
            }
            results.push(result);
        }
        Ok(results)
    }

    /// `None` is an error.
    fn aggregate(
        self,
        aggregate: &AggregateExpression,
        members: &[Solution],
    ) -> Verdict<Option<Value>> {
        match aggregate {
            AggregateExpression::CountSolutions { distinct: false } => {
                Ok(Some(scalars::integer(members.len())))
            }
            AggregateExpression::CountSolutions { distinct: true } => {
                let visible = members.iter().map(|member| member.restricted(Name::is_variable));
                Ok(Some(scalars::integer(BTreeSet::from_iter(visible).len())))
            }
            AggregateExpression::FunctionCall { name, expr, distinct } => {
                let values = members.iter().map(|member| self.value(expr, member));
                let mut values = values.collect::<Verdict<Vec<_>>>()?;
                if *distinct {
                    values.sort();
                    values.dedup();
                }
                set_function(name, &values)
            }
        }
    }
}

fn set_function(function: &AggregateFunction, results: &[Option<Value>]) -> Verdict<Option<Value>> {
    let values: Vec<_> = results.iter().flatten().copied().collect();
    let has_error = values.len() < results.len();
    match function {
        AggregateFunction::Count => Ok(Some(scalars::integer(values.len()))),
        AggregateFunction::Sum | AggregateFunction::Avg | AggregateFunction::GroupConcat { .. }
            if has_error =>
        {
            Ok(None)
        }
        AggregateFunction::Sum => Ok(sum(&values)),
        AggregateFunction::Avg => average(&values),
        AggregateFunction::GroupConcat { separator } => {
            concatenate(&values, separator.as_deref().unwrap_or(" ")).map(Some)
        }
        _ if values.is_empty() => Ok(None),
        // Nothing says where an error ranks among values.
        _ if has_error => Err(Undecided::Open),
        AggregateFunction::Min => extreme(&values, Ordering::Less).map(Some),
        AggregateFunction::Max => extreme(&values, Ordering::Greater).map(Some),
        AggregateFunction::Sample => extreme(&values, Ordering::Equal).map(Some),
        AggregateFunction::Custom(iri) => panic!("the judge does not know {iri}"),
    }
}

fn sum(values: &[Value]) -> Option<Value> {
    let mut sum = scalars::integer(0);
    for value in values {
        sum = scalars::calculate(Decimal::checked_add, sum, *value)?;
    }
    Some(sum)
}

fn average(values: &[Value]) -> Verdict<Option<Value>> {
    if values.is_empty() {
        return Ok(Some(scalars::integer(0)));
    }
    let Some(sum) = sum(values).and_then(scalars::number) else { return Ok(None) };
    let count = i64::try_from(values.len()).unwrap();
    // The precision of a quotient is the engine's choice, so only short ones are judged.
    let quotient = sum.checked_div(count).filter(|it| it.checked_mul(count) == Some(sum));
    let text = quotient.map(|it| it.to_string()).filter(|text| text.len() < 8);
    let text = text.ok_or(Undecided::Open)?;
    Ok(Some(Value::of(Literal::new_typed_literal(text, xsd::DECIMAL))))
}

/// The order of the parts is open, so a query may only use the length of this.
fn concatenate(values: &[Value], separator: &str) -> Verdict<Value> {
    let mut parts = Vec::new();
    for value in values {
        let Scalar::String(text) = Scalar::of(*value) else { return Err(Undecided::Open) };
        parts.push(text);
    }
    Ok(Value::of(Literal::from(parts.join(separator))))
}

/// The value that stands in this relation to every other term.
fn extreme(values: &[Value], wanted: Ordering) -> Verdict<Value> {
    let beats =
        |value, other| value == other || compare_terms(Some(value), Some(other)) == Some(wanted);
    let mut best = values[0];
    for value in values {
        if beats(*value, best) {
            best = *value;
        }
    }
    if values.iter().all(|value| beats(best, *value)) { Ok(best) } else { Err(Undecided::Open) }
}
