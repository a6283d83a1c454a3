//! The patterns that give rows.

use std::sync::Arc;

use itertools::Itertools;
use spargebra::algebra::PropertyPathExpression;

use crate::engine::automaton::Automaton;
use crate::engine::slot::{Place, Slot, Slots, UNBOUND};
use crate::engine::supplier::{Column, Supplier};
use crate::graph::Id;

/// A triple pattern.
#[derive(Clone, Copy)]
pub struct Scan {
    pub triple: [Place; 3],
    /// `None` for the default graph.
    pub graph: Option<Place>,
}

/// A path that matches each pair of ends once: `*`, `+`, `?` or a negated set. The other kinds
/// become joins and unions.
pub struct Path {
    pub subject: Place,
    pub object: Place,
    /// `None` for the default graph.
    pub graph: Option<Place>,
    pub forward: Automaton,
    pub backward: Automaton,
    /// It leads from a constant to itself, [even if the graph lacks that
    /// term](https://www.w3.org/TR/sparql11-query/#defn_evalPP_ZeroOrMorePath).
    pub is_reflexive: bool,
    /// The parameters that stand for its ends. Where one is bound, that end counts as a constant.
    pub parameters: Vec<Slot>,
    pub expression: PropertyPathExpression,
}

/// Rows that are given, as in VALUES.
pub struct Table {
    pub columns: Vec<Slot>,
    pub rows: Vec<Vec<Id>>,
}

/// Rows from outside the engine.
#[derive(Clone)]
pub struct Supplied {
    pub supplier: Arc<dyn Supplier>,
    /// The slot of each of its columns.
    pub slots: Vec<Slot>,
}

impl Supplied {
    pub fn columns(&self) -> impl Iterator<Item = (Slot, &Column)> {
        self.slots.iter().copied().zip(&self.supplier.profile().columns)
    }

    pub fn certain(&self) -> Slots {
        self.columns().filter(|(_, column)| column.is_certain).map(|(slot, _)| slot).collect()
    }
}

impl Scan {
    pub fn slots(&self) -> Slots {
        self.triple.into_iter().chain(self.graph).filter_map(Place::slot).collect()
    }
}

impl Path {
    pub fn slots(&self) -> Slots {
        [self.subject, self.object].into_iter().chain(self.graph).filter_map(Place::slot).collect()
    }
}

impl Table {
    pub fn is_set(&self) -> bool {
        self.rows.iter().all_unique()
    }

    /// The columns in which every row has a value.
    pub fn full_columns(&self) -> Slots {
        let mut full = Slots::new();
        for (number, column) in self.columns.iter().enumerate() {
            if self.rows.iter().all(|row| row[number] != UNBOUND) {
                full.insert(*column);
            }
        }
        full
    }
}
