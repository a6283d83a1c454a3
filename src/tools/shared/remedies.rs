//! Names the tool for each remedy, since the layers below know no tool.

use crate::error::Remedy;

/// The text, followed by a sentence that names the tool for the remedy, if there is one.
pub fn with_advice(text: &str, remedy: Option<Remedy>) -> String {
    match remedy {
        Some(remedy) => format!("{text} {}", advice(remedy)),
        None => text.to_owned(),
    }
}

fn advice(remedy: Remedy) -> &'static str {
    match remedy {
        Remedy::ListDatasets => "dataset_list shows your datasets.",
        Remedy::ListGraphs => "graph_list shows the graphs.",
        Remedy::ListChanges => "change_list shows the changes and their statements.",
        Remedy::Search => "entity_search finds names.",
        Remedy::Select => "sparql_select gives rows as they are stored, a page at a time.",
        Remedy::Page => "sparql_select and graph_get give one page at a time.",
        Remedy::Query => "sparql_query takes any query.",
        Remedy::Update => "Updates go to sparql_update, on a dataset with `writable = true`.",
        Remedy::Upload => "graph_post uploads RDF to a graph.",
        Remedy::DeleteGraph => "To remove a graph, call graph_delete.",
    }
}
