//! The subjects of an update's templates that may turn out to be literals.

use spargebra::algebra::{Expression, Function, GraphPattern};
use spargebra::term::{TermPattern, TriplePattern};

use super::token::Token;

/// The variables that are subjects in the `templates`, and that `pattern` may bind to literals.
pub fn possible_literals<'a>(
    templates: &'a [Token<'a>],
    pattern: &GraphPattern,
) -> Vec<&'a Token<'a>> {
    let mut subjects = Vec::new();
    for (before, token) in templates.iter().zip(&templates[1..]) {
        if let Some(name) = token.variable_name()
            && before.is_any(&["{", "}", "."])
            && !is_never_literal(pattern, name)
        {
            subjects.push(token);
        }
    }
    subjects
}

/// Whether every solution is sure to bind the variable `name` to an IRI or a blank node, or to
/// leave it unbound.
fn is_never_literal(pattern: &GraphPattern, name: &str) -> bool {
    use GraphPattern as P;
    match pattern {
        P::Bgp { patterns } => patterns.iter().any(|triple| has_subject(triple, name)),
        P::Join { left, right } => is_never_literal(left, name) || is_never_literal(right, name),
        P::Union { left, right } => is_never_literal(left, name) && is_never_literal(right, name),
        P::Extend { variable, expression, .. } if variable.as_str() == name => matches!(
            expression,
            Expression::FunctionCall(Function::Iri | Function::BNode | Function::Uuid, _)
        ),
        P::LeftJoin { left: inner, .. }
        | P::Minus { left: inner, .. }
        | P::Extend { inner, .. }
        | P::Filter { inner, .. }
        | P::Graph { inner, .. } => is_never_literal(inner, name),
        _ => false,
    }
}

fn has_subject(triple: &TriplePattern, name: &str) -> bool {
    matches!(&triple.subject, TermPattern::Variable(subject) if subject.as_str() == name)
}
