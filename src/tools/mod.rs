//! One file for each tool: its arguments, its result, its description and a few lines of glue.
//!
//! `kit/` has what a tool is made with, and `shared/` the arguments and result fields that several
//! have. The types that go over the wire are all here.

mod catalog;
mod change_list;
mod change_revert;
mod dataset_list;
mod dataset_schema;
mod endpoint_ping;
mod entity_neighborhood;
mod entity_search;
mod find_by_tag;
mod graph_delete;
mod graph_get;
mod graph_list;
mod graph_post;
mod graph_put;
pub mod kit;
mod ontology_describe;
mod query_examples;
mod saved;
mod schema_path;
mod shacl_validate;
mod shared;
mod sparql_ask;
mod sparql_construct;
mod sparql_describe;
mod sparql_query;
mod sparql_select;
mod sparql_update;
mod validate_shacl;

use kit::Entry;
pub use saved::saved_tool;
pub use shared::remedies::with_advice;
pub use shared::status::{CacheStats, Health};

/// Every built-in tool, in the order in which clients list them.
pub fn all() -> Vec<Entry> {
    let mut tools = vec![
        Entry::new(dataset_list::DatasetList),
        Entry::new(dataset_schema::DatasetSchema),
        Entry::new(entity_search::EntitySearch),
        Entry::new(schema_path::SchemaPath),
        Entry::new(query_examples::QueryExamples),
        Entry::new(endpoint_ping::EndpointPing),
        Entry::new(sparql_select::SparqlSelect),
        Entry::new(sparql_ask::SparqlAsk),
        Entry::new(sparql_construct::SparqlConstruct),
        Entry::new(sparql_describe::SparqlDescribe),
        Entry::new(sparql_query::SparqlQuery),
        Entry::new(graph_list::GraphList),
        Entry::new(graph_get::GraphGet),
        Entry::new(ontology_describe::OntologyDescribe),
        Entry::new(entity_neighborhood::EntityNeighborhood),
        Entry::new(find_by_tag::FindByTag),
        Entry::new(sparql_update::SparqlUpdate),
        Entry::new(graph_put::GraphPut),
        Entry::new(graph_post::GraphPost),
        Entry::new(graph_delete::GraphDelete),
        Entry::new(change_list::ChangeList),
        Entry::new(change_revert::ChangeRevert),
        Entry::new(validate_shacl::ValidateShacl),
        Entry::new(shacl_validate::ShaclValidate),
    ];
    tools.extend(catalog::all());
    tools
}
