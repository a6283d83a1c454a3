//! Grouping. Each source aggregates its own solutions, and the engine combines the results.

use std::sync::Arc;

use oxrdf::{Literal, Variable};
use spargebra::algebra::{
    AggregateExpression, AggregateFunction, Expression, Function, GraphPattern,
};

use super::{Divider, Piece, Place};
use crate::error::Result;
use crate::federation::algebra::{self, put_operands};
use crate::federation::draft::Draft;
use crate::federation::fragment::{Fragment, Grouping};
use crate::federation::survey::Survey;
use crate::sparql::walk;

type Aggregates = Vec<(Variable, AggregateExpression)>;

/// Aggregates in two stages.
#[derive(Default)]
struct Split {
    partial: Grouping,
    combined: Aggregates,
    /// The results that are computed from the combined ones.
    derived: Vec<(Variable, Expression)>,
}

impl Divider {
    pub(super) fn group(
        &mut self,
        inner: GraphPattern,
        keys: Vec<Variable>,
        aggregates: Aggregates,
        place: &Place,
    ) -> Result<Piece> {
        let visible = walk::in_scope(&inner);
        let mut inner_place = place.clone();
        inner_place.keep_only(&keys);
        inner_place.needs.order.clear();
        inner_place.needs.is_set = false;
        if aggregates.iter().all(|(_, aggregate)| algebra::ignores_repeats(aggregate)) {
            inner_place.forget_repeats();
        }
        if aggregates.iter().any(|(_, aggregate)| counts_distinct_rows(aggregate)) {
            inner_place.needs.variables.extend(visible.iter().cloned());
        }
        let mut pattern = GraphPattern::Group {
            inner: Box::default(),
            variables: keys.clone(),
            aggregates: aggregates.clone(),
        };
        inner_place.needs.variables.extend(Survey::of(&mut pattern).mentions);

        let inner = match self.divide(inner, &inner_place)? {
            Piece::Draft(draft)
                if let Some(split) = self.split(&draft, &keys, &aggregates, &inner_place) =>
            {
                return Ok(Piece::Local(self.in_two_stages(draft, keys, split, &inner_place)));
            }
            piece => self.settle(piece, &inner_place),
        };
        put_operands(&mut pattern, [inner]);
        self.localise_exists_patterns(algebra::exists_patterns(&mut pattern), &visible, place)?;
        Ok(Piece::Local(pattern))
    }

    fn in_two_stages(
        &mut self,
        draft: Draft,
        keys: Vec<Variable>,
        split: Split,
        place: &Place,
    ) -> GraphPattern {
        let fragment = Fragment::new(&place.scope, draft, &place.all_needs(), Some(split.partial));
        let inner = Box::new(self.suppliers.add(Arc::new(fragment)));
        let mut pattern =
            GraphPattern::Group { inner, variables: keys, aggregates: split.combined };
        for (variable, expression) in split.derived {
            pattern = GraphPattern::Extend { inner: Box::new(pattern), variable, expression };
        }
        pattern
    }

    /// `None` if the sources cannot aggregate, or would save nothing by it.
    fn split(
        &mut self,
        draft: &Draft,
        keys: &[Variable],
        aggregates: &Aggregates,
        place: &Place,
    ) -> Option<Split> {
        let mut pattern = draft.body.pattern();
        let is_correlated = !Survey::of(&mut pattern).mentions.is_disjoint(&place.outer);
        if draft.is_sealed
            || is_correlated
            || place.is_in_each_graph()
            || (!place.needs.is_set && draft.may_overlap())
        {
            return None;
        }
        let visible = walk::in_scope(&pattern);
        let mut split = Split::default();
        split.partial.keys.extend(keys.iter().filter(|key| visible.contains(key)).cloned());
        for (target, aggregate) in aggregates {
            self.add_aggregate(&mut split, target, aggregate, draft, &visible)?;
        }
        if split.partial.aggregates.is_empty() { None } else { Some(split) }
    }

    /// Adds what it takes to compute one aggregate. `None` if the sources cannot do their part.
    fn add_aggregate(
        &mut self,
        split: &mut Split,
        target: &Variable,
        aggregate: &AggregateExpression,
        draft: &Draft,
        visible: &[Variable],
    ) -> Option<()> {
        use AggregateFunction as F;
        let (function, variable, is_distinct) = match aggregate {
            AggregateExpression::CountSolutions { distinct: false } => {
                self.add_stages(split, aggregate.clone(), F::Sum, target);
                return Some(());
            }
            AggregateExpression::FunctionCall {
                name,
                expr: Expression::Variable(variable),
                distinct,
            } if visible.contains(variable) => (name, variable, *distinct),
            _ => return None,
        };
        // Virtuoso skips or coerces what cannot be added, and orders IRIs by their numbers.
        let only_counts = draft.has_loose_source();
        match function {
            F::Count if !is_distinct => self.add_stages(split, aggregate.clone(), F::Sum, target),
            F::Count | F::Sum | F::Avg | F::GroupConcat { .. } if is_distinct => {
                if !split.partial.keys.contains(variable) {
                    split.partial.keys.push(variable.clone());
                }
                split.combined.push((target.clone(), aggregate.clone()));
            }
            _ if only_counts || !draft.certain.contains(variable) => return None,
            F::Sum | F::Sample => {
                self.add_stages(split, call(function.clone(), variable), function.clone(), target);
            }
            F::Min | F::Max => {
                // Stores agree on the order only within one datatype and language.
                for kind in [Function::Datatype, Function::Lang] {
                    let key = self.make_variable("-kind");
                    let value = Expression::FunctionCall(kind, vec![variable.clone().into()]);
                    split.partial.keys.push(key.clone());
                    split.partial.bindings.push((key, value));
                }
                self.add_stages(split, call(function.clone(), variable), function.clone(), target);
            }
            F::Avg => {
                let [sum, count] = ["-sum", "-count"].map(|name| self.make_variable(name));
                self.add_stages(split, call(F::Sum, variable), F::Sum, &sum);
                self.add_stages(split, call(F::Count, variable), F::Sum, &count);
                split.derived.push((target.clone(), average(sum, count)));
            }
            _ => return None,
        }
        Some(())
    }

    /// Each source computes `partial`, and the engine gives `target` the `combined` value of those.
    fn add_stages(
        &mut self,
        split: &mut Split,
        partial: AggregateExpression,
        combined: AggregateFunction,
        target: &Variable,
    ) {
        let part = self.make_variable("-part");
        split.combined.push((target.clone(), call(combined, &part)));
        split.partial.aggregates.push((part, partial));
    }
}

fn call(name: AggregateFunction, variable: &Variable) -> AggregateExpression {
    AggregateExpression::FunctionCall { name, expr: variable.clone().into(), distinct: false }
}

/// The average of nothing is zero.
fn average(sum: Variable, count: Variable) -> Expression {
    let [sum, count] = [sum, count].map(|variable| Box::new(Expression::Variable(variable)));
    let zero = Box::new(Expression::Literal(Literal::from(0)));
    let is_empty = Expression::Equal(count.clone(), zero.clone());
    Expression::If(Box::new(is_empty), zero, Box::new(Expression::Divide(sum, count)))
}

fn counts_distinct_rows(aggregate: &AggregateExpression) -> bool {
    *aggregate == AggregateExpression::CountSolutions { distinct: true }
}
