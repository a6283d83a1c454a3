//! Rewrites algebra, without changing its meaning, so that the evaluator is exact and can be
//! stopped.

use std::mem::take;

use oxrdf::{Literal, NamedNodeRef, Variable};
use spargebra::algebra::{
    AggregateExpression, AggregateFunction, Expression, Function, GraphPattern, OrderExpression,
    PropertyPathExpression,
};
use spargebra::term::TermPattern;

use super::{exact, functions};
use crate::error::{Code, Error, Result};
use crate::rdf::{Regex, xsd};
use crate::sparql::walk::{self, Visitor};

/// Planning cannot be interrupted, and its time grows with the fourth power of the patterns that
/// one group joins. These bounds keep it to about a second.
const MAX_JOINED: usize = 100;
const MAX_PATTERNS: usize = 400;

/// The planner copies the left side of IN for each member of its list. This bounds the nodes that
/// result.
const MAX_EXPANDED: usize = 100_000;

#[derive(Default)]
pub struct Rewriter {
    hidden_variables: usize,
    patterns: usize,
    most_joined: usize,
    expanded: usize,
    calls_service: bool,
    has_long_numbers: bool,
    refusal: Option<Error>,
    /// The query uses a function that reads [`super::originals::LastLiteral`].
    pub needs_originals: bool,
}

impl Rewriter {
    pub fn rewrite(pattern: &mut GraphPattern, data_has_long_numbers: bool) -> Result<Self> {
        let mut rewriter = Self {
            has_long_numbers: data_has_long_numbers || exact::is_needed_by(pattern),
            ..Self::default()
        };
        walk::pattern(pattern, &mut rewriter);
        if rewriter.calls_service {
            return Err(Code::Unsupported.error(
                "an update that is evaluated here cannot use SERVICE",
                "Read the values with a SELECT, and pass them along in VALUES.",
            ));
        }
        if rewriter.most_joined > MAX_JOINED
            || rewriter.patterns > MAX_PATTERNS
            || rewriter.expanded > MAX_EXPANDED
        {
            return Err(Code::TooLarge.error(
                format!(
                    "the query has over {MAX_JOINED} patterns in one group, over {MAX_PATTERNS} \
                     in all, or IN lists that are too long"
                ),
                "Put long lists of alternatives in VALUES, or split the query.",
            ));
        }
        rewriter.refusal.take().map_or(Ok(rewriter), Err)
    }

    /// Binds `expression` in `pattern`, under a name that no query can spell.
    fn bind(&mut self, pattern: &mut GraphPattern, expression: Expression) -> Expression {
        self.hidden_variables += 1;
        let variable = Variable::new_unchecked(format!("-{}", self.hidden_variables));
        *pattern = GraphPattern::Extend {
            inner: Box::new(take(pattern)),
            variable: variable.clone(),
            expression,
        };
        variable.into()
    }

    fn aggregate(&mut self, inner: &mut GraphPattern, aggregate: &mut AggregateExpression) {
        let AggregateExpression::FunctionCall { name, expr, distinct } = aggregate else { return };
        // Only our own MIN and MAX, which take a variable, know the order of long numbers.
        if self.has_long_numbers
            && matches!(name, AggregateFunction::Min | AggregateFunction::Max)
            && !matches!(expr, Expression::Variable(_))
        {
            *expr = self.bind(inner, expr.clone());
        }
        match (&*name, &*expr) {
            // The evaluator would keep a common language tag, and give up on IRIs and numbers.
            (AggregateFunction::GroupConcat { .. }, _) => {
                *expr = Expression::FunctionCall(Function::Str, vec![expr.clone()]);
                return self.expression(expr);
            }
            (AggregateFunction::Sum | AggregateFunction::Avg, _) if self.has_long_numbers => {
                let function =
                    if *name == AggregateFunction::Sum { exact::SUM } else { exact::AVG };
                *name = AggregateFunction::Custom(function.into());
                return;
            }
            (AggregateFunction::Sample, Expression::Variable(_)) => {
                *expr = call(functions::ORIGINAL, vec![expr.clone()])
            }
            (AggregateFunction::Min, Expression::Variable(_)) => {
                *name = AggregateFunction::Custom(functions::MIN.into())
            }
            (AggregateFunction::Max, Expression::Variable(_)) => {
                *name = AggregateFunction::Custom(functions::MAX.into())
            }
            _ => return,
        }
        (self.needs_originals, *distinct) = (true, false);
    }

    /// The evaluator computes sort keys anew for each comparison, and compares unlike literals by
    /// their text. Either can make its order inconsistent, on which sorting panics.
    fn make_order_total(&mut self, inner: &mut GraphPattern, keys: &mut Vec<OrderExpression>) {
        for key in take(keys) {
            let (direction, key): (fn(_) -> _, _) = match key {
                OrderExpression::Asc(key) => (OrderExpression::Asc, key),
                OrderExpression::Desc(key) => (OrderExpression::Desc, key),
            };
            let key =
                if matches!(key, Expression::Variable(_)) { key } else { self.bind(inner, key) };
            let class = self.bind(inner, call(functions::SORT_CLASS, vec![key.clone()]));
            let key = if self.has_long_numbers {
                self.bind(inner, call(exact::SORT_KEY, vec![key]))
            } else {
                key
            };
            keys.extend([direction(class), direction(key)]);
        }
    }
}

impl Visitor for Rewriter {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        self.most_joined = self.most_joined.max(joined(pattern));
        match pattern {
            GraphPattern::Bgp { patterns } => self.patterns += patterns.len(),
            GraphPattern::Path { .. } => self.patterns += 1,
            GraphPattern::Service { .. } => self.calls_service = true,
            GraphPattern::Group { inner, aggregates, .. } => {
                aggregates.iter_mut().for_each(|(_, aggregate)| self.aggregate(inner, aggregate))
            }
            GraphPattern::Extend { expression, .. } => keep_datatype(expression),
            GraphPattern::OrderBy { inner, expression } => {
                self.patterns += expression.len();
                if self.patterns <= MAX_PATTERNS {
                    self.make_order_total(inner, expression);
                }
            }
            // A product of rows that hold no term would copy none, and so never reach a checkpoint.
            GraphPattern::Join { left, right }
            | GraphPattern::LeftJoin { left, right, .. }
            | GraphPattern::Lateral { left, right }
                if !always_binds(left) && !always_binds(right) =>
            {
                self.bind(right, Literal::from(true).into());
            }
            _ => {}
        }
    }

    fn expression(&mut self, expression: &mut Expression) {
        if let Expression::In(operand, list) = expression {
            let mut weight = Weight { nodes: 0, copies: 1 };
            walk::expression(operand, &mut weight);
            self.expanded = self.expanded.saturating_add(
                weight.nodes.saturating_mul(weight.copies).saturating_mul(list.len()),
            );
        }
        let operands = |function, a: &mut Expression, b: &mut Expression| {
            call(
                function,
                [a, b].map(|operand| std::mem::replace(operand, Literal::from(0).into())).into(),
            )
        };
        match expression {
            Expression::Multiply(a, b) => *expression = operands(functions::MULTIPLY, a, b),
            Expression::Divide(a, b) => *expression = operands(functions::DIVIDE, a, b),
            _ if self.has_long_numbers => exact::rewrite(expression),
            _ => {}
        }
        let Expression::FunctionCall(function, arguments) = expression else { return };
        match (&*function, arguments.as_mut_slice()) {
            (Function::Str | Function::Datatype, [Expression::Variable(_)]) => {
                self.needs_originals = true;
                *function = Function::Custom(
                    if *function == Function::Str { functions::STR } else { functions::DATATYPE }
                        .into(),
                );
            }
            (Function::Str, [Expression::Literal(literal)]) => {
                *expression = Literal::from(literal.value()).into()
            }
            (Function::Datatype, [Expression::Literal(literal)]) => {
                *expression = literal.datatype().into_owned().into()
            }
            (Function::Regex, [_, pattern, flags @ ..])
            | (Function::Replace, [_, pattern, _, flags @ ..]) => {
                // An error in a FILTER is only a row less, which nobody would notice.
                if let (Expression::Literal(pattern), [] | [Expression::Literal(_)]) =
                    (pattern, &*flags)
                {
                    let flags =
                        if let [Expression::Literal(flags)] = flags { flags.value() } else { "" };
                    self.refusal = self.refusal.take().or(Regex::new(pattern.value(), flags).err());
                }
                *function = Function::Custom(
                    if *function == Function::Regex {
                        functions::REGEX
                    } else {
                        functions::REPLACE
                    }
                    .into(),
                );
            }
            _ => {}
        }
    }
}

/// A bound on an expression's size once the planner has written out each IN within it.
struct Weight {
    nodes: usize,
    copies: usize,
}

impl Visitor for Weight {
    fn pattern(&mut self, _: &mut GraphPattern) {
        self.nodes += 1;
    }

    fn expression(&mut self, expression: &mut Expression) {
        self.nodes += 1;
        if let Expression::In(_, list) = expression {
            self.copies = self.copies.saturating_mul(list.len().max(1));
        }
    }
}

/// Lets STRDT and the casts to derived integer types bind the literal that they name, not its
/// canonical form.
fn keep_datatype(bound: &mut Expression) {
    match bound {
        Expression::FunctionCall(function @ Function::StrDt, _) => {
            *function = Function::Custom(functions::STRDT.into())
        }
        Expression::FunctionCall(Function::Custom(iri), _)
            if xsd::is_derived_integer(iri.as_str()) =>
        {
            let datatype = iri.clone().into();
            *bound = call(
                functions::STRDT,
                vec![Expression::FunctionCall(Function::Str, vec![bound.clone()]), datatype],
            );
        }
        _ => {}
    }
}

fn call(function: NamedNodeRef<'_>, arguments: Vec<Expression>) -> Expression {
    Expression::FunctionCall(Function::Custom(function.into()), arguments)
}

/// Whether it is certain that each of the pattern's rows holds a term. Joins do, once they are
/// rewritten.
fn always_binds(pattern: &GraphPattern) -> bool {
    use GraphPattern as P;
    let is_variable = |term: &TermPattern| matches!(term, TermPattern::Variable(_));
    match pattern {
        P::Join { .. } | P::Lateral { .. } => true,
        P::Bgp { patterns } => patterns
            .iter()
            .any(|triple| is_variable(&triple.subject) || is_variable(&triple.object)),
        P::Path { subject, object, .. } => is_variable(subject) || is_variable(object),
        P::Values { bindings, .. } => bindings.iter().all(|row| row.iter().any(Option::is_some)),
        P::Filter { inner, .. }
        | P::Graph { inner, .. }
        | P::Extend { inner, .. }
        | P::Minus { left: inner, .. }
        | P::LeftJoin { left: inner, .. } => always_binds(inner),
        _ => false,
    }
}

/// How many operands the planner has to put in order here.
fn joined(pattern: &GraphPattern) -> usize {
    use GraphPattern as P;
    fn steps(path: &PropertyPathExpression) -> usize {
        match path {
            PropertyPathExpression::Sequence(first, second) => steps(first) + steps(second),
            _ => 1,
        }
    }
    match pattern {
        P::Bgp { patterns } => patterns.len(),
        P::Path { path, .. } => steps(path),
        P::Join { left, right } => joined(left) + joined(right),
        P::Filter { inner, .. } | P::Graph { inner, .. } | P::Extend { inner, .. } => joined(inner),
        P::LeftJoin { left, .. } | P::Minus { left, .. } | P::Lateral { left, .. } => {
            joined(left) + 1
        }
        _ => 1,
    }
}
