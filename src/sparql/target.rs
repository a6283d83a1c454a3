//! The graphs that an update's operations change.

use std::fmt;

use indexmap::IndexSet;
use oxrdf::{NamedNode, Variable};
use spargebra::GraphUpdateOperation as Operation;
use spargebra::algebra::GraphTarget;
use spargebra::term::{GraphName, GraphNamePattern};

/// A graph, or several, that an operation changes.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Target {
    Default,
    Named(NamedNode),
    /// Whichever graphs the operation's pattern binds the variable to.
    Variable(Variable),
    AllNamed,
    All,
}

/// The graphs to which an operation may add triples.
pub fn adds_to(operation: &Operation) -> IndexSet<Target> {
    match operation {
        Operation::InsertData { data } => {
            data.iter().map(|quad| Target::from(&quad.graph_name)).collect()
        }
        Operation::DeleteInsert { insert, .. } => {
            insert.iter().map(|quad| Target::from(&quad.graph_name)).collect()
        }
        Operation::Load { destination, .. } => IndexSet::from([Target::from(destination)]),
        _ => IndexSet::new(),
    }
}

/// The graphs from which an operation may remove triples.
pub fn removes_from(operation: &Operation) -> IndexSet<Target> {
    match operation {
        Operation::DeleteData { data } => {
            data.iter().map(|quad| Target::from(&quad.graph_name)).collect()
        }
        Operation::DeleteInsert { delete, .. } => {
            delete.iter().map(|quad| Target::from(&quad.graph_name)).collect()
        }
        Operation::Clear { graph, .. } | Operation::Drop { graph, .. } => {
            IndexSet::from([Target::from(graph)])
        }
        _ => IndexSet::new(),
    }
}

impl Target {
    /// Whether it is, or may include, the named graph `graph`.
    pub fn may_be(&self, graph: &NamedNode) -> bool {
        match self {
            Self::Default => false,
            Self::Named(iri) => iri == graph,
            Self::Variable(_) | Self::AllNamed | Self::All => true,
        }
    }
}

impl From<&GraphName> for Target {
    fn from(name: &GraphName) -> Self {
        match name {
            GraphName::NamedNode(iri) => Self::Named(iri.clone()),
            GraphName::DefaultGraph => Self::Default,
        }
    }
}

impl From<&GraphNamePattern> for Target {
    fn from(name: &GraphNamePattern) -> Self {
        match name {
            GraphNamePattern::NamedNode(iri) => Self::Named(iri.clone()),
            GraphNamePattern::DefaultGraph => Self::Default,
            GraphNamePattern::Variable(variable) => Self::Variable(variable.clone()),
        }
    }
}

impl From<&GraphTarget> for Target {
    fn from(target: &GraphTarget) -> Self {
        match target {
            GraphTarget::NamedNode(iri) => Self::Named(iri.clone()),
            GraphTarget::DefaultGraph => Self::Default,
            GraphTarget::NamedGraphs => Self::AllNamed,
            GraphTarget::AllGraphs => Self::All,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.write_str("DEFAULT"),
            Self::Named(iri) => f.write_str(iri.as_str()),
            Self::Variable(variable) => variable.fmt(f),
            Self::AllNamed => f.write_str("NAMED"),
            Self::All => f.write_str("ALL"),
        }
    }
}
