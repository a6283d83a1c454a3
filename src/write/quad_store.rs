//! Updates for Virtuoso, whose own graphs lie among the users', and which gets some forms wrong.

use spargebra::GraphUpdateOperation as Operation;

use crate::error::{Code, Result};
use crate::sparql::{CheckedUpdate, Edits, Target, adds_to};
use crate::store::Dialect;

/// A triple that no graph holds.
const NO_TRIPLE: &str = "<urn:sparqlmux:none> <urn:sparqlmux:none> <urn:sparqlmux:none>";

/// The text that means the same to the store as to the specification, if the update's own does not.
pub fn rewrite(update: &CheckedUpdate, dialect: &Dialect) -> Result<Option<String>> {
    let system: Vec<_> = dialect.system_graphs.iter().map(|iri| format!("<{iri}>")).collect();
    let mut edits = Edits::default();
    for statement in &update.statements {
        let targets = statement.targets();
        if targets.contains(&Target::All) || targets.contains(&Target::AllNamed) {
            return Err(Code::Unsupported.error(
                format!("this store cannot {} all graphs at once, since its own are among them", statement.name),
                "Call graph_list, and name each graph.",
            ));
        }
        let (Some(clause), [operation @ Operation::DeleteInsert { delete, using, .. }]) =
            (&statement.where_clause, statement.operations.as_slice())
        else {
            continue;
        };
        if using.as_ref().and_then(|using| using.named.as_ref()).is_some_and(Vec::is_empty)
            && clause.graphs.reads_named()
        {
            return Err(Code::Unsupported.error(
                "under USING without USING NAMED, GRAPH matches nothing by the standard, but any graph on this store",
                "Add USING NAMED for the graphs that GRAPH is to match in.",
            ));
        }
        // It applies the short form to only one of the graphs that match.
        if clause.is_template {
            edits.insert(clause.keyword, format!("{} ", &update.text()[clause.group.clone()]));
        }
        // 7.2.5 inserts into a variable graph and then reports a failure, unless the statement deletes too.
        if delete.is_empty()
            && statement.name == "INSERT"
            && let Some(graph) = adds_to(operation).iter().find(|target| matches!(target, Target::Variable(_)))
        {
            edits.insert(clause.insert_keyword, format!("DELETE {{ GRAPH {graph} {{ {NO_TRIPLE} }} }} "));
        }
        let mut filters = String::new();
        for graph in targets.iter().filter(|target| matches!(target, Target::Variable(_))) {
            filters += &format!(" FILTER(!BOUND({graph}) || {graph} NOT IN ({}))", system.join(", "));
        }
        if !filters.is_empty() {
            edits.insert(clause.group.start, "{ ");
            edits.insert(clause.group.end, format!("{filters} }}"));
        }
    }
    Ok((!edits.is_empty()).then(|| edits.apply(update.text())))
}
