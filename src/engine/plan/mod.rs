//! How a query is run.

mod explain;

use std::sync::Arc;

pub use explain::explain;

use super::expression::Expression;
use super::logical::{Aggregation, Outcome, Path, Scan, Selection, Table};
use super::slot::{Layout, Place, Slot};
use crate::graph::Id;

/// Steps that start from one empty row.
pub struct Plan {
    pub steps: Vec<Step>,
    pub layout: Layout,
    /// How many [`HashJoin`]s it has.
    pub hash_joins: usize,
}

/// Turns a stream of rows into another.
///
/// All but the last four work on each row by itself, and give their results in the order of those
/// rows. So a step that has others inside it can number its rows in a slot, its `tag`, hand them
/// a whole batch, and tell from the tags what came of each row.
pub enum Step {
    /// Joins each row with the matches of a triple pattern.
    Scan {
        scan: Scan,
        /// Nothing needs what it binds, so one match is enough.
        is_test: bool,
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
    Sort(Selection),
    Distinct(Vec<Slot>),
    Slice {
        offset: usize,
        limit: Option<usize>,
    },
}

/// Runs its steps once, keeps their rows in a table, and joins each row with that.
pub struct HashJoin {
    /// Its number among those of the plan.
    pub number: usize,
    pub steps: Vec<Step>,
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
