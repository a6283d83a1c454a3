//! What a query's aggregates say about its answer.

use oxrdf::Variable;
use spargebra::Query;
use spargebra::algebra::{AggregateExpression, AggregateFunction, Expression, GraphPattern};

use super::cause::{Cause, CauseKind};
use crate::rdf::Page;
use crate::sparql::CheckedQuery;
use crate::sparql::walk::{self, Visitor};

/// What a SELECT does with its groups.
struct Grouping<'a> {
    keys: &'a [Variable],
    aggregates: &'a [(Variable, AggregateExpression)],
    having: Option<&'a Expression>,
    /// Each `(expression AS ?name)` of the SELECT.
    aliases: Vec<(&'a Variable, &'a Expression)>,
}

/// Whether the query counts without GROUP BY, and all that it counts is 0.
pub fn is_count_of_zero(query: &CheckedQuery, page: &Page) -> bool {
    if page.zero_columns.is_empty() {
        return false;
    }
    let Some(Query::Select { pattern, .. }) = query.algebra() else { return false };
    let Some(grouping) = Grouping::of(pattern) else { return false };
    let mut counts = Vec::new();
    for (alias, expression) in &grouping.aliases {
        if grouping.aggregate(expression).is_some_and(is_count) {
            counts.push(alias.as_str());
        }
    }
    let is_zero = |count: &&str| page.zero_columns.iter().any(|column| column == count);
    grouping.keys.is_empty() && !counts.is_empty() && counts.iter().all(is_zero)
}

/// The names that this SELECT's HAVING uses before they have values. Needs a deep stack.
pub fn aliases_in_having(select: &GraphPattern) -> Vec<Cause> {
    let Some(grouping) = Grouping::of(select) else { return Vec::new() };
    let Some(having) = grouping.having else { return Vec::new() };
    let mut used = UsedVariables::default();
    walk::expression(&mut having.clone(), &mut used);

    let mut causes = Vec::new();
    for (alias, expression) in &grouping.aliases {
        if used.0.contains(alias) && !grouping.keys.contains(alias) {
            let message = format!(
                "HAVING uses {alias}, which has no value until SELECT gives it one afterwards. \
                 Repeat its expression in HAVING."
            );
            let aggregate = grouping.aggregate(expression).map(ToString::to_string);
            causes.push(Cause::new(CauseKind::AliasInHaving, message).suggesting(aggregate));
        }
    }
    causes
}

impl<'a> Grouping<'a> {
    /// `None` unless the pattern is a SELECT that aggregates.
    fn of(mut pattern: &'a GraphPattern) -> Option<Self> {
        use GraphPattern as P;
        while let P::Slice { inner, .. } | P::Distinct { inner } | P::Reduced { inner } = pattern {
            pattern = inner;
        }
        let P::Project { inner, .. } = pattern else { return None };
        pattern = inner;
        let mut having = None;
        let mut aliases = Vec::new();
        loop {
            match pattern {
                P::OrderBy { inner, .. } => pattern = inner,
                P::Extend { inner, variable, expression } => {
                    aliases.push((variable, expression));
                    pattern = inner;
                }
                P::Filter { inner, expr } => {
                    having = Some(expr);
                    pattern = inner;
                }
                P::Group { variables, aggregates, .. } => {
                    return Some(Self { keys: variables, aggregates, having, aliases });
                }
                _ => return None,
            }
        }
    }

    /// `None` unless the expression is one aggregate and nothing else.
    fn aggregate(&self, expression: &Expression) -> Option<&'a AggregateExpression> {
        let Expression::Variable(variable) = expression else { return None };
        let (_, aggregate) = self.aggregates.iter().find(|(name, _)| name == variable)?;
        Some(aggregate)
    }
}

fn is_count(aggregate: &AggregateExpression) -> bool {
    matches!(
        aggregate,
        AggregateExpression::CountSolutions { .. }
            | AggregateExpression::FunctionCall { name: AggregateFunction::Count, .. }
    )
}

#[derive(Default)]
struct UsedVariables(Vec<Variable>);

impl Visitor for UsedVariables {
    fn expression(&mut self, expression: &mut Expression) {
        if let Expression::Variable(variable) = expression {
            self.0.push(variable.clone());
        }
    }
}
