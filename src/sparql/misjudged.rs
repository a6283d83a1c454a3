//! Expressions to which Virtuoso gives another value than the specification does.

use oxrdf::vocab::xsd;
use spargebra::algebra::{Expression, Function, GraphPattern};

use super::walk::{self, Visitor};

/// What Virtuoso gets wrong in the expression's outermost operator, and how to say the same in
/// another way. `None` if it gets that operator right.
pub fn fault_of(expression: &Expression) -> Option<&'static str> {
    use Expression as E;
    match expression {
        E::SameTerm(a, b) if matches!(**a, E::Literal(_)) || matches!(**b, E::Literal(_)) => {
            Some("It misjudges sameTerm with a literal. Use `=`.")
        }
        E::Divide(a, b) if !has_fractional_type(a) && !has_fractional_type(b) => Some(
            "It drops the fraction of a quotient of integers. Make one operand a decimal, as in \
             `?n / 2.0`.",
        ),
        E::FunctionCall(Function::StrStarts | Function::StrEnds | Function::Contains, operands)
            if matches!(operands.last(), Some(E::Literal(text)) if text.value().is_empty()) =>
        {
            Some("It does not find the empty string in a text. Leave that test out.")
        }
        _ => None,
    }
}

/// The first fault in any of a pattern's expressions.
pub(super) fn fault_in(pattern: &mut GraphPattern) -> Option<&'static str> {
    struct FirstFault(Option<&'static str>);

    impl Visitor for FirstFault {
        fn expression(&mut self, expression: &mut Expression) {
            if self.0.is_none() {
                self.0 = fault_of(expression);
            }
        }
    }

    let mut first = FirstFault(None);
    walk::pattern(pattern, &mut first);
    first.0
}

/// Whether the operand is a literal of a type with fractions, or a cast to one.
fn has_fractional_type(operand: &Expression) -> bool {
    let datatype = match operand {
        Expression::Literal(literal) => literal.datatype(),
        Expression::FunctionCall(Function::Custom(cast), _) => cast.as_ref(),
        _ => return false,
    };
    [xsd::DECIMAL, xsd::DOUBLE, xsd::FLOAT].contains(&datatype)
}
