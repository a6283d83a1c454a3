//! Visits every pattern and expression of a query's algebra, children first.

use spargebra::Query;
use spargebra::algebra::{AggregateExpression, Expression, GraphPattern, OrderExpression};

pub trait Visitor {
    fn pattern(&mut self, _: &mut GraphPattern) {}
    fn expression(&mut self, _: &mut Expression) {}
}

pub fn root(query: &mut Query) -> &mut GraphPattern {
    match query {
        Query::Select { pattern, .. }
        | Query::Construct { pattern, .. }
        | Query::Describe { pattern, .. }
        | Query::Ask { pattern, .. } => pattern,
    }
}

pub fn pattern(node: &mut GraphPattern, visitor: &mut impl Visitor) {
    use GraphPattern as P;
    match node {
        P::Bgp { .. } | P::Path { .. } | P::Values { .. } => {}
        P::Join { left, right } | P::Lateral { left, right } | P::Union { left, right } | P::Minus { left, right } => {
            pattern(left, visitor);
            pattern(right, visitor);
        }
        P::LeftJoin { left, right, expression: condition } => {
            pattern(left, visitor);
            pattern(right, visitor);
            if let Some(condition) = condition {
                expression(condition, visitor);
            }
        }
        P::Filter { inner, expr } | P::Extend { inner, expression: expr, .. } => {
            pattern(inner, visitor);
            expression(expr, visitor);
        }
        P::OrderBy { inner, expression: keys } => {
            pattern(inner, visitor);
            for OrderExpression::Asc(key) | OrderExpression::Desc(key) in keys {
                expression(key, visitor);
            }
        }
        P::Group { inner, aggregates, .. } => {
            pattern(inner, visitor);
            for (_, aggregate) in aggregates {
                if let AggregateExpression::FunctionCall { expr, .. } = aggregate {
                    expression(expr, visitor);
                }
            }
        }
        P::Graph { inner, .. }
        | P::Project { inner, .. }
        | P::Distinct { inner }
        | P::Reduced { inner }
        | P::Slice { inner, .. }
        | P::Service { inner, .. } => {
            pattern(inner, visitor);
        }
    }
    visitor.pattern(node);
}

pub fn expression(node: &mut Expression, visitor: &mut impl Visitor) {
    use Expression as E;
    match node {
        E::NamedNode(_) | E::Literal(_) | E::Variable(_) | E::Bound(_) => {}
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
        | E::Divide(a, b) => {
            expression(a, visitor);
            expression(b, visitor);
        }
        E::UnaryPlus(a) | E::UnaryMinus(a) | E::Not(a) => expression(a, visitor),
        E::If(a, b, c) => [a, b, c].into_iter().for_each(|operand| expression(operand, visitor)),
        E::In(a, list) => std::iter::once(&mut **a).chain(list).for_each(|operand| expression(operand, visitor)),
        E::Coalesce(list) | E::FunctionCall(_, list) => {
            list.iter_mut().for_each(|operand| expression(operand, visitor))
        }
        E::Exists(inner) => pattern(inner, visitor),
    }
    visitor.expression(node);
}
