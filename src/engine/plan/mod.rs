//! How a query is run.

mod explain;

use std::sync::Arc;

pub use explain::explain;

use super::expression::Expression;
use super::logical::{Aggregation, Outcome, Path, Scan, Selection, Supplied, Table};
use super::slot::{Layout, Place, Slot};
use super::supplier::Pace;
use crate::graph::Id;

/// Steps that start from one empty row.
pub struct Plan {
    pub steps: Vec<Step>,
    pub layout: Layout,
    /// How many [`HashJoin`]s it has.
    pub hash_joins: usize,
    /// Its steps name these by their numbers.
    pub fetches: Vec<Fetch>,
}

/// Turns a stream of rows into another.
///
/// All but the last four work on each row by itself, and can give their results in the order of
/// those rows. So a step that has others inside it can number its rows in a slot, its `tag`, hand
/// them a whole batch, and tell from the tags what came of each row.
pub enum Step {
    /// Joins each row with the matches of a triple pattern.
    Scan {
        scan: Scan,
        /// Nothing needs what it binds, so one match is enough.
        is_test: bool,
        /// All rows under way come from its last batch, so it frees the terms of those before.
        is_driver: bool,
        /// The matches that are expected for each row.
        estimate: f64,
    },
    Path {
        path: Arc<Path>,
        /// It walks from the subject where both ends are bound, or neither.
        prefers_forward: bool,
        estimate: f64,
    },
    Values(Arc<Table>),
    /// Joins each row with those of a supplier.
    Fetch(usize),
    /// Gets what several later fetches need for a batch, all at once, and passes the batch on.
    Request(Vec<usize>),
    NamedGraph(Place),
    /// Binds a slot to each key of an index in turn.
    Keys(Slot, Keys),
    /// Binds the targets to the number of a pattern's matches, which the index knows.
    Count {
        scan: Scan,
        targets: Vec<Slot>,
    },
    Filter(Arc<Expression>),
    Bind(Slot, Arc<Expression>),
    /// Puts values aside that the next steps must not see.
    Hide(Vec<Stash>),
    /// Joins each row with the values that were put aside.
    Restore(Vec<Stash>),
    Union {
        tag: Slot,
        branches: Vec<Vec<Step>>,
    },
    Optional {
        tag: Slot,
        steps: Vec<Step>,
    },
    Exists {
        tag: Slot,
        steps: Vec<Step>,
        outcome: Outcome,
    },
    /// Runs its steps anew for each row, from the `passed` slots of that row, and joins the row
    /// with the `columns` of the result.
    Subquery {
        passed: Vec<Slot>,
        steps: Vec<Step>,
        columns: Vec<Slot>,
    },
    HashJoin(HashJoin),
    /// Runs `lookups` on the rows, until that has wasted as much as the hash join would cost.
    Adaptive {
        lookups: Vec<Step>,
        join: HashJoin,
        /// What the join's table is expected to cost.
        patience: u64,
    },
    Aggregate(Arc<Aggregation>),
    /// Sorts, and keeps only the rows that the selection's offset and limit reach.
    Sort {
        selection: Selection,
        /// The fetch whose best rows come first. It is told when there are enough.
        ranked: Option<usize>,
    },
    Distinct(Vec<Slot>),
    Slice {
        offset: usize,
        limit: Option<usize>,
    },
}

/// Runs its steps, keeps their rows in a table, and joins each row with that.
pub struct HashJoin {
    /// Its number among those of the plan.
    pub number: usize,
    pub steps: Vec<Step>,
    /// Without any, the steps run once. Otherwise they run for each batch, from its values in
    /// these slots.
    pub passed: Vec<Slot>,
    pub matching: Matching,
}

/// How a supplier's rows are asked for and joined.
pub struct Fetch {
    pub supplied: Supplied,
    /// The columns, by their numbers, whose values in a batch go with its request.
    pub keys: Vec<usize>,
    pub matching: Matching,
    pub flow: Flow,
    /// At most one row comes, in the whole query.
    pub is_single: bool,
    /// A [`Step::Request`] before it fills its table.
    pub is_requested: bool,
    /// The rows that are expected for each row.
    pub estimate: f64,
}

/// What the steps after one expect of its results.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    /// They come in the order of its input.
    InOrder,
    /// They may come in any order, and nothing holds one of its batches when the next is asked for.
    Free(Pace),
}

/// What a table holds, and by what its rows are found.
pub struct Matching {
    pub columns: Vec<Slot>,
    /// The columns that are hashed.
    pub keys: Vec<Slot>,
    /// Conditions that a later filter checks, and that are hashed too.
    pub equalities: Vec<Equality>,
}

/// Two expressions that must have equal values.
pub struct Equality {
    /// It is about the rows that probe the table.
    pub outer: Expression,
    /// It is about the table's rows.
    pub inner: Expression,
}

#[derive(Clone, Copy)]
pub struct Stash {
    pub slot: Slot,
    pub aside: Slot,
}

#[derive(Clone, Copy)]
pub enum Keys {
    Predicates,
    ObjectsOf(Id),
}
