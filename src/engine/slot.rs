//! The places in a row.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};

use crate::graph::Id;

/// What a row holds where a variable has no value.
pub const UNBOUND: Id = Id::MAX;

/// A variable's place in each row. Two variables of one name in different scopes have two slots.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u32);

pub type Slots = BTreeSet<Slot>;

/// A position of a pattern.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Constant(Id),
    Variable(Slot),
}

/// The slots of one query, each with the name under which a plan shows it.
#[derive(Clone, Default)]
pub struct Layout {
    names: Vec<Option<String>>,
}

impl Layout {
    pub fn add_named(&mut self, name: &str) -> Slot {
        self.add(Some(name.to_owned()))
    }

    /// A slot for a value that the query does not name.
    pub fn add_hidden(&mut self) -> Slot {
        self.add(None)
    }

    fn add(&mut self, name: Option<String>) -> Slot {
        self.names.push(name);
        Slot(self.names.len() as u32 - 1)
    }

    /// The length of a row. It is never zero, so that a batch's cells tell the number of its rows.
    pub fn width(&self) -> usize {
        self.names.len().max(1)
    }

    /// Every place of a row.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        (0..self.width() as u32).map(Slot)
    }

    pub fn name(&self, slot: Slot) -> String {
        match &self.names[slot.0 as usize] {
            Some(name) => format!("?{}", name.replace('-', "_")),
            None => format!("?_{}", slot.0),
        }
    }
}

impl Place {
    /// `None` for a variable that the row does not bind.
    #[inline]
    pub fn value(self, row: &[Id]) -> Option<Id> {
        match self {
            Self::Constant(id) => Some(id),
            Self::Variable(slot) if row[slot] == UNBOUND => None,
            Self::Variable(slot) => Some(row[slot]),
        }
    }

    pub fn constant(self) -> Option<Id> {
        match self {
            Self::Constant(id) => Some(id),
            Self::Variable(_) => None,
        }
    }

    pub fn slot(self) -> Option<Slot> {
        match self {
            Self::Constant(_) => None,
            Self::Variable(slot) => Some(slot),
        }
    }

    /// Whether it has a value once the slots of `bound` have.
    pub fn is_given(self, bound: &Slots) -> bool {
        self.slot().is_none_or(|slot| bound.contains(&slot))
    }
}

/// Gives a slot a value, unless that is [`UNBOUND`]. Returns false if the slot has another.
#[inline]
pub fn unify(row: &mut [Id], slot: Slot, id: Id) -> bool {
    if row[slot] == UNBOUND {
        row[slot] = id;
        return true;
    }
    row[slot] == id || id == UNBOUND
}

impl Index<Slot> for [Id] {
    type Output = Id;

    #[inline]
    fn index(&self, slot: Slot) -> &Id {
        &self[slot.0 as usize]
    }
}

impl IndexMut<Slot> for [Id] {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut Id {
        &mut self[slot.0 as usize]
    }
}
