//! Terms, variables and solutions. The first two are numbered, or a debug build would be too slow.

use std::cell::RefCell;
use std::fmt;

use indexmap::IndexSet;
use oxrdf::{BlankNode, Term, Variable};
use rustc_hash::FxBuildHasher;

thread_local! {
    static TERMS: RefCell<IndexSet<Term, FxBuildHasher>> = RefCell::default();
    static NAMES: RefCell<IndexSet<String, FxBuildHasher>> = RefCell::default();
}

/// An RDF term. Two values are equal if they are the same term.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(usize);

impl Value {
    pub fn of(term: impl Into<Term>) -> Self {
        Self(TERMS.with_borrow_mut(|terms| terms.insert_full(term.into()).0))
    }

    pub fn term(self) -> Term {
        TERMS.with_borrow(|terms| terms[self.0].clone())
    }
}

/// As in Turtle, with the prefixes `:` and `xsd:`.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.term().to_string().replace("<http://example.org/", ":");
        let text = text.replace("<http://www.w3.org/2001/XMLSchema#", "xsd:");
        formatter.write_str(text.trim_end_matches('>'))
    }
}

/// A variable, or a blank node of a pattern.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(usize);

impl Name {
    pub fn of(variable: &Variable) -> Self {
        Self::written(format!("?{}", variable.as_str()))
    }

    pub fn of_blank_node(node: &BlankNode) -> Self {
        Self::written(format!("_:{}", node.as_str()))
    }

    fn written(text: String) -> Self {
        Self(NAMES.with_borrow_mut(|names| names.insert_full(text).0))
    }

    pub fn is_variable(self) -> bool {
        NAMES.with_borrow(|names| names[self.0].starts_with('?'))
    }
}

/// A solution mapping, sorted by name.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Solution(Vec<(Name, Value)>);

impl Solution {
    pub fn bindings(&self) -> &[(Name, Value)] {
        &self.0
    }

    pub fn get(&self, name: Name) -> Option<Value> {
        for (bound, value) in &self.0 {
            if bound.0 == name.0 {
                return Some(*value);
            }
        }
        None
    }

    /// Adds a binding. Gives false if the name has another value already.
    pub fn bind(&mut self, name: Name, value: Value) -> bool {
        if let Some(bound) = self.get(name) {
            return bound == value;
        }
        let place = self.0.partition_point(|(bound, _)| bound.0 < name.0);
        self.0.insert(place, (name, value));
        true
    }

    /// The union of two solutions. `None` if they are not compatible.
    pub fn merge(&self, other: &Self) -> Option<Self> {
        let mut merged = self.clone();
        for (name, value) in &other.0 {
            if !merged.bind(*name, *value) {
                return None;
            }
        }
        Some(merged)
    }

    pub fn shares_a_name_with(&self, other: &Self) -> bool {
        self.0.iter().any(|(name, _)| other.get(*name).is_some())
    }

    pub fn restricted(&self, keeps: impl Fn(Name) -> bool) -> Self {
        let mut restricted = self.clone();
        restricted.0.retain(|(name, _)| keeps(*name));
        restricted
    }
}

impl FromIterator<(Name, Value)> for Solution {
    fn from_iter<T: IntoIterator<Item = (Name, Value)>>(bindings: T) -> Self {
        let mut bindings = Vec::from_iter(bindings);
        bindings.sort_unstable();
        Self(bindings)
    }
}

impl fmt::Display for Solution {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("{")?;
        for (name, value) in &self.0 {
            NAMES.with_borrow(|names| write!(formatter, " {}={value}", names[name.0]))?;
        }
        formatter.write_str(" }")
    }
}
