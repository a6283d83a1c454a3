//! Which rewritten queries Virtuoso can be given whole.
//!
//! It loses or adds rows, without a sign, on EXISTS, paths and joined subqueries, and on a UNION
//! with BIND. So this lists the forms on which the property tests have found it right.

use spargebra::algebra::GraphPattern;

use crate::federation::algebra;

/// Whether it only selects from, groups or sorts a UNION of triple patterns, and looks up further
/// triples for the distinct solutions of that.
pub fn is_simple(pattern: &mut GraphPattern) -> bool {
    use GraphPattern as P;
    if !algebra::exists_patterns(pattern).is_empty() {
        return false;
    }
    match pattern {
        P::Project { inner, .. }
        | P::Distinct { inner }
        | P::Reduced { inner }
        | P::Slice { inner, .. }
        | P::OrderBy { inner, .. }
        | P::Group { inner, .. }
        | P::Extend { inner, .. }
        | P::Filter { inner, .. } => is_simple(inner),
        P::Union { .. } => is_union_of_triples(pattern),
        P::Join { left, right } | P::LeftJoin { left, right, expression: None }
            if starts_with_subquery(left) =>
        {
            is_simple(left) && matches_triples(right)
        }
        _ => matches_triples(pattern),
    }
}

fn starts_with_subquery(pattern: &GraphPattern) -> bool {
    match pattern {
        GraphPattern::Join { left, .. } | GraphPattern::LeftJoin { left, .. } => {
            starts_with_subquery(left)
        }
        _ => matches!(pattern, GraphPattern::Distinct { .. }),
    }
}

fn is_union_of_triples(pattern: &mut GraphPattern) -> bool {
    match pattern {
        GraphPattern::Union { left, right } => {
            is_union_of_triples(left) && is_union_of_triples(right)
        }
        _ => matches_triples(pattern),
    }
}

/// Whether it is a join of triple patterns, perhaps for each value in a list.
fn matches_triples(pattern: &mut GraphPattern) -> bool {
    use GraphPattern as P;
    if !algebra::exists_patterns(pattern).is_empty() {
        return false;
    }
    match pattern {
        P::Bgp { patterns } => !patterns.is_empty(),
        P::Graph { inner, .. } | P::Filter { inner, .. } => matches_triples(inner),
        P::Join { left, right } => {
            let is_list = matches!(&**left, P::Values { variables, .. } if variables.len() == 1);
            (is_list || matches_triples(left)) && matches_triples(right)
        }
        _ => false,
    }
}
