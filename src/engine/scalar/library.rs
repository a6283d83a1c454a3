//! Has spareval evaluate one operator or function.
//!
//! It sees each literal as its value, and gives results in their canonical form. Nothing that is
//! left to it takes a blank node or a triple term.

use std::sync::LazyLock;

use oxrdf::Term;
use spareval::QueryEvaluator;
use spargebra::algebra::Function;
use sparopt::algebra::Expression;

use super::Value;

static EVALUATOR: LazyLock<QueryEvaluator> = LazyLock::new(QueryEvaluator::new);

pub fn call(function: Function, arguments: &[Value<'_>]) -> Option<Value<'static>> {
    let arguments = arguments.iter().map(constant).collect::<Option<_>>()?;
    evaluate(&Expression::FunctionCall(function, arguments))
}

pub fn unary(
    operator: fn(Box<Expression>) -> Expression,
    operand: &Value<'_>,
) -> Option<Value<'static>> {
    evaluate(&operator(Box::new(constant(operand)?)))
}

pub fn binary(
    operator: fn(Box<Expression>, Box<Expression>) -> Expression,
    a: &Value<'_>,
    b: &Value<'_>,
) -> Option<Value<'static>> {
    evaluate(&operator(Box::new(constant(a)?), Box::new(constant(b)?)))
}

/// A constant costs the evaluator less than a variable, for which it would build a table.
fn constant(value: &Value<'_>) -> Option<Expression> {
    match value.borrowed().into_term() {
        Term::NamedNode(iri) => Some(Expression::NamedNode(iri)),
        Term::Literal(literal) => Some(Expression::Literal(literal)),
        Term::BlankNode(_) | Term::Triple(_) => None,
    }
}

fn evaluate(expression: &Expression) -> Option<Value<'static>> {
    EVALUATOR.evaluate_expression(expression, []).map(Value::from)
}
