//! Judges a pattern by following what the named entities in it bind.

use std::collections::HashSet;

use oxrdf::NamedNode;
use spargebra::algebra::{Expression, GraphPattern, OrderExpression, PropertyPathExpression};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

use super::grade::{Cost, MAX_EARLY_LIMIT};
use super::shapes::{Part, excludes_graph, leaves_of, only_goes_forward, parts_of};
use crate::sparql::walk::{conjuncts, in_scope};

/// What is known of a query's variables. Judging a pattern adds those that it binds.
#[derive(Clone)]
pub struct Anchors<'a> {
    /// The variables and blank nodes that take few values.
    few: HashSet<TermPattern>,
    /// Those among them whose values VALUES lists.
    listed: HashSet<TermPattern>,
    type_predicates: &'a [NamedNode],
}

impl<'a> Anchors<'a> {
    pub fn new(type_predicates: &'a [NamedNode]) -> Self {
        Self { few: HashSet::new(), listed: HashSet::new(), type_predicates }
    }

    pub fn pattern(&mut self, pattern: &GraphPattern) -> Cost {
        use GraphPattern as P;
        match pattern {
            P::Bgp { .. } | P::Join { .. } | P::Lateral { .. } => self.join(parts_of(pattern)),
            P::Path { subject, path, object } => self.path(subject, path, object),
            P::Values { variables, bindings } => {
                for (column, variable) in variables.iter().enumerate() {
                    if bindings.iter().all(|row| row[column].is_some()) {
                        self.listed.insert(variable.clone().into());
                        self.few.insert(variable.clone().into());
                    }
                }
                Cost::Bounded
            }
            P::Union { left, right } => {
                let mut of_right = self.clone();
                let cost = self.pattern(left).max(of_right.pattern(right));
                self.few.retain(|anchor| of_right.few.contains(anchor));
                self.listed.retain(|anchor| of_right.listed.contains(anchor));
                cost
            }
            P::LeftJoin { left, right, expression } => {
                let of_left = self.pattern(left);
                let mut inside = self.clone();
                let mut of_right = inside.pattern(right);
                if let Some(condition) = expression {
                    of_right = inside.filter(of_right, condition);
                }
                of_left.max(of_right)
            }
            P::Minus { left, right } => {
                self.pattern(left).max(Self::new(self.type_predicates).pattern(right)).read_to_end()
            }
            P::Filter { expr, inner } => {
                let cost = self.pattern(inner);
                self.filter(cost, expr)
            }
            P::Extend { inner, variable, expression } => {
                let cost = self.pattern(inner).max(self.cost_of_exists(expression));
                if self.anchors_all_of(expression) {
                    self.few.insert(variable.clone().into());
                }
                cost
            }
            P::Graph { name, inner } => self.graph(name, inner),
            P::Project { inner, .. } => {
                let cost = Self::new(self.type_predicates).pattern(inner);
                self.anchor_if_bounded(cost, pattern)
            }
            P::Slice { inner, length, .. } => {
                let mut cost = self.pattern(inner);
                if length.is_some_and(|length| length <= MAX_EARLY_LIMIT) {
                    cost = cost.stopped_early();
                }
                self.anchor_if_bounded(cost, pattern)
            }
            P::OrderBy { inner, expression } => {
                let mut cost = self.pattern(inner).read_to_end();
                for OrderExpression::Asc(key) | OrderExpression::Desc(key) in expression {
                    cost = cost.max(self.cost_of_exists(key));
                }
                cost
            }
            P::Distinct { inner } | P::Group { inner, .. } => self.pattern(inner).read_to_end(),
            P::Reduced { inner } => self.pattern(inner),
            P::Service { .. } => Cost::Scan,
        }
    }

    /// A store may take the parts of a join in any order, so each may anchor the others.
    fn join(&mut self, mut parts: Vec<Part<'_>>) -> Cost {
        loop {
            let known = self.few.len();
            let mut worst = Cost::Bounded;
            parts.retain(|part| {
                let cost = match part {
                    Part::Triple(triple) => self.triple(triple),
                    Part::Other(pattern) => self.pattern(pattern),
                };
                worst = worst.max(cost);
                cost != Cost::Bounded
            });
            if worst == Cost::Bounded || self.few.len() == known {
                return worst;
            }
        }
    }

    fn triple(&mut self, triple: &TriplePattern) -> Cost {
        let leads_to_class = matches!(
            &triple.predicate,
            NamedNodePattern::NamedNode(predicate) if self.type_predicates.contains(predicate)
        );
        if self.listed.contains(&triple.object) && !leads_to_class {
            self.few.insert(triple.subject.clone());
        }
        let cost = self.step(&triple.subject, &triple.object);
        if cost == Cost::Bounded {
            self.few.insert(triple.predicate.clone().into());
        }
        cost
    }

    /// The cost of going from a subject to its objects.
    fn step(&mut self, subject: &TermPattern, object: &TermPattern) -> Cost {
        if self.is_anchored(subject) {
            self.few.insert(object.clone());
            return Cost::Bounded;
        }
        // A variable at both ends is a filter.
        if subject == object { Cost::Scan } else { Cost::PerRow }
    }

    fn path(
        &mut self,
        subject: &TermPattern,
        path: &PropertyPathExpression,
        object: &TermPattern,
    ) -> Cost {
        if let PropertyPathExpression::Reverse(inner) = path {
            return self.path(object, inner, subject);
        }
        if self.listed.contains(object) {
            return self.step(object, subject);
        }
        if self.listed.contains(subject) || (self.is_anchored(subject) && only_goes_forward(path)) {
            return self.step(subject, object);
        }
        if self.is_anchored(subject) || self.is_anchored(object) {
            Cost::PerRow
        } else {
            Cost::Scan
        }
    }

    /// A filter on the name of a graph leaves out a few graphs, so that name counts as anchored.
    fn graph(&mut self, name: &NamedNodePattern, inner: &GraphPattern) -> Cost {
        let mut cost = self.pattern(inner);
        if let NamedNodePattern::Variable(name) = name {
            if matches!(inner, GraphPattern::Bgp { patterns } if patterns.is_empty()) {
                cost = Cost::PerRow;
            }
            self.few.insert(name.clone().into());
        }
        cost
    }

    /// The cost of rows that cost `unfiltered`, once they have to meet a condition.
    fn filter(&self, unfiltered: Cost, condition: &Expression) -> Cost {
        let mut cost = unfiltered;
        for conjunct in conjuncts(condition) {
            if excludes_graph(conjunct) {
                continue;
            }
            cost = cost.max(self.cost_of_exists(conjunct));
            if !self.anchors_all_of(conjunct) {
                cost = cost.read_to_end();
            }
        }
        cost
    }

    /// The cost of an expression's EXISTS for one row.
    fn cost_of_exists(&self, expression: &Expression) -> Cost {
        let mut cost = Cost::Bounded;
        for leaf in leaves_of(expression) {
            if let Expression::Exists(inner) = leaf {
                cost = cost.max(self.clone().pattern(&inner).stopped_early());
            }
        }
        cost
    }

    fn anchors_all_of(&self, expression: &Expression) -> bool {
        leaves_of(expression).into_iter().all(|leaf| match leaf {
            Expression::Variable(name) | Expression::Bound(name) => self.is_anchored(&name.into()),
            Expression::Exists(_) => false,
            _ => true,
        })
    }

    fn anchor_if_bounded(&mut self, cost: Cost, pattern: &GraphPattern) -> Cost {
        if cost == Cost::Bounded {
            self.few.extend(in_scope(pattern).into_iter().map(TermPattern::from));
        }
        cost
    }

    /// Whether the term is a constant, or takes few values.
    fn is_anchored(&self, term: &TermPattern) -> bool {
        matches!(term, TermPattern::NamedNode(_) | TermPattern::Literal(_))
            || self.few.contains(term)
    }
}
