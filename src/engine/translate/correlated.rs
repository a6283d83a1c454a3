//! The patterns that are matched for each row of another: OPTIONAL, MINUS, EXISTS and LATERAL.
//!
//! MINUS and most uses of NOT EXISTS become the same operation, so they cost the same.

use std::sync::Arc;

use spargebra::algebra::{Expression as SparqlExpression, GraphPattern};

use super::Translator;
use super::triples::has_reflexive_leg;
use crate::engine::expression::Expression;
use crate::engine::logical::{Correlated, Group, Operation, Outcome, Part};
use crate::engine::slot::Place;
use crate::error::Result;

impl Translator<'_> {
    pub(super) fn add_optional(
        &mut self,
        left: &mut Group,
        right: &GraphPattern,
        condition: Option<&SparqlExpression>,
    ) -> Result<()> {
        self.bind_graph(left);
        let optional = self.correlated(left, right, condition)?;
        left.push(Operation::Optional(optional));
        Ok(())
    }

    pub(super) fn add_exists(
        &mut self,
        left: &mut Group,
        pattern: &GraphPattern,
        outcome: Outcome,
    ) -> Result<()> {
        self.bind_graph(left);
        let (inner, condition) = match pattern {
            GraphPattern::Filter { expr, inner } => (&**inner, Some(expr)),
            _ => (pattern, None),
        };
        let (correlated, _) = if is_plain(inner) {
            let scope = self.scope.joined_with(left);
            self.within(scope, |this| this.correlated(left, inner, condition))?
        } else {
            let scope = self.scope.substituted_from(left);
            self.within(scope, |this| this.correlated(left, pattern, None))?
        };
        left.push(Operation::Exists(correlated, outcome));
        Ok(())
    }

    pub(super) fn add_minus(&mut self, left: &mut Group, right: &GraphPattern) -> Result<()> {
        self.bind_graph(left);
        let scope = self.scope.joined_with(left);
        let (mut pattern, _) = self.within(scope, |this| this.group(right))?;
        let mut shared = &left.possible & &pattern.possible;
        shared.retain(|slot| self.graph != Some(Place::Variable(*slot)));
        if shared.is_empty() {
            return Ok(());
        }
        let mut conditions = Vec::new();
        if shared.is_disjoint(&(&left.certain & &pattern.certain)) {
            // Two rows count as a match only if both bind some variable. The join does not tell
            // which side a value came from, so each side keeps a copy.
            let mut agreements = Vec::new();
            for slot in shared {
                let copies = [&mut *left, &mut pattern].map(|side| {
                    let copy = self.layout.add_hidden();
                    side.push(Operation::Bind(copy, Arc::new(Expression::Variable(slot))));
                    Expression::Variable(copy)
                });
                agreements.push(Expression::SameTerm(Box::new(copies)));
            }
            let agreement = if agreements.len() == 1 {
                agreements.remove(0)
            } else {
                Expression::Or(agreements)
            };
            let mut joined = Group::after(left, &pattern);
            joined.push(Operation::Filter(Arc::new(agreement)));
            conditions = joined.parts;
        }
        left.push(Operation::Exists(Correlated { pattern, conditions }, Outcome::KeepUnmatched));
        Ok(())
    }

    pub(super) fn add_lateral(&mut self, left: &mut Group, right: &GraphPattern) -> Result<()> {
        self.bind_graph(left);
        let scope = self.scope.substituted_from(left);
        let (pattern, scope) = self.within(scope, |this| this.group(right))?;
        let results: Vec<_> = scope.visible(&pattern).collect();
        left.push(Operation::Group(pattern));
        for (variable, inner) in results {
            let outer = self.slot(variable);
            left.push(Operation::Bind(outer, Arc::new(Expression::Variable(inner))));
        }
        Ok(())
    }

    /// The condition sees the rows of both sides. What it says of the right side alone goes there.
    fn correlated(
        &mut self,
        left: &Group,
        right: &GraphPattern,
        condition: Option<&SparqlExpression>,
    ) -> Result<Correlated> {
        let mut pattern = self.group(right)?;
        let mut joined = Group::after(left, &pattern);
        if let Some(condition) = condition {
            self.add_filter(&mut joined, condition)?;
        }
        let is_about_pattern = |part: &Part| {
            !part.is_volatile && part.slots().all(|slot| pattern.certain.contains(&slot))
        };
        let (own, conditions): (Vec<_>, _) = joined.parts.into_iter().partition(is_about_pattern);
        for part in own {
            pattern.push(part.operation);
        }
        Ok(Correlated { pattern, conditions })
    }
}

/// Whether substituting a row's values in the pattern is the same as joining the row with it.
fn is_plain(pattern: &GraphPattern) -> bool {
    use GraphPattern as P;
    match pattern {
        P::Bgp { .. } | P::Values { .. } => true,
        P::Path { path, .. } => !has_reflexive_leg(path),
        P::Join { left, right } | P::Union { left, right } => is_plain(left) && is_plain(right),
        P::Graph { inner, .. } | P::Service { inner, .. } => is_plain(inner),
        _ => false,
    }
}
