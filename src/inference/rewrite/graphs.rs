//! Whether GRAPH can move from around a pattern to around each of its triples.

use oxrdf::Variable;
use spargebra::algebra::GraphPattern;
use spargebra::term::NamedNodePattern;

use super::conjunction::is_conjunction;
use super::repeats::always_bound;
use crate::federation::algebra;
use crate::federation::survey::Survey;

pub fn can_move_inside(name: &NamedNodePattern, inner: &mut GraphPattern) -> bool {
    match name {
        // Without a triple, the pattern would test whether the graph is there.
        NamedNodePattern::NamedNode(_) => algebra::always_reads(inner) || binds_graph(inner),
        NamedNodePattern::Variable(variable) => binds_graph(inner) && is_unseen(variable, inner),
    }
}

/// Whether the pattern cannot tell that the graph's variable is bound sooner. Inside GRAPH, that is
/// unbound until a triple pattern binds it.
fn is_unseen(variable: &Variable, inner: &mut GraphPattern) -> bool {
    is_conjunction(inner) || !Survey::of(inner).mentions.contains(variable)
}

/// Whether each solution, and each part that it is compared with, would bind the graph's variable.
fn binds_graph(pattern: &mut GraphPattern) -> bool {
    use GraphPattern as P;
    if !algebra::exists_patterns(pattern).into_iter().all(binds_graph) {
        return false;
    }
    match pattern {
        P::Bgp { patterns } => !patterns.is_empty(),
        P::Path { .. } => true,
        P::Join { left, right } => match (&mut **left, &mut **right) {
            (P::Values { .. }, other) | (other, P::Values { .. }) => binds_graph(other),
            (left, right) => binds_graph(left) && binds_graph(right),
        },
        P::LeftJoin { left, right, .. } | P::Union { left, right } => {
            binds_graph(left) && binds_graph(right)
        }
        // MINUS removes nothing unless its sides share a variable other than the graph's.
        P::Minus { left, right } => {
            !always_bound(left).is_disjoint(&always_bound(right))
                && binds_graph(left)
                && binds_graph(right)
        }
        P::Filter { inner, .. } | P::Extend { inner, .. } => binds_graph(inner),
        _ => false,
    }
}
