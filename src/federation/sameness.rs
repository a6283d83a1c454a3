//! Which literals of a join count as one.
//!
//! Remote stores rewrite `1.50` to `1.5`, so where a query compares terms, those of equal value
//! must be one term, with one spelling. Everywhere else a value keeps the spelling that its source
//! gave it.

use std::collections::{HashMap, HashSet};

use oxrdf::Variable;
use spargebra::algebra::{AggregateExpression, GraphPattern};

use super::survey::{self, Survey};
use crate::sparql::walk::{self, Visitor};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sameness {
    /// For what is joined on: equal values are one, wherever they stand.
    Key,
    /// For what is grouped or made distinct: equal values of this one variable are one.
    Within(usize),
    Spelling,
}

pub struct Variables {
    known: HashMap<Variable, Sameness>,
    /// For the variables that the planner makes up.
    others: Sameness,
}

impl Variables {
    pub fn of(pattern: &mut GraphPattern) -> Self {
        let mut uses = Uses::default();
        walk::pattern(pattern, &mut uses);
        let mut keys: HashSet<_> =
            uses.bindings.iter().filter(|(_, count)| **count > 1).map(|(name, _)| name).collect();
        // What a key is computed from is a key too.
        let mut pending = Vec::from_iter(keys.clone());
        while let Some(key) = pending.pop() {
            pending.extend(
                uses.inputs.get(key).into_iter().flatten().filter(|input| keys.insert(input)),
            );
        }
        let sameness = |(number, name): (usize, &Variable)| match () {
            () if keys.contains(name) => (name.clone(), Sameness::Key),
            () if uses.compared.contains(name) => (name.clone(), Sameness::Within(number)),
            () => (name.clone(), Sameness::Spelling),
        };
        Self {
            known: uses.bindings.keys().enumerate().map(sameness).collect(),
            others: if uses.has_paths { Sameness::Key } else { Sameness::Spelling },
        }
    }

    pub fn sameness(&self, variable: &Variable) -> Sameness {
        self.known.get(variable).copied().unwrap_or(self.others)
    }
}

#[derive(Default)]
struct Uses {
    /// The number of places that bind each variable.
    bindings: HashMap<Variable, usize>,
    /// What each is computed from.
    inputs: HashMap<Variable, Vec<Variable>>,
    compared: HashSet<Variable>,
    has_paths: bool,
}

impl Uses {
    fn bind<'a>(&mut self, variables: impl IntoIterator<Item = &'a Variable>) {
        variables
            .into_iter()
            .for_each(|variable| *self.bindings.entry(variable.clone()).or_default() += 1);
    }

    fn compute(&mut self, variable: &Variable, from: Survey) {
        self.bind([variable]);
        self.inputs.entry(variable.clone()).or_default().extend(from.mentions.into_keys());
    }
}

impl Visitor for Uses {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        use {AggregateExpression as A, GraphPattern as P};
        match &*pattern {
            P::Bgp { patterns } => self.bind(patterns.iter().flat_map(survey::variables)),
            P::Path { subject, object, .. } => {
                self.has_paths = true;
                self.bind([subject, object].into_iter().filter_map(survey::variable));
            }
            P::Values { variables, .. } => self.bind(variables),
            P::Extend { variable, expression, .. } => {
                self.compute(variable, Survey::of_expression(expression))
            }
            P::Distinct { inner } => self.compared.extend(survey::in_scope(inner)),
            P::Group { inner, variables, aggregates } => {
                self.compared.extend(variables.iter().cloned());
                for (variable, aggregate) in aggregates {
                    match aggregate {
                        A::FunctionCall { expr, distinct, .. } => {
                            let from = Survey::of_expression(expr);
                            if *distinct {
                                self.compared.extend(from.mentions.keys().cloned());
                            }
                            self.compute(variable, from);
                        }
                        A::CountSolutions { distinct: true } => {
                            self.compared.extend(survey::in_scope(inner))
                        }
                        A::CountSolutions { .. } => {}
                    }
                }
            }
            _ => {}
        }
    }
}
