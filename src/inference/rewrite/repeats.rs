//! Finds the parts of a query that give each solution once.
//!
//! A rewritten pattern gives a match once for each way in which it follows. DISTINCT undoes that,
//! but most stores pass no values into a subquery. So one DISTINCT goes around as large a part as
//! can have no repeats of its own.

use std::collections::HashSet;
use std::mem::take;

use itertools::Itertools;
use oxrdf::{Literal, Variable};
use spargebra::algebra::{Expression, GraphPattern};

use super::build::extended;
use super::scope::Notes;
use crate::federation::algebra;
use crate::federation::survey::Survey;
use crate::sparql::walk;

/// Whether no two of its solutions are the same, once [`number_alternatives`] has been applied.
pub fn has_no_repeats(pattern: &mut GraphPattern) -> bool {
    use GraphPattern as P;
    if is_volatile(pattern) {
        return false;
    }
    match pattern {
        P::Bgp { .. } | P::Path { .. } | P::Distinct { .. } | P::Group { .. } => true,
        P::Values { bindings, .. } => bindings.iter().all_unique(),
        P::Join { left, right } | P::LeftJoin { left, right, .. } => {
            // A solution must show which two it was joined from.
            let in_both = &always_bound(left) & &always_bound(right);
            let on_left = walk::in_scope(left);
            let mut shared = walk::in_scope(right).into_iter().filter(|own| on_left.contains(own));
            shared.all(|variable| in_both.contains(&variable))
                && has_no_repeats(left)
                && has_no_repeats(right)
        }
        P::Union { left, right } => has_no_repeats(left) && has_no_repeats(right),
        P::Minus { left: inner, .. }
        | P::Filter { inner, .. }
        | P::Extend { inner, .. }
        | P::Graph { inner, .. } => has_no_repeats(inner),
        _ => false,
    }
}

/// Whether one of its own expressions may have another value each time.
pub fn is_volatile(pattern: &mut GraphPattern) -> bool {
    walk::expressions(pattern).into_iter().any(|own| Survey::of_expression(own).is_volatile)
}

/// Has each alternative of a UNION bind its own number, which tells their solutions apart.
pub fn number_alternatives(pattern: &mut GraphPattern, notes: &mut Notes) {
    use GraphPattern as P;
    match pattern {
        P::Union { .. } => number_chain(pattern, &notes.new_variable(), 0, notes),
        P::Distinct { .. } | P::Group { .. } => {}
        P::Minus { left, .. } => number_alternatives(left, notes),
        _ => {
            for child in walk::children(pattern) {
                number_alternatives(child, notes);
            }
        }
    }
}

fn number_chain(chain: &mut GraphPattern, variable: &Variable, number: i64, notes: &mut Notes) {
    let mut last = chain;
    if let GraphPattern::Union { left, right } = last {
        number_chain(left, variable, number + 1, notes);
        last = right;
    }
    number_alternatives(last, notes);
    *last = extended(take(last), variable.clone(), Literal::from(number).into());
}

/// The variables that each solution binds.
pub fn always_bound(pattern: &GraphPattern) -> HashSet<Variable> {
    use GraphPattern as P;
    match pattern {
        P::Values { variables, bindings } => {
            let mut bound = HashSet::new();
            for (column, variable) in variables.iter().enumerate() {
                if bindings.iter().all(|row| row[column].is_some()) {
                    bound.insert(variable.clone());
                }
            }
            bound
        }
        P::Extend {
            inner,
            variable,
            expression: Expression::NamedNode(_) | Expression::Literal(_),
        } => &always_bound(inner) | &[variable.clone()].into(),
        P::Join { left, right } => &always_bound(left) | &always_bound(right),
        P::LeftJoin { left: inner, .. } | P::Filter { inner, .. } | P::Extend { inner, .. } => {
            always_bound(inner)
        }
        _ => algebra::certain_variables(pattern),
    }
}
