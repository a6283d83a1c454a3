//! A change as the audit log lists it. A long update's text is cut there, but this list is whole.

use crate::context::Operation;
use crate::sparql::{Statement, Target};
use crate::store::Change;

pub fn operations(change: &Change) -> Vec<Operation> {
    let (name, graph) = match change {
        Change::Update(update) => return update.statements.iter().map(of_statement).collect(),
        Change::Fill { graph, replace: true, .. } => ("PUT", graph),
        Change::Fill { graph, replace: false, .. } => ("POST", graph),
        Change::Delete(graph) => ("DROP", graph),
    };
    vec![Operation {
        operation: name.into(),
        graphs: vec![graph.as_str().to_owned()],
        source: None,
    }]
}

fn of_statement(statement: &Statement) -> Operation {
    Operation {
        operation: statement.name.clone(),
        graphs: statement.targets().iter().map(ToString::to_string).collect(),
        source: statement.source.as_ref().map(|source| Target::from(source).to_string()),
    }
}
