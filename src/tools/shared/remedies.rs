//! Names the tool for each remedy, since the layers below know no tool.

use crate::error::Remedy;
use crate::tools::kit::CallersTools;

/// The text, followed by a sentence that names the tool for the remedy, if the caller has one.
pub fn with_advice(text: &str, remedy: Option<Remedy>, tools: &CallersTools) -> String {
    let Some(remedy) = remedy else { return text.to_owned() };
    let (tool, rest) = advice(remedy);
    if remedy == Remedy::Page && tools.has(tool) && tools.has("graph_get") {
        return format!("{text} {tool} and graph_get give one page at a time.");
    }
    if tools.has(tool) { format!("{text} {tool} {rest}") } else { text.to_owned() }
}

/// A tool, and the rest of a sentence that starts with its name.
fn advice(remedy: Remedy) -> (&'static str, &'static str) {
    match remedy {
        Remedy::ListDatasets => ("dataset_list", "shows your datasets."),
        Remedy::ListGraphs => ("graph_list", "shows the graphs."),
        Remedy::ListChanges => ("change_list", "shows the changes and their statements."),
        Remedy::Search => ("entity_search", "finds names."),
        Remedy::SearchCatalog => ("search_metadata", "finds fully qualified names."),
        Remedy::Select => ("sparql_select", "gives rows as they are stored, a page at a time."),
        Remedy::Page => ("sparql_select", "gives one page at a time."),
        Remedy::Query => ("sparql_query", "takes any query."),
        Remedy::Update => ("sparql_update", "takes updates, on a dataset with `writable = true`."),
        Remedy::Upload => ("graph_post", "uploads RDF to a graph."),
        Remedy::DeleteGraph => ("graph_delete", "removes a graph."),
    }
}
