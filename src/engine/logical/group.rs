//! A group of patterns, and what decides the orders in which its parts may run.
//!
//! SPARQL evaluates bottom-up, while the engine hands each part the rows of those before it. The
//! two agree as long as no part sees a value that it could not see where it is written. So each
//! part records which slots it `needs` bound, and to which it is `sensitive`.

use std::sync::Arc;

use super::{Modifier, Path, Scan, Subquery, Supplied, Table};
use crate::engine::expression::Expression;
use crate::engine::slot::{Place, Slot, Slots};

/// Parts that apply one after the other, starting from one empty row.
#[derive(Default)]
pub struct Group {
    pub parts: Vec<Part>,
    /// The slots that each of its rows binds.
    pub certain: Slots,
    /// The slots that some of its rows may bind.
    pub possible: Slots,
    /// The slots outside it that it reads, as the pattern of an EXISTS does.
    pub parameters: Slots,
    /// It may give other rows each time that it runs.
    pub is_volatile: bool,
}

pub struct Part {
    pub operation: Operation,
    /// The slots that it binds in every row.
    pub certain: Slots,
    /// The slots that it may bind.
    pub possible: Slots,
    /// The slots that it looks at, other than to join on them.
    pub reads: Slots,
    /// Those of `reads` that are always bound where it is written. It may run as soon as they are.
    pub needs: Slots,
    /// The slots that may or may not be bound where it is written, and on which its result
    /// depends. No part that binds one may change sides with it.
    pub sensitive: Slots,
    /// No part may change sides with it, except for one that only drops rows.
    pub is_fixed: bool,
    /// It passes some of the rows that reach it where it is written, and changes none.
    only_drops: bool,
    pub is_volatile: bool,
}

pub enum Operation {
    Scan(Scan),
    Path(Arc<Path>),
    Values(Arc<Table>),
    Supplied(Supplied),
    /// Matches the name of each named graph.
    NamedGraph(Place),
    Union(Vec<Group>),
    Group(Group),
    Subquery(Box<Subquery>),
    Filter(Arc<Expression>),
    /// Where the slot has a value already, the row stays only if the two are the same term.
    Bind(Slot, Arc<Expression>),
    Optional(Correlated),
    /// EXISTS, NOT EXISTS and MINUS.
    Exists(Correlated, Outcome),
}

/// A pattern that is joined with each row, and the conditions that the joined rows must meet.
pub struct Correlated {
    pub pattern: Group,
    pub conditions: Vec<Part>,
}

/// What becomes of a row once it is known whether it has a match.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    KeepMatched,
    KeepUnmatched,
    /// The slot gets `true` or `false`.
    Bind(Slot),
}

impl Group {
    /// An empty group that sees the rows of `left` joined with those of `right`.
    pub fn after(left: &Self, right: &Self) -> Self {
        Self {
            certain: &left.certain | &right.certain,
            possible: &left.possible | &right.possible,
            ..Self::default()
        }
    }

    pub fn push(&mut self, operation: Operation) {
        self.push_reading(operation, Slots::new());
    }

    /// Adds a part that looks at the slots `reads` too.
    pub fn push_reading(&mut self, operation: Operation, mut reads: Slots) {
        reads.extend(operation.reads(self));
        let (certain, mut possible) = operation.binds();
        let mut sensitive = &(&reads & &self.possible) - &self.certain;
        if let Operation::Optional(_) = operation {
            possible = &possible - &self.certain;
            sensitive.extend(&possible);
        }
        let is_volatile = operation.is_volatile();
        let is_fixed = match &operation {
            Operation::Filter(_) | Operation::Bind(..) | Operation::Exists(..) => is_volatile,
            // People expect what follows an ordered subquery to keep its order.
            _ => operation.is_ordered() && self.parts.is_empty(),
        };
        let only_drops = match &operation {
            Operation::Filter(_) | Operation::Exists(..) => possible.is_empty(),
            Operation::Values(table) => {
                possible.is_subset(&(&self.certain & &certain)) && table.is_set()
            }
            _ => false,
        };
        self.parameters.extend(reads.difference(&self.possible));
        let needs = &reads & &self.certain;
        self.add(Part {
            operation,
            certain,
            possible,
            reads,
            needs,
            sensitive,
            is_fixed,
            only_drops,
            is_volatile,
        });
    }

    /// Joins it with another group, whose parts it takes over where that keeps their meaning.
    pub fn join(&mut self, other: Self) {
        let would_change =
            |part: &Part| part.is_fixed || !part.sensitive.is_disjoint(&self.possible);
        if !self.parts.is_empty() && other.parts.iter().any(would_change) {
            self.push(Operation::Group(other));
            return;
        }
        self.parameters.extend(other.parameters);
        for part in other.parts {
            self.add(part);
        }
    }

    fn add(&mut self, part: Part) {
        self.certain.extend(&part.certain);
        self.possible.extend(&part.possible);
        self.is_volatile |= part.is_volatile;
        self.parts.push(part);
    }

    /// The slots that must not be bound in the rows that it is given.
    pub fn sensitive(&self) -> Slots {
        self.parts.iter().flat_map(|part| &part.sensitive).copied().collect()
    }

    /// Says that no more than its first `rows` will be read, so that a sort need not keep more.
    pub fn limit_to(&mut self, rows: usize) {
        if let [Part { operation: Operation::Subquery(subquery), .. }] = &mut self.parts[..]
            && let Modifier::Selection(selection) = &mut subquery.modifier
        {
            selection.limit = Some(selection.limit.map_or(rows, |own| own.min(rows)));
        }
    }
}

impl Part {
    /// Whether it must run after `earlier`, which is written before it.
    pub fn must_follow(&self, earlier: &Self) -> bool {
        // A table that starts the join would give the rows its own order.
        let may_overtake = self.only_drops && !earlier.operation.is_ordered();
        self.is_fixed
            || (earlier.is_fixed && !may_overtake)
            || !self.sensitive.is_disjoint(&earlier.possible)
            || !earlier.sensitive.is_disjoint(&self.possible)
    }

    /// The slots that it reads or binds.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.possible.union(&self.reads).copied()
    }
}

impl Operation {
    /// Whether its rows have an order that the query has asked for.
    pub fn is_ordered(&self) -> bool {
        match self {
            Self::Subquery(subquery) => subquery.is_ordered(),
            Self::Supplied(supplied) => supplied.supplier.profile().is_ordered,
            _ => false,
        }
    }

    /// The slots that it binds in every row, and those that it may bind.
    fn binds(&self) -> (Slots, Slots) {
        let always = |slots: Slots| (slots.clone(), slots);
        match self {
            Self::Scan(scan) => always(scan.slots()),
            Self::Path(path) => always(path.slots()),
            Self::NamedGraph(name) => always(name.slot().into_iter().collect()),
            Self::Values(table) => (table.full_columns(), table.columns.iter().copied().collect()),
            Self::Supplied(supplied) => {
                (supplied.certain(), supplied.slots.iter().copied().collect())
            }
            Self::Union(branches) => {
                let possible: Slots =
                    branches.iter().flat_map(|branch| &branch.possible).copied().collect();
                let mut certain = possible.clone();
                certain.retain(|slot| branches.iter().all(|branch| branch.certain.contains(slot)));
                (certain, possible)
            }
            Self::Group(group) => (group.certain.clone(), group.possible.clone()),
            Self::Subquery(subquery) => (subquery.certain(), subquery.columns()),
            Self::Bind(slot, _) => (Slots::new(), [*slot].into()),
            Self::Exists(_, Outcome::Bind(slot)) => always([*slot].into()),
            Self::Optional(optional) => (Slots::new(), optional.pattern.possible.clone()),
            Self::Filter(_) | Self::Exists(..) => Default::default(),
        }
    }

    /// The slots that it looks at when it follows the parts of `left`.
    fn reads(&self, left: &Group) -> Slots {
        match self {
            Self::Scan(_) | Self::Values(_) | Self::Supplied(_) | Self::NamedGraph(_) => {
                Slots::new()
            }
            Self::Path(path) if path.parameters.is_empty() => Slots::new(),
            // An end must have its parameter's value first, since that need not be in the graph.
            Self::Path(path) => {
                let mut reads = &path.slots() & &left.possible;
                reads.extend(&path.parameters);
                reads
            }
            Self::Union(branches) => {
                branches.iter().flat_map(|branch| &branch.parameters).copied().collect()
            }
            Self::Group(group) => group.parameters.clone(),
            Self::Subquery(subquery) => {
                let read: Slots =
                    subquery.expressions().into_iter().flat_map(Expression::slots).collect();
                &subquery.body.parameters | &(&read - &subquery.body.possible)
            }
            Self::Filter(expression) | Self::Bind(_, expression) => expression.slots(),
            Self::Optional(correlated) | Self::Exists(correlated, _) => correlated.reads(left),
        }
    }

    fn is_volatile(&self) -> bool {
        match self {
            Self::Scan(_)
            | Self::Path(_)
            | Self::Values(_)
            | Self::Supplied(_)
            | Self::NamedGraph(_) => false,
            Self::Union(branches) => branches.iter().any(|branch| branch.is_volatile),
            Self::Group(group) => group.is_volatile,
            Self::Subquery(subquery) => {
                subquery.body.is_volatile
                    || subquery.expressions().into_iter().any(Expression::is_volatile)
            }
            Self::Filter(expression) | Self::Bind(_, expression) => expression.is_volatile(),
            Self::Optional(correlated) | Self::Exists(correlated, _) => {
                correlated.pattern.is_volatile
                    || correlated.conditions.iter().any(|condition| condition.is_volatile)
            }
        }
    }
}

impl Correlated {
    fn reads(&self, left: &Group) -> Slots {
        let mut own = self.pattern.possible.clone();
        let mut reads = &self.pattern.parameters | &(&own & &left.possible);
        for condition in &self.conditions {
            reads.extend(condition.reads.difference(&own));
            reads.extend(condition.possible.intersection(&left.possible));
            own.extend(&condition.possible);
        }
        reads
    }
}
