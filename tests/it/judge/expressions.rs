//! The expressions of §17. Throughout, `None` is an error or an unbound variable.

use std::cmp::Ordering;

use oxrdf::Literal;
use oxsdatatypes::Decimal;
use spargebra::algebra::{Expression, Function};

use super::scalars::{self, Scalar, boolean};
use super::{Context, Name, Solution, Value, Verdict};

impl Context<'_> {
    /// The effective boolean value.
    pub(super) fn truth(self, expression: &Expression, row: &Solution) -> Verdict<Option<bool>> {
        self.value(expression, row)?.map_or(Ok(None), scalars::effective_boolean)
    }

    pub(super) fn value(self, expression: &Expression, row: &Solution) -> Verdict<Option<Value>> {
        self.spend(1)?;
        let value = |operand: &Expression| self.value(operand, row);
        let truth = |operand: &Expression| self.truth(operand, row);
        let both = |left: &Expression, right: &Expression| -> Verdict<_> {
            Ok(value(left)?.zip(value(right)?))
        };
        let equal = |left: &Expression, right: &Expression| -> Verdict<_> {
            Ok(both(left, right)?.map(|(left, right)| scalars::equal(left, right)))
        };
        let compare = |left, right, holds: fn(Ordering) -> bool| -> Verdict<_> {
            let Some((left, right)) = both(left, right)? else { return Ok(None) };
            Ok(scalars::compare(left, right)?.map(holds).map(boolean))
        };
        let calculate = |left, right, operation| -> Verdict<_> {
            Ok(both(left, right)?
                .and_then(|(left, right)| scalars::calculate(operation, left, right)))
        };
        let look_up = |name| row.get(name).or(self.outer.get(name));
        Ok(match expression {
            Expression::NamedNode(iri) => Some(Value::of(iri.clone())),
            Expression::Literal(literal) => Some(Value::of(literal.clone())),
            Expression::Variable(variable) => look_up(Name::of(variable)),
            Expression::Bound(variable) => Some(boolean(look_up(Name::of(variable)).is_some())),
            Expression::Or(left, right) => connect(true, &[truth(left)?, truth(right)?]),
            Expression::And(left, right) => connect(false, &[truth(left)?, truth(right)?]),
            Expression::Not(operand) => truth(operand)?.map(|truth| boolean(!truth)),
            Expression::Equal(left, right) => equal(left, right)?.map(boolean),
            Expression::SameTerm(left, right) => {
                both(left, right)?.map(|(left, right)| boolean(left == right))
            }
            Expression::In(needle, list) => {
                let tests = list.iter().map(|item| equal(needle, item));
                connect(true, &tests.collect::<Verdict<Vec<_>>>()?)
            }
            Expression::Less(left, right) => compare(left, right, Ordering::is_lt)?,
            Expression::LessOrEqual(left, right) => compare(left, right, Ordering::is_le)?,
            Expression::Greater(left, right) => compare(left, right, Ordering::is_gt)?,
            Expression::GreaterOrEqual(left, right) => compare(left, right, Ordering::is_ge)?,
            Expression::Add(left, right) => calculate(left, right, Decimal::checked_add)?,
            Expression::Subtract(left, right) => calculate(left, right, Decimal::checked_sub)?,
            Expression::Multiply(left, right) => calculate(left, right, Decimal::checked_mul)?,
            Expression::If(condition, then, otherwise) => match truth(condition)? {
                Some(true) => value(then)?,
                Some(false) => value(otherwise)?,
                None => None,
            },
            Expression::Coalesce(operands) => {
                let values = operands.iter().map(value).collect::<Verdict<Vec<_>>>()?;
                values.into_iter().flatten().next()
            }
            Expression::Exists(pattern) => {
                let outer = &row.merge(self.outer).expect("a solution is compatible with μ");
                Some(boolean(!Context { outer, ..self }.evaluate(pattern)?.is_empty()))
            }
            Expression::FunctionCall(function, arguments) => {
                value(&arguments[0])?.and_then(|argument| call(function, argument))
            }
            _ => panic!("the judge does not know {expression}"),
        })
    }
}

/// `||` if `decisive` is true, and else `&&`, by the table of §17.2.
fn connect(decisive: bool, operands: &[Option<bool>]) -> Option<Value> {
    if operands.contains(&Some(decisive)) {
        return Some(boolean(decisive));
    }
    if operands.contains(&None) {
        return None;
    }
    Some(boolean(!decisive))
}

fn call(function: &Function, argument: Value) -> Option<Value> {
    let scalar = Scalar::of(argument);
    Some(match function {
        Function::Str => Value::of(Literal::from(scalars::lexical_form(argument)?)),
        Function::IsIri => boolean(matches!(scalar, Scalar::Iri(_))),
        Function::IsBlank => boolean(matches!(scalar, Scalar::BlankNode(_))),
        Function::IsNumeric => boolean(matches!(scalar, Scalar::Number(_))),
        Function::IsLiteral => boolean(scalar.is_literal()),
        Function::StrLen => match scalar {
            Scalar::String(text) | Scalar::Tagged(text, _) => {
                scalars::integer(text.chars().count())
            }
            _ => return None,
        },
        _ => panic!("the judge does not know {function}"),
    })
}
