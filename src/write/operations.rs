//! A change as the audit log lists it. A long update's text is cut there, but this list is whole.

use itertools::Itertools;
use oxrdf::GraphName;

use crate::context::Operation;
use crate::sparql::{Statement, Target};
use crate::store::Change;

pub fn operations(change: &Change) -> Vec<Operation> {
    let (name, graphs) = match change {
        Change::Update(update) => return update.statements.iter().map(of_statement).collect(),
        Change::Fill { graph, replace: true, .. } => ("PUT", vec![graph.as_str().to_owned()]),
        Change::Fill { graph, replace: false, .. } => ("POST", vec![graph.as_str().to_owned()]),
        Change::Delete(graph) => ("DROP", vec![graph.as_str().to_owned()]),
        Change::Patch { patch, .. } => {
            ("PATCH", patch.changed().map(|quad| &quad.graph_name).unique().map(name_of).collect())
        }
    };
    vec![Operation { operation: name.into(), graphs, source: None }]
}

fn name_of(graph: &GraphName) -> String {
    match graph {
        GraphName::NamedNode(iri) => iri.as_str().to_owned(),
        other => other.to_string(),
    }
}

fn of_statement(statement: &Statement) -> Operation {
    Operation {
        operation: statement.name.clone(),
        graphs: statement.targets().iter().map(ToString::to_string).collect(),
        source: statement.source.as_ref().map(|source| Target::from(source).to_string()),
    }
}
