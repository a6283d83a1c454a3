//! A pattern whose solutions on all sources together are those that each source has by itself.
//!
//! A triple pattern is one. So is a join of two, if no solution of the one at some source can meet
//! a solution of the other at another.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use oxrdf::Variable;
use spargebra::algebra::{Expression, GraphPattern};

use super::algebra::{self, join};
use super::leaf::Leaf;
use super::scope::Scope;
use super::source::Source;
use crate::dataset::{Range, Summary};

/// The share of solutions that is expected to pass a filter, as a divisor.
pub const FILTER_DIVISOR: u64 = 4;

pub struct Draft {
    pub body: Body,
    /// The sources that may have a solution.
    pub holders: Vec<Holder>,
    /// Its solutions depend on each other, so it is sent only as it is.
    pub is_sealed: bool,
    /// The variables that each solution binds.
    pub certain: HashSet<Variable>,
}

pub enum Body {
    /// Triple patterns with conditions. Its solutions are a set, and any store can answer it.
    Basic {
        leaves: Vec<Leaf>,
        filters: Vec<Expression>,
    },
    Composite(GraphPattern),
}

/// A source that may have solutions of a draft.
#[derive(Clone)]
pub struct Holder {
    pub source: Arc<Source>,
    /// About how many solutions it has.
    pub size: u64,
    /// The matches of its least selective leaf, which a join seldom has more solutions than.
    pub bound: u64,
    /// The values of the variables that each solution binds. One that is missing may have any.
    pub ranges: HashMap<Variable, Range>,
}

impl Draft {
    pub fn of_leaf(scope: &Scope, leaf: Leaf) -> Self {
        let mut holders = Vec::new();
        for (source, summary) in scope.holders(&leaf) {
            let ends = [
                (&leaf.triple.subject, &summary.subjects),
                (&leaf.triple.object, &summary.objects),
            ];
            let ranges = ends
                .into_iter()
                .filter_map(|(end, range)| Some((algebra::variable(end)?.clone(), range.clone())));
            holders.push(Holder {
                source: source.clone(),
                size: summary.matches,
                bound: summary.matches,
                ranges: ranges.collect(),
            });
        }
        Self::new(Body::Basic { leaves: vec![leaf], filters: Vec::new() }, holders)
    }

    pub fn new(body: Body, holders: Vec<Holder>) -> Self {
        let certain = algebra::certain_variables(&body.pattern());
        Self { body, holders, is_sealed: false, certain }
    }

    /// Whether two sources may give one solution, which then counts once.
    ///
    /// No solution of a join can come twice, since its two halves would then meet between sources.
    pub fn may_overlap(&self) -> bool {
        let sharing =
            self.holders.iter().filter(|holder| !holder.source.reader.settings().disjoint);
        self.is_leaf() && sharing.tuple_combinations().any(|(a, b)| a.meets(b))
    }

    fn is_leaf(&self) -> bool {
        matches!(&self.body, Body::Basic { leaves, .. } if leaves.len() == 1)
    }

    pub fn size(&self) -> u64 {
        self.holders.iter().map(|holder| holder.size).sum()
    }

    /// About how many solutions it has at most. `None` if a source has too many to count.
    pub fn bound(&self) -> Option<u64> {
        if self.holders.iter().any(|holder| holder.bound >= Summary::MANY) {
            return None;
        }
        Some(self.holders.iter().map(|holder| holder.bound).sum())
    }

    pub fn is_basic(&self) -> bool {
        matches!(self.body, Body::Basic { .. })
    }

    /// Whether one of its sources is loose with types, as Virtuoso is.
    pub fn has_loose_source(&self) -> bool {
        self.holders.iter().any(|holder| holder.source.dialect().is_loose_with_types)
    }

    /// Whether all its sources can be trusted with more than a basic pattern.
    pub fn can_compose(&self, scope: &Scope) -> bool {
        let is_sound = |source: &Source| {
            !source.dialect().is_loose_with_types && !scope.repeats_triples(source)
        };
        !self.is_sealed && self.holders.iter().all(|holder| is_sound(&holder.source))
    }

    /// Whether its solutions at a source can meet only those that `other` has at the same source.
    pub fn is_local_with(&self, other: &Self) -> bool {
        let pairs = self.holders.iter().cartesian_product(&other.holders);
        !pairs.filter(|(a, b)| a.source.number != b.source.number).any(|(a, b)| a.meets(b))
    }

    /// The join of two drafts that are local with each other.
    pub fn join(self, other: Self) -> Self {
        let mut holders = self.holders;
        holders.retain_mut(|holder| {
            let Some(partner) = other.holders.iter().find(|partner| partner.is_at(holder)) else {
                return false;
            };
            holder.size = holder.size.min(partner.size);
            holder.bound = holder.bound.max(partner.bound);
            for (variable, range) in &partner.ranges {
                let own = holder.ranges.entry(variable.clone()).or_insert_with(|| range.clone());
                own.narrow(range);
            }
            true
        });
        let body = match (self.body, other.body) {
            (Body::Basic { leaves, filters }, Body::Basic { leaves: more, filters: others }) => {
                Body::Basic { leaves: [leaves, more].concat(), filters: [filters, others].concat() }
            }
            (left, right) => Body::Composite(join(left.pattern(), right.pattern())),
        };
        let certain = &self.certain | &other.certain;
        Self { body, holders, is_sealed: false, certain }
    }

    /// The union of two drafts that do not overlap.
    pub fn union(self, other: Self) -> Self {
        let mut holders = self.holders;
        for holder in other.holders {
            let Some(own) = holders.iter_mut().find(|own| own.is_at(&holder)) else {
                holders.push(holder);
                continue;
            };
            own.size += holder.size;
            own.bound += holder.bound;
            own.ranges.retain(|variable, range| {
                let Some(other) = holder.ranges.get(variable) else { return false };
                range.widen(other);
                true
            });
        }
        let [left, right] = [self.body, other.body].map(|body| Box::new(body.pattern()));
        let mut union = Self::new(Body::Composite(GraphPattern::Union { left, right }), holders);
        for holder in &mut union.holders {
            holder.ranges.retain(|variable, _| union.certain.contains(variable));
        }
        union
    }

    pub fn filter(&mut self, condition: Expression) {
        match &mut self.body {
            Body::Basic { filters, .. } => filters.push(condition),
            Body::Composite(pattern) => {
                let inner = Box::new(std::mem::take(pattern));
                *pattern = GraphPattern::Filter { expr: condition, inner };
            }
        }
    }
}

impl Body {
    pub fn pattern(&self) -> GraphPattern {
        let (leaves, filters) = match self {
            Self::Basic { leaves, filters } => (leaves, filters),
            Self::Composite(pattern) => return pattern.clone(),
        };
        let mut pattern = leaves.iter().map(Leaf::pattern).reduce(join).unwrap_or_default();
        for condition in filters {
            pattern = GraphPattern::Filter { expr: condition.clone(), inner: Box::new(pattern) };
        }
        pattern
    }
}

impl Holder {
    /// Whether a solution of the one may be compatible with a solution of the other.
    pub fn meets(&self, other: &Self) -> bool {
        self.ranges.iter().all(|(variable, own)| {
            other.ranges.get(variable).is_none_or(|range| own.meets(range, self.is_at(other)))
        })
    }

    fn is_at(&self, other: &Self) -> bool {
        self.source.number == other.source.number
    }
}
