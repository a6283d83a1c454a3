//! Expressions to which Virtuoso gives another value than the specification does.

use oxrdf::vocab::xsd;
use spargebra::algebra::{Expression, Function, GraphPattern};

use super::walk::{self, Visitor};

/// What goes wrong with this operator, and how to say the same in another way.
pub fn fault_of(expression: &Expression) -> Option<&'static str> {
    use Expression as E;
    let is_literal = |operand: &E| matches!(operand, E::Literal(_));
    let has_fraction = |operand: &E| {
        let datatype = match operand {
            E::Literal(literal) => literal.datatype(),
            E::FunctionCall(Function::Custom(cast), _) => cast.as_ref(),
            _ => return false,
        };
        [xsd::DECIMAL, xsd::DOUBLE, xsd::FLOAT].contains(&datatype)
    };
    match expression {
        E::SameTerm(a, b) if is_literal(a) || is_literal(b) => {
            Some("It misjudges sameTerm with a literal. Use `=`.")
        }
        E::Divide(a, b) if !has_fraction(a) && !has_fraction(b) => Some(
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

/// The first fault in a pattern.
pub(super) fn fault_in(pattern: &mut GraphPattern) -> Option<&'static str> {
    struct Search(Option<&'static str>);
    impl Visitor for Search {
        fn expression(&mut self, expression: &mut Expression) {
            self.0 = self.0.or(fault_of(expression));
        }
    }
    let mut search = Search(None);
    walk::pattern(pattern, &mut search);
    search.0
}
