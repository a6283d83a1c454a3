//! Prints expressions and aggregates.

use oxrdf::Literal;
use spargebra::algebra::{AggregateExpression, AggregateFunction, Expression};

use super::{Printer, distinct_keyword, escaped_iri};

impl Printer {
    pub(super) fn aggregate(&mut self, aggregate: &AggregateExpression) -> String {
        match aggregate {
            AggregateExpression::CountSolutions { distinct } => {
                format!("COUNT({}*)", distinct_keyword(*distinct))
            }
            AggregateExpression::FunctionCall { name, expr, distinct } => {
                let distinct = distinct_keyword(*distinct);
                let argument = self.expression(expr);
                if let AggregateFunction::GroupConcat { separator: Some(separator) } = name {
                    let separator = Literal::from(separator.as_str());
                    format!("GROUP_CONCAT({distinct}{argument}; SEPARATOR={separator})")
                } else {
                    format!("{name}({distinct}{argument})")
                }
            }
        }
    }

    pub(super) fn expression(&mut self, expression: &Expression) -> String {
        use Expression as E;
        match expression {
            E::NamedNode(iri) => escaped_iri(iri),
            E::Literal(literal) => literal.to_string(),
            E::Variable(variable) => self.variable(variable),
            E::Bound(variable) => format!("BOUND({})", self.variable(variable)),
            E::Exists(pattern) => format!("EXISTS {{ {}}}", self.elements(pattern)),
            E::Not(a) if matches!(**a, E::Exists(_)) => format!("NOT {}", self.expression(a)),
            E::Not(a) => format!("!{}", self.bracketed(a)),
            E::UnaryPlus(a) => format!("+{}", self.bracketed(a)),
            E::UnaryMinus(a) => format!("-{}", self.bracketed(a)),
            E::In(a, list) => format!("{} IN {}", self.bracketed(a), self.arguments(list)),
            E::SameTerm(a, b) => format!("sameTerm{}", self.arguments([&**a, b])),
            E::If(a, b, c) => format!("IF{}", self.arguments([&**a, b, c])),
            E::Coalesce(list) => format!("COALESCE{}", self.arguments(list)),
            E::FunctionCall(function, list) => format!("{function}{}", self.arguments(list)),
            // Chains stay flat, since the guard bounds nesting.
            E::Or(a, b) if matches!(**a, E::Or(..)) => {
                format!("{} || {}", self.expression(a), self.bracketed(b))
            }
            E::And(a, b) if matches!(**a, E::And(..)) => {
                format!("{} && {}", self.expression(a), self.bracketed(b))
            }
            E::Or(a, b) => self.infix(a, "||", b),
            E::And(a, b) => self.infix(a, "&&", b),
            E::Equal(a, b) => self.infix(a, "=", b),
            E::Greater(a, b) => self.infix(a, ">", b),
            E::GreaterOrEqual(a, b) => self.infix(a, ">=", b),
            E::Less(a, b) => self.infix(a, "<", b),
            E::LessOrEqual(a, b) => self.infix(a, "<=", b),
            E::Add(a, b) => self.infix(a, "+", b),
            E::Subtract(a, b) => self.infix(a, "-", b),
            E::Multiply(a, b) => self.infix(a, "*", b),
            E::Divide(a, b) => self.infix(a, "/", b),
        }
    }

    fn infix(&mut self, left: &Expression, operator: &str, right: &Expression) -> String {
        format!("{} {operator} {}", self.bracketed(left), self.bracketed(right))
    }

    /// An operand, in parentheses unless it is a term or a call.
    fn bracketed(&mut self, expression: &Expression) -> String {
        use Expression as E;
        match expression {
            E::NamedNode(_)
            | E::Literal(_)
            | E::Variable(_)
            | E::Bound(_)
            | E::FunctionCall(..) => self.expression(expression),
            _ => format!("({})", self.expression(expression)),
        }
    }

    /// A list with commas, in parentheses.
    fn arguments<'a>(&mut self, list: impl IntoIterator<Item = &'a Expression>) -> String {
        let arguments: Vec<_> = list.into_iter().map(|each| self.expression(each)).collect();
        format!("({})", arguments.join(", "))
    }
}
