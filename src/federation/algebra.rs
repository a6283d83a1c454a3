//! Questions about a query's algebra that its form alone answers, and ways to put it together.

use std::collections::HashSet;
use std::mem::take;

use oxrdf::Variable;
use spargebra::algebra::{
    AggregateExpression, AggregateFunction, Expression, GraphPattern,
    PropertyPathExpression as Path,
};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

use crate::sparql::walk;

/// `None` unless the term is a variable.
pub fn variable(term: &TermPattern) -> Option<&Variable> {
    if let TermPattern::Variable(variable) = term { Some(variable) } else { None }
}

/// The variables of a triple pattern, also those inside its triple terms.
pub fn variables(triple: &TriplePattern) -> Vec<&Variable> {
    let mut found = Vec::new();
    if let NamedNodePattern::Variable(predicate) = &triple.predicate {
        found.push(predicate);
    }
    for end in [&triple.subject, &triple.object] {
        match end {
            TermPattern::Variable(variable) => found.push(variable),
            TermPattern::Triple(inner) => found.extend(variables(inner)),
            _ => {}
        }
    }
    found
}

/// Whether the subject or the object is a blank node.
pub fn has_blank_node(triple: &TriplePattern) -> bool {
    matches!(triple.subject, TermPattern::BlankNode(_))
        || matches!(triple.object, TermPattern::BlankNode(_))
}

/// The variables that each solution binds, as far as the pattern's form shows.
pub fn certain_variables(pattern: &GraphPattern) -> HashSet<Variable> {
    use GraphPattern as P;
    match pattern {
        P::Bgp { .. } | P::Path { .. } => walk::in_scope(pattern).into_iter().collect(),
        P::Join { left, right } | P::Lateral { left, right } => {
            &certain_variables(left) | &certain_variables(right)
        }
        P::Union { left, right } => &certain_variables(left) & &certain_variables(right),
        P::Project { inner, variables } | P::Group { inner, variables, .. } => {
            &certain_variables(inner) & &variables.iter().cloned().collect()
        }
        P::Graph { name: NamedNodePattern::Variable(name), inner } => {
            &certain_variables(inner) | &[name.clone()].into()
        }
        P::Values { .. } | P::Service { .. } => HashSet::new(),
        P::LeftJoin { left: inner, .. }
        | P::Minus { left: inner, .. }
        | P::Filter { inner, .. }
        | P::Extend { inner, .. }
        | P::Graph { inner, .. }
        | P::OrderBy { inner, .. }
        | P::Distinct { inner }
        | P::Reduced { inner }
        | P::Slice { inner, .. } => certain_variables(inner),
    }
}

/// The patterns of the EXISTS in a pattern's own expressions, without those inside them.
pub fn exists_patterns(pattern: &mut GraphPattern) -> Vec<&mut GraphPattern> {
    exists_patterns_in(walk::expressions(pattern))
}

/// The patterns of the EXISTS in some expressions, without those inside them.
pub fn exists_patterns_in(mut pending: Vec<&mut Expression>) -> Vec<&mut GraphPattern> {
    let mut found = Vec::new();
    while let Some(expression) = pending.pop() {
        match expression {
            Expression::Exists(inner) => found.push(&mut **inner),
            other => pending.extend(walk::operands(other)),
        }
    }
    found
}

/// Whether an aggregate has the same value however often each solution comes.
pub fn ignores_repeats(aggregate: &AggregateExpression) -> bool {
    use AggregateFunction::{Max, Min, Sample};
    match aggregate {
        AggregateExpression::CountSolutions { distinct } => *distinct,
        AggregateExpression::FunctionCall { name, distinct, .. } => {
            *distinct || matches!(name, Min | Max | Sample)
        }
    }
}

/// Whether each solution has matched a triple pattern in the active graph. Unlike
/// [`walk::always_matches_a_triple`], it says no for paths, groupings, REDUCED and LATERAL.
pub fn always_reads(pattern: &GraphPattern) -> bool {
    use GraphPattern as P;
    match pattern {
        P::Bgp { patterns } => !patterns.is_empty(),
        P::Join { left, right } => always_reads(left) || always_reads(right),
        P::Union { left, right } => always_reads(left) && always_reads(right),
        P::LeftJoin { left: inner, .. }
        | P::Minus { left: inner, .. }
        | P::Filter { inner, .. }
        | P::Extend { inner, .. }
        | P::Project { inner, .. }
        | P::Distinct { inner }
        | P::OrderBy { inner, .. }
        | P::Slice { inner, .. } => always_reads(inner),
        _ => false,
    }
}

/// Whether some part of a path leads from a node to itself without a triple.
pub fn has_empty_step(path: &Path) -> bool {
    match path {
        Path::NamedNode(_) | Path::NegatedPropertySet(_) => false,
        Path::ZeroOrMore(_) | Path::ZeroOrOne(_) => true,
        Path::Reverse(inner) | Path::OneOrMore(inner) => has_empty_step(inner),
        Path::Sequence(a, b) | Path::Alternative(a, b) => has_empty_step(a) || has_empty_step(b),
    }
}

/// Whether the outermost operator is a projection or a solution modifier.
pub fn is_subquery(pattern: &GraphPattern) -> bool {
    use GraphPattern as P;
    matches!(
        pattern,
        P::Slice { .. }
            | P::Distinct { .. }
            | P::Reduced { .. }
            | P::Project { .. }
            | P::OrderBy { .. }
    )
}

/// The join of two patterns. Two basic graph patterns become one.
pub fn join(left: GraphPattern, right: GraphPattern) -> GraphPattern {
    match (left, right) {
        (GraphPattern::Bgp { patterns }, GraphPattern::Bgp { patterns: more }) => {
            GraphPattern::Bgp { patterns: [patterns, more].concat() }
        }
        (left, right) => GraphPattern::Join { left: Box::new(left), right: Box::new(right) },
    }
}

/// Takes the patterns directly inside a pattern, and leaves empty ones in their places.
pub fn take_operands<const N: usize>(pattern: &mut GraphPattern) -> [GraphPattern; N] {
    let mut operands = walk::children(pattern).into_iter();
    std::array::from_fn(|_| operands.next().map(take).unwrap_or_default())
}

/// Replaces the patterns directly inside a pattern.
pub fn put_operands<const N: usize>(pattern: &mut GraphPattern, operands: [GraphPattern; N]) {
    for (child, operand) in walk::children(pattern).into_iter().zip(operands) {
        *child = operand;
    }
}
