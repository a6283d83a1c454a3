//! The subjects of an update's templates that may turn out to be literals.

use std::ops::Range;

use spargebra::algebra::{Expression, Function, GraphPattern};
use spargebra::term::TermPattern;

use super::lexer::{Kind, Token};

/// Where the tokens of a statement's templates have such a variable.
pub fn possible_literals(templates: &[Token<'_>], pattern: &GraphPattern) -> Vec<Range<usize>> {
    let mut places = Vec::new();
    for (before, token) in templates.iter().zip(&templates[1..]) {
        if token.kind == Kind::Variable
            && before.is_any(&["{", "}", "."])
            && !is_resource(pattern, &token.text[1..])
        {
            places.push(token.start..token.end());
        }
    }
    places
}

/// Whether every solution is sure to bind the variable to an IRI or a blank node, or to leave it
/// unbound.
fn is_resource(pattern: &GraphPattern, name: &str) -> bool {
    match pattern {
        GraphPattern::Bgp { patterns } => patterns
            .iter()
            .any(|triple| matches!(&triple.subject, TermPattern::Variable(subject) if subject.as_str() == name)),
        GraphPattern::Join { left, right } => is_resource(left, name) || is_resource(right, name),
        GraphPattern::Union { left, right } => is_resource(left, name) && is_resource(right, name),
        GraphPattern::Extend { variable, expression, .. } if variable.as_str() == name => {
            matches!(expression, Expression::FunctionCall(Function::Iri | Function::BNode | Function::Uuid, _))
        }
        GraphPattern::LeftJoin { left: inner, .. }
        | GraphPattern::Minus { left: inner, .. }
        | GraphPattern::Extend { inner, .. }
        | GraphPattern::Filter { inner, .. }
        | GraphPattern::Graph { inner, .. } => is_resource(inner, name),
        _ => false,
    }
}
