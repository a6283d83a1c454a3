//! The operations that look at all the rows of a pattern together.

use std::sync::Arc;

use super::Group;
use crate::engine::expression::Expression;
use crate::engine::scalar::Accumulator;
use crate::engine::slot::{Slot, Slots};

pub struct Subquery {
    pub body: Group,
    pub modifier: Modifier,
}

pub enum Modifier {
    Aggregation(Arc<Aggregation>),
    Selection(Selection),
}

/// GROUP BY and its aggregates.
pub struct Aggregation {
    pub keys: Vec<Slot>,
    pub aggregates: Vec<Aggregate>,
}

pub struct Aggregate {
    pub target: Slot,
    /// The function's name as it is written.
    pub name: String,
    /// The state of an empty group. `None` for COUNT.
    pub accumulator: Option<Accumulator<'static>>,
    /// `None` for `*`.
    pub argument: Option<Expression>,
    pub is_distinct: bool,
    /// The slots that `*` stands for.
    pub visible: Vec<Slot>,
}

/// ORDER BY, a projection, DISTINCT, OFFSET and LIMIT, in that order.
#[derive(Clone, Default)]
pub struct Selection {
    pub order: Vec<SortCondition>,
    pub columns: Vec<Slot>,
    pub is_distinct: bool,
    pub offset: usize,
    pub limit: Option<usize>,
}

#[derive(Clone)]
pub struct SortCondition {
    pub key: Expression,
    pub is_descending: bool,
}

impl Subquery {
    /// The slots of its result.
    pub fn columns(&self) -> Slots {
        match &self.modifier {
            Modifier::Aggregation(aggregation) => {
                let targets = aggregation.aggregates.iter().map(|aggregate| &aggregate.target);
                aggregation.keys.iter().chain(targets).copied().collect()
            }
            Modifier::Selection(selection) => selection.columns.iter().copied().collect(),
        }
    }

    /// The columns that every row of its result takes from its body.
    pub fn certain(&self) -> Slots {
        let kept = match &self.modifier {
            Modifier::Aggregation(aggregation) => &aggregation.keys,
            Modifier::Selection(selection) => &selection.columns,
        };
        kept.iter().copied().filter(|slot| self.body.certain.contains(slot)).collect()
    }

    /// The columns whose values may be given to its body, without a change in the rows that have
    /// those values.
    pub fn pushable(&self) -> Slots {
        match &self.modifier {
            Modifier::Selection(selection) if selection.is_positional() => Slots::new(),
            _ => self.certain(),
        }
    }

    pub fn is_ordered(&self) -> bool {
        matches!(&self.modifier, Modifier::Selection(selection) if !selection.order.is_empty())
    }

    /// The expressions that it evaluates on the rows of its body.
    pub fn expressions(&self) -> Vec<&Expression> {
        match &self.modifier {
            Modifier::Aggregation(aggregation) => {
                aggregation.aggregates.iter().flat_map(|aggregate| &aggregate.argument).collect()
            }
            Modifier::Selection(selection) => {
                selection.order.iter().map(|condition| &condition.key).collect()
            }
        }
    }
}

impl Selection {
    /// Whether a row's place among the others matters.
    pub fn is_positional(&self) -> bool {
        !self.order.is_empty() || self.offset > 0 || self.limit.is_some()
    }
}
