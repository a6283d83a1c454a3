//! A flow of data from one entity to another.

use crate::catalog::reference::Reference;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    Upstream,
    Downstream,
}

#[derive(Debug, Clone)]
pub struct Edge {
    /// The way in which it was reached from the root.
    pub direction: Direction,
    /// It is 1 if the edge touches the root.
    pub depth: usize,
    pub from: Reference,
    pub to: Reference,
    pub details: Details,
}

#[derive(Debug, Clone, Default)]
pub struct Details {
    pub pipeline: Option<Reference>,
    pub description: Option<String>,
    /// How the edge was learnt of, such as `QueryLineage`.
    pub source: Option<String>,
    pub has_sql: bool,
    /// `None` unless it was asked for.
    pub sql: Option<String>,
    pub mappings: Vec<Mapping>,
}

/// How one column is made from others. Columns are given by their fully qualified names.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mapping {
    pub to: String,
    pub from: Vec<String>,
    pub function: Option<String>,
}

impl Edge {
    /// The end that is on the root's side.
    pub fn near(&self) -> &Reference {
        match self.direction {
            Direction::Upstream => &self.to,
            Direction::Downstream => &self.from,
        }
    }

    /// The end that it leads to.
    pub fn far(&self) -> &Reference {
        match self.direction {
            Direction::Upstream => &self.from,
            Direction::Downstream => &self.to,
        }
    }
}

/// Whether a fully qualified name is that of something inside another, at any depth.
pub(super) fn is_inside(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.'))
}
