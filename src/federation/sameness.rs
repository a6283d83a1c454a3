//! Which literals of a join count as one.
//!
//! Remote stores rewrite `1.50` to `1.5`, so where a query compares terms, those of equal value
//! must be one term, with one spelling. Everywhere else a value keeps the spelling that its source
//! gave it.

use std::collections::{HashMap, HashSet};

use oxrdf::Variable;
use spargebra::algebra::{AggregateExpression, GraphPattern};

use super::algebra;
use super::survey::Survey;
use crate::sparql::walk::{self, Visitor};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sameness {
    /// For what is joined on: equal values are one, wherever they stand.
    Key,
    /// For what is grouped or made distinct: equal values of the variable with this number are one.
    Within(usize),
    /// For the rest: only the same spelling is the same term.
    Spelling,
}

/// The names of the variables that stand for the nodes of a path start with this.
pub const PATH_PREFIX: &str = "-path";

/// The sameness of each of a query's variables.
#[derive(Default)]
pub struct Variables(HashMap<Variable, Sameness>);

impl Variables {
    pub fn of(pattern: &mut GraphPattern) -> Self {
        let mut uses = Uses::default();
        walk::pattern(pattern, &mut uses);
        let mut known = HashMap::new();
        for (number, (name, bindings)) in uses.bindings.iter().enumerate() {
            if *bindings > 1 {
                known.insert(name.clone(), Sameness::Key);
            } else if uses.compared.contains(name) {
                known.insert(name.clone(), Sameness::Within(number));
            }
        }
        Self(known)
    }

    pub fn sameness(&self, variable: &Variable) -> Sameness {
        if variable.as_str().starts_with(PATH_PREFIX) {
            return Sameness::Key;
        }
        self.0.get(variable).copied().unwrap_or(Sameness::Spelling)
    }
}

#[derive(Default)]
struct Uses {
    /// The number of places that bind each variable.
    bindings: HashMap<Variable, usize>,
    compared: HashSet<Variable>,
}

impl Uses {
    fn bind<'a>(&mut self, variables: impl IntoIterator<Item = &'a Variable>) {
        for variable in variables {
            *self.bindings.entry(variable.clone()).or_default() += 1;
        }
    }
}

impl Visitor for Uses {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        use {AggregateExpression as A, GraphPattern as P};
        match &*pattern {
            P::Bgp { patterns } => self.bind(patterns.iter().flat_map(algebra::variables)),
            P::Path { subject, object, .. } => {
                self.bind([subject, object].into_iter().filter_map(algebra::variable));
            }
            P::Values { variables, .. } => self.bind(variables),
            P::Extend { variable, .. } => self.bind([variable]),
            P::Distinct { inner } => self.compared.extend(walk::in_scope(inner)),
            P::Group { inner, variables, aggregates } => {
                self.compared.extend(variables.iter().cloned());
                for (_, aggregate) in aggregates {
                    match aggregate {
                        A::FunctionCall { expr, distinct: true, .. } => {
                            self.compared.extend(Survey::of_expression(expr).mentions);
                        }
                        A::CountSolutions { distinct: true } => {
                            self.compared.extend(walk::in_scope(inner))
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
}
