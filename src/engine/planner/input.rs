//! What is known of the rows that reach a step, and of what becomes of its results.

use crate::engine::logical::{Operation, Part};
use crate::engine::plan::Flow;
use crate::engine::slot::{Slot, Slots};
use crate::engine::supplier::Pace;

#[derive(Clone)]
pub struct Input {
    pub certain: Slots,
    pub possible: Slots,
    /// At most one row comes, in the whole query.
    pub is_single: bool,
    pub flow: Flow,
}

impl Input {
    /// One empty row.
    pub fn start(pace: Pace) -> Self {
        let flow = Flow::Free(pace);
        Self { certain: Slots::new(), possible: Slots::new(), is_single: true, flow }
    }

    /// Makes it the input of what follows the part.
    pub fn pass(&mut self, part: &Part) {
        self.certain.extend(&part.certain);
        self.possible.extend(&part.possible);
        self.is_single &= match &part.operation {
            Operation::Filter(_) | Operation::Bind(..) | Operation::Exists(..) => true,
            Operation::NamedGraph(name) => name.constant().is_some(),
            Operation::Values(table) => table.rows.len() <= 1,
            _ => false,
        };
        if part.operation.is_ordered() {
            self.flow = Flow::InOrder;
        } else if !self.is_single && matches!(self.flow, Flow::Free(Pace::Top(_))) {
            self.flow = Flow::Free(Pace::All);
        }
    }

    /// For the steps inside one that tells its rows apart by their tags.
    pub fn tagged(&self) -> Self {
        match self.flow {
            Flow::Free(pace @ Pace::Enough(_)) => self.nested(pace),
            _ => self.nested(Pace::All),
        }
    }

    /// For the steps inside another, whose results are read at this pace.
    pub fn nested(&self, pace: Pace) -> Self {
        Self { flow: if self.is_single { Flow::Free(pace) } else { Flow::InOrder }, ..self.clone() }
    }

    /// The slots to hash for a join with rows that bind `certain`, and may bind `possible`.
    pub fn join_keys(&self, certain: &Slots, possible: &Slots) -> Vec<Slot> {
        // A row that lacks a key has to be compared with all others.
        let mut keys = certain & &self.certain;
        if keys.is_empty() {
            keys = possible & &self.possible;
        }
        keys.into_iter().collect()
    }
}
