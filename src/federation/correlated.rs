//! Patterns inside EXISTS that read variables from outside it, which a source would find unbound.

use std::collections::HashSet;
use std::mem::take;

use oxrdf::Variable;
use spargebra::algebra::GraphPattern;

use super::algebra;
use super::survey::Survey;
use crate::sparql::walk;

/// Whether substituting values for the outer variables could give other solutions than joining the
/// pattern with those values.
pub fn depends_on(pattern: &mut GraphPattern, is_outer: &dyn Fn(&Variable) -> bool) -> bool {
    let survey = Survey::of(pattern);
    survey.mentions.iter().any(is_outer)
        && (survey.is_sealed() || survey.has_empty_path || reads_outside(pattern, is_outer))
}

/// Whether an expression, an OPTIONAL or a MINUS reads an outer variable that may be unbound there.
pub fn reads_outside(pattern: &mut GraphPattern, is_outer: &dyn Fn(&Variable) -> bool) -> bool {
    let mut read = HashSet::new();
    for expression in walk::expressions(pattern) {
        read.extend(Survey::of_expression(expression).mentions);
    }
    if let GraphPattern::LeftJoin { right, .. }
    | GraphPattern::Minus { right, .. }
    | GraphPattern::Lateral { right, .. } = pattern
    {
        read.extend(Survey::of(right).mentions);
    }
    let mut children = walk::children(pattern);
    let bound = children.first().map(|input| algebra::certain_variables(input)).unwrap_or_default();
    read.iter().any(|name| is_outer(name) && !bound.contains(name))
        || children.iter_mut().any(|inner| reads_outside(inner, is_outer))
}

/// Puts `wrap` around each of the largest parts of a pattern that do not [read
/// outside](reads_outside). The operators between those parts are then evaluated here.
pub fn push_down(
    mut pattern: GraphPattern,
    is_outer: &dyn Fn(&Variable) -> bool,
    wrap: &dyn Fn(GraphPattern) -> GraphPattern,
) -> GraphPattern {
    if !reads_outside(&mut pattern, is_outer) {
        return wrap(pattern);
    }
    match pattern {
        // Another source answers it.
        GraphPattern::Service { .. } => pattern,
        GraphPattern::Graph { name, inner } => {
            let in_graph =
                |part| wrap(GraphPattern::Graph { name: name.clone(), inner: Box::new(part) });
            push_down(*inner, is_outer, &in_graph)
        }
        _ => {
            for inner in walk::children(&mut pattern) {
                *inner = push_down(take(inner), is_outer, wrap);
            }
            for inner in algebra::exists_patterns(&mut pattern) {
                *inner = push_down(take(inner), &|_| true, wrap);
            }
            pattern
        }
    }
}
