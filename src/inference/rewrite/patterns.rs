//! Goes through a query's operators, and rewrites the triple patterns beneath them.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use oxrdf::Variable;
use spargebra::algebra::{Expression, Function, GraphPattern};
use spargebra::term::NamedNodePattern;

use super::build::distinct;
use super::conjunction::{is_conjunction, rewrite_conjunction};
use super::graphs::can_move_inside;
use super::repeats::{always_bound, has_no_repeats, is_volatile, number_alternatives};
use super::scope::{Notes, Scope, Target};
use crate::federation::algebra;
use crate::sparql::walk;

/// Whether it matters how often a pattern gives each solution.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeats {
    Count,
    DoNotCount,
}

pub struct Rewriter<'a> {
    /// By the IRI that SERVICE names. Any other SERVICE stays as it is.
    pub services: HashMap<&'a str, Target<'a>>,
    pub notes: Notes,
}

impl<'a> Rewriter<'a> {
    /// Rewrites a pattern in place, and tells whether it now repeats solutions that it gave once.
    /// That happens only where repeats do not count. `None` if it cannot be rewritten.
    pub fn rewrite(
        &mut self,
        pattern: &mut GraphPattern,
        scope: &Scope<'a>,
        repeats: Repeats,
    ) -> Option<bool> {
        if repeats == Repeats::DoNotCount || !has_no_repeats(pattern) {
            return self.operator(pattern, scope, repeats);
        }
        number_alternatives(pattern, &mut self.notes);
        let variables = scope.variables_of(pattern);
        if self.operator(pattern, scope, Repeats::DoNotCount)? {
            *pattern = distinct(take(pattern), variables);
        }
        Some(false)
    }

    fn operator(
        &mut self,
        pattern: &mut GraphPattern,
        scope: &Scope<'a>,
        mut repeats: Repeats,
    ) -> Option<bool> {
        use GraphPattern as P;
        if is_conjunction(pattern) {
            return rewrite_conjunction(pattern, scope, &mut self.notes);
        }
        if is_volatile(pattern) {
            repeats = Repeats::Count;
        }
        self.rewrite_exists_patterns(pattern, scope)?;
        match pattern {
            P::Join { left, right } => {
                let after_left = expecting(scope, left);
                let is_table = matches!(**right, P::Values { .. });
                let first = if is_table { expecting(scope, right) } else { scope.clone() };
                let left_repeats = self.rewrite(left, &first, repeats)?;
                let right_repeats = self.rewrite(right, &after_left, repeats)?;
                Some(left_repeats || right_repeats)
            }
            P::LeftJoin { left, right, expression } => {
                let mut optional = expecting(scope, left);
                optional.named = expression.as_ref().map(named_by).unwrap_or_default();
                let left_repeats = self.rewrite(left, scope, repeats)?;
                let right_repeats = self.rewrite(right, &optional, repeats)?;
                Some(left_repeats || right_repeats)
            }
            P::Union { left, right } => {
                let left_repeats = self.rewrite(left, scope, repeats)?;
                let right_repeats = self.rewrite(right, scope, repeats)?;
                Some(left_repeats || right_repeats)
            }
            P::Minus { left, right } => {
                self.rewrite(right, &scope.apart(), Repeats::DoNotCount)?;
                self.rewrite(left, scope, repeats)
            }
            P::Filter { expr, inner } => {
                let filtered = Scope { named: &scope.named | &named_by(expr), ..scope.clone() };
                self.rewrite(inner, &filtered, repeats)
            }
            P::Extend { inner, .. } | P::OrderBy { inner, .. } | P::Reduced { inner } => {
                self.rewrite(inner, scope, repeats)
            }
            P::Project { inner, .. } => self.rewrite(inner, &scope.apart(), repeats),
            P::Slice { inner, .. } => self.rewrite(inner, &scope.apart(), Repeats::Count),
            P::Distinct { inner } => {
                self.rewrite(inner, scope, Repeats::DoNotCount)?;
                Some(false)
            }
            P::Group { inner, aggregates, .. } => {
                let is_free = aggregates.iter().all(|(_, own)| algebra::ignores_repeats(own));
                let repeats = if is_free { Repeats::DoNotCount } else { Repeats::Count };
                self.rewrite(inner, &scope.apart(), repeats)?;
                Some(false)
            }
            P::Graph { name, inner } => {
                if !can_move_inside(name, inner) {
                    return None;
                }
                let in_graph = Scope { graphs: vec![name.clone()], ..scope.clone() };
                let has_repeats = self.rewrite(inner, &in_graph, repeats)?;
                *pattern = take(inner);
                Some(has_repeats)
            }
            P::Service { name: NamedNodePattern::NamedNode(iri), inner, .. } => {
                let Some(target) = self.services.get(iri.as_str()) else { return Some(false) };
                let there = Scope {
                    expected: scope.expected.clone(),
                    is_in_exists: scope.is_in_exists,
                    ..Scope::new(*target)
                };
                self.rewrite(inner, &there, repeats)
            }
            P::Values { .. } | P::Service { .. } => Some(false),
            P::Lateral { .. } | P::Bgp { .. } | P::Path { .. } => None,
        }
    }

    /// Rewrites the EXISTS in a pattern's own expressions, which see its children's variables.
    fn rewrite_exists_patterns(
        &mut self,
        pattern: &mut GraphPattern,
        scope: &Scope<'a>,
    ) -> Option<()> {
        if algebra::exists_patterns(pattern).is_empty() {
            return Some(());
        }
        let mut inside = Scope { named: HashSet::new(), is_in_exists: true, ..scope.clone() };
        for child in walk::children(pattern) {
            inside.expected.extend(scope.variables_of(child));
            inside.given.extend(always_bound(child));
        }
        inside.given.extend(scope.graph_variable());
        for tested in algebra::exists_patterns(pattern) {
            self.rewrite(tested, &inside, Repeats::DoNotCount)?;
        }
        Some(())
    }
}

/// The scope of a pattern that a store is likely to match after `earlier`.
fn expecting<'a>(scope: &Scope<'a>, earlier: &GraphPattern) -> Scope<'a> {
    let mut later = scope.clone();
    later.expected.extend(scope.variables_of(earlier));
    later
}

/// The variables that cannot be blank nodes if the condition holds.
fn named_by(condition: &Expression) -> HashSet<Variable> {
    let mut named = HashSet::new();
    for conjunct in walk::conjuncts(condition) {
        let operands = match conjunct {
            Expression::FunctionCall(Function::IsIri, operands) => operands,
            Expression::Not(negated) => match &**negated {
                Expression::FunctionCall(Function::IsBlank, operands) => operands,
                _ => continue,
            },
            _ => continue,
        };
        if let [Expression::Variable(variable)] = &operands[..] {
            named.insert(variable.clone());
        }
    }
    named
}
