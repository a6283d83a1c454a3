//! Integers and decimals with more digits than the evaluator holds. It takes them for literals of
//! an unknown type, so where the data or the query has one, each operator that it could reach is
//! replaced by a function of this file.

use std::cmp::Ordering;

use bigdecimal::{BigDecimal, RoundingMode, Signed, Zero};
use oxrdf::vocab::xsd as datatype;
use oxrdf::{Literal, NamedNodeRef, Term, Variable};
use oxsdatatypes::{Double, Float};
use spareval::{AggregateFunctionAccumulator, ExpressionTerm as Value, QueryEvaluator};
use spargebra::algebra::{Expression, Function, GraphPattern};
use spargebra::term::GroundTerm;
use sparopt::algebra::Expression as Native;

use super::numbers::{self, any_is_long, arithmetic, double, is_integer, term, value};
use super::originals::value_order;
use crate::rdf::xsd;
use crate::rdf::xsd::is_long_number;
use crate::sparql::walk::{self, Visitor};

/// Takes an operator's name, and then its operands.
pub const APPLY: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:function:exact");
pub const SORT_KEY: NamedNodeRef<'_> =
    NamedNodeRef::new_unchecked("urn:sparqlmux:function:exact-sort-key");
pub const SUM: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:function:exact-sum");
pub const AVG: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:function:exact-avg");

const CASTS: [NamedNodeRef<'_>; 5] =
    [datatype::INTEGER, datatype::DECIMAL, datatype::DOUBLE, datatype::FLOAT, datatype::BOOLEAN];
/// Each function of one number, with its name for [`APPLY`].
const FUNCTIONS: [(&str, Function); 5] = [
    ("abs", Function::Abs),
    ("ceil", Function::Ceil),
    ("floor", Function::Floor),
    ("round", Function::Round),
    ("isNumeric", Function::IsNumeric),
];

/// Whether the pattern itself has a long number.
pub fn is_needed_by(pattern: &mut GraphPattern) -> bool {
    struct Search(bool);
    impl Visitor for Search {
        fn pattern(&mut self, pattern: &mut GraphPattern) {
            if let GraphPattern::Values { bindings, .. } = pattern {
                let mut terms = bindings.iter().flatten().flatten();
                self.0 |= terms.any(
                    |term| matches!(term, GroundTerm::Literal(literal) if is_long_number(literal)),
                );
            }
        }

        fn expression(&mut self, expression: &mut Expression) {
            self.0 |=
                matches!(expression, Expression::Literal(literal) if is_long_number(&*literal));
        }
    }
    let mut search = Search(false);
    walk::pattern(pattern, &mut search);
    search.0
}

/// Replaces an operator by a call of [`APPLY`], if a long number may reach it.
pub fn rewrite(expression: &mut Expression) {
    use Expression as E;
    let name = match &*expression {
        E::Equal(..) => "=",
        E::Less(..) => "<",
        E::LessOrEqual(..) => "<=",
        E::Greater(..) => ">",
        E::GreaterOrEqual(..) => ">=",
        E::In(..) => "in",
        E::Add(..) => "+",
        E::Subtract(..) => "-",
        E::UnaryMinus(_) => "negate",
        E::UnaryPlus(_) => "keep",
        E::FunctionCall(Function::Custom(iri), _)
            if let Some(cast) = CASTS.iter().find(|cast| **cast == *iri) =>
        {
            cast.as_str()
        }
        E::FunctionCall(function, _)
            if let Some((name, _)) = FUNCTIONS.iter().find(|(_, own)| own == function) =>
        {
            name
        }
        _ => return,
    };
    let operands = walk::operands(expression);
    let is_no_number = |operand: &E| match operand {
        E::Literal(literal) => double(&Term::from(literal.clone()).into()).is_none(),
        other => matches!(other, E::NamedNode(_)),
    };
    // The planner makes an index lookup of a comparison with an IRI.
    if matches!(name, "=" | "in") && operands[1..].iter().all(|operand| is_no_number(operand)) {
        return;
    }
    let mut arguments = vec![E::from(Literal::from(name))];
    arguments.extend(
        operands.into_iter().map(|operand| std::mem::replace(operand, Literal::from(0).into())),
    );
    *expression = E::FunctionCall(Function::Custom(APPLY.into()), arguments);
}

pub fn apply(arguments: &[Term]) -> Option<Term> {
    let [Term::Literal(name), operands @ ..] = arguments else { return None };
    let name = name.value();
    let truth = |holds: bool| Some(Literal::from(holds).into());
    match (name, operands) {
        ("in", [wanted, members @ ..]) => {
            let outcomes =
                members.iter().map(|member| compare("=", wanted, member)).collect::<Vec<_>>();
            if outcomes.contains(&Some(true)) {
                truth(true)
            } else if outcomes.contains(&None) {
                None
            } else {
                truth(false)
            }
        }
        ("=" | "<" | "<=" | ">" | ">=", [a, b]) => truth(compare(name, a, b)?),
        ("+", [a, b]) => add(a, b),
        ("-", [a, b]) => {
            arithmetic(a, b, |a, b| a - b, |a, b| a - b).or_else(|| native(name, operands))
        }
        (_, [operand]) if any_is_long(operands) => unary(name, operand),
        (_, [operand]) => native(name, operands).or_else(|| unary(name, operand)),
        _ => None,
    }
}

fn compare(name: &str, a: &Term, b: &Term) -> Option<bool> {
    let Some(order) = value_order(a, b) else {
        return Some(native(name, &[a.clone(), b.clone()])? == Literal::from(true).into());
    };
    Some(match order {
        Ordering::Less => name.starts_with('<'),
        Ordering::Equal => name.ends_with('='),
        Ordering::Greater => name.starts_with('>'),
    })
}

fn unary(name: &str, operand: &Term) -> Option<Term> {
    let Term::Literal(literal) = operand else { return None };
    // A cast reads a string as its own type.
    let number = match literal.datatype() {
        datatype::STRING
            if name.starts_with(xsd::NAMESPACE) && name != datatype::BOOLEAN.as_str() =>
        {
            xsd::exact_value(&Literal::new_typed_literal(
                literal.value().trim(),
                NamedNodeRef::new_unchecked(name),
            ))?
        }
        _ => xsd::exact_value(literal)?,
    };
    let whole = |number: BigDecimal, mode| number.with_scale_round(0, mode);
    let result = match name.trim_start_matches(xsd::NAMESPACE) {
        "isNumeric" => return Some(Literal::from(true).into()),
        "boolean" => return Some(Literal::from(!number.is_zero()).into()),
        "double" => return Some(Literal::from(literal.value().parse::<Double>().ok()?).into()),
        "float" => return Some(Literal::from(literal.value().parse::<Float>().ok()?).into()),
        "integer" => return Some(term(&whole(number, RoundingMode::Down), true)),
        "decimal" => return Some(term(&number, false)),
        "negate" => -number,
        "abs" => number.abs(),
        "ceil" => whole(number, RoundingMode::Ceiling),
        "floor" => whole(number, RoundingMode::Floor),
        "round" => whole(number + BigDecimal::new(5.into(), 1), RoundingMode::Floor),
        _ => number,
    };
    Some(term(&result, is_integer(operand)))
}

/// The evaluator's own result, for operands that it understands.
fn native(name: &str, operands: &[Term]) -> Option<Term> {
    let variables = ["a", "b"].map(Variable::new_unchecked);
    let [a, b] = variables.clone().map(|variable| Box::new(Native::Variable(variable)));
    let expression = match name {
        "=" => Native::Equal(a, b),
        "<" => Native::Less(a, b),
        "<=" => Native::LessOrEqual(a, b),
        ">" => Native::Greater(a, b),
        ">=" => Native::GreaterOrEqual(a, b),
        "+" => Native::Add(a, b),
        "-" => Native::Subtract(a, b),
        "negate" => Native::UnaryMinus(a),
        "keep" => Native::UnaryPlus(a),
        _ => {
            let function = FUNCTIONS
                .iter()
                .find(|(own, _)| *own == name)
                .map(|(_, function)| function.clone());
            let cast = || Function::Custom(NamedNodeRef::new_unchecked(name).into());
            Native::FunctionCall(function.unwrap_or_else(cast), vec![*a])
        }
    };
    QueryEvaluator::new()
        .evaluate_expression(&expression, variables.iter().zip(operands.iter().cloned()))
}

fn add(a: &Term, b: &Term) -> Option<Term> {
    arithmetic(a, b, |a, b| a + b, |a, b| a + b).or_else(|| native("+", &[a.clone(), b.clone()]))
}

/// For a number, a text that sorts as it does among numbers. Any other term is its own key.
pub fn sort_key(arguments: &[Term]) -> Option<Term> {
    let term = arguments.first()?;
    let Some(rough) = double(&Value::from(term.clone())).map(f64::from) else {
        return Some(term.clone());
    };
    let Some(number) = value(term).or_else(|| BigDecimal::try_from(rough).ok()) else {
        return Some(Literal::from(if rough < 0.0 { "0" } else { "4" }).into());
    };
    let number = number.normalized();
    let magnitude = number.digits() as i64 - number.fractional_digit_count() + i64::from(i32::MAX);
    let digits = format!("{magnitude:010}{}", number.abs().into_bigint_and_exponent().0);
    let key = if number.is_zero() {
        "2".to_owned()
    } else if number.is_negative() {
        // The complement reverses the order, and the last sign puts -1.2 after -1.25.
        format!(
            "1{}~",
            digits.bytes().map(|digit| char::from(b'9' - (digit - b'0'))).collect::<String>()
        )
    } else {
        format!("3{digits}")
    };
    Some(Literal::from(key).into())
}

/// SUM or AVG.
pub struct Total {
    is_average: bool,
    /// `None` after a value that is no number.
    sum: Option<Term>,
    count: u64,
}

impl Total {
    pub fn new(is_average: bool) -> Self {
        Self { is_average, sum: Some(Literal::from(0).into()), count: 0 }
    }
}

impl AggregateFunctionAccumulator for Total {
    fn accumulate(&mut self, element: Term) {
        self.sum = self.sum.take().and_then(|sum| add(&sum, &element));
        self.count += 1;
    }

    fn finish(&mut self) -> Option<Term> {
        let sum = self.sum.take()?;
        if self.is_average && self.count > 0 {
            numbers::divide(&[sum, Literal::from(self.count).into()])
        } else {
            Some(sum)
        }
    }
}
