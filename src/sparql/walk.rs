//! Visits every pattern and expression of a query's algebra, children first.

use indexmap::IndexSet;
use oxrdf::{NamedNode, Variable};
use spargebra::Query;
use spargebra::algebra::{
    AggregateExpression, Expression, GraphPattern, OrderExpression, PropertyPathExpression as Path,
};

pub trait Visitor {
    /// Sees a pattern before its children.
    fn enter(&mut self, _: &GraphPattern) {}

    /// Sees a pattern after its children and its expressions.
    fn pattern(&mut self, _: &mut GraphPattern) {}

    /// Sees an expression after its operands.
    fn expression(&mut self, _: &mut Expression) {}
}

/// A query's outermost pattern.
pub fn root(query: &mut Query) -> &mut GraphPattern {
    match query {
        Query::Select { pattern, .. }
        | Query::Construct { pattern, .. }
        | Query::Describe { pattern, .. }
        | Query::Ask { pattern, .. } => pattern,
    }
}

/// Visits a pattern and everything in it.
pub fn pattern(node: &mut GraphPattern, visitor: &mut impl Visitor) {
    visitor.enter(node);
    for child in children(node) {
        pattern(child, visitor);
    }
    for own in expressions(node) {
        expression(own, visitor);
    }
    visitor.pattern(node);
}

/// Visits an expression and everything in it.
pub fn expression(node: &mut Expression, visitor: &mut impl Visitor) {
    if let Expression::Exists(inner) = node {
        pattern(inner, visitor);
    }
    for operand in operands(node) {
        expression(operand, visitor);
    }
    visitor.expression(node);
}

/// The patterns directly inside a pattern, without those of its EXISTS.
pub fn children(node: &mut GraphPattern) -> Vec<&mut GraphPattern> {
    use GraphPattern as P;
    match node {
        P::Bgp { .. } | P::Path { .. } | P::Values { .. } => Vec::new(),
        P::Join { left, right }
        | P::LeftJoin { left, right, .. }
        | P::Lateral { left, right }
        | P::Union { left, right }
        | P::Minus { left, right } => vec![left, right],
        P::Filter { inner, .. }
        | P::Extend { inner, .. }
        | P::OrderBy { inner, .. }
        | P::Group { inner, .. }
        | P::Graph { inner, .. }
        | P::Project { inner, .. }
        | P::Distinct { inner }
        | P::Reduced { inner }
        | P::Slice { inner, .. }
        | P::Service { inner, .. } => vec![inner],
    }
}

/// The one child from which all of a pattern's solutions come: its only one, or the left side of an
/// OPTIONAL, a MINUS or a LATERAL. `None` for a leaf, a join, a union and a SERVICE.
pub fn main_child(node: &GraphPattern) -> Option<&GraphPattern> {
    use GraphPattern as P;
    match node {
        P::Bgp { .. } | P::Path { .. } | P::Values { .. } => None,
        P::Join { .. } | P::Union { .. } | P::Service { .. } => None,
        P::LeftJoin { left: inner, .. }
        | P::Minus { left: inner, .. }
        | P::Lateral { left: inner, .. }
        | P::Filter { inner, .. }
        | P::Extend { inner, .. }
        | P::OrderBy { inner, .. }
        | P::Group { inner, .. }
        | P::Graph { inner, .. }
        | P::Project { inner, .. }
        | P::Distinct { inner }
        | P::Reduced { inner }
        | P::Slice { inner, .. } => Some(inner),
    }
}

/// A pattern's own expressions, without those of its children.
pub fn expressions(node: &mut GraphPattern) -> Vec<&mut Expression> {
    use GraphPattern as P;
    match node {
        P::Filter { expr, .. }
        | P::Extend { expression: expr, .. }
        | P::LeftJoin { expression: Some(expr), .. } => {
            vec![expr]
        }
        P::OrderBy { expression, .. } => expression
            .iter_mut()
            .map(|(OrderExpression::Asc(key) | OrderExpression::Desc(key))| key)
            .collect(),
        P::Group { aggregates, .. } => aggregates
            .iter_mut()
            .filter_map(|(_, aggregate)| match aggregate {
                AggregateExpression::FunctionCall { expr, .. } => Some(expr),
                AggregateExpression::CountSolutions { .. } => None,
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// The expressions directly inside an expression. An EXISTS has none.
pub fn operands(node: &mut Expression) -> Vec<&mut Expression> {
    use Expression as E;
    match node {
        E::NamedNode(_) | E::Literal(_) | E::Variable(_) | E::Bound(_) | E::Exists(_) => Vec::new(),
        E::Or(a, b)
        | E::And(a, b)
        | E::Equal(a, b)
        | E::SameTerm(a, b)
        | E::Greater(a, b)
        | E::GreaterOrEqual(a, b)
        | E::Less(a, b)
        | E::LessOrEqual(a, b)
        | E::Add(a, b)
        | E::Subtract(a, b)
        | E::Multiply(a, b)
        | E::Divide(a, b) => vec![a, b],
        E::UnaryPlus(a) | E::UnaryMinus(a) | E::Not(a) => vec![a],
        E::If(a, b, c) => vec![a, b, c],
        E::In(a, list) => std::iter::once(&mut **a).chain(list).collect(),
        E::Coalesce(list) | E::FunctionCall(_, list) => list.iter_mut().collect(),
    }
}

/// The parts of a condition that must each hold.
pub fn conjuncts(condition: &Expression) -> Vec<&Expression> {
    let Expression::And(left, right) = condition else { return vec![condition] };
    let mut all = conjuncts(left);
    all.extend(conjuncts(right));
    all
}

/// The variables that a pattern may bind, each once.
pub fn in_scope(pattern: &GraphPattern) -> Vec<Variable> {
    let mut found = IndexSet::new();
    pattern.on_in_scope_variable(|variable| _ = found.insert(variable.clone()));
    found.into_iter().collect()
}

/// Whether the path may lead from a node to itself, over no triple.
pub fn may_be_empty(path: &Path) -> bool {
    match path {
        Path::NamedNode(_) | Path::NegatedPropertySet(_) => false,
        Path::ZeroOrMore(_) | Path::ZeroOrOne(_) => true,
        Path::Reverse(inner) | Path::OneOrMore(inner) => may_be_empty(inner),
        Path::Sequence(left, right) => may_be_empty(left) && may_be_empty(right),
        Path::Alternative(left, right) => may_be_empty(left) || may_be_empty(right),
    }
}

/// The predicates of a path's steps. `None` stands for any.
pub fn predicates(path: &Path) -> Vec<Option<&NamedNode>> {
    match path {
        Path::NamedNode(iri) => vec![Some(iri)],
        Path::NegatedPropertySet(_) => vec![None],
        Path::Reverse(inner)
        | Path::OneOrMore(inner)
        | Path::ZeroOrMore(inner)
        | Path::ZeroOrOne(inner) => predicates(inner),
        Path::Sequence(a, b) | Path::Alternative(a, b) => [predicates(a), predicates(b)].concat(),
    }
}

/// Whether each solution of a pattern comes from a triple of the graph that it is matched in.
pub fn always_matches_a_triple(pattern: &GraphPattern) -> bool {
    use GraphPattern as P;
    match pattern {
        P::Bgp { patterns } => !patterns.is_empty(),
        P::Path { path, .. } => !may_be_empty(path),
        P::Join { left, right } => always_matches_a_triple(left) || always_matches_a_triple(right),
        P::Union { left, right } => always_matches_a_triple(left) && always_matches_a_triple(right),
        P::Group { variables, .. } if variables.is_empty() => false,
        P::Graph { .. } => false,
        _ => main_child(pattern).is_some_and(always_matches_a_triple),
    }
}
